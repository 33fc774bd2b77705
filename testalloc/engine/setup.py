"""Everything that a run's agents share, and how its replications are cut into blocks."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Counts
from testalloc.model.consumers import ResultConsumer
from testalloc.model.environment import Environment, random_stream
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.shipping import Depot, Shipping
from testalloc.model.stock import Stock
from testalloc.model.today import Sees
from testalloc.model.uncertainty import Draws, with_draws
from testalloc.model.world import World


@dataclass(frozen=True, eq=False)
class Setup:
    """The checked settings of one case. Blocks are the unit of work on a core or a cluster.

    Args:
        evaluator, world, shipping, stock, seed: As in `Simulation`.
        supply: The kits that reach the depot on each day.
        briefing: Its `replications` counts the whole run's.
        draws: The uncertain settings' values, if there are any.
    """

    evaluator: TestKitEvaluator
    world: World
    shipping: Shipping
    supply: Counts
    briefing: Briefing
    seed: int
    stock: Stock = field(default_factory=Stock)
    draws: Draws | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Cached values stay behind, so that equal setups have equal pickles and checkpoints."""
        return {key: vars(self)[key] for key in self.__dataclass_fields__}

    @property
    def blocks(self) -> int:
        """The number of blocks. It does not depend on the workers, so neither do the results."""
        return len(self._bounds) - 1

    def blocks_done(self, replications: int) -> int:
        """How many blocks it takes to play the first `replications`."""
        return int(np.searchsorted(self._bounds, replications))

    def briefing_for(self, block: int, agent: str = "") -> Briefing:
        """The briefing of one block, for the agent with this label."""
        first, end = self._bounds[block : block + 2].tolist()
        return replace(
            self.briefing, replications=end - first, first_replication=first, agent=agent
        )

    def stream(self, briefing: Briefing, role: str) -> np.random.Generator:
        """A new generator for a role in the briefing's block. Each call starts it afresh."""
        return random_stream(self.seed, self.blocks_done(briefing.first_replication), role)

    def depot(self) -> Depot:
        """A new, empty depot. Making one refuses limits that no shipment could meet."""
        return Depot(self.shipping, self.supply, self.briefing.counties, self.briefing.weights)

    def environment(
        self, briefing: Briefing, consumers: Sequence[ResultConsumer], sees: Sees
    ) -> Environment:
        """The world of the briefing's block, on its first morning."""
        evaluator, world, stock = self.evaluator, self.world, self.stock
        place = briefing.first_replication, briefing.replications
        if self.draws:
            drawn = self.draws.for_block(*place)
            evaluator = evaluator.under(drawn)
            world, stock = with_draws(world, drawn), with_draws(stock, drawn)
        seed, shared = (self.seed, self.blocks_done(place[0])), self._shared.setdefault(place, {})
        parts = evaluator, world, stock, self.depot()
        return Environment(*parts, briefing, seed, consumers, sees, shared)

    def begin(
        self, agent: Agent, briefing: Briefing, consumers: Sequence[ResultConsumer] = ()
    ) -> tuple[Environment, Agent]:
        """A block's environment, and its own copy of the agent."""
        player = agent.fresh(briefing, self.stream(briefing, "agent"))
        return self.environment(briefing, [player, *consumers], player.sees), player

    @cached_property
    def _bounds(self) -> Counts:
        """The first replication of each block, then the number of replications."""
        counties, replications = len(self.briefing.counties), self.briefing.replications
        # Enough replications to hide Python's cost, and few enough to stay in the CPU's cache.
        size = 250 if counties <= 32 else 125 if counties <= 256 else 25
        cuts = [0, *(self.draws.changes_of_days() if self.draws else ()), replications]
        firsts = [np.arange(first, end, size) for first, end in itertools.pairwise(cuts)]
        return np.concatenate([*firsts, [replications]])

    @cached_property
    def _shared(self) -> dict[tuple[int, int], dict[str, Any]]:
        return {}
