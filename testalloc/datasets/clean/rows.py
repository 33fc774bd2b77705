"""From a table's cells to rows of date, place, group and counts, each of which counts once."""

import re

import numpy as np
import pandas as pd

from testalloc.base.errors import listing, require
from testalloc.base.spelling import simplify
from testalloc.datasets.recognise.headers import matching_headers
from testalloc.datasets.recognise.layout import COUNTS, Layout
from testalloc.datasets.recognise.places import Spelling, identify
from testalloc.datasets.recognise.reading import Reading
from testalloc.places.county import County
from testalloc.places.names import name_key
from testalloc.tables.cells import parse_dates, parse_numbers, parse_sizes, refuse
from testalloc.tables.limits import MAX_GAP_DAYS

NO_PLACE = -1
_PLACEHOLDERS = (-99, -999, -9999, -99999)  # for a count that is withheld
_MERGED = "If cells are merged, unmerge them and fill every row"
_NO_DATE = r"(?i)(grand |sub)?totals?\b.*|sum|all|none|null|n/?a|unknown|missing"


def data_rows(layout: Layout, notes: list[str]) -> Layout:
    """Leave out footnotes, repeated headers, rows with no date, and coarser levels of geography."""
    filled = layout.table.notna().sum(axis=1)
    is_header = layout["date"].astype("str") == layout.headers["date"]
    layout = layout.keep(~is_header & (filled > (1 if layout.table.shape[1] > 2 else 0)))
    blank = layout["date"].isna()
    undated = blank | layout["date"].astype("str").str.fullmatch(_NO_DATE)
    counted = layout["positives"].notna()
    if (blank & counted).sum() > max(1, len(blank) / 20):
        refuse(layout["date"], blank & counted, f"is not a date. {_MERGED}")
    if (lines := undated.index[undated & counted].unique()).size:
        notes.append(f"Left out rows with no date: line {listing(map(str, lines))}.")
    layout = layout.keep(~undated)
    require(
        layout["positives"].notna().any(), f"Column {layout.headers['positives']!r} has no counts."
    )
    return _finest_level(layout, notes)


def parse_rows(layout: Layout, how: Reading) -> pd.DataFrame:
    rows = pd.DataFrame({"line": layout.table.index})
    dates = parse_dates(layout["date"], how.date_order)
    _check_gaps(layout["date"], dates)
    rows["date"] = dates.to_numpy()
    for role in filter(layout.__contains__, COUNTS):
        rows[role] = _counts(layout[role], how.decimal).to_numpy()
    if "population" in layout:
        rows["population"] = parse_sizes(layout["population"], how.decimal).to_numpy()
    return rows


def _counts(column: pd.Series, decimal: str | None) -> pd.Series:
    counts = parse_numbers(column, decimal, whole=True, blanks=True)
    if re.fullmatch("case(no|num|number)?", simplify(column.name)) and len(counts) >= 10:
        require(
            not counts.is_unique or counts.max() - counts.min() > 2 * len(counts),
            f"Column {column.name!r} seems to number single cases. Count them by day and county "
            "first, or add a column of ones and name it with --column positives=HEADER.",
        )
    # Real corrections come in all sizes; a placeholder is always the same.
    below_zero = counts[counts < 0].unique()
    withheld = len(below_zero) == 1 and below_zero[0] in _PLACEHOLDERS
    return counts.mask(counts < 0) if withheld else counts


def locate(layout: Layout, state: str | None) -> tuple[np.ndarray, list[County], list[str]]:
    """Each row's position among the places, the places, and the names that are no place."""
    cells = _place_cells(layout)
    codes = cells.groupby(list(cells), dropna=False, sort=False).ngroup().to_numpy()
    distinct = cells[~pd.Series(codes).duplicated().to_numpy()]
    spellings = [Spelling(*map(_text, cells)) for cells in distinct.itertuples(index=False)]
    found = identify(spellings, state, layout.headers.get("county", ""))
    places = sorted({place for place in found if place}, key=_alphabetical)
    position = {place: index for index, place in enumerate(places)}
    positions = np.array([position[place] if place else NO_PLACE for place in found])
    unnamed = np.array([not s.name and not s.fips for s in spellings])[codes]
    if unnamed.mean() > 0.5 and "county" in layout:
        refuse(layout["county"], pd.Series(unnamed), f"names no place, like most rows. {_MERGED}")
    nowhere = [s.name or "(blank)" for s, place in zip(spellings, found, strict=True) if not place]
    return positions[codes], places, list(dict.fromkeys(nowhere))


def _place_cells(layout: Layout) -> pd.DataFrame:
    cells = pd.DataFrame(index=range(len(layout.table)))
    for role in ("county", "state", "fips"):
        cells[role] = layout[role].array if role in layout else ""
    if "county" not in layout and "fips" not in layout:
        cells["county"] = "Site"
    elif "fips" not in layout and simplify(layout.headers["county"]) == "county":
        cells["fips"] = cells["county"]  # a code counts as FIPS only under a header this American
    return cells


def _text(cell: object) -> str:
    """Without the .0 that a spreadsheet adds to a code, or a terminal's colour codes."""
    return "" if pd.isna(cell) else re.sub(r"(?<=\d)\.0$|\x1b(\[[\d;]*m)?", "", str(cell))


def _alphabetical(place: County) -> tuple[str, str, str]:
    return place.state or "", place.fips or "~", name_key(place.name)


def _finest_level(layout: Layout, notes: list[str]) -> Layout:
    """Regions and the whole state are often listed among their own counties."""
    headers = matching_headers(layout.others, "level")
    if not headers or "county" not in layout or layout.table[headers[0]].nunique() < 2:
        return layout
    levels = layout.table[headers[0]].astype("str").fillna("").str.lower()
    sizes = layout["county"].groupby(levels.to_numpy()).nunique()
    finest = "county" if "county" in sizes else sizes.idxmax()
    others = layout["county"][(levels != finest).to_numpy()].dropna().astype("str").unique()
    notes.append(
        f"Left out rows whose {headers[0]!r} is not {finest!r}: {listing(others) or 'unnamed'}."
    )
    return layout.keep(levels == finest)


def _check_gaps(cells: pd.Series, dates: pd.Series) -> None:
    days = pd.Series(np.sort(dates.unique()))
    if (after := days[days.diff().dt.days > MAX_GAP_DAYS]).size:
        late = dates >= after.iloc[0]
        stray = late if late.mean() <= 0.5 else ~late
        refuse(cells, stray, f"is over {MAX_GAP_DAYS} days from the other dates, so looks mistyped")
