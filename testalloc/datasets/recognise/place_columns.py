"""Which columns say where a row is, when the headers alone do not settle it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from testalloc.base.spelling import phrase, simplify
from testalloc.base.vocabulary import pattern, section
from testalloc.datasets.recognise.headers import is_grouping, matching_headers
from testalloc.datasets.recognise.layout import Layout, missing_column
from testalloc.datasets.recognise.places import is_no_place, letter_codes
from testalloc.datasets.recognise.reading import Reading
from testalloc.places.county import County
from testalloc.places.names import fips_code


def settle_places(layout: Layout, how: Reading) -> Layout:
    """Settle the roles "county" and "state", and add "code" if a column identifies the places.

    Args:
        layout: The table.
        how: What the user says about it.
    """
    if how.columns.get("county") == "":
        return layout
    layout = _larger_around_smaller(layout, how) if "county" in layout else _stand_in(layout)
    if "county" in layout and "fips" in layout and not _has_fips(layout["fips"]):
        layout = replace(layout, headers={r: h for r, h in layout.headers.items() if r != "fips"})
    if "county" not in layout or "fips" in layout:
        return layout
    codes = sorted(filter(_locates, layout.others), key=lambda header: not is_code(header))
    code = next((header for header in codes if _identifies(layout, header)), None)
    return replace(layout, headers={**layout.headers, "code": code}) if code else layout


def no_codes(codes: Collection[object]) -> list[object]:
    """Those that stand for a missing code, such as NA. Among codes of two capitals, it is Namibia.

    Args:
        codes: The distinct cells of a column of codes.
    """
    real = letter_codes([str(code) for code in codes])
    return [code for code in codes if code not in real and is_no_place(str(code))]


def place_noun(places: Sequence[County], header: str) -> str:
    """What to call the places, in the plural.

    Args:
        places: The table's places.
        header: That of the column which names them.

    >>> place_noun([County("Namur")], "PROVINCE")
    'provinces'
    """
    coded = [place for place in places if place.fips]
    if 2 * len(coded) > len(places):
        return "counties" if any(place.state for place in coded) else "states"
    nouns = section("place_nouns").items()
    return next((noun for noun, word in nouns if pattern(word).search(simplify(header))), "places")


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
    elif names and not states and say_the_same(layout.table[names]):
        headers["county"] = min(names, key=lambda h: layout.table[h].str.count(r"\d").sum())
    elif repeats and (names or not texts):
        raise missing_column(layout.table[names or layout.others], "county", layout.table.columns)
    return replace(layout, headers=headers)


def _has_fips(column: pd.Series) -> bool:
    """A header such as "geo_id" may stand over another country's codes."""
    return "fips" in simplify(column.name) or any(map(fips_code, column.unique()))


def _holds_names(column: pd.Series) -> bool:
    return column.nunique() > 1 and column.astype("str").str.match(r"\pL").all()


def say_the_same(columns: pd.DataFrame) -> bool:
    """Whether columns go one to one, as a name and its code do.

    Args:
        columns: One or more.
    """
    return len(columns.drop_duplicates()) == columns.nunique().min()


def _larger_around_smaller(layout: Layout, how: Reading) -> Layout:
    """Of two columns of places, the one with more of them is the smaller kind.

    A province holds regions in Canada, but lies within one in Belgium.
    """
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
    return replace(layout, headers=headers)


def is_code(header: str) -> bool:
    """Whether a header says that its column holds codes of places.

    Args:
        header: The header.
    """
    said = phrase(header)
    return bool(pattern("<code_header>").search(said)) and not pattern("<postal>").search(said)


def _locates(header: str) -> bool:
    return (is_code(header) or bool(matching_headers([header], "county"))) and (
        not is_grouping(pattern("<site>").sub("", phrase(header)))
    )


def _identifies(layout: Layout, header: str) -> bool:
    """Most names have one value in such a column.

    Most codes also have one name on any day. A region must at least tell some namesakes apart.
    """
    place = [layout.headers[role] for role in ("county", "state") if role in layout]
    date = layout.headers["date"]
    rows = layout.table[[*place, date, header]].dropna(subset=[place[0], header]).drop_duplicates()
    rows = rows[~rows[header].isin(no_codes(rows[header].unique()))]
    values = rows.groupby(place, dropna=False)[header].nunique()
    if values.empty or (values > 1).mean() > 0.5:
        return False
    shared = rows.duplicated([date, header]).groupby(rows[header]).any()
    one_name = is_code(header) and shared.mean() <= 0.5
    return bool(one_name or rows.duplicated([*place, date]).any())
