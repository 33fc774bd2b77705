"""Bernoulli arms, and the setup on which they are pulled."""

import datetime
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, require, require_between, require_whole
from testalloc.engine.setup import Setup
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.random import RandomTestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.shipping import Shipping
from testalloc.places.county import County
from testalloc.tables.reader import read_numbers

Means = str | Path | Sequence[float] | Floats

# Far above the textbook runs, which have 25 arms and 200 trials of 100,000 pulls.
MOST_ARMS = 1_000
MOST_PULLS = 10_000_000
MOST_TRIALS = 100_000

_IN_HUNDREDTHS = {
    "5": "10 20 30 40 50",
    "25": "12 14 19 21 24 24 25 27 30 31 33 36 38 40 41 46 53 56 61 71 86 87 90 92 97",
}
INSTANCES = {name: [int(n) / 100 for n in text.split()] for name, text in _IN_HUNDREDTHS.items()}


def read_means(means: Means, decimal: str | None = None) -> Floats:
    """Each arm's chance of a reward, checked.

    Args:
        means: Numbers, a file of one a line, or a built-in instance: "5" or "25".
        decimal: The file's decimal mark, if it is in doubt.
    """
    if str(means) in INSTANCES and not Path(str(means)).is_file():
        return np.array(INSTANCES[str(means)])
    if isinstance(means, str | Path):
        return _checked(_from_file(means, decimal), f" in {means}")
    try:
        numbers = np.array(means, dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"means: {error}.") from None
    return _checked(numbers, "")


def _from_file(path: str | Path, decimal: str | None) -> Floats:
    try:
        return read_numbers(path, decimal)
    except InputError as error:
        wanted = "Means are a file of one number a line, or a built-in instance: 5 or 25."
        raise InputError(f"{error} {wanted}") from None


def _checked(means: Floats, where: str) -> Floats:
    require(means.ndim == 1, "There must be one number for each arm.")
    require_whole(f"The number of arms{where}", len(means), 1, MOST_ARMS)
    for arm, mean in enumerate(means):
        require_between(f"The mean of arm {arm} (counting from 0){where}", mean, 0, 1)
    return means


def bandit_setup(
    evaluator: TestKitEvaluator, arms: int, pulls: int, trials: int, seed: int
) -> Setup:
    """One kit a day, with no delay and no diminishing returns.

    Args:
        evaluator: Pays the rewards.
        arms: How many there are.
        pulls: In each trial.
        trials: Independent runs of an agent.
        seed: The same seed gives the same rewards.
    """
    require_whole("The number of arms", arms, 1, MOST_ARMS)
    require_whole("The number of pulls", pulls, 1, MOST_PULLS)
    require_whole("The number of trials", trials, 1, MOST_TRIALS)
    require_whole("The seed", seed, 0, np.inf)
    counties = tuple(County(str(arm)) for arm in range(arms))
    briefing = Briefing(counties, datetime.date(2020, 1, 1), pulls, trials)
    supply = np.broadcast_to(np.int64(1), pulls)  # takes no memory, however many pulls
    world = RandomTestKitEvaluator.default_world
    return Setup(evaluator, world, Shipping(), supply, briefing, seed)


def bernoulli_setup(means: Floats, pulls: int, trials: int, seed: int) -> Setup:
    """The setup for arms whose means are known here.

    Args:
        means: Each arm's chance of a reward.
        pulls: In each trial.
        trials: Independent runs of an agent.
        seed: The same seed gives the same rewards.
    """
    return bandit_setup(RandomTestKitEvaluator(means), len(means), pulls, trials, seed)


def lai_robbins(means: Floats) -> float:
    """Σ (μ* − μ) / KL(μ, μ*) over the worse arms (Lai and Robbins 1985).

    In the limit, no rule that does well on all arms has regret below this multiple of ln(pulls).

    Args:
        means: Each arm's chance of a reward.

    >>> round(lai_robbins(np.array([0.4, 0.5])), 3)
    4.966
    """
    from scipy.special import kl_div

    best = means.max()
    divergence = kl_div(means, best) + kl_div(1 - means, 1 - best)
    worse = divergence > 0
    return float(((best - means[worse]) / divergence[worse]).sum())
