"""Small inputs that go with a run: a number for each county, or kits for each day."""

import datetime
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts
from testalloc.base.errors import listing, naming, require, suggest
from testalloc.base.questions import OpenQuestions
from testalloc.datasets.clean.selection import row_places
from testalloc.datasets.recognise.headers import expected, find_column, require_column
from testalloc.datasets.recognise.places import is_no_place
from testalloc.places.census import MANHATTAN, NEW_YORK_CITY, OUTER_BOROUGHS, places
from testalloc.places.county import County, labels
from testalloc.tables.cells import refuse
from testalloc.tables.dates import parse_dates
from testalloc.tables.documents import source_name
from testalloc.tables.numbers import parse_numbers
from testalloc.tables.reader import Source, read_table

_PERCENTILE = "RPL_THEME"  # how CDC's vulnerability file heads its percentiles, from 0 to 1
# Taken as it stands, the lowest percentile would make a county's positives worth nothing. This way
# the median county weighs 1, and the most vulnerable three times the least.
_LEAST_VULNERABLE = 0.5


def read_by_county(
    path: Source,
    *names: str,
    decimal: str | None = None,
    repeats: bool = False,
    counties: Sequence[County],
    others: bool = False,
) -> pd.Series:
    """A number for each county, in a series named by the header that was read.

    Args:
        path: A table with a column of counties' names or FIPS codes.
        names: What the column of numbers may be called, unless it is the only other one.
            "weight" (which also finds CDC's RPL_THEMES), "minimum", "maximum", "capacity",
            "stock" and "on_the_road" stand for their usual headers.
        decimal: The decimal mark, if it is known.
        repeats: Allow a county to be listed twice.
        counties: The series is indexed by their labels, and leaves out those whose cell is blank
            or -999.
        others: Ignore rows about other places. That is always so in a table with states or codes;
            elsewhere such a row is more likely mistyped, and is refused.

    >>> table = pd.DataFrame({"FIPS": [12071, 13177], "RPL_THEMES": [0.6, 0.3]})
    >>> read_by_county(table, "weight", counties=[County("Lee", fips="12071")]).to_dict()
    {'Lee': 0.6}
    """
    with naming(names[0] if isinstance(path, pd.DataFrame) else source_name(path)):
        table = _without_total(first_table(path, "county", "fips", *names))
        county = table[require_column(table, "county", "fips", "state")]
        rest = table.columns.drop(county.name)
        only = rest[0] if len(rest) == 1 else None
        column = table[find_column(table[rest], *names) or only or require_column(table, *names)]
        values = parse_numbers(column, decimal, whole="kits" in names, blanks=True)
        refuse(column, values < 0, "is below zero")
        return _for_counties(table, county, values, counties, repeats, others)


def read_weights(
    path: Source, counties: Sequence[County], decimal: str | None = None, others: bool = False
) -> tuple[pd.Series, list[str]]:
    """Priority weights by county's label, and what they were taken to mean, a sentence each.

    Args:
        path: A table of county,weight, or CDC's Social Vulnerability Index as it is published.
        counties, decimal, others: As for `read_by_county`.

    >>> table = pd.DataFrame({"FIPS": [12071], "RPL_THEMES": [0.25]})
    >>> read_weights(table, [County("Lee", fips="12071")])[0].to_dict()
    {'Lee': 0.75}
    """
    weights = read_by_county(path, "weight", decimal=decimal, counties=counties, others=others)
    if not str(weights.name).upper().startswith(_PERCENTILE):
        return weights, []
    return _LEAST_VULNERABLE + weights, [
        f"A place's weight is {_LEAST_VULNERABLE} plus its percentile of social "
        f"vulnerability ({weights.name}), from the CDC and ATSDR."
    ]


def first_table(path: Source, *names: str) -> pd.DataFrame:
    """Of a workbook's sheets that fit, the first: a saved plan comes before its notes.

    Args:
        path: A table.
        names: The roles of the columns that it should have.
    """
    try:
        return read_table(path, expected(*names))
    except OpenQuestions as error:
        if [question.setting for question in error.questions] != ["sheet"]:
            raise
        return read_table(path, expected(*names), error.questions[0].likeliest)


def _for_counties(
    table: pd.DataFrame,
    county: pd.Series,
    values: pd.Series,
    counties: Sequence[County],
    repeats: bool,
    others: bool,
) -> pd.Series:
    names, positions = labels(counties), row_places(table, counties)
    stray = (positions < 0) & values.notna() & ~county.astype("str").fillna("").map(is_no_place)
    if stray.any() and not (others or find_column(table, "fips", "state")):
        hint = suggest(str(county[stray].iloc[0]), names)
        refuse(county, stray, f"is none of the places. {hint}".rstrip(".?"))
    require((positions >= 0).any(), f"No row is about any of the places ({listing(names)}).")
    refuse(county, (positions >= 0) & positions.duplicated() & (not repeats), "is listed twice")
    found = values[positions >= 0].set_axis([names[at] for at in positions if at >= 0]).dropna()
    city = next((n for n, c in zip(names, counties, strict=True) if c.fips == NEW_YORK_CITY), None)
    if city and city not in found and find_column(table[[values.name]], "weight"):
        found[city] = _mean_of_boroughs(table, values)
    return found.dropna()


def _mean_of_boroughs(table: pd.DataFrame, weights: pd.Series) -> float:
    """New York City's weight, where a table has only its five counties."""
    boroughs = [places()[code] for code in (MANHATTAN, *OUTER_BOROUGHS)]
    people = row_places(table, boroughs).map({at: b.population for at, b in enumerate(boroughs)})
    known = people.notna() & weights.notna()
    return np.average(weights[known], weights=people[known]) if known.any() else np.nan


def read_supply(path: Path, date_order: str | None = None, decimal: str | None = None) -> pd.Series:
    """A table of date,kits. Rows for one date add up.

    Args:
        path: The table.
        date_order, decimal: As for `load_data`.
    """
    with naming(path.name):
        table = _without_total(read_table(path, expected("date", "kits")))
        column = table[require_column(table, "kits", "kits_per_day", "supply", "tests")]
        kits = parse_numbers(column, decimal, whole=True)
        refuse(column, kits < 0, "is below zero")
        return kits.groupby(parse_dates(table[require_column(table, "date")], date_order)).sum()


def daily_supply(kits: pd.Series | Sequence[int], start: datetime.date, days: int) -> Counts:
    """Kits for each day of a run, from a series by date or from a plain sequence.

    Args:
        kits: The supply.
        start: The run's first day.
        days: Its length.
    """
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
