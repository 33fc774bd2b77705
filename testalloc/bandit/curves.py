"""Regret and reward as the pulls go by, recorded at a bounded number of points."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Counts, Floats
from testalloc.engine.loop import play
from testalloc.engine.setup import Setup
from testalloc.model.environment import Environment

_EVERY_PULL_UNTIL = 100  # the first pulls show how each rule starts
_POINTS_A_DECADE = 40  # enough for a smooth line on a log scale


def table_points(pulls: int) -> list[int]:
    """The pulls that tables report: each power of ten, and the last.

    Args:
        pulls: In each trial.

    >>> table_points(2500), table_points(100), table_points(7)
    ([10, 100, 1000, 2500], [10, 100], [7])
    """
    return sorted({10**power for power in range(1, len(str(pulls)))} | {pulls})


def recorded_points(pulls: int) -> Counts:
    """Each of the first pulls, and then points spaced evenly on a log scale.

    Args:
        pulls: In each trial.
    """
    spaced = np.round(10 ** np.arange(0, np.log10(pulls), 1 / _POINTS_A_DECADE)).astype(np.int64)
    first = np.arange(1, min(pulls, _EVERY_PULL_UNTIL) + 1)
    return np.unique(np.concatenate([first, spaced, table_points(pulls)]))


def expected_regret(run: Environment, means: Floats) -> Floats:
    """For each trial, the sum over its pulls of the best mean less the chosen arm's.

    Args:
        run: The game so far.
        means: Each arm's chance of a reward.
    """
    return np.vecdot(run.kits, means.max() - means)


def realised_regret(run: Environment, means: Floats) -> Floats:
    """For each trial, what the best arm would pay on average, less the rewards received.

    Args:
        run: The game so far.
        means: Each arm's chance of a reward.
    """
    return run.day * means.max() - run.positives.sum(axis=1)


@dataclass(frozen=True, eq=False)
class AgentTrials:
    """One agent's trials on one set of arms.

    Args:
        means: Each arm's chance of a reward.
        setup: The arms, the pulls and the trials.
        label: The agent's name in the results.
        agent: Each block of trials plays a copy of it.
    """

    means: Floats
    setup: Setup
    label: str
    agent: Agent

    @property
    def points(self) -> Counts:
        """The pulls after which regret is recorded."""
        return recorded_points(self.setup.briefing.days)

    def run_block(self, block: int) -> Floats:
        """Play one block of trials, and return a row for each point.

        A row holds the number of trials, the mean and variance of their expected regret, and their
        mean realised regret.

        Args:
            block: Its number, from 0.
        """
        run, agent = self.setup.begin(self.agent, self.setup.briefing_for(block, self.label))
        pulls, recorded = play(run, agent), []
        for point in self.points:
            # Play on to the next point that is recorded, and keep nothing on the way.
            deque(islice(pulls, point - run.day), maxlen=0)
            regret, realised = expected_regret(run, self.means), realised_regret(run, self.means)
            # Measured from the first trial, equal regrets have a variance of exactly 0.
            apart = regret - regret[0]
            recorded.append((len(regret), regret[0] + apart.mean(), apart.var(), realised.mean()))
        return np.array(recorded)

    def curve(self, blocks: Sequence[Floats]) -> dict[str, Any]:
        """The columns of this agent's curve. `reward` is the mean since the point before.

        Args:
            blocks: What `run_block` returned for each block.
        """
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


def run_block(runs: Sequence[AgentTrials], task: tuple[int, int]) -> Floats:
    """One task for a worker.

    Args:
        runs: Every agent's trials.
        task: Which of them to play, and which block.
    """
    return runs[task[0]].run_block(task[1])
