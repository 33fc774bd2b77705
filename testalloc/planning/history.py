"""A planner's records on one calendar and one list of sites."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import listing
from testalloc.datasets import Panel, rates
from testalloc.places.county import County
from testalloc.places.names import Directory
from testalloc.planning.outlook import WEEK
from testalloc.planning.records import Records, position_of

_USUAL_DAYS = 28  # over one week, batches of tests would move every floor and cap, and so the kits
_RECENT_LOG = 14  # days: a site with no routine results is not silent if its kits reported in these


@dataclass(frozen=True, eq=False)
class History:
    """All that is known on the day of a plan. Daily counts are shaped (days, sites).

    Args:
        sites: The places that can be sent kits.
        dates: Every day from the first result to the last.
        routine_dates: Those of them that the routine table spans.
        tests, positives: Routine results; 0 where unknown or incomplete.
        kits, kit_positives: The planner's own results.
        volume: Routine tests a day as a trailing mean, filled in for sites that report none.
        cases: Each site's positives in the last week, with or without a count of tests.
        last_results: The date of each site's last result; NaT if it has none.
        silent: Whether each site has stopped reporting, or never began.
        counts_tests: Whether routine tests were counted, and not modelled from cases.
        place_noun: What the sites are, in the plural.
        caption: The data's credit, and what was modelled.
        notes: What was read, left out and repaired.
        doubts: What a reader of the plan should know about the data.
    """

    sites: tuple[County, ...]
    dates: pd.DatetimeIndex
    routine_dates: pd.DatetimeIndex
    tests: Counts
    positives: Counts
    kits: Counts
    kit_positives: Counts
    volume: Floats | None
    cases: Floats
    last_results: pd.DatetimeIndex
    silent: np.ndarray
    counts_tests: bool
    place_noun: str
    caption: str
    notes: tuple[str, ...]
    doubts: tuple[str, ...]

    @classmethod
    def of(cls, records: Records, days: int) -> "History":
        """Lay the routine results and the log side by side, for a shipment to last so many days."""
        sites, panels, routine, log = records.sites(), records.panels, records.routine, records.log
        ends = [day for panel in panels for day in panel.dates[[0, -1]]]
        batch = _batch_days(log, days) if log else 1
        ends += [log.dates[0] - pd.Timedelta(days=batch - 1)] if log else []
        grid = _Grid(sites, pd.date_range(min(ends), max(ends)) if ends else pd.DatetimeIndex([]))
        tests, positives = grid.whole_counts(routine)
        kits, kit_positives = grid.whole_counts(log, batch)
        counted = grid.daily(routine, routine.complete_tests if routine else None)
        volume, guessed = _volume(counted, sites)
        counts_tests = bool(np.isfinite(counted).any())

        credits = [f"{panel.source}." for panel in panels] or ["No results yet."]
        if routine and not counts_tests:
            credits += routine.modelled
        elif guessed and volume is not None:
            credits.append(f"Routine tests are modelled for {listing(guessed)}.")
        main = panels[0] if panels else None
        return cls(
            sites,
            grid.dates,
            routine.dates if routine else grid.dates[:0],
            tests,
            positives,
            kits,
            kit_positives,
            volume,
            cases=np.nansum(grid.daily(main, main.positives if main else None)[-WEEK:], axis=0),
            last_results=grid.last_results(panels),
            silent=grid.silent(routine) & ~kits[-_RECENT_LOG:].any(axis=0),
            counts_tests=counts_tests,
            place_noun=main.place_noun if main else "counties" if sites[0].fips else "sites",
            caption=" ".join(credits),
            notes=tuple(_credited(panels, "notes")),
            doubts=(*_credited(panels, "doubts"), *_on_batches(batch)),
        )

    @property
    def routine_tests(self) -> Floats | None:
        """Each site's routine tests a day, as last known."""
        return None if self.volume is None else self.volume[-1]

    @property
    def usual_tests(self) -> Floats | None:
        """Each site's routine tests a day in the last four weeks, or since it began to test."""
        if self.volume is None or not len(self.dates):
            return self.routine_tests
        begun = np.logical_or.accumulate(self.tests > 0)[-_USUAL_DAYS:]
        return np.where(begun, self.volume[-_USUAL_DAYS:], self.volume[-1]).mean(axis=0)

    @property
    def recent_tests(self) -> Floats:
        """Each site's routine tests in the last week."""
        return self.totals(len(self.dates) - WEEK, WEEK)[0]

    @property
    def recent_positivity(self) -> Floats:
        """Each site's routine positivity in the last week; NaN where it ran no tests."""
        return positivity(*self.totals(len(self.dates) - WEEK, WEEK))

    def totals(self, first_day: int, days: int) -> tuple[Floats, Floats]:
        """Each site's routine tests and positives over some days, numbered from 0."""
        span = slice(max(first_day, 0), first_day + days)
        return self.tests[span].sum(0, dtype=float), self.positives[span].sum(0, dtype=float)

    def days_in_common(self, other: "History") -> int:
        """For how many days from the first an agent would learn the same from both."""
        days = min(len(self.dates), len(other.dates))
        alike = self.sites == other.sites and (self.volume is None) == (other.volume is None)
        if not (days and alike and self.dates[0] == other.dates[0]):
            return 0
        differs = np.zeros(days, bool)
        for name in ("tests", "positives", "kits", "kit_positives", "volume"):
            if (ours := getattr(self, name)) is not None:
                differs |= (ours[:days] != getattr(other, name)[:days]).any(axis=1)
        return int(differs.argmax()) if differs.any() else days


