"""From a table's cells to rows of date and counts."""

import re

import numpy as np
import pandas as pd

from testalloc.base.errors import listing, require
from testalloc.base.spelling import phrase, simplify
from testalloc.base.vocabulary import pattern
from testalloc.datasets.provenance import MODELLED
from testalloc.datasets.recognise.headers import COUNT_ROLES
from testalloc.datasets.recognise.layout import Layout
from testalloc.datasets.recognise.reading import Reading
from testalloc.tables.cells import refuse
from testalloc.tables.dates import parse_dates
from testalloc.tables.limits import MAX_GAP_DAYS
from testalloc.tables.numbers import parse_numbers, parse_sizes, withheld_up_to

MERGED_CELLS = "If cells are merged, unmerge them and fill every row"
BASIS = "basis"  # a column that marks rows whose tests are estimates as `MODELLED`

_SMALL_COUNT = 100  # no publisher calls a larger count small enough to withhold
_SMALLEST_SHOWN = range(3, 21)  # publishers show counts from 3, 5, 6, 8, 10, 11 or 20
_FEWEST_MARKS = 3  # it takes a few to show a rule
_FEWEST_OWN_DATES = 14  # beyond a long gap; fewer may be January's, typed with last year


def data_rows(layout: Layout, notes: list[str]) -> Layout:
    """Leave out footnotes, repeated headers and rows with no date.

    Args:
        layout: The table.
        notes: Gains a sentence if counts are left out.
    """
    filled = layout.table.notna().sum(axis=1)
    dates = layout["date"].astype("str")
    is_row = (dates != layout.headers["date"]) & (filled > (layout.table.shape[1] > 2))
    texts = (cell for cell in dates.dropna().unique() if not cell[0].isdigit())
    words = [c for c in texts if pattern(r"<total>\b.*|<unknown>|all|nan?").fullmatch(phrase(c))]
    counted = is_row & layout["positives"].notna()
    blank, undated = dates.isna(), dates.isna() | dates.isin(words)
    if (blank & counted).sum() > max(1, is_row.sum() / 20):
        refuse(layout["date"], blank & counted, f"is not a date. {MERGED_CELLS}")
    if (lines := undated.index[undated & counted].unique()).size:
        notes.append(f"Left out rows with no date: line {listing(map(str, lines))}.")
    require((counted & ~undated).any(), f"Column {layout.headers['positives']!r} has no counts.")
    return layout.keep(is_row & ~undated)


def parse_rows(layout: Layout, how: Reading) -> pd.DataFrame:
    """Each row's line, date, counts and population.

    Where positives are withheld as too few, `withheld` holds the most that they can be.

    Args:
        layout: The table.
        how: What the user says about it.
    """
    rows = pd.DataFrame({"line": layout.table.index})
    dates = parse_dates(layout["date"], how.date_order, how.periods)
    _check_gaps(layout["date"], dates)
    rows["date"] = dates.to_numpy()
    for role in filter(layout.__contains__, COUNT_ROLES):
        columns = [layout.table[header] for header in layout.all_headers(role)]
        counts = [_counts(cells, how.decimal) for cells in columns]
        if role == "positives":
            most = [_withheld(*column, layout) for column in zip(columns, counts, strict=True)]
            counts, rows["withheld"] = list(np.where(most, np.nan, counts)), sum(most)
        rows[role] = np.where(np.isnan(counts).all(axis=0), np.nan, np.nansum(counts, axis=0))
    if "population" in layout:
        rows["population"] = parse_sizes(layout["population"], how.decimal).to_numpy()
    if BASIS in layout.table:
        rows["estimated"] = (layout.table[BASIS] == MODELLED).to_numpy()
    return rows


def _counts(column: pd.Series, decimal: str | None) -> np.ndarray:
    counts = parse_numbers(column, decimal, whole=True, blanks=True)
    if re.fullmatch("case(no|num|number)?", simplify(column.name)) and len(counts) >= 10:
        require(
            not counts.is_unique or counts.max() - counts.min() > 2 * len(counts),
            f"Column {column.name!r} seems to number single cases. Count them by day and county "
            "first, or add a column of ones and name it with --column positives=HEADER.",
        )
    return counts.to_numpy()


def _withheld(cells: pd.Series, counts: np.ndarray, layout: Layout) -> np.ndarray:
    """The most that each withheld count can be, and 0 for any other cell.

    A bare mark means "too few" only in a column that shows no small counts. So does a blank or a
    dash beside a count of tests, where the place's own counts come right down to that limit.
    """
    most, missing = np.zeros(len(cells)), ~(counts >= 0)
    if not missing.any():
        return most
    marks = cells[missing].astype("str").fillna("")
    most[missing] = withheld_up_to(marks.mask(marks.str.fullmatch(r"-99+(\.0)?"), "*"))
    smallest = counts[counts > 0].min(initial=np.inf)
    if smallest in _SMALLEST_SHOWN:
        cut_off = np.isin(smallest + np.arange(_FEWEST_MARKS), counts).all()
        if cut_off and "tests" in layout and "county" in layout and marks.nunique() == 1:
            at_limit = layout["county"].isin(layout["county"][counts == smallest]).to_numpy()
            unexplained = np.isnan(most) & at_limit & layout["tests"].notna().to_numpy()
            most[unexplained] = np.inf
        if np.isinf(most).sum() >= _FEWEST_MARKS:
            most[np.isinf(most)] = smallest - 1
    return np.where(most <= _SMALL_COUNT, most, 0)


def _check_gaps(cells: pd.Series, dates: pd.Series) -> None:
    days = pd.Series(np.sort(dates.unique()))
    for after in days[days.diff().dt.days > MAX_GAP_DAYS]:
        late = dates >= after
        stray = late if late.mean() <= 0.5 else ~late
        if dates[stray].nunique() < _FEWEST_OWN_DATES:
            refuse(
                cells,
                stray,
                f"is over {MAX_GAP_DAYS} days from the other dates, so looks mistyped. Correct it, "
                f"or leave it out with --where '{cells.name}!={cells[stray.to_numpy()].iloc[0]}'",
            )
