"""Which columns say where a row is, when the headers alone do not settle it."""

import re

import pandas as pd

from testalloc.base.errors import listing
from testalloc.base.spelling import simplify, words
from testalloc.datasets.recognise.headers import is_grouping, matching_headers
from testalloc.datasets.recognise.layout import Layout, missing_column
from testalloc.datasets.recognise.reading import Reading


def settle_places(layout: Layout, how: Reading, notes: list[str]) -> Layout:
    if how.columns.get("county") == "":
        return layout
    layout = _larger_around_smaller(layout, how) if "county" in layout else _stand_in(layout)
    if "county" in layout and "fips" not in layout:
        return _tell_namesakes_apart(layout, notes)
    return layout


def _stand_in(layout: Layout) -> Layout:
    """Without a county column, the places are the states, or the one other column of names."""
    headers = dict(layout.headers)
    states = layout["state"].nunique() if "state" in layout else 0
    if "fips" in layout and layout["fips"].nunique() > states:
        return layout
    repeats = layout.table.duplicated([headers[r] for r in ("date", "state") if r in layout]).any()
    texts = [h for h in layout.others if _holds_names(layout.table[h])] if repeats else []
    names = [header for header in texts if not is_grouping(header)]
    if states > 1 or (states and not repeats):
        headers["county"] = headers.pop("state")
    elif names and not states and _say_the_same(layout.table[names]):
        headers["county"] = min(names, key=lambda h: layout.table[h].str.count(r"\d").sum())
    elif repeats and (names or not texts):
        raise missing_column(layout.table, "county")
    return Layout(layout.table, headers)


def _holds_names(column: pd.Series) -> bool:
    return column.nunique() > 1 and column.astype("str").str.match(r"\pL").all()


def _say_the_same(columns: pd.DataFrame) -> bool:
    """As a name and its code do."""
    return len(columns.drop_duplicates()) == columns.nunique().min()


def _larger_around_smaller(layout: Layout, how: Reading) -> Layout:
    """A province holds regions in Canada, but lies within one in Belgium."""
    if "provinc" not in simplify(layout.headers.get("state", "")) or "state" in how.columns:
        return layout
    pairs = layout.table[[layout.headers["county"], layout.headers["state"]]].drop_duplicates()
    counties, states = pairs.nunique()
    if states <= counties or len(pairs.dropna()) > states:
        return layout
    headers = dict(layout.headers)
    smaller = headers.pop("state")
    if "county" not in how.columns:
        headers |= {"county": smaller, "state": headers["county"]}
    return Layout(layout.table, headers)


def _tell_namesakes_apart(layout: Layout, notes: list[str]) -> Layout:
    """Two towns of one name differ in their code or region, where other names have one each."""
    place = [layout.headers[role] for role in ("county", "state") if role in layout]
    for header in filter(_locates, layout.others):
        table = layout.table[[*place, layout.headers["date"], header]].dropna()
        kinds = table.groupby([*place, layout.headers["date"]])[header].nunique()
        shared = kinds.groupby(level=0).max() > 1
        few = table[header].nunique() <= 2 * len(shared)  # or else it numbers the rows
        if few and 0 < shared.mean() <= 0.5:
            names = shared.index[shared]
            notes.append(f"Told apart by {header!r} the places named {listing(map(str, names))}.")
            return _qualified(layout, names, header)
    return layout


def _locates(header: str) -> bool:
    coded = re.search(r"\b(cod\w*|id|iso)\b", " ".join(words(header)))
    return bool(coded or matching_headers([header], "county")) and not is_grouping(header)


def _qualified(layout: Layout, names: pd.Index, header: str) -> Layout:
    plain, detail = layout["county"].astype("str"), layout.table[header].astype("str")
    full = plain.mask(layout["county"].isin(names) & detail.notna(), plain + " (" + detail + ")")
    return Layout(layout.table.assign(**{layout.headers["county"]: full}), layout.headers)
