"""What a planner knows on the morning of a day."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.shrinkage import shrunk
from testalloc.datasets.rates import PRIOR_TESTS, WINDOW
from testalloc.model.consumers import Result
from testalloc.model.limits import Limits


class Sees(StrEnum):
    """How much an agent is shown. Outputs mark those that see more than their own results."""

    OWN_RESULTS = "own results"
    PUBLIC_DATA = "public data"
    TRUE_RATES = "true rates"


@dataclass(frozen=True, eq=False)
class PublicData:
    """The routine counts that have been published so far.

    Args:
        recent: Each day's raw counts over the last eight weeks, oldest first. Their `kits` are
            routine tests, shaped (1, counties), or by replication if those differ.
        routine_tests: Each county's mean tests a day, as of the last of those days.
    """

    recent: tuple[Result, ...]
    routine_tests: Floats | None

    @property
    def day(self) -> int:
        """The last day published. Days before the run's first are negative."""
        return self.recent[-1].day

    @cached_property
    def tests(self) -> Floats:
        """Each county's tests in the last week published."""
        return _total([day.kits for day in self.recent[-WINDOW:]])

    @cached_property
    def positives(self) -> Floats:
        """Each county's positives in the last week published."""
        return _total([day.positives for day in self.recent[-WINDOW:]])

    @cached_property
    def rates(self) -> Floats:
        """That week's positivity, shrunk toward the pooled rate where tests are few."""
        pooled = self.positives.sum(-1, keepdims=True) / self.tests.sum(-1, keepdims=True).clip(1)
        return shrunk(self.positives, self.tests, pooled, PRIOR_TESTS).clip(0, 1)


def _total(days: list[np.ndarray]) -> Floats:
    total = sum(days, np.zeros(1))
    return total[0] if len(total) == 1 else total


@dataclass(eq=False, slots=True)
class Today:
    """What an agent is shown each morning. Counts are shaped (replications, counties).

    Args:
        day: Days since the first, which is 0.
        limits: The boxes that ship today, and each county's floor and cap.
        pending: Kits used whose results have not come back.
        routine_tests: The tests a day that each county does anyway, if they are known.
        public: Published routine counts, for agents that see them, once there are any.
        best_allocation: For the clairvoyant alone.
        ships: Whether a shipment leaves today.
        stock: The usable kits that each county holds.
        on_the_road: Kits shipped that have not arrived.
    """

    day: int
    limits: Limits
    pending: Counts
    routine_tests: Floats | None = None
    public: PublicData | None = None
    best_allocation: Floats | None = None
    ships: bool = True
    stock: Counts | None = None
    on_the_road: Counts | None = None

    @property
    def kits(self) -> int:
        """The supply that ships today."""
        return self.limits.kits
