"""`Simulation`: the dates, counties, supply and agents of a run, and the checks on them."""

import datetime
import itertools
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from testalloc.agents.base import Agent
from testalloc.agents.epsilon_greedy import EpsilonGreedyAgent
from testalloc.agents.fixed import NaiveAgent
from testalloc.agents.thompson import ThompsonAgent
from testalloc.agents.ucb import UCBAgent
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import (
    listing,
    require,
    require_between,
    require_instance,
    require_whole,
)
from testalloc.datasets import Panel, load_data
from testalloc.datasets.load import Day, parse_day
from testalloc.datasets.side_tables import daily_supply
from testalloc.datasets.sources.publishers import check_range
from testalloc.engine.runner import Progress
from testalloc.engine.setup import Setup
from testalloc.model.consumers import ResultConsumer
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.shipping import MOST_KITS, Shipping
from testalloc.model.stock import Stock
from testalloc.model.uncertainty import Draws, Ranges, within_ranges
from testalloc.model.world import World
from testalloc.places.by_county import ByCounty, by_county
from testalloc.places.census import us_counties
from testalloc.places.county import County, labels
from testalloc.places.names import match_counties
from testalloc.results import Results
from testalloc.scoring.base import ScoringStrategy
from testalloc.scoring.combined import WeightedScore
from testalloc.scoring.counts import PositivesScore
from testalloc.simulation.changes import changed, checked_ranges
from testalloc.simulation.sweep import MOST_DAYS, Sweep, require_cases

MOST_REPLICATIONS = 1_000_000  # simulation error is then a thousandth of a run's spread
USUAL_KITS = 1000  # a day
_ANY_DATES = pd.Timestamp("2020-01-01"), pd.Timedelta(days=99)  # for an evaluator that has none


def _usual_agents() -> list[Agent]:
    return [NaiveAgent(), EpsilonGreedyAgent(), UCBAgent(), ThompsonAgent()]


