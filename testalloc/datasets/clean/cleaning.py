"""The one path from a published table to a panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from testalloc.base.errors import listing
from testalloc.base.questions import Question, asking
from testalloc.base.spelling import words
from testalloc.datasets.clean import groups, selection, sums
from testalloc.datasets.clean.calendar import calendar_of
from testalloc.datasets.clean.locate import NO_PLACE, kept_places, locate
from testalloc.datasets.clean.reports import Reports
from testalloc.datasets.clean.rows import data_rows, parse_rows
from testalloc.datasets.panel import Panel
from testalloc.datasets.recognise.headers import CUMULATIVE
from testalloc.datasets.recognise.kinds import count_kinds, is_kit_log
from testalloc.datasets.recognise.layout import Layout, lay_out
from testalloc.datasets.recognise.place_columns import place_noun, settle_places
from testalloc.datasets.recognise.places import covers_its_states
from testalloc.datasets.recognise.reading import DROP, KEEP, Reading
from testalloc.datasets.sources.publishers import SourceTable
from testalloc.places.county import County
from testalloc.tables.dates import PERIODS, period_of


@dataclass(frozen=True)
class Wanted:
    """The places that the user asks for, and what the user knows about them.

    Args:
        state, counties, populations: As for `load_data`.
    """

    state: str | None = None
    counties: Sequence[str] | None = None
    populations: selection.Sizes | None = None


def clean(source: SourceTable, how: Reading, wanted: Wanted) -> tuple[Panel, Reports]:
    """The panel, and its counts as they were published.

    Args:
        source: The table.
        how: What the user says about it.
        wanted: The places to keep.
    """
    notes, how = list(source.notes), source.publisher.filling(how)
    layout = settle_places(data_rows(lay_out(source.table, how), notes), how)
    rows = parse_rows(layout, how)
    rows["place"], places = locate(layout, rows, how, wanted.state, notes)
    rows = groups.assign_groups(rows[rows["place"] != NO_PLACE], layout, how, notes)
    kinds = count_kinds(rows, layout, how, source.publisher, notes)
    period = period_of(layout["date"], how.periods)
    calendar = calendar_of(rows["date"], layout, period, kinds["positives"] == CUMULATIVE)

    places = _with_populations(places, rows, wanted, how)
    present = sorted(rows["place"].unique().tolist())  # a coarser level may have been left out
    among = selection.choose([places[at] for at in present], wanted.state, wanted.counties)
    chosen = [present[at] for at in among]
    if wanted.counties is None:
        official = source.publisher.counts == CUMULATIVE or covers_its_states(places)
        if official or "fips" in layout:
            chosen = _without_strays(chosen, places, rows, how, official, notes)
    counties = tuple(places[position] for position in chosen)
    rows = rows.assign(place=pd.Index(chosen).get_indexer(rows["place"])).query("place >= 0")
    repeats = how.repeats or ("batches" if is_kit_log(layout) else None)
    rows = groups.drop_repeats(rows, CUMULATIVE in kinds.values(), counties, repeats, notes)

    reports = Reports.of(rows, counties, calendar, kinds)
    if wanted.counties is None:
        reports = _without_totals(reports, how, notes)
    reports = replace(reports, notes=(*_what_was_read(layout, period, reports), *notes))
    noun = place_noun(reports.counties, layout.headers.get("county", "site"))
    return Panel.from_reports(reports, source.credit, noun), reports


def _with_populations(
    places: list[County], rows: pd.DataFrame, wanted: Wanted, how: Reading
) -> list[County]:
    """A side file overrides the table's own column, which overrides the Census."""
    sizes: dict[int, float] = {}
    if "population" in rows:
        # Age bands may each give their own population, or each repeat the county's.
        by_group = rows.groupby(["place", "group"])["population"].last().reset_index()
        distinct = by_group.drop_duplicates(["place", "population"])
        sizes |= distinct.groupby("place")["population"].sum().to_dict()
    if wanted.populations is not None:
        sizes |= selection.read_populations(wanted.populations, places, how.decimal)
    return selection.with_populations(places, sizes)


def _without_strays(
    chosen: list[int],
    places: list[County],
    rows: pd.DataFrame,
    how: Reading,
    official: bool,
    notes: list[str],
) -> list[int]:
    """From an official or coded table of counties, leave out what cannot be simulated as one."""
    tested = "tests" in rows and rows["tests"].notna().any()
    strays = {i for i in chosen if not places[i].population and not (places[i].fips and tested)}
    if not official:  # leave out only places with no code, and only if they are a minority
        strays = {i for i in strays if not places[i].fips and 2 * len(strays) < len(chosen)}
    strays -= kept_places(places, how)
    if len(strays) in (0, len(chosen)):
        return chosen
    names = dict.fromkeys(
        places[i].name for i in sorted(strays, key=lambda i: (bool(places[i].fips), i))
    )
    notes.append(
        f"Left out places that are no county with a known population: {listing(names, most=8)}. "
        "Keep one with --place NAME=keep."
    )
    return [position for position in chosen if position not in strays]


def _without_totals(reports: Reports, how: Reading, notes: list[str]) -> Reports:
    """Leave out a region that is listed beside its own districts. No US county is such a sum."""
    places = reports.counties
    candidates = np.array([not (place.fips and place.state) for place in places])
    candidates[list(kept_places(places, how))] = False
    if not candidates.any():
        return reports
    totals, doubtful = sums.totalling_places(reports.comparable_counts(), candidates)
    if doubtful:
        wording = "{!r} has about the counts of some other places together. Is it their total?"
        choices = {DROP: "it is their total", KEEP: "a place of its own"}
        names = (places[at].name for at in doubtful)
        raise asking(*(Question(wording.format(name), "places", choices, name) for name in names))
    if totals:
        named = listing((places[total].name for total in totals), most=20)
        notes.append(
            f"Left out places that are the sum of others: {named}. Keep one with --place NAME=keep."
        )
    return reports.of_places(~np.isin(range(len(places)), totals))


def _what_was_read(layout: Layout, period: str | None, reports: Reports) -> list[str]:
    kinds: Mapping[str, str] = reports.kinds
    described = {**kinds, "date": PERIODS.get(period or "")}
    parts = [
        f"{role} from {' + '.join(map(repr, layout.all_headers(role)))}"
        + (f" ({described[role]})" if described.get(role) else "")
        for role in ("date", "county", *kinds)
        if role in layout
    ]
    sentences = [f"Read {', '.join(parts)}."]
    if CUMULATIVE in kinds.values():
        sentences.append(
            "Took the first day's running totals as starting levels, not as new counts."
            if len(reports.calendar.reports) > 1
            else "Took the running totals as one day's counts, as there is only one date."
        )
    unread = [h for h in layout.others if any(word.startswith("test") for word in words(h))]
    if unread and len(kinds) == 1:
        sentences.append(
            f"Found no count of tests; if {unread[0]!r} is one, name it with --column tests=HEADER."
        )
    states = {county.state for county in reports.counties if county.fips and county.state}
    if len(states) == 1 and "state" not in layout and "fips" not in layout:
        sentences.append(f"Took the names to be counties of {min(states)}.")
    if unsized := [county.name for county in reports.counties if not county.population]:
        sentences.append(f"No population is known for {listing(unsized)}.")
    return sentences
