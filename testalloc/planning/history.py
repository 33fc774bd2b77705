"""A planner's tables, on one calendar and one list of sites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError, NoRows, listing, naming, require, require_choice
from testalloc.datasets import Panel, load_data, rates
from testalloc.datasets.clean.selection import read_populations, with_populations
from testalloc.places.census import us_counties
from testalloc.places.county import County, labels
from testalloc.places.names import Directory
from testalloc.tables.documents import source_name
from testalloc.tables.reader import Source

Table: TypeAlias = Source | Panel

_LAYOUT = ("columns", "where", "sheet")
_CHOICES = ("counties", "start", "end", "populations")  # which the log of kits need not cover
_LAPSE = 3  # days without a test, up to the last


@dataclass(frozen=True, eq=False)
class History:
    """Counts are shaped (days, sites), with zeros where nothing is known."""

    sites: tuple[County, ...]
    dates: pd.DatetimeIndex
    tests: Floats  # routine
    positives: Floats
    kits: Counts  # the planner's own
    kit_positives: Counts
    volume: Floats | None  # routine tests a day, filled in for sites that report none
    caption: str
    notes: tuple[str, ...]


def read_history(
    results: Table | None, routine: Table | None, sites: Sequence[str], reading: Mapping[str, Any]
) -> History:
    for key in reading:
        require_choice("setting", key, signature(load_data).parameters)
    own, usual = (
        (None, _panel(results, reading)) if routine is None else _both(results, routine, reading)
    )
    require(
        own is None or np.isfinite(own.tests).any(),
        "The log of your own kits needs a column of kits or tests.",
    )
    panels = [panel for panel in (usual, own) if panel]
    if usual and own:
        _refuse_misspellings(own, usual, sites)
    known = _sites(panels[:1] if reading.get("counties") else panels, sites, reading)
    days = [day for panel in panels for day in panel.dates[[0, -1]]]
    dates = pd.date_range(min(days), max(days)) if days else pd.DatetimeIndex([])
    tests, positives = _counts(usual, known, dates)
    kits, kit_positives = (np.nan_to_num(a).round().astype(int) for a in _counts(own, known, dates))
    volume, guessed = _volume(tests, known)

    notes = [f"{p.source}: {note}" if panels[1:] else note for p in panels for note in p.notes]
    credits = [f"{panel.source}." for panel in panels] or ["No results yet."]
    if usual and np.isnan(usual.tests).all():
        credits += usual.modelled
    elif guessed and volume is not None:
        credits.append(f"Routine tests are modelled for {listing(guessed)}.")
    counts = (np.nan_to_num(tests), np.nan_to_num(positives), kits, kit_positives)
    return History(known, dates, *counts, volume, " ".join(credits), tuple(notes))


def _panel(table: Table | None, reading: Mapping[str, Any]) -> Panel | None:
    if isinstance(table, Panel):
        unused = [key for key, value in reading.items() if value and key != "end"]
        require(not unused, f"The data is loaded already, so give {listing(unused)} to load_data.")
        return table.between(end=reading.get("end"))
    try:
        return None if table is None else load_data(table, **reading)
    except NoRows:
        return None


def _both(
    log: Table | None, routine: Table, reading: Mapping[str, Any]
) -> tuple[Panel | None, Panel | None]:
    """Settings of layout go to each table that they fit, and must fit one."""
    for_log = {key: value for key, value in reading.items() if key not in _CHOICES}
    panels, misfits = [], []
    for table, settings in ((log, for_log), (routine, reading)):
        with naming(source_name(table)):
            try:
                panels.append(_panel(table, settings))
            except InputError as error:
                misfits.append(error)
                if misfits[1:] or not any(settings.get(key) for key in _LAYOUT):
                    raise
                panels.append(
                    _panel(table, {k: v for k, v in settings.items() if k not in _LAYOUT})
                )
    own = panels[0] and panels[0].between(end=reading.get("end"))
    return own if own and len(own.dates) else None, panels[1]


def _refuse_misspellings(own: Panel, usual: Panel, named: Sequence[str]) -> None:
    """A site that is new gets kits to learn from, so a slip of the keyboard must not make one."""
    directory = Directory([*usual.counties, *map(County, named)])
    for site in own.counties:
        if not site.fips and _position(site, directory) is None:
            close = get_close_matches(site.name, labels(usual.counties), n=1, cutoff=0.7)
            require(
                not close,
                f"{site.name!r} in {own.source} is not in {usual.source}. Did you mean "
                f"{listing(map(repr, close))}? If it is another site, name it with --site.",
            )


def _sites(
    panels: Sequence[Panel], named: Sequence[str], reading: Mapping[str, Any]
) -> tuple[County, ...]:
    """Every site in any table, then those only named. With neither, the state's counties."""
    states = {county.state for panel in panels for county in panel.counties if county.fips}
    state = reading.get("state") or (states.pop() if len(states) == 1 else None)
    in_state = us_counties(state) if state else ()
    sites: list[County] = []
    named = named if panels else [*(reading.get("counties") or ()), *named]
    for group in [*(panel.counties for panel in panels), *([County(name)] for name in named)]:
        directory, census = Directory(sites.copy()), Directory(in_state)
        for site in group:
            if _position(site, directory) is None:
                match = None if site.fips else _position(site, census)
                sites.append(site if match is None or site.population else in_state[match])
    sites = sites or list(in_state)
    require(sites, "There are no results, so no sites. Name them with --site, or give --state.")
    if reading.get("populations") is not None:
        sizes = read_populations(reading["populations"], sites, reading.get("decimal"))
        sites = with_populations(sites, sizes)
    return tuple(sites)


