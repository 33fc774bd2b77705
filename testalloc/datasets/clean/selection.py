"""Which of a table's places go into the panel, and what is known about them from elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from testalloc.base.errors import InputError, listing, naming, require, suggest
from testalloc.datasets.recognise.headers import expected, find_column, require_column
from testalloc.datasets.recognise.places import in_state
from testalloc.datasets.sources.publishers import open_totals
from testalloc.places.census import us_state
from testalloc.places.county import County, labels
from testalloc.places.names import Directory, fips_code, match_counties
from testalloc.tables.documents import source_name
from testalloc.tables.numbers import parse_sizes
from testalloc.tables.reader import Source, read_table

Sizes: TypeAlias = Mapping[str, float] | Source


def choose(places: Sequence[County], state: str | None, names: Sequence[str] | None) -> list[int]:
    """The positions of the places in a state, or of those named, in the order named.

    Args:
        places: A table's places.
        state, names: What the user asks for.
    """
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
    """The places, some with new populations.

    Args:
        places: The places.
        sizes: Populations by position.
    """
    return [
        replace(place, population=round(sizes[i])) if sizes.get(i, 0) >= 1 else place
        for i, place in enumerate(places)
    ]


def read_populations(
    source: Sizes, places: Sequence[County], decimal: str | None
) -> dict[int, float]:
    """The population of each place that a side table names, by position.

    Args:
        source: Name → population, or a table of county,population.
        places: The places.
        decimal: The decimal mark, if it is known.
    """
    with naming("populations" if isinstance(source, Mapping) else source_name(source)):
        table = (
            _as_table(source, "population")
            if isinstance(source, Mapping)
            else read_table(source, expected("county", "population"))
        )
        sizes = _by_place(table, "population", places, decimal)
    require(sizes, f"The populations name none of the data's places ({listing(labels(places))}).")
    return sizes


def read_test_totals(source: Sizes, counties: Sequence[County], decimal: str | None) -> list[float]:
    """Each county's total of tests, for the study's rates.

    Args:
        source: Name → tests, a table of county,tests, an FDOH reply or "fdoh".
        counties: The places, all of which need one.
        decimal: The decimal mark, if it is known.
    """
    with naming("test_totals" if isinstance(source, Mapping) else source_name(source)):
        table = _as_table(source, "tests") if isinstance(source, Mapping) else open_totals(source)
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


def row_places(table: pd.DataFrame, places: Sequence[County]) -> pd.Series:
    """The position of the place that each row of a side table names; -1 for any other row.

    A FIPS code decides where both the row and the place have one. A name that several places
    share is an error.

    Args:
        table: Has a column of names or codes, and may have one of states.
        places: The places to look among.
    """
    names = table[require_column(table, "county", "fips", "state")]
    state = find_column(table.drop(columns=names.name), "state")
    fips, blank = find_column(table, "fips"), pd.Series("", table.index)
    columns = names, table[state] if state else blank, table[fips] if fips else blank
    directory = Directory(places)
    coded = {place.fips: at for at, place in enumerate(places) if place.fips}

    def position(name: str, own_state: str, cell: str) -> int:
        if (code := fips_code(cell)) in coded:
            return coded[code]
        found = directory.find(name.removesuffix(".0"))
        found = [at for at in found if not own_state or in_state(places[at], own_state)]
        found = [at for at in found if not (code and len(code) == len(places[at].fips or ""))]
        return directory.position(name) if found[1:] else found[0] if found else -1

    return pd.Series(map(position, *(c.astype("str").fillna("") for c in columns)), table.index)


def _by_place(
    table: pd.DataFrame, role: str, places: Sequence[County], decimal: str | None
) -> dict[int, float]:
    """A side table's number for each place that it names. Other rows are ignored."""
    sizes = parse_sizes(table[require_column(table, role)], decimal)
    by_place: dict[int, float] = {}
    for place, size in zip(row_places(table, places), sizes, strict=True):
        if place >= 0 and size > 0:
            require(
                by_place.setdefault(place, size) == size,
                f"There are two values of {role} for {places[place].name}.",
            )
    return by_place
