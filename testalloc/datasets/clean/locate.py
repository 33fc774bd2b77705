"""Which place each row is about."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from testalloc.base.errors import listing, require, suggest
from testalloc.base.questions import Question, asking
from testalloc.base.spelling import simplify
from testalloc.datasets.clean.doubtful_names import (
    OWN_PLACE,
    garbled_or_negated,
    in_turn,
    renamed,
    sharing_a_code,
)
from testalloc.datasets.clean.rows import MERGED_CELLS
from testalloc.datasets.recognise.layout import Layout
from testalloc.datasets.recognise.place_columns import is_code, no_codes
from testalloc.datasets.recognise.places import Spelling, identify, is_no_place
from testalloc.datasets.recognise.reading import DROP, KEEP, Reading
from testalloc.places import census
from testalloc.places.county import County
from testalloc.places.names import name_key
from testalloc.tables.cells import refuse

NO_PLACE = -1

_MOST_OF_NEW_YORK = 31  # of its 62 counties


def locate(
    layout: Layout, rows: pd.DataFrame, how: Reading, state: str | None, notes: list[str]
) -> tuple[np.ndarray, list[County]]:
    """Each row's position among the places (`NO_PLACE` if it has none), and the places.

    Args:
        layout: The table.
        rows: Its dates and counts.
        how: What the user says about it.
        state: The state that the user asks for.
        notes: Gains a sentence on names that are left out, joined or told apart.
    """
    names, row_name = _names(layout, rows)
    said = _said(names, how.places)
    names["name"] = names["name"].mask(said.notna() & ~said.isin(OWN_PLACE), said)
    kept = set(names["name"][said == KEEP])
    coded = is_code(layout.headers.get("code", ""))  # a region may stand in for a code
    twins = list(sharing_a_code(names[said.isna()], rows, row_name)) if coded else []
    uncoded = _by_code(names, notes) if "code" in layout else False
    gone = (said == DROP) | (uncoded & (said != KEEP))
    spellings = [Spelling(*cells) for cells in names[~gone][["name", "state", "fips"]].to_numpy()]
    header = layout.headers.get("county", "")
    names["place"] = pd.Series(identify(spellings, state, header, kept), names.index[~gone], object)
    names = names.assign(kept=said == KEEP).pipe(_one_new_york, notes)
    left_out = names["name"].where(names["name"] != "", names["fips"])[names["place"].isna()]
    nowhere = listing(left_out.replace("", "(blank)").unique(), most=8)
    placed = names.dropna(subset="place")
    require(
        len(placed),
        f"No row is about a county or site: there is only {nowhere}. Keep one with "
        "--place NAME=keep, or name the right column with --column county=HEADER.",
    )
    if nowhere:
        notes.append(f"Left out rows that are about no one county: {nowhere}.")
    if questions := [
        *twins,
        *garbled_or_negated(placed, state, "fips" in layout),
        *renamed(placed),
    ]:
        raise asking(*questions)
    places = sorted(set(placed["place"]), key=_alphabetical)
    position = {place: index for index, place in enumerate(places)}
    return np.array([position.get(place, NO_PLACE) for place in names["place"]])[row_name], places


def kept_places(places: Sequence[County], how: Reading) -> set[int]:
    """The positions of the places that the user says to keep.

    Args:
        places: A table's places.
        how: What the user says about it.
    """
    keys = {name_key(name) for name, meaning in how.places.items() if meaning == KEEP}
    return {at for at, place in enumerate(places) if keys and name_key(place.name) in keys}


def _names(layout: Layout, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each distinct way of naming a place, with its first and last reports; and each row's way."""
    roles = {"name": "county", "state": "state", "fips": "fips", "code": "code"}
    cells = pd.DataFrame({c: layout[r].array for c, r in roles.items() if r in layout}, rows.index)
    if "county" not in layout and "fips" not in layout:
        cells["name"] = "Site"
    elif "fips" not in layout and simplify(layout.headers["county"]) == "county":
        cells["fips"] = cells["name"]  # a code counts as FIPS only under a header this American
    row_name = cells.groupby(list(cells), dropna=False, sort=False).ngroup().to_numpy()
    names = cells[~pd.Series(row_name).duplicated().to_numpy()].map(_text)
    names = names.reindex(columns=list(roles), fill_value="").reset_index(drop=True)
    unnamed = (names["name"] + names["fips"] == "").to_numpy()[row_name]
    if unnamed.mean() > 0.5 and "county" in layout:
        reason = f"names no place, like most rows. {MERGED_CELLS}"
        refuse(layout["county"], pd.Series(unnamed), reason)
    reports = rows.assign(report=pd.factorize(rows["date"], sort=True)[0]).groupby(row_name)
    spans = reports.agg(
        first=("report", "min"),
        last=("report", "max"),
        reports=("report", "size"),
        least=("positives", "min"),
        most=("positives", "max"),
    )
    return names.join(spans), row_name


