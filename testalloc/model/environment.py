"""One block of replications as the days pass: what is shipped, used, found and reported."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Counts, Floats, read_only
from testalloc.base.errors import InputError
from testalloc.kernels import rows
from testalloc.kernels.draws import binomial, seed_from, share_of
from testalloc.model.allocation import best_shipment
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.limits import Limits
from testalloc.model.parts import Briefing
from testalloc.model.shipping import Depot
from testalloc.model.stock import Stock, Stockroom
from testalloc.model.timeline import Timeline
from testalloc.model.today import Sees, Today
from testalloc.model.truth import RoutineReports, Truth
from testalloc.model.world import World, dilution
from testalloc.places.by_county import in_county_order

_STREAMS = ("world", "tests", "shipping", "agent", "others", "stock", "reporting", "public")


def random_stream(seed: int, block: int, role: str) -> np.random.Generator:
    """Each role has a stream of its own, so that no part's draws depend on another's."""
    return np.random.default_rng([seed, block, _STREAMS.index(role)])


@dataclass(eq=False, slots=True)
class Outcome:
    """All that happened on a day. Scores see this; agents see only results, and later.

    Args:
        result: The kits used and their positives, whether reported or not.
        rates: Each county's true positivity.
        dilution: The kits' mean positivity as a share of `rates`.
        infected: The share of those tested who are infected.
        chance: That of a kit reading positive.
        today: What the agent was shown that morning.
        run: The block that the day belongs to.
    """

    result: Result
    rates: Floats
    dilution: Floats | float
    infected: Floats
    chance: Floats
    today: Today
    run: "Environment"

    @property
    def routine_tests(self) -> Floats | None:
        """The tests that each county did anyway."""
        return self.today.routine_tests

    @property
    def limits(self) -> Limits:
        """The supply, floors and caps of the day's shipment."""
        return self.today.limits

    @property
    def world(self) -> World:
        """The world's settings. Uncertain ones are arrays shaped (replications, 1)."""
        return self.run.world

    @property
    def true_positives(self) -> Floats | Counts:
        """The positives expected to be real, given how many there were."""
        if not self.world.has_false_positives:
            return self.result.positives
        real = self.world.sensitivity * self.infected * self.result.positives
        real /= self.chance + 1e-300  # a chance of 0 gives no positives
        return real


