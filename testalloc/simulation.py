"""`Simulation`: the dates, counties, supply and agents of a run. `Sweep`: several of them."""

import datetime
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields, replace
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
from testalloc.base.arrays import Counts
from testalloc.base.errors import (
    listing,
    require,
    require_choice,
    require_instance,
    require_whole,
)
from testalloc.datasets import Panel, load_data
from testalloc.datasets.load import parse_day
from testalloc.datasets.side_tables import daily_supply
from testalloc.datasets.sources.publishers import check_range
from testalloc.engine.loop import AgentRun, check_before_running
from testalloc.engine.runner import Progress, run_all
from testalloc.engine.setup import Setup
from testalloc.engine.tally import Tally
from testalloc.model.consumers import ResultConsumer
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.parts import Briefing, labelled
from testalloc.model.shipping import MOST_KITS, Shipping
from testalloc.model.stock import Stock
from testalloc.model.uncertainty import Draws, Ranges
from testalloc.model.world import World
from testalloc.places.by_county import ByCounty, by_county, in_county_order
from testalloc.places.census import us_counties
from testalloc.places.county import County, labels
from testalloc.places.names import match_counties
from testalloc.results import AgentInfo, Case, Results, ScoreInfo
from testalloc.results.case import cell
from testalloc.scoring.base import ScoringStrategy
from testalloc.scoring.counts import PositivesScore

Day = datetime.date | str

MOST_CASES = 2_000
MOST_DAYS = 20_000
MOST_REPLICATIONS = 1_000_000
MOST_FIGURES = 200_000_000  # numbers kept in a run's results
_ANY_DATES = pd.Timestamp("2020-01-01"), pd.Timedelta(days=99)


def _usual_agents() -> list[Agent]:
    return [NaiveAgent(), EpsilonGreedyAgent(), UCBAgent(), ThompsonAgent()]


