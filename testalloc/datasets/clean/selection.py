"""Which of a table's places go into the panel, and what is known about them from elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from testalloc.base.errors import InputError, listing, require, suggest
from testalloc.datasets.recognise.headers import expected, find_column, require_column
from testalloc.datasets.recognise.places import in_state
from testalloc.datasets.sources.publishers import open_totals
from testalloc.places.census import us_state
from testalloc.places.county import County, labels
from testalloc.places.names import Directory, match_counties
from testalloc.tables.cells import parse_sizes
from testalloc.tables.reader import Source, read_table

Sizes: TypeAlias = Mapping[str, float] | Source


def choose(places: Sequence[County], state: str | None, names: Sequence[str] | None) -> list[int]:
    """The positions of the places in a state, or of those named, in the order named."""
    within = _within(places, state) if state else list(range(len(places)))
    if names is None:
        return within
    require(names, "The list of counties is empty; leave it out to use them all.")
    chosen = [within[i] for i in match_counties(names, [places[i] for i in within])]
    twice = [places[i].name for i, times in Counter(chosen).items() if times > 1]
    require(not twice, f"The list of counties names {listing(twice)} more than once.")
    return chosen


def _within(places: Sequence[County], state: str) -> list[int]:
    known = [place for place in places if place.state or place.fips]
    if not known:
        us_state(state)  # nothing else would notice a misspelling
    elif not any(in_state(place, state) for place in known):
        states = sorted({place.state or place.name for place in known})
        raise InputError(f"The data has no rows for the state {state!r}. {suggest(state, states)}")
    return [position for position, place in enumerate(places) if in_state(place, state)]


def with_populations(places: Sequence[County], sizes: Mapping[int, float]) -> list[County]:
    return [
        replace(place, population=round(sizes[i])) if sizes.get(i, 0) >= 1 else place
        for i, place in enumerate(places)
    ]


def read_populations(
    source: Sizes, places: Sequence[County], decimal: str | None
) -> dict[int, float]:
    table = (
        _as_table(source, "population")
        if isinstance(source, Mapping)
        else read_table(source, expected("county", "population"))
    )
    sizes = _by_place(table, "population", places, decimal)
    require(sizes, f"The populations name none of the data's places ({listing(labels(places))}).")
    return sizes


def read_test_totals(source: Sizes, counties: Sequence[County], decimal: str | None) -> list[float]:
    table = _as_table(source, "tests") if isinstance(source, Mapping) else open_totals(source).table
    totals = _by_place(table, "tests", counties, decimal)
    missing = [label for i, label in enumerate(labels(counties)) if i not in totals]
    require(
        not missing,
        f"test_totals has no total for {listing(missing)}. Give each county's total tests there, "
        "as names and numbers or a file of county,tests; for Florida, an FDOH reply or 'fdoh'.",
    )
    return [totals[i] for i in range(len(counties))]


def _as_table(sizes: Mapping[str, float], role: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"county": list(sizes), role: list(sizes.values())}, range(1, len(sizes) + 1)
    )


def _by_place(
    table: pd.DataFrame, role: str, places: Sequence[County], decimal: str | None
) -> dict[int, float]:
    """A side table's number for each place that it names. Other rows are ignored."""
    names = table[require_column(table, "county", "fips", "state")].astype("str")
    state = find_column(table.drop(columns=names.name), "state")
    states = table[state].astype("str").fillna("") if state else [""] * len(table)
    sizes = parse_sizes(table[require_column(table, role)], decimal)
    directory, by_place = Directory(places), dict[int, float]()
    for name, own_state, size in zip(names, states, sizes, strict=True):
        found = [i for i in directory.find(name) if not own_state or in_state(places[i], own_state)]
        if found and size > 0:
            place = found[0] if len(found) == 1 else directory.position(name)
            require(
                by_place.setdefault(place, size) == size,
                f"There are two values of {role} for {name}.",
            )
    return by_place
