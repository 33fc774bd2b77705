"""A planner's tables as they were read, and the sites that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from testalloc.base.errors import InputError, NoRows, listing, naming, require, require_choice
from testalloc.datasets import Panel, load_data
from testalloc.datasets.clean.selection import read_populations, with_populations
from testalloc.datasets.load import parse_day
from testalloc.places.census import us_counties
from testalloc.places.county import County, labels
from testalloc.places.names import Directory
from testalloc.tables.documents import source_name
from testalloc.tables.reader import Source

Table: TypeAlias = Source | Panel

_LAYOUT = ("columns", "where", "exclude", "places", "sheet")
_CHOICES = ("counties", "start", "end", "populations")  # which the log of kits need not cover
_ALIKE = 0.7  # one wrong or swapped letter in a name of four still counts as a misspelling


@dataclass(frozen=True, eq=False)
class Records:
    """The routine results and the log of a planner's own kits. Either may be missing.

    Args:
        routine: Routine tests and positives.
        log: The planner's own kits and their positives.
        new_sites: Names of sites that no table has.
        reading: The arguments of `load_data` that the tables were read with.
    """

    routine: Panel | None
    log: Panel | None
    new_sites: tuple[str, ...]
    reading: Mapping[str, Any]

    @classmethod
    def read(
        cls,
        results: Table | None,
        routine: Table | None,
        sites: Sequence[str],
        reading: Mapping[str, Any],
    ) -> "Records":
        """Read the tables, which are as for `Planner`."""
        for key in reading:
            require_choice("setting", key, signature(load_data).parameters)
        sites = (sites,) if isinstance(sites, str) else tuple(sites)
        if routine is None:
            return cls(_panel(results, reading), None, sites, reading)
        log, usual = _both(results, routine, reading)
        require(
            log is None or np.isfinite(log.tests).any(),
            "The log of your own kits needs a column of kits or tests.",
        )
        if usual and log:
            _refuse_misspellings(log, usual, sites)
        return cls(usual, log, sites, reading)

    @property
    def panels(self) -> list[Panel]:
        """The tables that there are, the routine one first."""
        return [panel for panel in (self.routine, self.log) if panel]

    def sites(self) -> tuple[County, ...]:
        """Every site in any table, then those only named. With neither, the state's counties."""
        panels = self.panels[:1] if self.reading.get("counties") else self.panels
        return _sites(panels, self.new_sites, self.reading)

    def as_of(self, day: pd.Timestamp) -> "Records":
        """The records that the rows up to a day would have given."""
        return replace(self, routine=_as_of(self.routine, day), log=_as_of(self.log, day))


def _as_of(panel: Panel | None, day: pd.Timestamp | None) -> Panel | None:
    return panel.as_of(day) if panel and (day is None or day >= panel.dates[0]) else None


def _panel(table: Table | None, reading: Mapping[str, Any]) -> Panel | None:
    if isinstance(table, Panel):
        unused = [key for key, value in reading.items() if value and key != "end"]
        require(not unused, f"The data is loaded already, so give {listing(unused)} to load_data.")
        return _as_of(table, parse_day(reading.get("end"), "end"))
    try:
        return None if table is None else load_data(table, **reading).as_of()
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
    end = parse_day(reading.get("end"), "end")
    return _as_of(panels[0], end) if end else panels[0], panels[1]


def _refuse_misspellings(own: Panel, usual: Panel, named: Sequence[str]) -> None:
    """A new site is guaranteed kits, so a slip of the keyboard must not make one."""
    directory = Directory([*usual.counties, *map(County, named)])
    for site in own.counties:
        if not site.fips and position_of(site, directory) is None:
            close = get_close_matches(site.name, labels(usual.counties), n=1, cutoff=_ALIKE)
            require(
                not close,
                f"{site.name!r} in {own.source} is not in {usual.source}. Did you mean "
                f"{listing(map(repr, close))}? If it is another site, name it with --site.",
            )


def _sites(
    panels: Sequence[Panel], named: Sequence[str], reading: Mapping[str, Any]
) -> tuple[County, ...]:
    states = {county.state for panel in panels for county in panel.counties if county.fips}
    state = reading.get("state") or (states.pop() if len(states) == 1 else None)
    in_state = us_counties(state) if state else ()
    census = Directory(in_state)
    sites: list[County] = []
    named = named if panels else [*(reading.get("counties") or ()), *named]
    for group in [*(panel.counties for panel in panels), *([County(name)] for name in named)]:
        directory = Directory(sites.copy())
        for site in group:
            if position_of(site, directory) is None:
                match = None if site.fips else position_of(site, census)
                sites.append(site if match is None or site.population else in_state[match])
    sites = sites or list(in_state)
    require(sites, "There are no results, so no sites. Name them with --site, or give --state.")
    if reading.get("populations") is not None:
        sizes = read_populations(reading["populations"], sites, reading.get("decimal"))
        sites = with_populations(sites, sizes)
    return tuple(sites)


def position_of(site: County, directory: Directory) -> int | None:
    """Where a site of one table stands in a directory of all sites; None if it is not there."""
    found = directory.find(site.fips or site.name) or directory.find(site.name, site.state)
    require(len(found) < 2 or site in directory.counties, f"{site.name} could be several sites.")
    return next((p for p in found if len(found) == 1 or directory.counties[p] == site), None)
