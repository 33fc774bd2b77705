"""`Sweep`: several simulations that run as one job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from testalloc.base.errors import naming, require, require_whole
from testalloc.base.files import user_path
from testalloc.datasets.load import Day, parse_day
from testalloc.engine.loop import AgentRun, check_before_running
from testalloc.engine.runner import Progress, run_all
from testalloc.model.parts import Briefing, labelled
from testalloc.results import Results
from testalloc.results.case import cell
from testalloc.results.gathering import gathered
from testalloc.scoring.leading import with_implied

if TYPE_CHECKING:
    from testalloc.simulation.single import Simulation

MOST_CASES = 2_000  # each keeps its own tables by day and county
MOST_DAYS = 20_000  # over 50 years, so more is surely a mistyped date
MOST_FIGURES = 200_000_000  # numbers kept in a run's results


@dataclass(frozen=True, eq=False)
class Sweep:
    """Simulations that run as one job. `Simulation.sweep` and `Simulation.windows` make one.

    Args:
        cases: Each simulation, after the settings that its rows are to show.

    >>> from testalloc import Simulation
    >>> sweep = Simulation(end="2020-06-07", replications=2).sweep(saturation=[0, 0.5])
    >>> sweep.run().swept
    ['saturation']
    """

    cases: Sequence[tuple[Mapping[str, Any], "Simulation"]]

    def __post_init__(self) -> None:
        require_cases(len(self.cases))

    def windows(
        self, /, days: int | None = None, step: int | None = None, **named: Sequence[Day]
    ) -> "Sweep":
        """Every case afresh in each span of dates.

        Args:
            days, step, named: As for `Simulation.windows`.
        """
        require(
            (days is None and step is None) if named else days is not None,
            "Give windows a length in days, or else names with their dates, such as "
            "winter = [2020-11-01, 2021-02-28].",
        )
        setups = [simulation.setup() for _, simulation in self.cases]
        spans = [
            _named_spans(setup.briefing, named)
            if days is None
            else _even_spans(setup.briefing, days, step)
            for setup in setups
        ]
        require_cases(sum(map(len, spans)))
        cases = []
        for (settings, simulation), setup, by_name in zip(self.cases, setups, spans, strict=True):
            for name, (first, last) in by_name.items():
                own: dict[str, Any] = {
                    "start": setup.briefing.date(first),
                    "end": setup.briefing.date(last),
                }
                if np.iterable(simulation.kits_per_day):
                    own["kits_per_day"] = list(setup.supply[first : last + 1])
                cases.append(({**settings, "window": name}, replace(simulation, **own)))
        return Sweep(cases)

    def run(
        self,
        workers: int | None = None,
        *,
        client: Any = None,
        checkpoints: str | Path | None = None,
        progress: Progress | None = None,
    ) -> Results:
        """Play every agent in every case.

        Args:
            workers, client, checkpoints, progress: As for `Simulation.run`.
        """
        by_case, lead = self._agent_runs()
        runs = [run for case in by_case for run in case]
        _require_room(runs)
        for case in by_case:
            check_before_running(case)
        folder = user_path(checkpoints) if checkpoints else None
        tallies = iter(run_all(runs, workers, client, folder, progress))
        cases = [gathered(case, [next(tallies) for _ in case]) for case in by_case]
        return Results(cases, lead_score=lead)

    def _agent_runs(self) -> tuple[list[list[AgentRun]], str]:
        """Each case's runs, and the label of the score that leads the report."""
        setups = [simulation.setup() for _, simulation in self.cases]
        # Every case gets the same scores, so that they can be compared.
        false_positives = any(
            setup.world.specificity < 1 or (setup.draws and "specificity" in setup.draws.ranges)
            for setup in setups
        )
        by_case, leads = [], []
        for (settings, simulation), setup in zip(self.cases, setups, strict=True):
            shown = {key: cell(value) for key, value in settings.items()}
            setup = replace(setup, briefing=replace(setup.briefing, settings=shown))
            scores, lead = with_implied(simulation.scores, false_positives, simulation.weights)
            agents = labelled(simulation.agents, "agent").items()
            by_case.append(
                [AgentRun(setup, *agent, scores, simulation.consumers) for agent in agents]
            )
            leads.append(lead)
        return by_case, leads[0]


def require_cases(cases: float) -> None:
    """Refuse a sweep of no cases, or of too many."""
    require(cases >= 1, "A list of values to sweep is empty.")
    require(cases <= MOST_CASES, f"A sweep has at most {MOST_CASES:,} cases, not {cases:,.0f}.")


def _even_spans(briefing: Briefing, days: int, step: int | None) -> dict[str, tuple[int, int]]:
    require_whole("A window's days", days, 1, briefing.days)
    require_whole("A window's step", 1 if step is None else step, 1, MOST_DAYS)
    firsts = range(0, briefing.days - days + 1, step or days)
    require_cases(len(firsts))
    spans = ((first, first + days - 1) for first in firsts)
    return {
        f"{briefing.date(first)} to {briefing.date(last)}": (first, last) for first, last in spans
    }


def _named_spans(
    briefing: Briefing, named: Mapping[str, Sequence[Day]]
) -> dict[str, tuple[int, int]]:
    start, end = (pd.Timestamp(briefing.date(day)) for day in (0, briefing.days - 1))
    spans = {}
    for name, dates in named.items():
        with naming(f"The window {name}"):
            is_pair = isinstance(dates, list | tuple) and len(dates) == 2 and all(dates)
            require(is_pair, "give its first and last days, as in [2020-11-01, 2021-02-28].")
            first: Any = parse_day(dates[0], "its first day")
            last: Any = parse_day(dates[1], "its last day")
            require(first <= last, f"it ends on {last.date()}, before it starts.")
            require(
                start <= first and last <= end,
                f"it must lie within the run, which is from {start.date()} to {end.date()}.",
            )
        spans[name] = (first - start).days, (last - start).days
    return spans


def _require_room(runs: Sequence[AgentRun]) -> None:
    figures = 0
    for run in runs:
        replications, counties = run.setup.briefing.shape
        figures += 2 * run.setup.briefing.days * counties + replications * (len(run.scores) + 2)
    require(
        figures <= MOST_FIGURES,
        f"The results would hold {figures:,} numbers, and the limit is {MOST_FIGURES:,}. Use fewer "
        "cases, agents, days, counties or replications.",
    )
