"""Regret and reward as the pulls go by, recorded at a bounded number of points."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Counts, Floats
from testalloc.engine.loop import Setup, play
from testalloc.model.environment import Environment

_EVERY_PULL_UNTIL = 100
_POINTS_A_DECADE = 40


def table_points(pulls: int) -> list[int]:
    """
    >>> table_points(2500), table_points(100), table_points(7)
    ([10, 100, 1000, 2500], [10, 100], [7])
    """
    return sorted({10**power for power in range(1, len(str(pulls)))} | {pulls})


def recorded_points(pulls: int) -> Counts:
    """Each of the first pulls, and then points spaced evenly on a log scale."""
    spaced = np.round(10 ** np.arange(0, np.log10(pulls), 1 / _POINTS_A_DECADE)).astype(np.int64)
    first = np.arange(1, min(pulls, _EVERY_PULL_UNTIL) + 1)
    return np.unique(np.concatenate([first, spaced, table_points(pulls)]))


def expected_regret(run: Environment, means: Floats) -> Floats:
    """For each trial, the sum over its pulls of the best mean less the chosen arm's."""
    return np.vecdot(run.kits, means.max() - means)


def realised_regret(run: Environment, means: Floats) -> Floats:
    """For each trial, what the best arm would pay on average, less the rewards received."""
    return run.day * means.max() - run.positives.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Contest:
    """One agent's trials on one set of arms."""

    means: Floats
    setup: Setup
    label: str
    agent: Agent

    @property
    def points(self) -> Counts:
        return recorded_points(self.setup.briefing.days)

    def run_block(self, block: int) -> Floats:
        """At each point: the trials, their regret's mean and variance, and realised regret."""
        run, agent = self.setup.begin(self.agent, self.setup.briefing_for(block, self.label))
        pulls, recorded = play(run, agent), []
        for point in self.points:
            deque(islice(pulls, point - run.day), maxlen=0)
            regret, realised = expected_regret(run, self.means), realised_regret(run, self.means)
            apart = regret - regret[0]  # so that trials which all agree have no spread at all
            recorded.append((len(regret), regret[0] + apart.mean(), apart.var(), realised.mean()))
        return np.array(recorded)

    def curve(self, blocks: Sequence[Floats]) -> dict[str, Any]:
        """Pool the blocks. `reward` is the chosen arms' mean since the point before."""
        sizes, means, variances, realised = np.moveaxis(np.array(blocks), 2, 0)
        trials, points = self.setup.briefing.replications, self.points
        mean = means[0] + np.average(means - means[0], 0, sizes)
        squares = (sizes * (variances + (means - mean) ** 2)).sum(axis=0)
        columns = {
            "mean": mean,
            "sd": np.sqrt(squares / (trials - 1)) if trials > 1 else np.nan,
            "realised": np.average(realised, 0, sizes),
            "reward": self.means.max() - np.diff(mean, prepend=0) / np.diff(points, prepend=0),
        }
        return {"agent": self.label, "pulls": points, **columns}


def run_block(contests: Sequence[Contest], task: tuple[int, int]) -> Floats:
    return contests[task[0]].run_block(task[1])
