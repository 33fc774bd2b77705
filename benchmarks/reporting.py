"""Time a run's figures and its page, and weigh the page.

TESTALLOC_DATA=FOLDER python benchmarks/reporting.py
"""

import tempfile
from functools import partial
from pathlib import Path

from measuring import seconds, show
from regions import real_data

import testalloc as ta
from testalloc.datasets.sources.synthetic import synthetic_panel
from testalloc.reporting import write_figures
from testalloc.reporting.figures import raster

REPLICATIONS = 10  # the figures' cost hardly depends on them
MOST_MEGABYTES = 5  # a page that can still be sent by email


def report_cost(label: str, results: ta.Results) -> None:
    """Print CPU seconds, without those of loading matplotlib."""
    with tempfile.TemporaryDirectory() as folder:

        def figures(every: bool) -> None:
            raster.set_line.cache_clear()  # as in a new process
            write_figures(results, folder, every=every)

        for name, every in (("main", False), ("all", True)):
            cost, count = seconds(partial(figures, every)), len(list(Path(folder).glob("*.png")))
            show(f"{label}: {name} {count} figures", cost, "s")
        show(f"{label}: page", seconds(partial(ta.write_report, results, folder, ())), "s")
        size = Path(folder, "report.html").stat().st_size
        show(f"{label}: page's size", size / 1e6, "MB", under=MOST_MEGABYTES)


def national() -> ta.Results:
    """Every US county for a year, with 20 agents."""
    counties = [county for county in ta.us_counties() if county.population]
    agents = [ta.EpsilonGreedyAgent(epsilon=step / 20) for step in range(20)]
    scores = [ta.PositivesScore(), ta.EquityScore()]
    data = synthetic_panel(counties)
    return ta.Simulation(data, agents, scores, kits_per_day=100_000, replications=2).run()


def main(folder: Path) -> None:
    few = {"replications": REPLICATIONS}
    archive = {"data.source": str(folder.resolve() / "fdoh/archive.tar.gz")}
    report_cost("demo", ta.Scenario("demo", few).run())
    report_cost("florida", ta.Scenario("florida", few | archive).run())
    nation = national()
    report_cost(f"{len(nation.case.counties):,} counties, 20 agents", nation)
    for step in (10, 1):
        sweep = ta.Scenario("demo", few | {"windows.days": 14, "windows.step": step}).run()
        report_cost(f"demo in {len(sweep.cases)} windows", sweep)


if __name__ == "__main__":
    main(real_data())
