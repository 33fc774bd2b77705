"""The loop: each morning ask the agent, live through the day, and score it."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from testalloc.agents.base import Agent
from testalloc.engine.setup import Setup
from testalloc.engine.tally import Tally
from testalloc.model.consumers import ResultConsumer
from testalloc.model.environment import Environment
from testalloc.model.timeline import Timeline
from testalloc.model.today import Sees, Today
from testalloc.scoring.base import ScoringStrategy, by_replication


def ask(agent: Agent, today: Today) -> Any:
    """Show an agent the morning's news, and return its request if a shipment leaves today."""
    agent.begin_day(today)
    return agent.distribute_test_kits(today) if today.ships else None


def play(timeline: Timeline, agent: Agent) -> Iterator[Any]:
    """Take an agent through simulated or recorded days, and yield what happened on each."""
    while not timeline.finished:
        yield timeline.step(ask(agent, timeline.today))


@dataclass(frozen=True, eq=False)
class AgentRun:
    """One agent's replications under one setup, and what is to be measured.

    Args:
        setup: What all agents share.
        label: The agent's name in the results.
        agent: Each block plays a copy of it.
        scores: By label.
        consumers: Those who are handed the results too.
    """

    setup: Setup
    label: str
    agent: Agent
    scores: Mapping[str, ScoringStrategy]
    consumers: Sequence[ResultConsumer] = ()

    def detached(self) -> "AgentRun":
        """A copy for the workers, made before any block's results are merged into the consumers.

        Otherwise later blocks would copy consumers that already hold earlier blocks' results.
        """
        return replace(self, consumers=[deepcopy(c) if c.merges else c for c in self.consumers])

    def run_block(self, block: int) -> tuple[Tally, list[ResultConsumer]]:
        """Play one block. Returns its totals, and its copies of the consumers for merging."""
        briefing = self.setup.briefing_for(block, self.label)

        def rng() -> np.random.Generator:
            return self.setup.stream(briefing, "others")

        consumers = [(c.fresh if c.merges else c.join)(briefing, rng()) for c in self.consumers]
        scores = [score.fresh(briefing, rng()) for score in self.scores.values()]
        run, agent = self.setup.begin(self.agent, briefing, consumers)
        kits, positives = np.zeros((2, briefing.days, len(briefing.counties)))
        for day, outcome in enumerate(play(run, agent)):
            kits[day] = outcome.result.kits.sum(axis=0)
            positives[day] = outcome.result.positives.sum(axis=0)
            for score in scores:
                score.add(outcome)
        tally = _scored(run, scores)
        tally.sums |= {"kits": kits, "positives": positives}
        return tally, consumers


def check_before_running(runs: Sequence[AgentRun]) -> None:
    """Start one case's agents and try its scores on a day, so that faults show before long work."""
    setup = replace(runs[0].setup, draws=None)
    counties = len(setup.briefing.counties)
    # With as many replications as counties, a score with its axes swapped would go unnoticed.
    briefing = replace(setup.briefing, replications=3 if counties == 2 else 2)
    rng = setup.stream(briefing, "others")
    environment = setup.environment(briefing, (), Sees.OWN_RESULTS)
    for run in runs:
        run.agent.fresh(briefing, rng)
    outcome = environment.step(np.ones(counties))
    for score in (score.fresh(briefing, rng) for score in runs[0].scores.values()):
        score.add(outcome)
        score.total(environment)


def _scored(run: Environment, scores: Sequence[ScoringStrategy]) -> Tally:
    replications, counties = run.briefing.shape
    totals = [score.total(run) for score in scores]
    each = {
        "kits": run.kits.sum(axis=1, dtype=float),
        "positives": run.positives.sum(axis=1, dtype=float),
        "scores": np.array([by_replication(total) for total in totals]),
    }
    for row, score in enumerate(scores):
        details = score.details(run) | ({} if row else run.evaluator.details())
        for name, values in details.items():
            blank = np.full((len(scores), replications), np.nan)
            each.setdefault(f"detail.{name}", blank)[row] = by_replication(np.asarray(values))
    by_county = [t.sum(axis=0) if t.ndim == 2 else np.full(counties, np.nan) for t in totals]
    return Tally(each, {"scores": np.array(by_county)}, replications)