@dataclass(eq=False)
class Simulation:
    """Agents share a supply of kits among counties, day by day, and are scored on what they find.

    Args:
        evaluator: The true rates: what `load_data` returns, a date × county DataFrame of rates, or
            a `TestKitEvaluator`. The default is a synthetic year.
        agents: The policies to compare.
        scores: What to measure. The first leads the report.
        counties: Names to keep, or `County` objects; by default the evaluator's.
        start, end: The first and last days; by default the evaluator's.
        kits_per_day: The kits that reach the depot: one number (1,000 by default), a list with one
            for each day, or a Series by date.
        kits_per_shipment: In place of that, the kits that reach it on each shipping day.
        replications: Runs of each agent.
        seed: The same seed gives the same results.
        world: The delay, diminishing returns and test errors; by default the evaluator's.
        shipping: The calendar, boxes, floors, caps and guard rails.
        stock: How counties use the kits that reach them.
        weights: What a positive is worth in each county, by name. They steer the agents. The
            default is the first score's weights, if it has any.
        uncertainty: The lowest and highest value of any numbers of the world, the stock or the
            feedback. The replications are spread over these ranges.
        consumers: Objects that are handed each day's results.

    >>> coins = pd.DataFrame({"Bay": 0.0, "Lee": 1.0}, pd.date_range("2021-01-01", periods=3))
    >>> simulation = Simulation(coins, [NaiveAgent()], kits_per_day=10, world=World(saturation=0))
    >>> simulation.run(workers=1).summary[["agent", "score", "mean"]]
       agent      score  mean
    0  naive  positives  15.0
    """

    evaluator: TestKitEvaluator | Panel | pd.DataFrame = field(default_factory=load_data)
    agents: Sequence[Agent] = field(default_factory=_usual_agents)
    scores: Sequence[ScoringStrategy] = field(default_factory=lambda: [PositivesScore()])
    _: KW_ONLY
    counties: Sequence[County | str] | None = None
    start: Day | None = None
    end: Day | None = None
    kits_per_day: int | Sequence[int] | pd.Series | None = None
    kits_per_shipment: int | None = None
    replications: int = 200
    seed: int = 0
    world: World | None = None
    shipping: Shipping = field(default_factory=Shipping)
    stock: Stock = field(default_factory=Stock)
    weights: ByCounty | None = None
    uncertainty: Ranges | None = None
    consumers: Sequence[ResultConsumer] = ()

    def __post_init__(self) -> None:
        if isinstance(self.evaluator, Panel | pd.DataFrame):
            self.evaluator = PandasTestKitEvaluator(self.evaluator)
        require_instance("evaluator", self.evaluator, TestKitEvaluator)
        require_instance("world", self.world or World(), World)
        require_instance("shipping", self.shipping, Shipping)
        require_instance("stock", self.stock, Stock)
        _require_all(self.agents, Agent, "agents")
        _require_all(self.scores, ScoringStrategy, "scores")
        _require_all(self.consumers, ResultConsumer, "consumers")
        require(self.agents and self.scores, "A simulation needs an agent and a score.")
        self.setup()

    def run(
        self,
        workers: int | None = None,
        *,
        client: Any = None,
        checkpoints: str | Path | None = None,
        progress: Progress | None = None,
    ) -> Results:
        """Play every agent. The results do not depend on where the work is done.

        Args:
            workers: Local cores to use; all by default.
            client: A Dask client, or a scheduler's address.
            checkpoints: A folder where finished work is saved, and picked up by the same run.
            progress: Called with the blocks done and the blocks in all.
        """
        sweep = Sweep([({}, self)])
        return sweep.run(workers, client=client, checkpoints=checkpoints, progress=progress)

    def sweep(self, **values: Sequence[Any]) -> Sweep:
        """Every combination of these values, as one job whose tables have a column for each key.

        Args:
            values: A list for any argument of the simulation, its world, shipping, stock or
                feedback, or for a parameter of its agents. `**{"ucb1.discount": [...]}` sweeps
                one agent's.

        >>> len(Simulation().sweep(saturation=[0, 0.5], epsilon=[0.1, 0.2, 0.4]).cases)
        6
        """
        for key, options in values.items():
            is_list = isinstance(options, Collection) and not isinstance(options, str)
            require(is_list, f"{key} must be a list.")
        require_cases(np.prod([len(options) for options in values.values()], dtype=float))
        # The column `window` is kept for spans of dates.
        columns = ["agent.window" if key == "window" else key for key in values]
        cases = []
        for row in itertools.product(*values.values()):
            simulation = changed(self, dict(zip(values, row, strict=True)))
            cases.append((dict(zip(columns, row, strict=True)), simulation))
        return Sweep(cases)

    def windows(
        self, /, days: int | None = None, step: int | None = None, **named: Sequence[Day]
    ) -> Sweep:
        """The same run afresh in each of several spans of dates, as the column `window`.

        Args:
            days: The length of each span.
            step: Days from the start of one to the next; `days` by default.
            named: In place of those, the first and last day of each span, by its name.

        >>> Simulation().windows(winter=("2020-11-01", "2021-02-28")).cases[0][0]
        {'window': 'winter'}
        """
        return Sweep([({}, self)]).windows(days, step, **named)

    def setup(self) -> Setup:
        """The settings, checked and with every default filled in."""
        evaluator, shipping, stock = self.evaluator, self.shipping, self.stock
        assert isinstance(evaluator, TestKitEvaluator)
        require_whole("replications", self.replications, 1, MOST_REPLICATIONS)
        require_whole("seed", self.seed, 0, np.inf)
        world = self.world or evaluator.default_world
        evaluator.check_world(world)
        ranges = checked_ranges(self.uncertainty or {}, world, stock, evaluator)
        world, stock = within_ranges(world, ranges), within_ranges(stock, ranges)
        (start, days), counties = self._dates(evaluator.dates), self._counties(evaluator)
        briefing = Briefing(
            counties,
            start,
            days,
            self.replications,
            result_delay=world.result_delay,
            sensitivity=world.sensitivity,
            specificity=world.specificity,
            can_saturate=evaluator.can_saturate,
            every=shipping.every,
            transit=shipping.transit,
            uptake=stock.uptake,
            reported=stock.reported,
            shelf_life=stock.shelf_life,
            capacity=stock.capacities(counties),
            weights=self._relative_weights(counties),
        )
        # One replication cannot be spread over a range, so it takes the stated values.
        spread = ranges and self.replications > 1
        draws = Draws.spread(ranges, self.replications, self.seed) if spread else None
        supply = self._supply(start, days)
        setup = Setup(evaluator, world, shipping, supply, briefing, self.seed, stock, draws)
        setup.depot()  # refuses limits that no shipment could meet
        return setup

    def _dates(self, available: pd.DatetimeIndex | None) -> tuple[datetime.date, int]:
        start, end = parse_day(self.start, "start"), parse_day(self.end, "end")
        if available is None:
            start = start or (end - _ANY_DATES[1] if end else _ANY_DATES[0])
            end = end or start + _ANY_DATES[1]
            require(start <= end, f"end ({end.date()}) is before start ({start.date()}).")
        else:
            start, end = start or available[0], end or available[-1]
            check_range(start, end, available[0], available[-1])
        require_whole("The number of days", (end - start).days + 1, 1, MOST_DAYS)
        return start.date(), (end - start).days + 1

    def _counties(self, evaluator: TestKitEvaluator) -> tuple[County, ...]:
        known = evaluator.counties
        if self.counties is None:
            return known or us_counties("Florida")
        given = [self.counties] if isinstance(self.counties, str) else list(self.counties)
        names = [county for county in given if isinstance(county, str)]
        named = known if evaluator.names_counties else ()
        found = (named[n] for n in match_counties(names, named)) if named else map(County, names)
        chosen = tuple(next(found) if isinstance(county, str) else county for county in given)
        twice = [name for name, uses in Counter(labels(chosen)).items() if uses > 1]
        require(chosen, "A simulation needs at least one county.")
        require(not twice, f"counties names {listing(twice)} twice.")
        return chosen

    def _relative_weights(self, counties: Sequence[County]) -> Floats | None:
        given, lead = self.weights, self.scores[0]
        if given is None and isinstance(lead, WeightedScore):
            given = lead.weights
        if given is None:
            return None
        weights = by_county(given, counties, "weights")
        for extreme in (weights.min(), weights.max()):
            require_between("A county's weight", extreme, 0, np.inf)
        require(weights.any(), "Some county's weight must be above 0.")
        return weights / weights.mean()

    def _supply(self, start: datetime.date, days: int) -> Counts:
        kits: Any = USUAL_KITS if self.kits_per_day is None else self.kits_per_day
        if self.kits_per_shipment is not None:
            require(self.kits_per_day is None, "Give kits_per_day or kits_per_shipment, not both.")
            require_whole("kits_per_shipment", self.kits_per_shipment, 0, MOST_KITS)
            kits = np.where(np.arange(days) % self.shipping.every, 0, self.kits_per_shipment)
        supply = daily_supply([kits] * days if isinstance(kits, Number) else kits, start, days)
        for extreme in (supply.min(), supply.max()):
            require_whole("kits_per_day", extreme, 0, MOST_KITS)
        return supply


def _require_all(parts: Any, kind: type, setting: str) -> None:
    require(isinstance(parts, Sequence), f"{setting} must be a list.")
    for part in parts:
        require_instance(setting, part, kind)
