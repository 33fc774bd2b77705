"""Tune the forecast agent's constants on the tuning regions, by an evolution strategy.

    TESTALLOC_DATA=FOLDER python benchmarks/tune_forecast.py [--generations N] [--seed S]

One set of constants must serve every use, so the loss adds log regret under random dates, supplies,
calendars and saturations to the log error of next week's positivity from routine counts. Each
replication of a block plays with its own perturbed constants, so one run scores many. The search
starts from the constants in use and prints where it ends.
"""

import argparse
from dataclasses import asdict, replace

import numpy as np
from calendars import daily, from_stock, mondays
from next_week import error_ratio
from regions import tuning_sets

import testalloc as ta
from testalloc.agents.forecast.tuning import Tuning
from testalloc.engine.loop import AgentRun

CANDIDATES = 48
RUNS = 3  # of each region, in a generation
PERTURBATION = 0.3  # of a constant's log, or of an effect's unit
RUN_DAYS = (60, 150, 300, 300)
ERROR_WEIGHT = 3  # 1% in next week's error is much harder to gain than 1% of regret


class Candidates(ta.ForecastAgent):
    """Has its `tuning` replaced by arrays."""


def without_facts(panel: ta.Panel) -> ta.Panel:
    """As a user's own sites come: with no populations or coordinates."""
    return replace(panel, counties=tuple(ta.County(county.name) for county in panel.counties))


def less_alike(panel: ta.Panel, rng: np.random.Generator) -> ta.Panel:
    """As clinics or travellers' countries are: with lasting differences, and mostly low rates."""
    factor = rng.lognormal(0, rng.uniform(0.3, 1), len(panel.counties))
    positives = panel.positives * factor / factor.mean() * rng.uniform(0.1, 0.6)
    return replace(without_facts(panel), positives=np.fmin(positives, panel.tests))


def random_run(panel: ta.Panel, rng: np.random.Generator) -> ta.Simulation:
    """A random stretch of a region, with a random supply, calendar and saturation; or replayed."""
    is_measured = not np.isnan(panel.tests).all()
    if is_measured:
        panel = rng.choice(
            [panel, without_facts(panel), less_alike(panel, rng)], p=[0.55, 0.3, 0.15]
        )
    dates = panel.dates[panel.lead_in :]
    days = min(rng.choice(RUN_DAYS), len(dates) - 30)
    dates = dates[rng.integers(len(dates) - days + 1) :][:days]
    calendar = rng.choice([daily, mondays, from_stock], p=[0.7, 0.15, 0.15])
    fewest = 2_800 if calendar is daily else 10_000
    settings = calendar(int(np.exp(rng.uniform(np.log(fewest), np.log(42_000)))), dates)
    settings |= {"start": dates[0].date(), "end": dates[-1].date()}
    settings |= {"replications": CANDIDATES, "seed": int(rng.integers(1e9))}
    if is_measured and calendar is daily and rng.random() < 0.2:
        return ta.Simulation(ta.ReplayTestKitEvaluator(panel), **settings)
    saturation = rng.uniform(0.25, 0.8) if rng.random() < 0.95 else 0
    return ta.Simulation(panel, world=ta.World(saturation=saturation), **settings)


def loss(tuning: Tuning, panel: ta.Panel, rng: np.random.Generator) -> np.ndarray:
    """For each candidate, on one region."""
    agent = Candidates()
    agent.tuning = tuning
    total = np.zeros(CANDIDATES)
    for _ in range(RUNS):
        run = AgentRun(random_run(panel, rng).setup(), "", agent, {"regret": ta.RegretScore()})
        total += np.log(run.run_block(0)[0].each["scores"][0] + 1) / RUNS
    if not np.isnan(panel.tests).all() and rng.random() < 0.5:
        total += ERROR_WEIGHT * np.log(error_ratio(agent, panel, CANDIDATES))
    return total - total.mean()


def main(generations: int, seed: int) -> None:
    regions, start = tuning_sets().values(), asdict(Tuning())
    first = np.array(list(start.values()))
    signed = np.array([name.endswith("_effect") for name in start])
    unit = np.array([0.06 if name == "size_effect" else 0.4 for name in start])

    def constants(steps: np.ndarray) -> dict[str, np.ndarray]:
        values = np.where(signed, first + unit * steps, first * np.exp(steps))
        return dict(zip(start, values.T, strict=True))

    rng, path, momentum = np.random.default_rng(seed), [np.zeros(len(start))], 0.0
    for generation in range(generations):
        slope = 0.0
        for panel in regions:
            half = rng.normal(size=(CANDIDATES // 2, len(start)))
            noise = np.vstack([half, -half])
            losses = loss(Tuning(**constants(path[-1] + PERTURBATION * noise)), panel, rng)
            slope += losses @ noise / CANDIDATES / len(regions)
        momentum = 0.5 * momentum + slope
        path.append(path[-1] - momentum * (4 if generation < 0.6 * generations else 2))
        print(f"generation {generation + 1} of {generations}", flush=True)
    for name, value in constants(np.mean(path[-8:], axis=0)).items():
        print(f"{name}={float(f'{value:.2g}')},")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
