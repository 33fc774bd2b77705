"""The contract for agents, and the memory that learning agents share."""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError, require, require_whole
from testalloc.kernels import kernel
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.environment import Sees, Today
from testalloc.model.parts import Named

_TINY = 1e-300


class Agent(Named, ResultConsumer, ABC):
    """Shares out each day's kits and learns from the results.

    One object plays a whole block of replications at once, so its arrays are shaped
    `self.briefing.shape`: (replications, counties). Set them up in `start`, and take any random
    numbers from `self.rng`.
    """

    sees = Sees.OWN_RESULTS

    @abstractmethod
    def distribute_test_kits(self, today: Today) -> ArrayLike:
        """Where today's kits should go, shaped (counties,) or (replications, counties).

        Only the proportions matter: shipping scales them to the supply and rounds them.
        """

    def consume_routine(self, result: Result) -> None:
        """Take in a day of routine tests, as `recommend` supplies them. Like our own by default."""
        self.consume_result(result)


class Evidence:
    """Tests and positives so far, with old days discounted or dropped by the calendar."""

    def __init__(
        self, shape: tuple[int, int], discount: float = 1.0, window: int | None = None
    ) -> None:
        self.tests: Floats = np.zeros(shape)
        self.positives: Floats = np.zeros(shape)
        self._discount, self._window, self._day = float(discount), window, 0
        self._recent: deque[Result] = deque()

    def add(self, result: Result) -> None:
        if not result.kits.shape == result.positives.shape == self.tests.shape:
            raise InputError(f"A result must be shaped {self.tests.shape}: replications, counties.")
        fading, self._day = self._discount ** max(result.day - self._day, 0), result.day
        _fade_and_add(self.tests, fading, result.kits)
        _fade_and_add(self.positives, fading, result.positives)
        if self._window:
            self._recent.append(result)
            while self._recent[0].day <= result.day - self._window:
                expired = self._recent.popleft()
                self.tests -= expired.kits
                self.positives -= expired.positives

    def mean(self, prior_tests: float = 0.0) -> Floats:
        """Each county's rate, as if it also had `prior_tests` tests at the pooled rate; else 0."""
        if not prior_tests:
            return self.positives / (self.tests + _TINY)
        pooled = self.positives.sum(1, keepdims=True) / (self.tests.sum(1, keepdims=True) + _TINY)
        return (self.positives + prior_tests * pooled) / (self.tests + prior_tests)


@kernel
def _fade_and_add(totals: Floats, fading: float, counts: Counts) -> None:
    for replication in range(len(totals)):
        for county in range(totals.shape[1]):
            total = totals[replication, county]
            totals[replication, county] = fading * total + counts[replication, county]


@dataclass(eq=False, kw_only=True)
class LearningAgent(Agent):
    """An agent with `self.evidence`, which forgets by `discount` a day or after `window` days."""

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
        self.evidence = Evidence(self.briefing.shape, self.discount or 1.0, self.window)

    def consume_result(self, result: Result) -> None:
        self.evidence.add(result)
