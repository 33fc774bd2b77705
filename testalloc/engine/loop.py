"""The loop, and the block of replications that is the unit of work."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Counts
from testalloc.engine.tally import Tally
from testalloc.model.consumers import ResultConsumer
from testalloc.model.environment import Environment, Outcome, Sees, random_streams
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.shipping import Shipping
from testalloc.model.world import World
from testalloc.scoring.base import ScoringStrategy, by_replication


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything that agents share in a run. `briefing.replications` counts the whole run's."""

    evaluator: TestKitEvaluator
    world: World
    shipping: Shipping
    supply: Counts  # kits for each day
    briefing: Briefing
    seed: int

    @property
    def block_size(self) -> int:
        """Enough replications to hide Python's cost, and few enough to stay in the cache."""
        counties = len(self.briefing.counties)
        return 250 if counties <= 32 else 125 if counties <= 256 else 25

    @property
    def blocks(self) -> int:
        return -(-self.briefing.replications // self.block_size)

    def blocks_done(self, replications: int) -> int:
        """How many blocks it takes to play the first `replications`."""
        return -(-replications // self.block_size)

    def briefing_for(self, block: int, agent: str = "") -> Briefing:
        first = block * self.block_size
        size = min(self.block_size, self.briefing.replications - first)
        return replace(self.briefing, replications=size, first_replication=first, agent=agent)

    def environment(
        self, briefing: Briefing, consumers: Sequence[ResultConsumer], sees: Sees
    ) -> Environment:
        schedule = self.shipping.schedule(self.supply, briefing.counties)
        streams = self.streams(briefing)
        return Environment(self.evaluator, self.world, schedule, briefing, streams, consumers, sees)

    def streams(self, briefing: Briefing) -> dict[str, np.random.Generator]:
        return random_streams(self.seed, briefing.first_replication // self.block_size)

    def begin(
        self, agent: Agent, briefing: Briefing, consumers: Sequence[ResultConsumer] = ()
    ) -> tuple[Environment, Agent]:
        """A block's environment, and its own copy of the agent."""
        player = agent.fresh(briefing, self.streams(briefing)["agent"])
        return self.environment(briefing, [player, *consumers], player.sees), player


def play(environment: Environment, agent: Agent) -> Iterator[Outcome]:
    while not environment.finished:
        yield environment.step(agent.distribute_test_kits(environment.today))


@dataclass(frozen=True, eq=False)
class AgentRun:
    """One agent on one setup, and what is to be measured."""

    setup: Setup
    label: str
    agent: Agent
    scores: Mapping[str, ScoringStrategy]
    consumers: Sequence[ResultConsumer] = ()

    def detached(self) -> "AgentRun":
        """With empty copies of the consumers that merge, while the originals fill up."""
        return replace(self, consumers=[deepcopy(c) if c.merges else c for c in self.consumers])

    def run_block(self, block: int) -> tuple[Tally, list[ResultConsumer]]:
        """Also returns the block's consumers, for merging."""
        briefing = self.setup.briefing_for(block, self.label)

        def rng() -> np.random.Generator:
            return self.setup.streams(briefing)["others"]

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


def check_before_running(entries: Sequence[AgentRun]) -> None:
    """Set up a setup's agents and try its scores on a day, so that faults show before long work."""
    setup = entries[0].setup
    counties = len(setup.briefing.counties)
    # Unlike the number of counties, so that a score's shape cannot be mistaken.
    briefing = replace(setup.briefing, replications=3 if counties == 2 else 2)
    rng, run = setup.streams(briefing)["others"], setup.environment(briefing, (), Sees.OWN_RESULTS)
    for entry in entries:
        entry.agent.fresh(briefing, rng)
    outcome = run.step(np.ones(counties))
    for score in (score.fresh(briefing, rng) for score in entries[0].scores.values()):
        score.add(outcome)
        score.total(run)


def _scored(run: Environment, scores: Sequence[ScoringStrategy]) -> Tally:
    replications, counties = run.briefing.shape
    totals = [score.total(run) for score in scores]
    each = {
        "kits": run.kits.sum(axis=1, dtype=float),
        "positives": run.positives.sum(axis=1, dtype=float),
        "scores": np.array([by_replication(total) for total in totals]),
    }
    for row, score in enumerate(scores):
        for name, values in score.details(run).items():
            blank = np.full((len(scores), replications), np.nan)
            each.setdefault(f"detail.{name}", blank)[row] = values
    by_county = [t.sum(axis=0) if t.ndim == 2 else np.full(counties, np.nan) for t in totals]
    return Tally(each, {"scores": np.array(by_county)}, replications)