def positivity(tests: Floats, positives: Floats) -> Floats:
    """Positives over tests; NaN where there are no tests."""
    return positives / np.where(tests > 0, tests, np.nan)


class _Grid:
    """Puts a table's values in the rows and columns of all dates and all sites."""

    def __init__(self, sites: Sequence[County], dates: pd.DatetimeIndex) -> None:
        self.dates, self._sites = dates, len(sites)
        self._directory = Directory(sites)
        self._known: dict[County, int | None] = {site: at for at, site in enumerate(sites)}

    def daily(self, panel: Panel | None, values: Floats | None) -> Floats:
        spread = np.full((len(self.dates), self._sites), np.nan)
        if panel and values is not None:
            columns, sites = self._matched(panel)
            spread[self.dates.get_indexer(panel.dates)[:, None], sites] = values[:, columns]
        return spread

    def whole_counts(self, panel: Panel | None, batch: int = 1) -> tuple[Counts, Counts]:
        """Tests and positives, each day's being spread over the `batch` days up to it.

        It is their running totals that are rounded, which loses none of a spread-out count.
        """
        counts = panel.routine_counts() if panel else (None, None)
        totals = (np.nancumsum(self.daily(panel, c), axis=0) for c in counts)
        ahead = np.add.outer(range(batch), np.arange(len(self.dates))).clip(max=len(self.dates) - 1)
        tests, positives = (total[ahead].mean(axis=0) for total in totals)
        negatives = np.diff(np.rint(tests - positives), axis=0, prepend=0).clip(0)
        positives = np.diff(np.rint(positives), axis=0, prepend=0).clip(0)
        return (positives + negatives).astype(np.int64), positives.astype(np.int64)

    def last_results(self, panels: Sequence[Panel]) -> pd.DatetimeIndex:
        last = np.full(self._sites, "NaT", "datetime64[D]")
        for panel in panels:
            columns, sites = self._matched(panel)
            last[sites] = np.fmax(last[sites], panel.last_results.to_numpy(last.dtype)[columns])
        return pd.DatetimeIndex(last)

    def silent(self, panel: Panel | None) -> np.ndarray:
        silent = np.ones(self._sites, bool)
        if panel:
            columns, sites = self._matched(panel)
            silent[sites] = panel.silent[columns]
        return silent

    def _matched(self, panel: Panel) -> tuple[list[int], list[int]]:
        """The panel's columns that are among the sites, and their positions there."""
        for county in panel.counties:
            if county not in self._known:
                self._known[county] = position_of(county, self._directory)
        found = {n: at for n, c in enumerate(panel.counties) if (at := self._known[c]) is not None}
        return list(found), list(found.values())


def _batch_days(log: Panel, days: int) -> int:
    """The days of use that a row of the log stands for: up to those that a shipment lasts.

    A week's kits that were taken for one day's would seem to have met far more saturation than
    they did, and the next shipment would be promised far too much.
    """
    gaps = (np.diff(np.flatnonzero(used)) for used in (log.tests > 0).T)
    return int(min(gap.min(initial=days) for gap in gaps))


def _on_batches(batch: int) -> list[str]:
    if batch == 1:
        return []
    return [
        f"The log is not daily, so each row's kits are taken to have been used over the {batch} "
        "days up to its date."
    ]


def _credited(panels: Sequence[Panel], kind: str) -> list[str]:
    """The panels' notes or doubts, each with its table's name if there are two."""
    return [f"{p.source}: {s}" if panels[1:] else s for p in panels for s in getattr(p, kind)]


def _volume(tests: Floats, sites: Sequence[County]) -> tuple[Floats | None, list[str]]:
    """Routine tests a day, and the sites for which today's figure is a guess.

    A site keeps the volume of the last day on which it tested. One that has not tested yet is
    taken to be like the others. There is at least one row, even with no history.
    """
    tests = tests if len(tests) else np.full((1, len(sites)), np.nan)
    active = tests > 0
    means = rates.trailing_mean(np.where(active.cumsum(axis=0) > 0, tests, np.nan))
    counted = pd.DataFrame(np.where(active, means, np.nan)).ffill()
    guessed = [site.name for site, n in zip(sites, counted.iloc[-1], strict=True) if np.isnan(n)]
    people = np.array([site.population or np.nan for site in sites])
    per_head = (counted / people).median(axis=1).fillna(rates.TESTS_PER_HEAD)
    filled = pd.DataFrame(np.where(counted.isna(), np.outer(per_head, people), counted))
    typical = filled.median(axis=1).bfill().to_numpy()
    volume = np.where(filled.isna(), typical[:, None], filled)
    return None if np.isnan(volume).any() else volume.clip(1), guessed
