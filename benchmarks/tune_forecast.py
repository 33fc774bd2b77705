"""Tune the forecast agent's priors on the tuning sets, by an evolution strategy.

    python benchmarks/tune_forecast.py [--public-data] [--generations N] [--seed S]

Each replication of a block plays with its own perturbed priors, so one run scores a whole
generation. It starts from the priors in use and prints where it ends.
"""

import argparse
import datetime
from dataclasses import asdict, replace

import numpy as np
from regions import tuning_sets

import testalloc as ta
from testalloc.agents.forecast.tuning import OWN_RESULTS, PUBLIC_DATA
from testalloc.engine.loop import AgentRun

POPULATION = 64
PERTURBATION = 0.35
LONGEST_RUN = 240  # days
RUNS = {"New York": 4, "Every other": 2}  # a generation; other sets have one, at half weight


class Candidates(ta.ForecastAgent):
    tuning = OWN_RESULTS


def log_regrets(agent: ta.Agent, data: ta.TestKitEvaluator, rng: np.random.Generator) -> np.ndarray:
    """Over random dates, supply and saturation."""
    days = min(LONGEST_RUN, len(data.dates))
    start = data.dates[max(rng.integers(-30, len(data.dates) - days + 1), 0)].date()
    setup = ta.Simulation(
        data,
        start=start,
        end=start + datetime.timedelta(days - 1),
        kits_per_day=int(np.exp(rng.uniform(np.log(400), np.log(6000)))),
        world=ta.World(saturation=0.5 if rng.random() < 0.8 else 0),
        replications=POPULATION,
        seed=int(rng.integers(1e9)),
    ).setup()
    tally, _ = AgentRun(setup, "", agent, {"regret": ta.RegretScore()}).run_block(0)
    return np.log(tally.each["scores"][0])


def main(public_data: bool, generations: int, seed: int) -> None:
    sets = {name: ta.PandasTestKitEvaluator(panel) for name, panel in tuning_sets().items()}
    start = PUBLIC_DATA if public_data else OWN_RESULTS
    unused = ("map_reach",) if public_data else ("map_reach", "published", "momentum")
    priors = {name: value for name, value in asdict(start).items() if not name.startswith(unused)}
    signed = np.array([name.endswith("_effect") for name in priors])
    unit = np.array(
        [0.05 if name.startswith(("population", "density")) else 0.3 for name in priors]
    )
    first = np.array(list(priors.values()))

    def decode(steps: np.ndarray) -> np.ndarray:
        return np.where(signed, first + unit * steps, first * np.exp(steps))

    rng, path, momentum = np.random.default_rng(seed), [np.zeros(len(priors))], 0.0
    for generation in range(generations):
        half = rng.normal(size=(POPULATION // 2, len(priors)))
        noise = np.vstack([half, -half])
        agent = Candidates(public_data=public_data)
        values = decode(path[-1] + PERTURBATION * noise)
        agent.tuning = replace(start, **dict(zip(priors, values.T[:, :, None], strict=True)))
        loss = np.zeros(POPULATION)
        for name, data in sets.items():
            runs = next((runs for key, runs in RUNS.items() if name.startswith(key)), 0)
            for _ in range(runs or 1):
                loss += (1 if runs else 0.5) * log_regrets(agent, data, rng)
        standard = ((loss - loss.mean()) / loss.std()).clip(-2.5, 2.5)
        momentum = 0.5 * momentum + standard @ noise / POPULATION
        path.append(path[-1] - momentum * (0.4 if generation < 0.6 * generations else 0.2))
        print(f"generation {generation + 1} of {generations}", flush=True)
    for name, value in zip(priors, decode(np.mean(path[-8:], axis=0)), strict=True):
        print(f"{name}={float(f'{value:.2g}')},")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public-data", action="store_true")
    parser.add_argument("--generations", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
