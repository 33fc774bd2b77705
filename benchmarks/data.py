"""Time the loading of real files, and fit and check the constants in datasets/rates.py.

TESTALLOC_DATA=FOLDER python benchmarks/data.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import python, seconds, show
from regions import real_data

from testalloc.datasets import Panel, load_data, rates

FIT_FROM = "2020-06-01"  # before then, tests were rationed to the very ill
FIT_TESTS = 500  # a week; fewer give a rate too noisy to judge a model by


def report_speed(label: str, path: Path, under: float = np.inf) -> None:
    """The time is the loading's alone, and the memory a whole process's."""
    show(label, seconds(partial(load_data, path)), "s", under)
    cost = python("-c", "import sys, testalloc; testalloc.load_data(sys.argv[1])", path)
    show(label, cost.megabytes, "MB", under=1000)


def report_scaling(national: Path) -> None:
    """Every tenth county, against them all."""
    table = pd.read_csv(national, dtype="str")
    tenth = table[table.groupby(["state", "county"]).ngroup() % 10 == 0]
    with tempfile.TemporaryDirectory() as folder:
        tenth.to_csv(path := Path(folder, "tenth.csv.gz"), index=False)
        report_speed(f"NYT, {len(tenth):,} rows", path)
    report_speed(f"NYT, {len(table):,} rows", national, under=4)


def report_sites() -> None:
    """Places that are no US counties are also searched for totals, so time ten times as many."""
    rng = np.random.default_rng(0)
    for count in (300, 3000):
        cells = pd.date_range("2021-01-01", periods=365), [f"Site {n}" for n in range(count)]
        table = pd.MultiIndex.from_product(cells, names=["date", "site"]).to_frame(index=False)
        table["tests"] = rng.poisson(np.tile(rng.lognormal(5, 1, count), 365))
        table["positives"] = rng.binomial(table["tests"], 0.08)
        show(f"{count:,} sites for a year", seconds(partial(load_data, table)), "s", under=4)


def observations(panel: Panel) -> pd.DataFrame:
    """Cases per 100,000, the rate and tests per head, for each well-tested county and day."""
    people = np.array([county.population for county in panel.counties], dtype=float)
    tests = rates.trailing_sum(panel.tests)
    found = rates.trailing_sum(np.where(np.isnan(panel.tests), 0, panel.positives))
    usable = (tests >= FIT_TESTS) & (found > 0) & (found < tests)
    usable &= (panel.dates >= FIT_FROM)[:, None] & (panel.basis() == "measured").to_numpy()
    return pd.DataFrame(
        {
            "cases": rates.cases_per_100k(panel.positives, people)[usable],
            "modelled": rates.modelled_rates(panel.positives, people)[usable],
            "rate": found[usable] / tests[usable],
            "per_head": (rates.trailing_mean(panel.tests) / people)[usable],
        }
    )


def report_fit(samples: list[pd.DataFrame]) -> None:
    """Least squares on log odds, with each source weighted alike."""
    pooled = pd.concat(sample.assign(weight=len(sample) ** -0.5) for sample in samples)
    odds = pooled["rate"] / (1 - pooled["rate"])
    slope, intercept = np.polyfit(np.log(pooled["cases"]), np.log(odds), 1, w=pooled["weight"])
    print(f"ODDS_AT_ONE = {np.exp(intercept):.4f}, ELASTICITY = {slope:.2f}")


def report_error(label: str, sample: pd.DataFrame) -> None:
    ratio = sample["modelled"] / sample["rate"]
    print(
        f"{label:<10} modelled / measured: median {ratio.median():.2f}, "
        f"within a factor of 2 on {ratio.between(0.5, 2).mean():.0%}, "
        f"median error {100 * (sample['modelled'] - sample['rate']).abs().median():.1f} points; "
        f"median tests per head {sample['per_head'].median():.4f}"
    )


def report_shrinkage(panel: Panel) -> None:
    tests = rates.trailing_sum(panel.tests)
    raw = rates.trailing_sum(panel.positives)[tests > 0] / tests[tests > 0]
    shrunk = panel.rates().to_numpy()
    print(f"FDOH rates above 60%: {(raw > 0.6).mean():.2%} raw, {(shrunk > 0.6).mean():.2%} shrunk")


def main(folder: Path) -> None:
    report_scaling(folder / "nyt/us-counties-stitched.csv.gz")
    report_sites()
    report_speed("FDOH archive", folder / "fdoh/archive.tar.gz", under=3)
    states = folder / "other/covid-tracking-states.csv"
    sized = [state.name for state in load_data(states).counties if state.population]
    florida = load_data(folder / "fdoh/archive.tar.gz")
    samples = {
        "New York": observations(load_data(folder / "other/new-york-testing.csv")),
        "States": observations(load_data(states, counties=sized)),
    }
    report_fit(list(samples.values()))
    for label, sample in (samples | {"Florida": observations(florida)}).items():
        report_error(label, sample)
    report_shrinkage(florida)


if __name__ == "__main__":
    main(real_data())
