"""The one path from a published table to a panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require
from testalloc.base.spelling import words
from testalloc.datasets.clean import groups, selection
from testalloc.datasets.clean.rows import NO_PLACE, data_rows, locate, parse_rows
from testalloc.datasets.clean.series import Counts, calendar_of
from testalloc.datasets.panel import Panel
from testalloc.datasets.recognise.kinds import CUMULATIVE, count_kinds
from testalloc.datasets.recognise.layout import Layout, lay_out
from testalloc.datasets.recognise.place_columns import settle_places
from testalloc.datasets.recognise.places import covers_its_states
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import Published
from testalloc.places.county import County, labels


@dataclass(frozen=True)
class Wanted:
    """The places that the user asks for, and what the user knows about them."""

    state: str | None = None
    counties: Sequence[str] | None = None
    populations: selection.Sizes | None = None


def clean(published: Published, how: Reading, wanted: Wanted) -> tuple[Panel, Floats]:
    """The panel, and the cumulative cases as they were published."""
    notes: list[str] = []
    layout = settle_places(data_rows(lay_out(published.table, how), notes), how, notes)
    rows, places = _placed_rows(layout, how, wanted.state, notes)
    rows = groups.assign_groups(rows, layout, notes)
    kinds = count_kinds(rows, layout, how, published.publisher, notes)
    cumulative = kinds["positives"] == CUMULATIVE
    calendar = calendar_of(rows["date"], layout, cumulative)

    places = _with_populations(places, rows, wanted, how)
    chosen = selection.choose(places, wanted.state, wanted.counties)
    if wanted.counties is None:
        official = published.publisher.counts == CUMULATIVE or covers_its_states(places)
        chosen = _without_strays(chosen, places, rows, official, notes)
    counties = tuple(places[position] for position in chosen)
    rows = rows.assign(place=pd.Index(chosen).get_indexer(rows["place"])).query("place >= 0")
    rows = groups.drop_repeats(rows, CUMULATIVE in kinds.values(), counties, notes)

    counts = Counts(rows, kinds, calendar, labels(counties), notes)
    positives, tests = counts.daily()
    notes[:0] = _what_was_read(layout, kinds, counties, len(calendar.reports))
    panel = Panel(counties, calendar.days, positives, tests, published.credit, tuple(notes))
    return panel, counts.cumulative_as_published(positives)


def _placed_rows(
    layout: Layout, how: Reading, state: str | None, notes: list[str]
) -> tuple[pd.DataFrame, list[County]]:
    positions, places, nowhere = locate(layout, state)
    require(places, f"No row is about a county or site: there is only {listing(nowhere)}.")
    if nowhere:
        notes.append(f"Left out rows that are about no one county: {listing(nowhere)}.")
    return parse_rows(layout, how).assign(place=positions).query(f"place != {NO_PLACE}"), places


def _with_populations(
    places: list[County], rows: pd.DataFrame, wanted: Wanted, how: Reading
) -> list[County]:
    """A side file overrides the table's own column, which overrides the Census."""
    sizes: dict[int, float] = {}
    if "population" in rows:
        # Age bands may each give their own population, or each repeat the county's.
        by_group = rows.groupby(["place", "group"])["population"].last().reset_index()
        sizes |= (
            by_group.drop_duplicates(["place", "population"])
            .groupby("place")["population"]
            .sum()
            .to_dict()
        )
    if wanted.populations is not None:
        sizes |= selection.read_populations(wanted.populations, places, how.decimal)
    return selection.with_populations(places, sizes)


def _without_strays(
    chosen: list[int], places: list[County], rows: pd.DataFrame, official: bool, notes: list[str]
) -> list[int]:
    """Leave out totals and, from an official table of counties, what cannot be simulated as one."""
    if (total := groups.totalling_place(rows, places)) in chosen:
        notes.append(f"Left out {places[total].name}, which is the sum of the other places.")
        chosen = [position for position in chosen if position != total]
    tested = "tests" in rows and rows["tests"].notna().any()
    strays = {i for i in chosen if not places[i].population and not (places[i].fips and tested)}
    if not official or len(strays) in (0, len(chosen)):
        return chosen
    names = dict.fromkeys(
        places[i].name for i in sorted(strays, key=lambda i: (bool(places[i].fips), i))
    )
    notes.append(
        f"Left out places that are no county with a known population: {listing(names, most=8)}."
    )
    return [position for position in chosen if position not in strays]


def _what_was_read(
    layout: Layout, kinds: Mapping[str, str], counties: Sequence[County], reports: int
) -> list[str]:
    parts = [
        f"{role} from {layout.headers[role]!r}" + (f" ({kinds[role]})" if role in kinds else "")
        for role in ("date", "county", *kinds)
        if role in layout
    ]
    sentences = [f"Read {', '.join(parts)}."]
    if CUMULATIVE in kinds.values():
        sentences.append(
            "Took the first day's running totals as starting levels, not as new counts."
            if reports > 1
            else "Took the running totals as one day's counts, as there is only one date."
        )
    unread = [
        header
        for header in layout.others
        if {"test", "tests", "tested", "testing"} & set(words(header))
    ]
    if unread and len(kinds) == 1:
        sentences.append(
            f"Found no count of tests; if {unread[0]!r} is one, name it with --column tests=HEADER."
        )
    states = {county.state for county in counties if county.fips and county.state}
    if len(states) == 1 and "state" not in layout and "fips" not in layout:
        sentences.append(f"Took the names to be counties of {min(states)}.")
    if unsized := [county.name for county in counties if not county.population]:
        sentences.append(f"No population is known for {listing(unsized)}.")
    return sentences
