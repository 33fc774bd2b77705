import numpy as np
import pandas as pd
import pytest

import testalloc as ta


@pytest.fixture(scope="session")
def table():
    """Made-up results at constant rates from 2021-03-01; drawn at random if given a generator."""

    def make(rates, days=28, tests=1000, rng=None, start="2021-03-01"):
        dates = pd.date_range(start, periods=days).strftime("%Y-%m-%d")
        rows = pd.MultiIndex.from_product([dates, rates], names=["date", "site"]).to_frame(False)
        chance = rows["site"].map(rates)
        found = rng.binomial(tests, chance) if rng else np.rint(tests * chance).astype(int)
        return rows.assign(tests=tests, positives=found)

    return make


@pytest.fixture(scope="session")
def steady(table):
    return table({"North": 0.2, "East": 0.15, "South": 0.02})


@pytest.fixture(scope="session")
def ten_sites(table):
    """A planner for a week at ten equally busy sites, of which A has the highest rate by far."""
    rates = dict(zip("ABCDEFGHIJ", [0.3, 0.12, *np.linspace(0.06, 0.02, 8)], strict=True))
    return ta.Planner(table({f"Site {name}": p for name, p in rates.items()}), days=7)


@pytest.fixture(scope="session")
def column():
    """One column of a plan by site, with "Site " left off the names."""

    def of(plan, name="kits"):
        names = plan.table["county"].str.removeprefix("Site ")
        return dict(zip(names, plan.table[name], strict=True))

    return of