def _text(cell: object) -> str:
    """Without the .0 that a spreadsheet adds to a code, or a terminal's colour codes."""
    return "" if pd.isna(cell) else re.sub(r"(?<=\d)\.0$|\x1b(\[[\d;]*m)?", "", str(cell))


def _said(names: pd.DataFrame, places: Mapping[str, str]) -> pd.Series:
    """What the user says each name stands for. A place with no name goes by its code."""
    written = names["name"].where(names["name"] != "", names["fips"])
    keys = written.map(name_key) if places else written
    for name in (name for name in places if name_key(name) not in set(keys)):
        require(False, f"No row is about {name!r}. {suggest(name, written.unique())}")
    said = keys.map({name_key(name): meaning for name, meaning in places.items()}).astype(object)
    names["name"] = names["name"].mask(said == KEEP, written)
    names["fips"] = names["fips"].mask(said.notna() & (said != KEEP), "")
    return said


def _by_code(names: pd.DataFrame, notes: list[str]) -> pd.Series:
    """Give each code one name, and each name one code. Returns the names that lack a code."""
    codes = names["code"]
    coded = ~codes.isin(no_codes(codes.unique()))
    for _, own in names[coded].sort_values("last").groupby("code"):
        if own["name"].nunique() > 1 and in_turn(own):
            latest = own["name"][own["name"] != ""].iloc[-1]
            old = listing(own["name"][own["name"] != latest].replace("", "(blank)"))
            notes.append(f"Took {old} for {latest}, which has the same code.")
            names.loc[own.index, "name"] = latest
    spans = names[coded].groupby(["name", "state", "code"]).agg({"first": "min", "last": "max"})
    for (name, state), own in spans[spans.droplevel("code").index.duplicated(False)].groupby(
        ["name", "state"]
    ):
        if own["first"].max() <= own["last"].min() and not is_no_place(name):
            notes.append(f"Told apart by their codes the places named {name}.")
            shared = coded & (names["name"] == name) & (names["state"] == state)
            names.loc[shared, "name"] += " (" + codes[shared] + ")"
    has_code = coded.groupby(names["name"]).transform("any")
    return ~has_code & (has_code.mean() > 0.5)


def _one_new_york(names: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The city or its boroughs, never both. Some publishers give the city Manhattan's code."""
    fips = names["place"].map(lambda place: place.fips, na_action="ignore").mask(names["kept"])
    city, manhattan = fips == census.NEW_YORK_CITY, fips == census.MANHATTAN
    outer = fips.isin(census.OUTER_BOROUGHS)
    with_cases = fips[outer & (names["most"] > 0)].nunique()
    if city.any():
        names.loc[
            city if with_cases == len(census.OUTER_BOROUGHS) else manhattan | outer, "place"
        ] = None
    elif manhattan.any() and not with_cases:
        name = names["name"][manhattan].iloc[0] or names["fips"][manhattan].iloc[0]
        others = fips[fips.astype("str").str.startswith("36")].nunique() - 1
        if re.search("city|nyc", simplify(name)) or outer.any() or others > _MOST_OF_NEW_YORK:
            notes.append(
                "Took Manhattan's rows for all of New York City, as no other borough has a case."
            )
            names.loc[manhattan, "place"] = census.places()[census.NEW_YORK_CITY]
            names.loc[outer, "place"] = None
        elif others and not re.search("manhattan|county", simplify(name)):
            choices = {"New York City, NY": "the whole city", KEEP: "Manhattan alone"}
            wording = f"{name!r} is the only borough in the table. Is it all of New York City?"
            raise asking(Question(wording, "places", choices, name))
    return names


def _alphabetical(place: County) -> tuple[str, str, str]:
    return place.state or "", place.fips or "~", name_key(place.name)
