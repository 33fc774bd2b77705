"""Small inputs that go with a run: a number for each county, or kits for each day."""

import datetime
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts
from testalloc.base.errors import listing, naming, require
from testalloc.datasets.recognise.headers import expected, find_column, require_column
from testalloc.tables.cells import parse_dates, parse_numbers, refuse
from testalloc.tables.reader import read_table


def read_by_county(
    path: Path | pd.DataFrame, *names: str, decimal: str | None = None, repeats: bool = False
) -> pd.Series:
    """The column with one of these names (or the only other column), indexed by county."""
    with naming(path.name if isinstance(path, Path) else names[0]):
        table = _without_total(read_table(path, expected("county", *names)))
        county = require_column(table, "county", "fips")
        others = table.columns.drop(county)
        only = others[0] if len(others) == 1 else None
        column = table[find_column(table, *names) or only or require_column(table, *names)]
        refuse(table[county], table[county].isna(), "is not a county")
        refuse(table[county], table[county].duplicated() & (not repeats), "is listed twice")
        values = parse_numbers(column, decimal, whole="kits" in names)
        refuse(column, values < 0, "is below zero")
    return values.set_axis(table[county].astype("str"))


def read_supply(path: Path, date_order: str | None = None, decimal: str | None = None) -> pd.Series:
    """A table of date,kits. Rows for one date add up."""
    with naming(path.name):
        table = _without_total(read_table(path, expected("date", "kits")))
        column = table[require_column(table, "kits", "kits_per_day", "supply", "tests")]
        kits = parse_numbers(column, decimal, whole=True)
        refuse(column, kits < 0, "is below zero")
        return kits.groupby(parse_dates(table[require_column(table, "date")], date_order)).sum()


def daily_supply(kits: pd.Series | Sequence[int], start: datetime.date, days: int) -> Counts:
    """Kits for each day of a run, from a series by date or from a plain sequence."""
    if isinstance(kits, pd.Series) and kits.index.dtype.kind not in "iu":
        kits = kits.set_axis(pd.to_datetime(kits.index)).reindex(pd.date_range(start, periods=days))
        missing = kits.index[kits.isna()].strftime("%Y-%m-%d")
        require(
            missing.empty, f"kits_per_day has nothing for {listing(missing)}; write 0 for none."
        )
    supply = np.asarray(kits, dtype=float)
    require(supply.shape == (days,), f"kits_per_day has {supply.size} values for {days} days.")
    require((supply % 1 == 0).all(), "kits_per_day must be whole numbers.")
    return supply.clip(-1e18, 1e18).astype(np.int64)


def _without_total(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table.iloc[:, 0].astype("str").str.fullmatch("(?i)(grand )?totals?:?")]
