"""Tune the rivals on the tuning regions, so that `forecast` meets them at their best.

    TESTALLOC_DATA=FOLDER python benchmarks/tune_rivals.py [AGENT ...]

Each setting in turn moves along its ladder while the geometric mean of regret falls by more than
the noise. `eva` and `proportional-ucb` keep their published settings. It starts from the defaults
in use.
"""

import sys

import numpy as np
from regions import tuning_sets

import testalloc as ta
from testalloc.scenario.catalog import AGENTS

REPLICATIONS = 12
WORTH_A_CHANGE = 0.02  # about twice the standard error of a difference

LADDERS = {
    "discount": [0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999],
    "epsilon": [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0],
    "prior_tests": [10.0, 25.0, 50.0, 100.0, 200.0, 400.0, 800.0],
    "temperature": [0.001, 0.002, 0.003, 0.005, 0.008, 0.012, 0.02],
    "initial_temperature": [0.005, 0.01, 0.02, 0.05, 0.1],
    "half_life": [3.0, 7.0, 15.0, 30.0, 60.0, 100.0, 200.0, 400.0],
    "optimism": [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0],
}
TUNABLE = ["epsilon-greedy", "decaying-epsilon", "softmax", "annealing"]
TUNABLE += ["ucb1", "ucb-tuned", "kl-ucb", "thompson"]
PUBLISHED = [*TUNABLE, "eva", "proportional-ucb", "naive", "test-volume"]

# What this prints for the rules that it improves. They gain 2% to 4%, too little to change their
# defaults for, so `forecast.py` plays them both ways.
TUNED = {
    "epsilon-greedy": {"discount": 0.9, "epsilon": 0.4, "prior_tests": 200.0},
    "decaying-epsilon": {"discount": 0.9, "epsilon": 0.8, "half_life": 100.0, "prior_tests": 200.0},
    "annealing": {"discount": 0.9, "half_life": 15.0, "initial_temperature": 0.02},
    "ucb-tuned": {"discount": 0.98},
    "thompson": {"discount": 0.95},
}


def log_regret(agent: ta.Agent, regions: list[ta.TestKitEvaluator]) -> float:
    runs = (
        ta.Simulation(data, [agent], [ta.RegretScore()], kits_per_day=n, replications=REPLICATIONS)
        for data in regions
        for n in (500, 5000)
    )
    return np.mean([np.log(run.run(1).summary["mean"].item()) for run in runs])


def tune(name: str, regions: list[ta.TestKitEvaluator]) -> None:
    kind = AGENTS.find(name)
    best = {key: value for key, value in kind().parameters.items() if key in LADDERS}
    first = least = log_regret(kind(**best), regions)
    tried, improved = [best], True
    while improved:
        improved = False
        for key, direction in ((key, direction) for key in list(best) for direction in (-1, 1)):
            rung = LADDERS[key].index(best[key]) + direction
            settings = best | {key: LADDERS[key][np.clip(rung, 0, len(LADDERS[key]) - 1)]}
            if settings not in tried:
                tried.append(settings)
                if (regret := log_regret(kind(**settings), regions)) < least - WORTH_A_CHANGE:
                    best, least, improved = settings, regret, True
    print(f"{name}: {best}, with {np.exp(least - first):.2f} of its defaults' regret", flush=True)


if __name__ == "__main__":
    evaluators = [ta.PandasTestKitEvaluator(panel) for panel in tuning_sets().values()]
    for rival in sys.argv[1:] or ["plug-in", *TUNABLE]:
        tune(rival, evaluators)
