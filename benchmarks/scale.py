"""Start-up, the study, a full world, the whole country, and two workers against one.

TESTALLOC_DATA=FOLDER python benchmarks/scale.py
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial

import numpy as np
from measuring import command, python, seconds, show
from regions import FLORIDA, real_data

import testalloc as ta

NATION = """
import sys, testalloc as ta
from testalloc.datasets.sources.synthetic import synthetic_panel
data = synthetic_panel([county for county in ta.us_counties() if county.population][:3142])
agents, replications = [getattr(ta, sys.argv[1])()], int(sys.argv[2])
ta.Simulation(data, agents, kits_per_day=100_000, replications=replications).run(2)
"""
POOLS = """
import sys, joblib, testalloc as ta
from testalloc.engine import runner
def with_joblib(work, tasks, workers, client):
    yield from joblib.Parallel(workers, return_as="generator")(map(joblib.delayed(work), tasks))
if sys.argv[1] == "joblib":
    runner.map_in_order = with_joblib
ta.Scenario("demo", {"replications": int(sys.argv[2])}).run(2)
"""
LONG = ["run", "--replications", 3000, "--no-figures"]
SHORT = ["run", "--replications", 10, "--no-figures"]


def start_up(folder: str) -> None:
    show("--help", command("--help", repeats=5).wall, "s", under=0.5)
    fresh = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}}
    show("The demo, first run, with compiling", command("run", **fresh).wall, "s", under=25)
    demo = command("run", repeats=3, **fresh)
    show("The demo, later runs", demo.wall, "s", under=10)
    show("The demo, later runs", demo.megabytes, "MB", under=500)


def study() -> None:
    scenario = ta.Scenario(
        "study", {"data.source": f"{real_data()}/nyt/us-counties-2020-04-17.csv"}
    )
    show("The study: 6 agents × 1,000 replications", seconds(scenario.run), "s", under=1)


def full_world() -> None:
    """Every feature and score against none, for the usual four agents and for the cheapest."""
    plain = ta.Simulation(kits_per_day=5000, replications=250)
    scores = [ta.PositivesScore, ta.LinearScore, ta.RunningTotalScore, ta.RegretScore]
    scores += [ta.EstimationErrorScore, ta.DetectionDelayScore, ta.EquityScore]
    full = replace(
        plain,
        evaluator=ta.FeedbackTestKitEvaluator(plain.evaluator),
        scores=[score() for score in [*scores, ta.InfectionsAvertedScore]],
        kits_per_day=[4000 + 333 * (day % 7) for day in range(365)],
        world=ta.World(sensitivity=0.85, specificity=0.99),
        shipping=ta.Shipping(box_size=10, minimum=10, maximum=1500, population_share=0.2),
    )
    for label, agents in {"4 usual agents": plain.agents, "ε-greedy": plain.agents[1:2]}.items():
        cheap, dear = (seconds(partial(replace(s, agents=agents).run, 1), 2) for s in (plain, full))
        show(f"All features and scores ÷ the plain run, {label}", dear / cheap, "×", under=3)


def plan(folder: str) -> None:
    table = f"{folder}/year.csv"
    command("data", real_data() / FLORIDA, "--start=2020-06-01", "--end=2021-05-28", "--out", table)
    took = command("recommend", table, "--kits=5000", "--out=plan.csv", cwd=folder, repeats=3)
    show("recommend from a year of 67 counties, with its brief", took.wall, "s", under=3)


def nation() -> None:
    few, many = (
        python("-c", NATION, "EpsilonGreedyAgent", replications) for replications in (250, 1000)
    )
    show("3,142 counties × 365 days × 1,000 replications, 2 workers", many.wall, "s", under=120)
    show("The same", many.megabytes, "MB", under=2000)
    show("The same with 250 replications", few.megabytes, "MB")
    ours = python("-c", NATION, "ForecastAgent", 100)
    show("forecast: 3,142 counties × 365 days × 100 replications", ours.wall, "s", under=90)
    show("The same", ours.megabytes, "MB", under=2000)


def workers(folder: str) -> None:
    """Taking turns, and without the watch on memory, which would take time from the second core."""

    def wall(run: list[object], count: int) -> float:
        began = time.perf_counter()
        arguments = [sys.executable, "-m", "testalloc", *map(str, run), f"--workers={count}"]
        subprocess.run(arguments, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - began

    for label, run, repeats, least in (("long", LONG, 3, 1.8), ("short", SHORT, 15, 1.0)):
        one, two = np.median([[wall(run, 1), wall(run, 2)] for _ in range(repeats)], axis=0)
        show(
            f"Two workers' speed ÷ one's, on a {label} run ({one:.1f} s)",
            one / two,
            "×",
            over=least,
        )


def pools() -> None:
    """What our own pool gains over joblib's, which starts its processes before any work."""
    for replications in (10, 1000):
        ours, theirs = (python("-c", POOLS, pool, replications) for pool in ("ours", "joblib"))
        label = f"joblib.Parallel ÷ our pool, {replications:,} replications"
        for measure in ("wall", "cpu", "megabytes"):
            show(f"{label}, {measure}", getattr(theirs, measure) / getattr(ours, measure), "×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        start_up(scratch)
        study()
        full_world()
        plan(scratch)
        nation()
        workers(scratch)
        pools()
