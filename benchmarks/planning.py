"""Weekly plans on real regions, the worth of a log of one's own kits, and how long planning takes.

TESTALLOC_DATA=FOLDER python benchmarks/planning.py [--tune]

`--tune` tries each noise margin on the tuning regions. Without it, only the others are used.
"""

import sys
from unittest import mock

import numpy as np
import pandas as pd
from measuring import seconds, show
from regions import NEW_YORK, NYT, held_out_sets, load, tuning_sets

import testalloc as ta
from testalloc.planning import sharing

SUPPLY = 0.02  # of a week's routine tests
NEW_YORK_KITS = 20_000
WINTER = {"start": "2020-10-04", "end": "2021-03-28"}
MARGINS = (0, 0.5, 1, 1.25, 1.5)

SITES = dict(zip("ABCDEF", (0.04, 0.06, 0.08, 0.1, 0.12, 0.15), strict=True))
ROUTINE_TESTS, LOGS = 500, 100  # tests for a site and a day
LOGGED_KITS = (200, 476)  # likewise; the second is the shipment of 20,000 a week, shared evenly


def weekly(panel: ta.Panel, kits: int | None = None, **settings: object) -> dict[str, float]:
    """A plan each week from four weeks into the region's period, unless `settings` say when."""
    days = panel.between(panel.dates[panel.lead_in])
    tests = days.routine_tests().sum(axis=1).mean()
    kits = kits or int(float(f"{SUPPLY * 7 * tests:.2g}"))
    start = panel.dates[max(panel.lead_in, 27)]
    past = ta.backtest(panel, kits, **{"start": start} | settings)
    plan, _, cases, unguarded, foresight = past.summary.itertuples()
    return {
        "kits": kits,
        "plans": len(past.by_date),
        "gain": plan.gain,
        "low": plan.gain_low,
        "high": plan.gain_high,
        "cases": cases.gain,
        "÷ cases": plan.gain / cases.gain,
        "foresight ÷ cases": foresight.gain / cases.gain,
        "unguarded": unguarded.gain,
        "churn": plan.churn,
        "no kits": plan.without_kits,
        "error ratio": past.forecast["ratio"],
        "coverage": past.forecast["coverage"],
    }


def show_rows(title: str, rows: dict[object, dict[str, float]]) -> None:
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


def tune() -> None:
    regions = tuning_sets()
    for margin in MARGINS:
        with mock.patch.object(sharing, "NOISE_MARGIN", margin):
            show_rows(f"Margin {margin}", {name: weekly(p) for name, p in regions.items()})


def reporting_rows(**settings: object) -> dict[str, dict[str, float]]:
    """`weekly` on each reporting region, with any further arguments of `backtest`."""
    regions = held_out_sets()
    rows = {"New York's winter": weekly(regions["New York"], NEW_YORK_KITS, **WINTER, **settings)}
    for name, panel in regions.items():
        rows[name] = weekly(panel, NEW_YORK_KITS if name == "New York" else None, **settings)
    return rows


def report() -> None:
    targets = "no kits 0, churn ≤ 0.2, ÷ cases ≥ 3, error ratio ≤ 0.8, coverage 0.85 to 0.95"
    show_rows(f"Weekly plans. Targets: {targets}", reporting_rows())


def own_log(saturation: float, logged: int, kits: int = 20_000, days: int = 7) -> dict[str, float]:
    """Plans on six constant sites, with and without a fortnight's log drawn from the formula."""
    rates, rng = np.array(list(SITES.values())), np.random.default_rng(0)

    def found(sent: np.ndarray, tests: float) -> np.ndarray:
        return rates * tests * ((1 + sent / tests) ** (1 - saturation) - 1)

    def table(days: int, tests: int, chance: np.ndarray) -> pd.DataFrame:
        dates = pd.date_range(end="2021-03-28", periods=days)
        rows = pd.MultiIndex.from_product([dates, SITES], names=["date", "site"]).to_frame()
        positives = rng.binomial(tests, chance, (days, len(SITES))).ravel()
        return rows.reset_index(drop=True).assign(tests=tests, positives=positives)

    figures = []
    for _ in range(LOGS):
        routine = table(56, ROUTINE_TESTS, rates)
        log = table(14, logged, found(logged, ROUTINE_TESTS) / logged)
        plan = ta.recommend(log, kits, days=days, routine=routine)
        ours, without = (
            found(each.table["kits"].to_numpy(), days * ROUTINE_TESTS).sum()
            for each in (plan, ta.recommend(routine, kits, days=days))
        )
        covered = plan.expected.low <= ours <= plan.expected.high
        figures.append((plan.expected.value / ours, covered, ours / without, plan.saturation.value))
    stated, covered, better, learned = np.array(figures).T
    return {
        "stated ÷ true": stated.mean(),
        "sd": stated.std(),
        "within 10%": (abs(stated - 1) <= 0.1).mean(),
        "counting sd": (14 * found(logged, ROUTINE_TESTS).sum()) ** -0.5,  # of the log's positives
        "range covers": covered.mean(),
        "with log ÷ without": better.mean(),
        "learned": learned.mean(),
    }


def speed() -> None:
    print()
    state, nation = load(NEW_YORK), load(NYT)
    year = {"start": "2020-06-07", "end": "2021-05-30"}
    took = seconds(lambda: ta.backtest(state, NEW_YORK_KITS, **year))
    show("A year of weekly plans for 62 counties", took, "s", under=10)
    took = seconds(lambda: ta.backtest(nation, 1_000_000), 1)
    show("A year of weekly plans for every US county", took, "s")
    for name, panel in (("62 counties × 927 days", state), ("Every US county × 411 days", nation)):
        show(f"{name}: learning", seconds(lambda p=panel: ta.Planner(p, days=7), 2), "s")
        planner = ta.Planner(panel, days=7)
        plan = planner.plan(1_000_000)
        again = seconds(lambda p=planner, last=plan: p.plan(1_100_000, previous=last))
        show(f"{name}: another plan", again, "s", under=1)
        written = seconds(lambda plan=plan: (ta.plan_brief(plan), ta.plan_workbook(plan)))
        show(f"{name}: brief and workbook", written, "s")


if __name__ == "__main__":
    if "--tune" in sys.argv:
        tune()
    else:
        report()
        logs = {(k, n): own_log(n, k) for k in LOGGED_KITS for n in (0.25, 0.5, 0.8)}
        show_rows("A fortnight's log, by kits a site and day, and by true saturation", logs)
        speed()
