"""Questions about names that may be no place, or another name's place."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from testalloc.base.questions import Question, as_choices
from testalloc.base.spelling import phrase
from testalloc.base.vocabulary import pattern
from testalloc.datasets.recognise.place_columns import no_codes
from testalloc.datasets.recognise.places import in_state, near_counties
from testalloc.datasets.recognise.reading import DROP, KEEP
from testalloc.places import census
from testalloc.places.names import name_key

OWN_PLACE = {KEEP: "a place of its own", DROP: "leave it out"}

_SAME_NAME = 0.85  # difflib's ratio; North Clinic and South Clinic have 0.82


def sharing_a_code(
    names: pd.DataFrame, rows: pd.DataFrame, row_name: np.ndarray
) -> Iterator[Question]:
    """Names that overlap in time under one code, but never give two counts for one day.

    Args:
        names: A row for each way of naming a place, with the first and last of its reports.
        rows: The dates and counts.
        row_name: For each of those, its position among the names.
    """
    names = names[~names["code"].isin(no_codes(names["code"].unique())) & (names["name"] != "")]
    for code, own in names[names.duplicated("code", keep=False)].groupby("code"):
        own = own.sort_values(["last", "reports"])
        *others, latest = own["name"].drop_duplicates(keep="last")
        counts = rows[np.isin(row_name, own.index)].groupby("date")["positives"].nunique()
        if not in_turn(own) and counts.max() <= 1:
            for name in others:
                wording = f"{name!r} and {latest!r} share the code {code}. Are they one place?"
                choices = {latest: "they are one", KEEP: OWN_PLACE[KEEP]}
                yield Question(wording, "places", choices, name)


def in_turn(names: pd.DataFrame) -> bool:
    """Whether each name's reports end before the next one's begin.

    Args:
        names: A row for each way of naming a place, with the first and last of its reports.
    """
    return bool((names["first"].to_numpy()[1:] > names["last"].to_numpy()[:-1]).all())


def garbled_or_negated(names: pd.DataFrame, wanted: str | None, coded: bool) -> Iterator[Question]:
    """Names that may say "not known", or among US counties may be a slip for one of them.

    Args:
        names: A row for each way of naming a place, with the first and last of its reports.
        wanted: The state that the user asks for.
        coded: Whether the table has FIPS codes.
    """
    is_county = np.array([bool(place.fips and place.state) for place in names["place"]])
    states = {place.state for place in names["place"][is_county]}
    if not states and wanted and (home := census.find_state(wanted)):
        states = {home.name} if (names["name"] == names["fips"]).all() else states
    doubted = names[~names["kept"] & np.array([not place.fips for place in names["place"]])]
    # In a table without codes, a name may have just the days that one county lacks.
    counted = names[is_county & (not coded)].groupby("place", sort=False)["reports"].sum()
    lacking = (names["last"].max() + 1 - counted).loc[lambda days: days > 0]
    fills = {lacking.iloc[0]: list(lacking.index)} if len(lacking) == 1 else {}
    for row in doubted.drop_duplicates("name").itertuples():
        name, place = row.name, row.place
        if wanted and not in_state(place, wanted):
            continue
        near = near_counties(name, [place.state] if place.state else states) if states else []
        if near := near or fills.get(row.reports, []):
            one_state = place.state or len(states) == 1
            spelled = (c.name if one_state else f"{c.name}, {c.state}" for c in near)
            wording = f"{name!r} is no county. Which place is it?"
            yield Question(wording, "places", as_choices(spelled) | OWN_PLACE, name)
        elif pattern(r"<negation> \D+").fullmatch(phrase(name)) and "-" not in name:
            yield Question(
                f"Is {name!r} a place?", "places", dict(reversed(OWN_PLACE.items())), name
            )


def renamed(names: pd.DataFrame) -> Iterator[Question]:
    """A place whose reports end just as those of a like one begin may have changed its name.

    Args:
        names: A row for each way of naming a place, with the first and last of its reports.
    """
    own = names[[not place.fips for place in names["place"]]]
    if not own["first"].isin(own["last"] + 1).any():
        return
    spans = own.groupby(own["place"].map(id)).agg(
        {
            "name": "last",
            "first": "min",
            "last": "max",
            "least": "min",
            "most": "max",
            "kept": "any",
        }
    )
    spans = spans[(spans["last"] - spans["first"] >= 2) & ~spans["kept"]]
    pairs = spans.assign(next=spans["last"] + 1).merge(
        spans.drop_duplicates("first", keep=False), left_on="next", right_on="first"
    )
    for pair in pairs.itertuples():
        total_goes_on = 2 * pair.least_x < pair.most_x <= pair.least_y <= 1.2 * pair.most_x
        if total_goes_on or _alike(pair.name_x, pair.name_y):
            wording = f"{pair.name_x!r} stops just as {pair.name_y!r} starts. Is it the same place?"
            choices = {pair.name_y: "its new name", KEEP: OWN_PLACE[KEEP]}
            yield Question(wording, "places", choices, pair.name_x)


def _alike(first: str, second: str) -> bool:
    """Site 3 and Site 4 are two sites."""
    first, second = sorted(map(name_key, (first, second)), key=len)
    near = first in second or SequenceMatcher(None, first, second).ratio() >= _SAME_NAME
    return near and re.findall(r"\d", first) == re.findall(r"\d", second)