def _position(site: County, directory: Directory) -> int | None:
    found = directory.find(site.fips or site.name) or directory.find(site.name, site.state)
    require(len(found) < 2 or site in directory.counties, f"{site.name} could be several sites.")
    return next((p for p in found if len(found) == 1 or directory.counties[p] == site), None)


def _counts(
    panel: Panel | None, sites: Sequence[County], dates: pd.DatetimeIndex
) -> tuple[Floats, Floats]:
    """Tests and the positives among them; NaN where unknown. Cases alone give modelled ones."""
    tests, positives = np.full((2, len(dates), len(sites)), np.nan)
    if panel is None:
        return tests, positives
    if np.isnan(panel.tests).all():
        found = panel.rates().to_numpy()
        modelled = np.asarray(panel.routine_tests())
        panel = replace(panel, tests=modelled, positives=found * modelled)
    directory = Directory(sites)
    counted = np.where(np.isnan(panel.tests), np.nan, panel.positives)
    days = dates.get_indexer(panel.dates)
    for column, county in enumerate(panel.counties):
        if (site := _position(county, directory)) is not None:
            tests[days, site], positives[days, site] = panel.tests[:, column], counted[:, column]
    return tests, positives


def _volume(tests: Floats, sites: Sequence[County]) -> tuple[Floats | None, list[str]]:
    """With a last row for tomorrow. A site with no tests yet is taken to be like the others.

    One that has fallen silent keeps its last volume.
    """
    active = tests > 0
    begun, to_come = np.cumsum(active, axis=0) > 0, np.cumsum(active[::-1], axis=0)[::-1] > 0
    lapsed = ~to_come & ((~to_come).sum(axis=0) >= _LAPSE)
    means = rates.trailing_mean(np.where(begun, tests, np.nan))
    counted = pd.DataFrame(np.where((means > 0) & ~lapsed, means, np.nan)).ffill()
    counted = counted.reindex(range(len(tests) + 1), method="ffill")
    people = np.array([site.population or np.nan for site in sites])
    per_head = (counted / people).median(axis=1).fillna(rates.TESTS_PER_HEAD)
    filled = counted.fillna(pd.DataFrame(np.outer(per_head, people)))
    filled = filled.mask(filled.isna(), filled.median(axis=1), axis=0).bfill()
    guessed = [site.name for site, n in zip(sites, counted.iloc[-1], strict=True) if np.isnan(n)]
    return None if filled.isna().any(axis=None) else filled.to_numpy().clip(1), guessed
