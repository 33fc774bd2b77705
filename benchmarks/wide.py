"""Every agent, score, reader, figure and command, on a tiny input and a large one.

    python benchmarks/wide.py

Tiny is 3 counties × 30 days. Large is Texas's 254 counties × 365 synthetic days, which nothing was
tuned to. Calls are timed in CPU seconds, and commands by the clock with start-up.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from measuring import command, seconds
from waiting import PROGRAMME

import testalloc as ta
from testalloc.datasets.sources.synthetic import synthetic_panel
from testalloc.reporting.style import render
from testalloc.scenario.catalog import AGENTS, SCORES

SIZES = {
    "tiny": ({"state": "Delaware", "end": "2020-06-30"}, 100, 5),
    "large": ({"state": "Texas"}, 20_000, 125),
}
FIGURES = ("scores", "ranks", "pareto", "value_grid", "positives", "kits", "maps")

Timings = Iterator[tuple[str, Callable[[], object]]]


def parts(simulation: ta.Simulation) -> Timings:
    for name in AGENTS.classes:
        yield f"agent {name}", partial(replace(simulation, agents=[AGENTS.find(name)()]).run, 1)
    for name in (name for name in SCORES.classes if name != "blend"):
        scored = replace(simulation, agents=[ta.NaiveAgent()], scores=[SCORES.find(name)()])
        if name == "infections-averted":
            scored.evaluator = ta.FeedbackTestKitEvaluator(scored.evaluator)
        yield f"score {name}, with naive", partial(scored.run, 1)


def worlds(simulation: ta.Simulation, panel: ta.Panel) -> Timings:
    """With the four default agents, unless another is named."""
    weights = {county.name: 1 + n % 3 for n, county in enumerate(panel.counties)}
    informed = [ta.ForecastAgent(public_data=True)]
    weekly = PROGRAMME | {"kits_per_shipment": 7 * simulation.kits_per_day}
    changes = {
        "the plain world": {},
        "a programme": weekly,
        "weights": {"weights": weights},
        "two ranges": {"uncertainty": {"saturation": (0.25, 0.8), "uptake": (0.6, 0.9)}},
        "a range of delays": {"uncertainty": {"result_delay": (1, 5)}},
        "a replay": {"evaluator": ta.ReplayTestKitEvaluator(panel)},
        "forecast with routine counts": {"agents": informed},
        "the same in a programme": weekly | {"agents": informed},
    }
    for label, change in changes.items():
        yield label, partial(replace(simulation, **change).run, 1)


def readers(panel: ta.Panel, folder: Path) -> Timings:
    table = panel.to_frame()
    wide = table.pivot(index=["county", "state"], columns="date", values="positives")
    wide.rename(columns="{:%Y-%m-%d}".format).to_csv(folder / "wide.csv")
    table.to_csv(folder / "table.csv", index=False)
    table.to_csv(folder / "table.csv.gz", index=False)
    table.to_parquet(folder / "table.parquet")
    table.to_excel(folder / "table.xlsx", index=False)
    for file in sorted(folder.iterdir()):
        yield f"read {file.name}", partial(ta.load_data, file)
    yield "read a DataFrame", partial(ta.load_data, table)


def outputs(simulation: ta.Simulation, panel: ta.Panel, folder: Path) -> Timings:
    results = replace(simulation, scores=[ta.PositivesScore(), ta.EquityScore()]).run(1)
    for name in FIGURES:
        plot = getattr(ta, f"plot_{name}")
        yield f"figure {name}", lambda plot=plot: render(plot(results), "png")
    yield "write_report", partial(ta.write_report, results, folder / "page")
    yield "save_results", partial(ta.save_results, results, folder / "saved")
    yield "load_results", partial(ta.load_results, folder / "saved")
    yield "recommend", partial(ta.recommend, panel, 5000)
    yield "save_plan", partial(ta.save_plan, ta.recommend(panel, 5000), folder / "shipment.xlsx")
    yield "backtest", partial(ta.backtest, panel, 5000, start=panel.dates[panel.lead_in + 14])
    yield "audit_allocation", partial(ta.audit_allocation, panel)


def commands(kits: int, replications: int) -> dict[str, list[object]]:
    return {
        "run": ["--data=table.csv", "--kits", kits, "--replications", replications, "--out=run"],
        "report": ["run"],
        "data": ["table.csv", "--out=clean.csv"],
        "recommend": ["table.csv", "--kits", kits, "--out=plan.xlsx"],
        "backtest": ["table.csv", "--kits", kits, "--start=2020-06-15", "--out=backtest"],
        "run programme": ["--data=table.csv"],
        "audit allocation": ["table.csv"],
        "bandit run": ["--means=25", "--pulls", kits, "--trials", replications],
        "agents": [],
    }


def measure(settings: dict[str, str], kits: int, replications: int) -> dict[str, float]:
    panel = ta.load_data(**settings)
    simulation = ta.Simulation(panel, kits_per_day=kits, replications=replications)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        calls = [*parts(simulation), *worlds(simulation, panel), *readers(panel, folder)]
        calls += outputs(simulation, panel, folder)
        times = {label: seconds(call, 2) for label, call in calls}
        for label, flags in commands(kits, replications).items():
            times[f"testalloc {label}"] = command(*label.split(), *flags, cwd=folder).wall
    return times


def growth() -> pd.DataFrame:
    """The cost of ten times the counties, and of ten times the days, from 100 of each."""
    places = [county for county in ta.us_counties() if county.population]

    def costs(counties: int, days: int) -> pd.Series:
        panel = repeated(synthetic_panel(places[:counties]), days)
        kits, informed = 100 * counties, [ta.ForecastAgent(public_data=True)]
        run = partial(ta.Simulation, panel, replications=25)
        weekly = PROGRAMME | {"kits_per_shipment": 7 * kits}
        calls = {
            "forecast": partial(run([ta.ForecastAgent()], kits_per_day=kits).run, 1),
            "a programme": partial(run(informed, **weekly).run, 1),
            "recommend": partial(ta.recommend, panel, kits),
            "backtest": partial(ta.backtest, panel, kits),
        }
        return pd.Series({label: seconds(call, 2) for label, call in calls.items()})

    base = costs(100, 100)
    return pd.DataFrame({"counties": costs(1000, 100) / base, "days": costs(100, 1000) / base})


def repeated(panel: ta.Panel, days: int) -> ta.Panel:
    """The same epidemic over and over, for so many days."""
    rows = np.arange(days) % len(panel.dates)
    dates = pd.date_range("2020-01-01", periods=days)
    return ta.Panel(panel.counties, dates, panel.positives[rows], panel.tests[rows], panel.source)


if __name__ == "__main__":
    timings = pd.DataFrame({size: measure(*inputs) for size, inputs in SIZES.items()})
    print(timings.to_string(float_format="{:.3f}".format))
    print("\nTen times the", growth().to_string(float_format="{:.1f}×".format), sep="\n")
