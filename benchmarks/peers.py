"""testalloc beside other bandit libraries and a bare compiled loop, in CPU time on one core.

    pip install --pre mabwiser SMPyBandits xbandits
    python benchmarks/peers.py

A peer that is not installed is left out. Peers are spared the delay, and given ready-made rates.
"""

import contextlib
import importlib
import io
import os
from collections.abc import Callable
from functools import partial
from types import ModuleType

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import bare
import numpy as np
import pandas as pd
import scipy.special
from measuring import seconds

import testalloc as ta
from testalloc.bandit.arms import read_means

KITS, REPLICATIONS = 1000, 1000
TRIALS, PULLS = 200, 10_000
ALLOCATION = {
    "epsilon-greedy": (ta.EpsilonGreedyAgent, bare.EPSILON_GREEDY, 1000),
    "ucb1": (ta.UCBAgent, bare.UCB1, 300),
    "thompson": (ta.ThompsonAgent, bare.THOMPSON, 300),
}
TEXTBOOK = {name: rule for name, (_, rule, _) in ALLOCATION.items()} | {"kl-ucb": bare.KL_UCB}


def peer(name: str) -> ModuleType | None:
    # SMPyBandits imports a function that SciPy has since renamed, and prints as it loads.
    vars(scipy.special).setdefault("btdtri", scipy.special.betaincinv)
    with contextlib.suppress(ImportError), contextlib.redirect_stdout(io.StringIO()):
        return importlib.import_module(name)
    return None


def mabwiser_year(module: ModuleType, name: str, rates: np.ndarray, routine: np.ndarray) -> None:
    """Its batch calls: one prediction and one fit a day."""
    policies, rng = module.LearningPolicy, np.random.default_rng(0)
    policy = {
        "epsilon-greedy": policies.EpsilonGreedy(epsilon=0.4),
        "ucb1": policies.UCB1(alpha=1),
        "thompson": policies.ThompsonSampling(),
    }[name]
    arms = list(range(rates.shape[1]))
    bandit = module.MAB(arms, policy)
    bandit.fit(arms, [0] * len(arms))
    for rate, tests in zip(rates, routine, strict=True):
        chosen = np.array(bandit.predict(np.zeros((KITS, 1))))
        diluted = rate / (1 + np.sqrt(1 + np.bincount(chosen, minlength=len(arms)) / tests))
        bandit.partial_fit(chosen, (rng.random(KITS) < diluted[chosen]).astype(int))


def smpybandits_trial(module: ModuleType, name: str, means: np.ndarray) -> None:
    policy = {
        "epsilon-greedy": partial(module.EpsilonGreedy, epsilon=0.2),
        "ucb1": module.UCB,
        "kl-ucb": module.klUCB,
        "thompson": module.Thompson,
    }[name](len(means))
    policy.startGame()
    for luck in np.random.default_rng(0).random(PULLS):
        arm = policy.choice()
        policy.getReward(arm, float(luck < means[arm]))


def xbandits_trials(means: np.ndarray) -> Callable[[], object] | None:
    """It takes every arm's rewards drawn beforehand, and that is not timed."""
    ucb, rollout = peer("xbandits.algo.ucb"), peer("xbandits.core.rollout")
    if not (ucb and rollout):
        return None
    rewards = np.random.default_rng(0).random((TRIALS, PULLS, len(means)), np.float32) < means
    return partial(rollout.play, rewards, ucb.initialize, ucb.select_arm, ucb.update)


def allocation() -> pd.DataFrame:
    panel, mabwiser, rows = ta.load_data(), peer("mabwiser.mab"), {}
    year = [np.ascontiguousarray(table) for table in (panel.rates(), panel.routine_tests())]
    for name, (agent, rule, target) in ALLOCATION.items():
        run = partial(ta.Simulation, panel, [agent()], replications=REPLICATIONS)
        ours, many = (
            seconds(partial(run(kits_per_day=kits).run, workers=1), 2) / REPLICATIONS
            for kits in (KITS, 1_000_000)
        )
        theirs = seconds(partial(mabwiser_year, mabwiser, name, *year), 2) if mabwiser else np.nan
        rows[name] = {
            "ms a replication": 1000 * ours,
            "× MABWiser": theirs / ours,
            "target": target,
            "× bare numba": seconds(partial(bare.allocate, rule, *year, KITS)) / ours,
            "time at 1,000,000 kits (under 2)": many / ours,
        }
    return pd.DataFrame(rows).T


def textbook() -> pd.DataFrame:
    smpybandits, rows = peer("SMPyBandits.Policies"), {}
    for arms in ("5", "25"):
        means = np.asarray(read_means(arms))
        for name, rule in TEXTBOOK.items():
            run = partial(ta.run_bandit, arms, name, pulls=PULLS, trials=TRIALS, workers=1)
            ours = seconds(run, 2) / TRIALS
            trial = smpybandits and partial(smpybandits_trial, smpybandits, name, means)
            trials = xbandits_trials(means) if name == "ucb1" else None
            rows[arms, name] = {
                "million pulls a second": PULLS / ours / 1e6,
                "× SMPyBandits (target 20)": seconds(trial) / ours if trial else np.nan,
                "× xbandits (target 2)": seconds(trials, 2) / TRIALS / ours if trials else np.nan,
                "× bare numba": seconds(partial(bare.pull, rule, means, PULLS)) / ours,
            }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    print(f"Allocation: synthetic year, 67 counties, {KITS:,} kits, {REPLICATIONS:,} replications")
    print(allocation().to_string(float_format="{:,.2f}".format, na_rep=""), end="\n\n")
    print(f"Textbook: {TRIALS} trials of {PULLS:,} pulls")
    print(textbook().to_string(float_format="{:,.2f}".format, na_rep=""))
