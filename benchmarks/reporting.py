"""Time the figures and the page, and weigh the page.

TESTALLOC_DATA=FOLDER python benchmarks/reporting.py
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from regions import real_data

import testalloc as ta
from testalloc.datasets.sources.synthetic import synthetic_panel

REPEATS = 3
REPLICATIONS = 10  # the report's cost hardly depends on them
TARGETS = "targets: 8 s, 5 MB"


def timed_report(results: ta.Results) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the page's megabytes. Loading matplotlib counts."""
    with tempfile.TemporaryDirectory() as folder:
        began, used = time.perf_counter(), time.process_time()
        ta.write_report(results, folder)
        size = Path(folder, "report.html").stat().st_size
        return time.perf_counter() - began, time.process_time() - used, size / 1e6


def report_cost(label: str, results: ta.Results, target: str = "") -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        seconds, cpu, size = np.median(list(fresh.map(timed_report, [results] * REPEATS)), axis=0)
    print(f"{label:<40}{seconds:5.1f} s {cpu:5.1f} s CPU {size:5.2f} MB  {target}")


def national() -> ta.Results:
    counties = [county for county in ta.us_counties() if county.population]
    agents = [ta.EpsilonGreedyAgent(epsilon=step / 20) for step in range(20)]
    scores = [ta.PositivesScore(), ta.EquityScore()]
    data = synthetic_panel(counties)
    return ta.Simulation(data, agents, scores, kits_per_day=100_000, replications=2).run()


def main(folder: Path) -> None:
    few = {"replications": REPLICATIONS}
    archive = {"data.source": str(folder.resolve() / "fdoh/archive.tar.gz")}
    report_cost("florida", ta.Scenario("florida", few | archive).run(), TARGETS)
    report_cost("demo", ta.Scenario("demo", few).run())
    nation = national()
    report_cost(f"{len(nation.case.counties):,} counties, 365 days, 20 agents", nation)
    sweep = ta.Scenario("demo", few | {"windows.days": 14, "windows.step": 1}).run()
    report_cost(f"demo in {len(sweep.cases)} windows", sweep)


if __name__ == "__main__":
    main(real_data())
