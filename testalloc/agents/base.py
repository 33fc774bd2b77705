"""The contract for agents, and the memory that learning agents share."""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, require, require_whole
from testalloc.base.shrinkage import shrunk
from testalloc.model.allocation import best_shipment
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.parts import Named
from testalloc.model.today import Sees, Today

_TINY = 1e-300  # makes 0 positives in 0 tests a rate of 0


class Agent(Named, ResultConsumer, ABC):
    """Shares out each shipment of kits, and learns from the results.

    Write `distribute_test_kits`, and `consume_result` if the agent learns. One object plays a whole
    block of replications at once, so its arrays are shaped `self.briefing.shape`: (replications,
    counties). Set them up in `start`, and take any random numbers from `self.rng`.

    Args:
        label: Names its rows in the results. The default is its `name`.

    Attributes:
        sees: Whether it is shown public data as well as its own results.
        colour, marker: How figures draw it, in matplotlib's terms; chosen for it if None.

    >>> class ByRoutineTests(Agent):
    ...     def distribute_test_kits(self, today):
    ...         return today.routine_tests
    >>> from testalloc import check_agent
    >>> check_agent(ByRoutineTests)
    """

    sees = Sees.OWN_RESULTS
    colour: ClassVar[str | None] = None
    marker: ClassVar[str | None] = None

    def begin_day(self, today: Today) -> None:
        """Take in the morning's news. Called every day, whether or not a shipment leaves.

        Args:
            today: What a planner knows this morning.
        """

    @abstractmethod
    def distribute_test_kits(self, today: Today) -> ArrayLike:
        """Where today's shipment should go, shaped (counties,) or (replications, counties).

        Only the proportions matter: shipping scales them to the supply and rounds them.

        Args:
            today: What a planner knows this morning, with the supply and each county's limits.
        """

    def consume_routine(self, result: Result) -> None:
        """Take in a day of routine tests in a plan. By default they count like its own kits.

        Args:
            result: Its `kits` are the routine tests.
        """
        self.consume_result(result)

    def best_shipment(
        self,
        today: Today,
        rates: Floats,
        saturation: float | Floats,
    ) -> Floats:
        """The request that would find the most, if these rates and this saturation were true.

        It allows for the limits, the days of use, uptake, stock, capacity and weights.

        Args:
            today: What the agent was shown.
            rates: Each county's positivity, for all replications or for each.
            saturation: For all replications, or shaped (replications, 1).
        """
        return best_shipment(self.briefing, today, rates, saturation, today.routine_tests)

    def weighted(self, shares: Floats) -> Floats:
        """Shares multiplied by the counties' priority weights, if the run has any.

        Args:
            shares: Shaped (counties,) or (replications, counties).
        """
        return shares if self.briefing.weights is None else shares * self.briefing.weights


class Evidence:
    """Tests and positives so far, with old days discounted or dropped by the calendar.

    Args:
        shape: (replications, counties).
        discount: Multiplies all counts each day.
        window: Keeps only the results of this many days.
        weights: Priority weights. A positive then counts as its county's share of the top weight,
            so a rule that seeks the highest rate seeks the highest weighted one.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        discount: float = 1.0,
        window: int | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.tests: Floats = np.zeros(shape)
        self.positives: Floats = np.zeros(shape)
        self._discount, self._window, self._day = float(discount), window, 0
        self._worth = None if weights is None else weights / weights.max()
        self._recent: deque[Result] = deque()

    def add(self, result: Result) -> None:
        """Age the evidence to the result's day, and add the result."""
        if not result.kits.shape == result.positives.shape == self.tests.shape:
            raise InputError(f"A result must be shaped {self.tests.shape}: replications, counties.")
        if self._discount < 1 and result.day > self._day:
            fading, self._day = self._discount ** (result.day - self._day), result.day
            self.tests *= fading
            self.positives *= fading
        # Converting first is quicker than letting NumPy add integers to floats.
        self.tests += result.kits.astype(float)
        self.positives += self.worth_of(result).astype(float)
        if self._window:
            self._recent.append(result)
            while self._recent[0].day <= result.day - self._window:
                expired = self._recent.popleft()
                self.tests -= expired.kits
                self.positives -= self.worth_of(expired)
            if self._worth is not None:  # fractions do not cancel exactly
                self.positives.clip(0, self.tests, out=self.positives)

    def worth_of(self, result: Result) -> np.ndarray:
        """A result's positives, as they count here."""
        return result.positives if self._worth is None else result.positives * self._worth

    def mean(self, prior_tests: float = 0.0) -> Floats:
        """Each county's rate, as if it also had `prior_tests` tests at the pooled rate; else 0."""
        if not prior_tests:
            return self.positives / (self.tests + _TINY)
        pooled = self.positives.sum(1, keepdims=True) / (self.tests.sum(1, keepdims=True) + _TINY)
        return shrunk(self.positives, self.tests, pooled, prior_tests)


@dataclass(eq=False, kw_only=True)
class LearningAgent(Agent):
    """An agent that keeps its results in `self.evidence`, and forgets old ones.

    Args:
        discount: Multiplies all tests and positives each day. 1 never forgets.
        window: Keeps the results of this many days instead.
        label: Names its rows in the results.
    """

    usual_discount: ClassVar[float | None] = 0.95
    usual_window: ClassVar[int | None] = None

    discount: float | None = None
    window: int | None = None

    def __post_init__(self) -> None:
        if self.discount is None and self.window is None:
            self.discount, self.window = self.usual_discount, self.usual_window
        if self.discount is not None:
            require(self.window is None, "Give an agent a discount or a window, not both.")
            message = f"discount must be above 0 and at most 1, not {self.discount}."
            require(0 < self.discount <= 1, message)
        elif self.window is not None:
            require_whole("window", self.window, 1, 1_000_000)

    def start(self) -> None:
        briefing = self.briefing
        self.evidence = Evidence(briefing.shape, self.discount or 1, self.window, briefing.weights)

    def consume_result(self, result: Result) -> None:
        self.evidence.add(result)
