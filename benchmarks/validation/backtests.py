"""The backtests of benchmarks/planning.py, held against their aims and repeated in other ways."""

import importlib
import sys
from pathlib import Path

import pandas as pd

import testalloc as ta

SATURATIONS = (0.25, 0.8)
# Each aim, and the rows of `planning.weekly` that meet it.
AIMS = {
    "Every place gets kits": "`no kits` == 0",
    "At most 20% of kits change place in a week": "churn <= 0.2",
    "At least 3 times the gain of sharing by cases": "`÷ cases` >= 3",
    "Next week's error at most 0.8 times that of repeating last week": "`error ratio` <= 0.8",
    "90% intervals cover 85% to 95%": "0.85 <= coverage <= 0.95",
}


def by_region(**settings: object) -> pd.DataFrame:
    """A row for each reporting region. The settings are those of `backtest`."""
    # The benchmarks are scripts, which import each other by their bare names.
    sys.path.append(str(Path(__file__).parents[1]))
    rows = importlib.import_module("planning").reporting_rows(**settings)
    # New York's winter is a part of New York's year, and would count that region twice.
    return pd.DataFrame.from_dict(rows, orient="index").drop("New York's winter")


def misses(plans: pd.DataFrame) -> dict[str, list[str]]:
    """The regions that miss each aim."""
    return {aim: list(plans.index[~plans.eval(met)]) for aim, met in AIMS.items()}


def figures() -> dict:
    plans = by_region()
    return {
        "plans": plans,
        "misses": misses(plans),
        "rescored": pd.DataFrame({n: by_region(saturation=n)["gain"] for n in SATURATIONS}),
        "plain_plans": by_region(agent=ta.PublicDataAgent()),
    }