class Environment(Timeline):
    """Ships each request, uses the kits, draws the positives, and reports them after the delay.

    A `Simulation` makes one for each block of replications. Scores are handed it as `run`.

    Args:
        evaluator: Knows the true rates.
        world: The delay, diminishing returns and test errors.
        stock: How counties use their kits.
        depot: Holds the supply, and sets each shipment's limits.
        briefing: The counties, days and replications.
        seed: The run's seed and the block's number, from which all luck comes.
        consumers: Those who are handed results.
        sees: How much the agent is shown.
        shared: Where scores keep what is the same for every agent in this block.

    Attributes:
        kits, positives: Totals so far, shaped (replications, counties).
    """

    def __init__(
        self,
        evaluator: TestKitEvaluator,
        world: World,
        stock: Stock,
        depot: Depot,
        briefing: Briefing,
        seed: tuple[int, int],
        consumers: Sequence[ResultConsumer] = (),
        sees: Sees = Sees.OWN_RESULTS,
        shared: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(briefing, consumers, world.result_delay)
        self.evaluator = evaluator.fresh(briefing, random_stream(*seed, "world"))
        self.evaluator.check_world(world)
        self.world, self.stock, self.depot = world, stock, depot
        self.shared = {} if shared is None else shared
        self.kits: Counts = np.zeros(briefing.shape, np.int64)
        self.positives: Counts = np.zeros(briefing.shape, np.int64)
        self._seed, self._is_clairvoyant = seed, sees == Sees.TRUE_RATES
        self._shipping_luck = self.new_shipping_luck()
        self._test_luck = random_stream(*seed, "tests")
        self._reporting_luck = random_stream(*seed, "reporting")
        self._all_reported = bool(np.all(stock.reported == 1))
        self._chance_reported = rows(stock.reported).repeat(len(briefing.counties), axis=1)
        self.stockroom = self.new_stockroom()
        self._truth = Truth(self.evaluator, world)
        self._routine: RoutineReports | None = None
        if sees == Sees.PUBLIC_DATA:
            lag = self.evaluator.publication_lag(world.public_data_lag)
            luck = random_stream(*seed, "public")
            self._routine = RoutineReports(self.evaluator, self._truth, lag, luck)
        self._not_yet_isolated: deque[Floats | Counts] = deque()
        self._begin_day()

    @property
    def wasted(self) -> Counts:
        """The kits so far that nobody took up, or that expired."""
        return self.stockroom.wasted if self.stockroom else self._no_kits

    def new_stockroom(self) -> Stockroom | None:
        """An empty one; None if every kit is used on the day that it ships."""
        if not self._true_briefing.holds_stock:
            return None
        return Stockroom(self.stock, self.briefing, random_stream(*self._seed, "stock"))

    def new_shipping_luck(self) -> np.random.Generator:
        """The stream that rounds shipments, from its start. Equal requests then ship alike."""
        return random_stream(*self._seed, "shipping")

    def best_shipment(self, today: Today) -> Floats:
        """The best allocation on the true rates of the days on which the shipment will be used.

        Args:
            today: Gives the shipment's day and limits, and the stock that counties hold.
        """
        briefing = self._true_briefing
        first = min(today.day + briefing.transit, briefing.days - 1)
        lasts = min(briefing.every, briefing.shelf_life or briefing.every)
        days = range(first, min(first + lasts, briefing.days))
        rates, tests = self._truth.over(days)
        most_kits = None
        if self.stockroom and self._most_kits is not None:
            most_kits = np.mean([self.evaluator.most_kits(day) for day in days], axis=0)  # type: ignore[arg-type]
        return best_shipment(briefing, today, rates, self.world.saturation, tests, most_kits)

    def step(self, request: ArrayLike | None) -> Outcome:
        """Ship as requested if a shipment leaves, use the day's kits, and move to tomorrow.

        Args:
            request: A weight for each county, as an agent gives; None if no shipment leaves.
        """
        today, world = self.today, self.world
        kits: Any = self._ship(request) if today.ships else None
        if self.stockroom:
            kits = self.stockroom.pass_day(today.day, kits, self._most_kits)
        share = dilution(kits, today.routine_tests, world.saturation)
        infected = self._rates if isinstance(share, float) else self._rates * share
        chance = world.chance_of_positive(infected)
        positives = read_only(self.evaluator.draw(today.day, kits, chance, self._test_luck))
        result = Result(today.day, kits, positives)
        outcome = Outcome(result, self._rates, share, infected, chance, today, self)
        self.kits += kits
        self.positives += result.positives
        if self.evaluator.has_feedback:
            self._isolate(outcome)
        self.close_day(result if self._all_reported else self._reported(result))
        if not self.finished:
            self._begin_day()
        return outcome

    @cached_property
    def _true_briefing(self) -> Briefing:
        """With the stock's settings as they were drawn, of which agents are not told."""
        stock, capacity = self.stock, self.stock.capacities(self.briefing.counties)
        return replace(
            self.briefing, uptake=stock.uptake, shelf_life=stock.shelf_life, capacity=capacity
        )

    def _ship(self, request: Any) -> Counts:
        try:
            request = in_county_order(request, self.briefing.counties, "request", 0)
            return read_only(self.today.limits.ship(request, len(self.kits), self._shipping_luck))
        except InputError as error:
            raise InputError(f"{self.briefing.agent} on day {self.day}: {error}".strip()) from None

    def _isolate(self, outcome: Outcome) -> None:
        """People isolate once they have their result, whether or not they report it."""
        waiting = self._not_yet_isolated
        waiting.append(outcome.true_positives)
        cases = waiting.popleft() if len(waiting) > self.world.result_delay else None
        self.evaluator.isolate(self.day, cases)

    def _reported(self, result: Result) -> Result:
        """The share of the results that reaches the agent.

        Each positive is reported or not by chance. Negatives are many, so their luck matters little
        to a rate, and they are only rounded: drawing them too would double a programme's time.
        """
        share, luck = self._chance_reported, self._reporting_luck
        positives = binomial(seed_from(luck), result.positives, share)
        kits = positives + share_of(seed_from(luck), result.negatives, share)
        return Result(result.day, read_only(kits), read_only(positives), result.kits - kits)

    def _begin_day(self) -> None:
        day, room = self.day, self.stockroom
        conditions = self._truth.on(day)
        self._rates, routine_tests = conditions
        if self._routine:
            for counts, tests in self._routine.due(day, conditions):
                self.publish(counts, tests)
        self._most_kits = self.evaluator.most_kits(day)
        if room:  # the evaluator's cap then limits what is used, and not what ships
            limits = self.depot.dispatch(day, routine_tests, None)
            ships = day % self.briefing.every == 0
            self.open_day(limits, routine_tests, ships, room.in_stock, room.on_the_road)
        else:
            self.open_day(self.depot.dispatch(day, routine_tests, self._most_kits), routine_tests)
        if self._is_clairvoyant and self.today.ships:
            self.today.best_allocation = self.best_shipment(self.today)
