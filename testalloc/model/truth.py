"""The true rates of a block's days, read from the evaluator in order and checked."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from testalloc.base.arrays import Floats, read_only
from testalloc.base.errors import InputError
from testalloc.kernels import rows
from testalloc.model.consumers import Result
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.timeline import PUBLIC_DAYS
from testalloc.model.world import World
from testalloc.places.by_county import in_county_order

_UNCOUNTED_TESTS = 1000  # a day, to publish rates by if nothing says how much counties test


class Conditions(NamedTuple):
    """One day's true positivity, and the tests a day that each county does anyway."""

    rates: Floats
    routine_tests: Floats | None


class Truth:
    """Asks the evaluator about each day once, so that looking ahead cannot change its draws."""

    def __init__(self, evaluator: TestKitEvaluator, world: World) -> None:
        self._evaluator, self._shape = evaluator, evaluator.briefing.shape
        self._needs_tests = bool(np.any(world.saturation))
        self._known: deque[Conditions] = deque()  # one for each day from `_first_known` on
        self._first_known = 0
        self._constant = self.read(0) if evaluator.is_constant else None

    def on(self, day: int) -> Conditions:
        """Today's conditions, which are asked for in order. Yesterday's are kept for scores."""
        if self._constant:
            return self._constant
        while self._first_known < day - 1:
            self._known.popleft()
            self._first_known += 1
        return self._remembered(day)

    def over(self, days: range) -> Conditions:
        """The mean conditions of some days from today on."""
        if self._constant:
            return self._constant
        known = self._first_known + len(self._known)
        # With feedback, a day's rates depend on kits still to be used, so they are not kept.
        later = self.read if self._evaluator.has_feedback else self._remembered
        each = [self._remembered(day) if day < known else later(day) for day in days]
        if len(each) == 1:
            return each[0]
        rates, tests = zip(*each, strict=True)
        return Conditions(_mean(rates), None if tests[0] is None else _mean(tests))

    def read(self, day: int) -> Conditions:
        """Copies, so that no view leads an agent back to the evaluator's other days."""
        counties = self._evaluator.briefing.counties
        rates = np.array(
            in_county_order(self._evaluator.positive_rates(day), counties, "rates"), float
        )
        tests = in_county_order(self._evaluator.routine_tests(day), counties, "routine tests")
        if rates.shape not in (self._shape, self._shape[1:]):
            raise InputError(
                f"An evaluator's rates must be shaped {self._shape[1:]} or {self._shape}, "
                f"not {rates.shape}."
            )
        if not 0 <= rates.min() <= rates.max() <= 1:
            raise InputError(f"An evaluator's rates must be from 0 to 1; day {day}'s are not.")
        if tests is None and self._needs_tests:
            raise InputError(
                "Diminishing returns need each county's routine tests. Give test counts, or "
                "populations (see `routine_tests_per_head`), or set `saturation = 0`."
            )
        return Conditions(rates, None if tests is None else read_only(np.maximum(tests, 1.0)))

    def _remembered(self, day: int) -> Conditions:
        while self._first_known + len(self._known) <= day:
            self._known.append(self.read(self._first_known + len(self._known)))
        return self._known[day - self._first_known]


def _mean(days: tuple[Floats, ...]) -> Floats:
    return sum(days, np.zeros(1)) / len(days)


class RoutineReports:
    """Each day's routine counts, held back until they are `lag` days old.

    Args:
        evaluator: Has the counts. If it has only rates, counts are drawn from those.
        truth: Gives the conditions of the days before the run.
        lag: The age at which counts come out.
        rng: For those draws.
    """

    def __init__(
        self, evaluator: TestKitEvaluator, truth: Truth, lag: int, rng: np.random.Generator
    ) -> None:
        self._evaluator, self._lag, self._rng = evaluator, lag, rng
        self._held: deque[tuple[Result, Floats | None]] = deque()
        for day in range(-min(lag + PUBLIC_DAYS, evaluator.days_of_history), 0):
            self._hold(day, truth.read(day))

    def due(self, day: int, conditions: Conditions) -> Iterator[tuple[Result, Floats | None]]:
        """Take in today's counts, and yield those that come out, each with its routine tests."""
        self._hold(day, conditions)
        while self._held[0][0].day <= day - self._lag:
            yield self._held.popleft()

    def _hold(self, day: int, conditions: Conditions) -> None:
        counts: Any = self._evaluator.routine_counts(day)
        if counts is None:
            rates, routine = conditions
            tests = np.rint(rates * 0 + (_UNCOUNTED_TESTS if routine is None else routine))
            counts = tests, self._rng.binomial(tests.astype(np.int64), rates)
        tests, positives = (read_only(rows(each).copy()) for each in counts)
        self._held.append((Result(day, tests, positives), conditions.routine_tests))
