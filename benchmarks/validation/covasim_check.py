"""Infections averted for each kit positive, in Covasim and in our renewal model."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import testalloc as ta
from testalloc.base.arrays import Counts, Floats

VERSION, EPIDEMICS, SEEDS = "3.1.9", 4, 96

# Infections averted for each kit positive in a separate set of Covasim runs, which had 24 seeds and
# one flat epidemic and one wave of its own. Each figure stands against our settings of its kind.
SEPARATE_MARGIN = 0.25
SEPARATE = {
    "Flat epidemic, screening": 0.63,
    "Flat epidemic, testing the sick": 0.71,
    "A slow wave, screening": 0.82,
    "A slow wave, testing the sick": 0.77,
    "A wave, screening": 0.82,
    "A wave, testing the sick": 0.77,
}


def covasim_runs(cache: Path) -> list[list[dict]]:
    """Each epidemic's runs. Covasim is installed and run only if the cache lacks some."""
    folder, environment = cache / "covasim", cache / "covasim-venv"
    files = [
        [folder / f"epidemic-{n}-seed-{s}.json" for s in range(SEEDS)] for n in range(EPIDEMICS)
    ]
    if not all(file.exists() for seeds in files for file in seeds):
        print(f"Running Covasim in {environment}; about 15 minutes, once.", file=sys.stderr)
        python = environment / ("Scripts" if sys.platform == "win32" else "bin") / "python"
        for command in (
            [sys.executable, "-m", "venv", environment],
            [python, "-m", "pip", "install", "--quiet", f"covasim=={VERSION}"],
            [python, Path(__file__).with_name("covasim_runs.py"), folder, str(SEEDS)],
        ):
            subprocess.run(command, check=True)
    return [[json.loads(file.read_text()) for file in seeds] for seeds in files]


class GivenPositives(ta.FeedbackTestKitEvaluator):
    """Our feedback world, in which the kits find just what they found in Covasim."""

    def __init__(self, panel: ta.Panel, feedback: ta.Feedback, positives: Counts) -> None:
        super().__init__(panel, feedback)
        self._positives = positives

    def draw(self, day: int, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        return self._positives[[day]]


def by_day(runs: list[dict], series: str) -> Counts:
    return np.transpose([run[series] for run in runs])


def averted_by_ours(runs: list[dict], use: str, **assumed: float) -> float:
    """Each seed is a county, whose reported cases are Covasim's routine positives without kits."""
    first = runs[0]
    cases = by_day([run["without"] for run in runs], "routine_positives").astype(float)
    found = by_day([run["with"][use] for run in runs], "kit_positives")
    counties = tuple(ta.County(f"Seed {n}", first["people"]) for n in range(len(runs)))
    dates = pd.date_range("2020-03-01", periods=len(cases))
    panel = ta.Panel(counties, dates, cases, np.full_like(cases, first["people"]), "Covasim")
    feedback = ta.Feedback(isolation=first["isolation"], **assumed)
    simulation = ta.Simulation(
        GivenPositives(panel, feedback, found),
        [ta.NaiveAgent()],
        [ta.InfectionsAvertedScore()],
        kits_per_day=int(found.max()) * len(runs),
        world=ta.World(result_delay=first["result_delay"], saturation=0),
        replications=1,
    )
    return float(simulation.run(workers=1).summary["mean"].iloc[0] / found.sum())


def compare(runs: list[dict], use: str) -> dict:
    """One setting's figures. `margin` is half the width of Covasim's 95% interval."""
    without, with_kits = [run["without"] for run in runs], [run["with"][use] for run in runs]
    infections, found = by_day(without, "infections"), by_day(with_kits, "kit_positives").sum(0)
    averted = (infections - by_day(with_kits, "infections")).sum(axis=0)
    each = averted.sum() / found.sum()
    error = np.std(averted - each * found, ddof=1) / found.mean() / np.sqrt(len(runs))
    left = np.mean([run["left_by_delay"] for run in with_kits], axis=0)
    return {
        "setting": f"{runs[0]['name']}, {use}",
        "set_aside": runs[0]["set_aside"],
        "covasim": each,
        "margin": 1.96 * error,
        "ours": averted_by_ours(runs, use, relaxation=0),
        "ours_by_default": averted_by_ours(runs, use),
        "ours_with_short_generations": averted_by_ours(runs, use, relaxation=0, generation_days=5),
        "generation_days": np.mean([run["generation_days"] for run in without]),
        "left_when_tested": left[0],
        "left_a_day_later": (left[-1] / left[0]) ** (1 / (len(left) - 1)),
        "found_anyway": np.mean([run["found_anyway"] for run in with_kits]),
        "ascertainment": by_day(without, "routine_positives").sum() / infections.sum(),
        "infected": infections.sum(axis=0).mean() / runs[0]["people"],
    }


def comparison(cache: Path) -> pd.DataFrame:
    """A row for each setting."""
    rows = [compare(runs, use) for runs in covasim_runs(cache) for use in runs[0]["uses"]]
    table = pd.DataFrame(rows)
    return table.assign(
        ratio=table["ours"] / table["covasim"], separate=table["setting"].map(SEPARATE)
    )
