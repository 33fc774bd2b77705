"""One block of replications as the days pass: what an agent sees, and what its kits find."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.shipping import Limits
from testalloc.model.world import World, best_allocation, dilution
from testalloc.places.by_county import in_county_order

STREAMS = ("world", "tests", "shipping", "agent", "others")


def random_streams(seed: int, block: int) -> dict[str, np.random.Generator]:
    """A stream for each role, so that no part's draws depend on another's."""
    return {role: np.random.default_rng([seed, block, n]) for n, role in enumerate(STREAMS)}


class Sees(StrEnum):
    """How much an agent is shown. Outputs mark those that see more than their own results."""

    OWN_RESULTS = "own results"
    PUBLIC_DATA = "public data"
    TRUE_RATES = "true rates"


@dataclass(frozen=True, eq=False)
class Published:
    """Routine positivity and test volume on an earlier day."""

    day: int
    rates: Floats
    routine_tests: Floats | None


@dataclass(eq=False, slots=True)
class Today:
    """What a planner knows on the morning of a day."""

    day: int  # from 0
    limits: Limits
    pending: Counts  # kits used whose results have not come back
    routine_tests: Floats | None = None
    public: Published | None = None  # for agents that see public data, once there is some
    best_allocation: Floats | None = None  # for the clairvoyant alone

    @property
    def kits(self) -> int:
        """The supply that can ship today."""
        return self.limits.kits


@dataclass(eq=False, slots=True)
class Outcome:
    """All that happened on a day. Scores see this; agents see only `result`, and later."""

    result: Result
    rates: Floats  # the true positive rates
    dilution: Floats | float  # the kits' mean rate as a share of `rates`
    routine_tests: Floats | None
    limits: Limits
    world: World

    @property
    def infected(self) -> Floats:
        """The share of those tested who are infected."""
        return self.rates if isinstance(self.dilution, float) else self.rates * self.dilution

    @property
    def true_positives(self) -> Floats | Counts:
        """The positives expected to be real, given how many there were."""
        if self.world.specificity == 1:
            return self.result.positives
        infected = self.infected
        real = self.world.sensitivity * infected / self.world.chance_of_positive(infected)
        return self.result.positives * real


class Environment:
    """Ships each day's request, draws the positives, and holds results for the reporting delay."""

    def __init__(
        self,
        evaluator: TestKitEvaluator,
        world: World,
        schedule: Iterable[Limits],
        briefing: Briefing,
        streams: dict[str, np.random.Generator],
        consumers: Sequence[ResultConsumer] = (),
        sees: Sees = Sees.OWN_RESULTS,
    ) -> None:
        self.evaluator = evaluator.fresh(briefing, streams["world"])
        self.world, self.briefing, self.consumers = world, briefing, consumers
        self.day = 0
        self.kits: Counts = np.zeros(briefing.shape, np.int64)  # totals so far
        self.positives: Counts = np.zeros(briefing.shape, np.int64)
        self._schedule, self._streams, self._sees = iter(schedule), streams, sees
        self._held: deque[Outcome] = deque()
        self._pending: Counts = _read_only(np.zeros(briefing.shape, np.int64))
        self._published: deque[Published] = deque(maxlen=world.public_data_lag + 1)
        if sees == Sees.PUBLIC_DATA:
            before = range(-min(world.public_data_lag, self.evaluator.days_of_history), 0)
            self._published.extend(Published(day, *self._conditions(day)) for day in before)
        self._begin_day()

    @property
    def finished(self) -> bool:
        return self.day >= self.briefing.days

    def step(self, request: ArrayLike) -> Outcome:
        """Use today's kits as requested, hand over the results now due, and move to tomorrow."""
        limits = self.today.limits
        try:
            request = in_county_order(request, self.briefing.counties, "request", default=0)
            kits = _read_only(limits.ship(request, len(self.kits), self._streams["shipping"]))
        except InputError as error:
            raise InputError(f"{self.briefing.agent} on day {self.day}: {error}".strip()) from None
        share = dilution(kits, self._routine_tests, self.world.saturation)
        result = Result(self.day, kits, kits)
        outcome = Outcome(result, self._rates, share, self._routine_tests, limits, self.world)
        chance = self.world.chance_of_positive(outcome.infected)
        result.positives = _read_only(self.evaluator.evaluate(kits, chance, self._streams["tests"]))
        self.kits += kits
        self.positives += result.positives

        self._held.append(outcome)
        due = self._held.popleft() if len(self._held) > self.world.result_delay else None
        if self.world.result_delay:
            self._pending = _read_only(self._pending + (kits - due.result.kits if due else kits))
        if self.evaluator.has_feedback:
            self.evaluator.isolate(self.day, due.true_positives if due else None)
        if due:
            self._deliver(due.result)
        self.day += 1
        self._begin_day()
        return outcome

    def _deliver(self, result: Result) -> None:
        for consumer in self.consumers:
            consumer.consume_result(result)

    def _begin_day(self) -> None:
        if self.finished:
            while self._held:
                self._deliver(self._held.popleft().result)
            return
        self._rates, self._routine_tests = self._conditions(self.day)
        self.today = today = Today(
            self.day, next(self._schedule), self._pending, self._routine_tests
        )
        if self._sees == Sees.PUBLIC_DATA:
            self._published.append(Published(self.day, self._rates, self._routine_tests))
            if len(self._published) == self._published.maxlen:
                today.public = self._published[0]
        elif self._sees == Sees.TRUE_RATES:
            today.best_allocation = best_allocation(
                self._rates, self._routine_tests, self.world.saturation, today.limits
            )

    def _conditions(self, day: int) -> tuple[Floats, Floats | None]:
        """Copies, so that no view leads back to the evaluator's other days."""
        counties = self.briefing.counties
        rates = np.array(
            in_county_order(self.evaluator.positive_rates(day), counties, "rates"), float
        )
        tests = in_county_order(self.evaluator.routine_tests(day), counties, "routine tests")
        if rates.shape not in (self.kits.shape, self.kits.shape[1:]):
            raise InputError(
                f"An evaluator's rates must be shaped {self.kits.shape[1:]} or {self.kits.shape}, "
                f"not {rates.shape}."
            )
        if not 0 <= rates.min() <= rates.max() <= 1:
            raise InputError(f"An evaluator's rates must be from 0 to 1; day {day}'s are not.")
        if tests is None and self.world.saturation:
            raise InputError(
                "Diminishing returns need each county's routine tests. Give test counts, or "
                "populations (see `routine_tests_per_head`), or set `saturation = 0`."
            )
        return rates, None if tests is None else _read_only(np.maximum(tests, 1.0))


def _read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array
