"""The tables of a textbook run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from testalloc.agents.base import Agent
from testalloc.bandit.arms import lai_robbins
from testalloc.bandit.curves import table_points
from testalloc.base.arrays import Floats
from testalloc.engine.setup import Setup

_REGRET = ["pulls", "mean", "sd"]


@dataclass(frozen=True, eq=False)
class BanditTables:
    """The part of `BanditResults` that its figures are drawn from.

    Args:
        means: Each arm's chance of a reward.
        pulls, trials, seed: As given to `run_bandit`.
        agents: By label.
        curves: Columns agent, pulls, mean and sd of expected regret, realised and reward.
        epsilon: Columns epsilon, pulls, mean and sd; empty without a sweep.
    """

    means: Floats
    pulls: int
    trials: int
    seed: int
    agents: Mapping[str, Agent]
    curves: pd.DataFrame
    epsilon: pd.DataFrame

    @classmethod
    def gather(
        cls,
        means: Floats,
        setup: Setup,
        agents: Mapping[str, Agent],
        curves: Sequence[pd.DataFrame],
        by_epsilon: Mapping[float, pd.DataFrame],
    ) -> Self:
        """Join the agents' curves into one set of tables.

        Args:
            means: Each arm's chance of a reward.
            setup: What the agents played on.
            agents: By label.
            curves: One for each agent, from `AgentTrials.curve`.
            by_epsilon: The same for ε-greedy at each ε of the sweep.
        """
        columns = ["epsilon", *_REGRET]
        rows = [_tabled(curve).assign(epsilon=e)[columns] for e, curve in by_epsilon.items()]
        sweep = pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(columns=columns)
        pulls, trials, seed = map(int, (setup.briefing.days, setup.briefing.shape[0], setup.seed))
        return cls(means, pulls, trials, seed, agents, pd.concat(curves, ignore_index=True), sweep)

    @property
    def regret(self) -> pd.DataFrame:
        """Columns agent, pulls, mean and sd, at each power of ten and at the horizon."""
        return _tabled(self.curves)[["agent", *_REGRET]].reset_index(drop=True)

    @property
    def lai_robbins(self) -> float:
        """The multiple of ln(pulls) that bounds regret from below, in the limit."""
        return lai_robbins(self.means)

    @property
    def caption(self) -> str:
        """The line that goes under every table and figure."""
        return (
            f"Synthetic Bernoulli arms, not real results. Arms: {len(self.means):,}; best mean: "
            f"{self.means.max():g}; trials: {self.trials:,}; seed: {self.seed}."
        )


def _tabled(curves: pd.DataFrame) -> pd.DataFrame:
    return curves[curves["pulls"].isin(table_points(int(curves["pulls"].max())))]