@dataclass(eq=False)
class Simulation:
    """Agents share `kits_per_day` among counties, from `start` to `end` inclusive.

    `evaluator` may also be what `load_data` returns, or a date × county table of rates; the default
    is the synthetic year. Counties, dates and world default to the evaluator's.
    """

    evaluator: TestKitEvaluator | Panel | pd.DataFrame = field(default_factory=load_data)
    agents: Sequence[Agent] = field(default_factory=_usual_agents)
    scores: Sequence[ScoringStrategy] = field(default_factory=lambda: [PositivesScore()])
    _: KW_ONLY
    counties: Sequence[County | str] | None = None
    start: Day | None = None
    end: Day | None = None
    kits_per_day: int | Sequence[int] | pd.Series = 1000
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

    def sweep(self, **values: Sequence[Any]) -> "Sweep":
        """Every combination of values for settings of the simulation, its world or its shipping."""
        for key, options in values.items():
            require(np.iterable(options) and not isinstance(options, str), f"{key} must be a list.")
        require_cases(np.prod([len(options) for options in values.values()], dtype=float))
        grid = [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
        return Sweep([(settings, self._with(settings)) for settings in grid])

    def windows(self, days: int, step: int | None = None) -> "Sweep":
        """The same run afresh in each window of `days`, starting every `step` days."""
        return Sweep([({}, self)]).windows(days, step)

    def setup(self) -> Setup:
        """The settings, checked and with every default filled in."""
        evaluator = self.evaluator
        assert isinstance(evaluator, TestKitEvaluator)
        require_whole("replications", self.replications, 1, MOST_REPLICATIONS)
        require_whole("seed", self.seed, 0, np.inf)
        world = self.world or evaluator.default_world
        start, days = self._dates(evaluator.dates)
        counties, shipping, stock = self._counties(evaluator), self.shipping, self.stock
        weights = None if self.weights is None else by_county(self.weights, counties, "weights")
        briefing = Briefing(
            counties,
            start,
            days,
            self.replications,
            result_delay=world.result_delay,
            sensitivity=world.sensitivity,
            specificity=world.specificity,
            every=shipping.every,
            transit=shipping.transit,
            uptake=stock.uptake,
            reported=stock.reported,
            capacity=stock.capacities(counties),
            weights=None if weights is None else weights / weights.mean(),
        )
        draws = (
            Draws.spread(self.uncertainty, self.replications, self.seed)
            if self.uncertainty
            else None
        )
        supply = self._supply(start, days)
        return Setup(evaluator, world, shipping, supply, briefing, self.seed, stock, draws)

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

    def _supply(self, start: datetime.date, days: int) -> Counts:
        kits: Any = self.kits_per_day
        supply = daily_supply([kits] * days if isinstance(kits, Number) else kits, start, days)
        for extreme in (supply.min(), supply.max()):
            require_whole("kits_per_day", extreme, 0, MOST_KITS)
        return supply

    def _with(self, settings: Mapping[str, Any]) -> "Simulation":
        parts: dict[str, Any] = {"world": self.setup().world, "shipping": self.shipping}
        owners = {f.name: name for name, part in parts.items() for f in fields(part)}
        own = {}
        for key, value in settings.items():
            require_choice("setting", key, [*owners, *(f.name for f in fields(self))])
            if key in owners:
                parts[owners[key]] = replace(parts[owners[key]], **{key: value})
            else:
                own[key] = value
        return replace(self, **(parts | own))


@dataclass(frozen=True, eq=False)
class Sweep:
    """Simulations run as one job. Each comes with the settings that its rows are to show."""

    cases: Sequence[tuple[Mapping[str, Any], Simulation]]

    def windows(self, days: int, step: int | None = None) -> "Sweep":
        """Every case afresh in each window of `days`, starting every `step` days."""
        cases = []
        require_whole("A window's step", 1 if step is None else step, 1, MOST_DAYS)
        for settings, simulation in self.cases:
            setup = simulation.setup()
            require_whole("A window's days", days, 1, setup.briefing.days)
            firsts = range(0, setup.briefing.days - days + 1, step or days)
            require_cases(len(firsts) * len(self.cases))
            for first in firsts:
                start, end = setup.briefing.date(first), setup.briefing.date(first + days - 1)
                supply = list(setup.supply[first : first + days])
                window = replace(simulation, start=start, end=end, kits_per_day=supply)
                cases.append(({**settings, "window": f"{start} to {end}"}, window))
        return Sweep(cases)

    def run(
        self,
        workers: int | None = None,
        *,
        client: Any = None,
        checkpoints: str | Path | None = None,
        progress: Progress | None = None,
    ) -> Results:
        """As `Simulation.run`."""
        shown = [{key: cell(value) for key, value in case[0].items()} for case in self.cases]
        plans = [_entries(case[1], row) for case, row in zip(self.cases, shown, strict=True)]
        entries = [entry for plan in plans for entry in plan]
        _require_room(entries)
        for plan in plans:
            check_before_running(plan)
        folder = Path(checkpoints) if checkpoints else None
        tallies = iter(run_all(entries, workers, client, folder, progress))
        return Results([_case(plan, [next(tallies) for _ in plan]) for plan in plans])


def require_cases(cases: float) -> None:
    require(cases >= 1, "A list of values to sweep is empty.")
    require(cases <= MOST_CASES, f"A sweep has at most {MOST_CASES:,} cases, not {cases:,.0f}.")


def _require_all(parts: Any, kind: type, setting: str) -> None:
    require(isinstance(parts, Sequence), f"{setting} must be a list.")
    for part in parts:
        require_instance(setting, part, kind)


def _require_room(entries: Sequence[AgentRun]) -> None:
    figures = 0
    for entry in entries:
        replications, counties = entry.setup.briefing.shape
        figures += 2 * entry.setup.briefing.days * counties + replications * (len(entry.scores) + 2)
    require(
        figures <= MOST_FIGURES,
        f"The results would hold {figures:,} numbers, and the limit is {MOST_FIGURES:,}. Use fewer "
        "cases, agents, days, counties or replications.",
    )


def _entries(simulation: Simulation, settings: dict[str, Any]) -> list[AgentRun]:
    setup, scores = simulation.setup(), labelled(simulation.scores, "score")
    setup = replace(setup, briefing=replace(setup.briefing, settings=settings))
    agents = labelled(simulation.agents, "agent")
    return [AgentRun(setup, label, agents[label], scores, simulation.consumers) for label in agents]


def _case(entries: Sequence[AgentRun], tallies: list[Tally]) -> Case:
    setup, briefing = entries[0].setup, entries[0].setup.briefing_for(0)
    data = setup.evaluator.without_kits().fresh(briefing, setup.stream(briefing, "world"))
    days, counties = range(briefing.days), len(briefing.counties)
    by_day = (in_county_order(data.positive_rates(day), briefing.counties, "rates") for day in days)
    rates = [np.reshape(values, (-1, counties)).mean(axis=0) for values in by_day]
    reported = [data.reported_positives(day) for day in days]
    assumptions = asdict(setup.world) | asdict(setup.shipping) | setup.evaluator.assumptions()
    return Case(
        settings=briefing.settings,
        counties=briefing.counties,
        start=briefing.start,
        supply=setup.supply,
        rates=np.array(rates),
        reported=None if reported[0] is None else np.array(reported),
        assumptions=assumptions | {"seed": setup.seed},
        provenance=setup.evaluator.fresh(briefing, data.rng).provenance(),
        sees={entry.label: str(entry.agent.sees) for entry in entries},
        scores={
            label: ScoreInfo.of(score, score.parameters)
            for label, score in entries[0].scores.items()
        },
        about={e.label: AgentInfo.of(e.agent, e.agent.parameters) for e in entries},
        draws=setup.draws,
        tallies={entry.label: tally for entry, tally in zip(entries, tallies, strict=True)},
    )
