"""The one clean form that every source is read into."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require
from testalloc.datasets import rates
from testalloc.datasets.clean.reports import Reports
from testalloc.datasets.clean.rows import BASIS
from testalloc.datasets.clean.series import daily_counts
from testalloc.datasets.doubts import OPENINGS, on_incomplete_days, on_late_places
from testalloc.datasets.provenance import (
    BASES,
    MEASURED,
    MODELLED,
    NO_REPORTS,
    SYNTHETIC,
    Provenance,
)
from testalloc.datasets.recency import LATE_DAYS, SILENT_DAYS, incomplete_days
from testalloc.places.county import County, labels, populations

_BY_DAY = ("dates", "positives", "tests", "study_rates", "estimated", "unreported")


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Daily counts, repaired and unsmoothed. `load_data` makes one.

    Args:
        counties: The places.
        dates: Every day, with no gaps.
        positives: Shaped (days, counties), as all the arrays are.
        tests: NaN where unknown.
        source: The credit that outputs print. It says so if the data is synthetic.
        notes: What was left out and repaired, a sentence each.
        study_rates: Cumulative cases over fixed test totals, if those are given.
        lead_in: Days before the start asked for, kept only to feed trailing means.
        place_noun: What the places are, in the plural: "states", "clinics".
        estimated: True where the tests are an estimate, and not the publisher's count.
        unreported: True after a place's reports have stopped.
        caveats: Repairs to the last weeks that a plan's reader should know of.
    """

    counties: tuple[County, ...]
    dates: pd.DatetimeIndex
    positives: Floats
    tests: Floats
    source: str
    notes: tuple[str, ...] = ()
    study_rates: Floats | None = None
    lead_in: int = 0
    place_noun: str = "counties"
    estimated: np.ndarray | None = None
    unreported: np.ndarray | None = None
    caveats: tuple[str, ...] = ()
    # Not an argument of the class, so that a copy with other counts does not carry it along.
    _reports: Reports | None = field(default=None, init=False)

    @classmethod
    def from_reports(cls, reports: Reports, source: str, place_noun: str) -> "Panel":
        """Repair a table's counts.

        Args:
            reports: The counts as they were published.
            source, place_noun: As for the class.
        """
        return cls(source=source, place_noun=place_noun, **daily_counts(reports)).finished(reports)

    def finished(self, reports: Reports | None) -> "Panel":
        """A copy whose notes tell of its last days, and which keeps its reports for `as_of`.

        Args:
            reports: The counts that it was made from.
        """
        earlier = (note for note in self.notes if not note.startswith(OPENINGS))
        panel = replace(self, notes=(*earlier, *self._on_last_days))
        object.__setattr__(panel, "_reports", reports)
        return panel

    def __repr__(self) -> str:
        first, last = self.dates[[self.lead_in, -1]].date
        return f"<{self.source}: {len(self.counties):,} {self.place_noun}, {first} to {last}>"

    def rates(self) -> pd.DataFrame:
        """The share of tests that are positive, by date and county, from no later data."""
        if self.study_rates is not None:
            return self._by_day(self.study_rates)
        measured = rates.measured_rates(self.positives, self.tests)
        if np.isnan(self.tests).all() or (self.has_populations and np.isnan(measured).any()):
            people = populations(self.counties, "A table of cases without tests")
            modelled = rates.modelled_rates(self.positives, people)
            measured = np.where(self._tests_reported[:, None], measured, modelled)
        return self._by_day(measured).ffill().fillna(0.0)

    def routine_tests(self, per_head: float | None = None) -> pd.DataFrame | None:
        """The trailing mean of tests a day, at least 1; None with neither tests nor populations.

        Where a week has no count of tests, population × `per_head` stands in.

        Args:
            per_head: Tests a person a day. By default, what is typical of US counties.
        """
        per_head = rates.TESTS_PER_HEAD if per_head is None else per_head
        require(
            0 < per_head <= 1,
            f"routine_tests_per_head must be above 0 and at most 1, not {per_head}.",
        )
        people = np.array([county.population or np.nan for county in self.counties])
        counted = rates.trailing_mean(self.tests)
        routine = self._by_day(np.where(np.isnan(counted), people * per_head, counted))
        # A place that has reported nothing at all does no testing, whatever its population.
        known, has_cases = routine.notna().any(), np.nansum(self.positives, axis=0) > 0
        usable = known.any() and (known | ~has_cases).all()
        return routine.ffill().fillna(1.0).clip(lower=1) if usable else None

    def routine_counts(self) -> tuple[Floats, Floats]:
        """Each day's tests and the positives among them, as a planner would read them.

        Both are 0 where a county reported no tests, and on last days that are incomplete. Where
        rates are modelled, the positives are the published cases, and the tests are as many as
        would give the modelled rate; see `rates.with_their_cases` for days that publish none.
        """
        unknown = np.isnan(self.complete_tests)
        positives = np.nan_to_num(self.positives)
        modelled = unknown & ~self._tests_reported[:, None]
        tests = np.where(unknown, 0.0, self.tests)
        if modelled.any():
            implied = rates.trailing_mean(positives) / self.rates().to_numpy().clip(1e-6)
            implied = rates.with_their_cases(implied, positives)
            tests = np.where(modelled, np.maximum(implied, positives), tests)
        return tests, np.where(unknown & ~modelled, 0.0, positives)

    @cached_property
    def complete_tests(self) -> Floats:
        """`tests`, but NaN on the last days too, where their results are not all in yet."""
        return np.where(incomplete_days(self.positives, self.tests), np.nan, self.tests)

    @cached_property
    def last_results(self) -> pd.Series:
        """The date of each county's last test, or last report of cases alone; NaT if none."""
        cases_alone = ~self._tests_reported[:, None] & ~self._stopped & self.has_populations
        active = np.where(cases_alone, True, self.tests > 0)
        last = self.dates[len(self.dates) - 1 - active[::-1].argmax(axis=0)]
        return pd.Series(last.where(active.any(axis=0)), labels(self.counties), name="last_result")

    @property
    def silent(self) -> np.ndarray:
        """For each county, whether it has had no result for over a fortnight."""
        return self._ages > SILENT_DAYS

    @property
    def doubts(self) -> tuple[str, ...]:
        """What the reader of a plan must know about the last weeks, the most serious first."""
        return (*self._on_last_days, *self.caveats)

    def basis(self) -> pd.DataFrame:
        """Whether each rate is "measured" or "modelled", or its county has "no reports"."""
        modelled = rates.trailing_sum(np.isfinite(self.tests)) == 0
        if self.estimated is not None:
            modelled |= rates.trailing_sum(self.estimated) > 0
        modelled |= self.study_rates is not None
        names = np.array(BASES, dtype=object)
        return self._by_day(names[np.where(self._stopped, 2, modelled)])

    @cached_property
    def modelled(self) -> tuple[str, ...]:
        """What is modelled and not measured, as sentences for every output to print."""
        shown = slice(self.lead_in, None)
        untested = ~self._tests_reported[shown] & self.has_populations
        uncounted = np.isnan(rates.trailing_mean(self.tests)[shown]) & ~self._stopped[shown]
        uncounted &= [bool(county.population) for county in self.counties]
        sentences = []
        if self.study_rates is not None:
            sentences.append("Rates are modelled as cumulative cases over one fixed total of tests")
        elif untested.any():
            extent = _extent(untested, "days")
            sentences.append(
                f"Rates are modelled from cases per head{extent}, as fitted to COVID-19"
            )
        if self.estimated is not None and rates.trailing_sum(self.estimated)[shown].any():
            last = self.dates[self.estimated.any(axis=1)][-1].date()
            sentences.append(f"Tests up to {last} are modelled, and so are their rates")
        if uncounted.any():
            extent = _extent(uncounted, "county-days")
            sentences.append(f"Routine tests are modelled from population{extent}")
        if stopped := [f"{name} (from {day})" for name, day in self._stops.items()]:
            sentences.append(
                f"There are no reports for {listing(stopped)}; later rates are modelled"
            )
        return tuple(f"{sentence}." for sentence in sentences)

    @property
    def provenance(self) -> Provenance:
        """What outputs say about this data."""
        facts = self.modelled, self.notes, self.digest, self.place_noun, self._stops
        return Provenance(self.source, *facts)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the cleaned content, so the same for one table saved in two ways."""
        places = [(c.name, c.state, c.fips, c.population) for c in self.counties]
        digest = hashlib.sha256(repr((places, f"{self.dates[0]:%Y-%m-%d}")).encode())
        for values in (self.positives, self.tests, self.study_rates):
            if values is not None:
                digest.update((np.nan_to_num(values, nan=-1) + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()

    def to_frame(self) -> pd.DataFrame:
        """A row for each date and county: date, fips, county, state, positives, tests.

        Counts that are not known are empty. A column `basis` marks any tests that are estimates,
        and a column `source` marks synthetic data.
        """
        places = pd.DataFrame(
            [(c.fips, c.name, c.state) for c in self.counties],
            columns=["fips", "county", "state"],
            dtype="str",
        )
        rows = places.take(np.tile(places.index, len(self.dates))).reset_index(drop=True)
        rows.insert(0, "date", self.dates.repeat(len(places)))
        positives = np.where(self._stopped, np.nan, self.positives)
        counts = {"positives": positives.ravel(), "tests": self.tests.ravel()}
        rows = rows.join(pd.DataFrame(counts).round().astype("Int64"))
        if self.estimated is not None and self.estimated.any():
            measured = np.where(self._stopped, NO_REPORTS, MEASURED)
            rows[BASIS] = np.where(self.estimated, MODELLED, measured).ravel()
        return rows.assign(source="synthetic") if self.source.startswith(SYNTHETIC) else rows

    def totals(self) -> pd.DataFrame:
        """Population, positives and known tests by county, on the days that were asked for."""
        asked = self.between(self.dates[self.lead_in])
        totals = asked._by_day(asked.positives).sum().to_frame("positives")
        totals.insert(0, "population", [county.population or np.nan for county in self.counties])
        return totals.assign(tests=asked._by_day(asked.tests).sum(min_count=1))

    def between(self, start: object = None, end: object = None) -> "Panel":
        """These days alone. To simulate them, slice `rates()` of the whole panel.

        Args:
            start, end: The first and last day, both included. By default, the panel's own.
        """
        days = self.dates.slice_indexer(*(day and pd.Timestamp(day) for day in (start, end)))
        arrays = {name: getattr(self, name) for name in _BY_DAY}
        return replace(self, lead_in=0, **{k: v[days] for k, v in arrays.items() if v is not None})

    def as_of(self, day: object = None) -> "Panel":
        """The panel that the table would have given if it had ended on this day.

        The repairs are made again, so that no later report leaks into a plan.

        Args:
            day: The last day. By default, the panel's own.
        """
        day = min(pd.Timestamp(day or self.dates[-1]), self.dates[-1])
        reports = self._reports and self._reports.until(day)
        if reports is None or self.study_rates is not None:
            return self.between(end=day)
        return Panel.from_reports(reports, self.source, self.place_noun)

    @cached_property
    def _on_last_days(self) -> tuple[str, ...]:
        late = self.last_results[self._ages > LATE_DAYS]
        incomplete = self._by_day(np.isnan(self.complete_tests) & ~np.isnan(self.tests))
        return (*on_late_places(late, self.dates[-1]), *on_incomplete_days(incomplete))

    @property
    def _ages(self) -> np.ndarray:
        return (self.dates[-1] - self.last_results.fillna(self.dates[0])).dt.days.to_numpy()

    @property
    def _stopped(self) -> np.ndarray:
        return np.zeros(self.tests.shape, bool) if self.unreported is None else self.unreported

    @property
    def _stops(self) -> dict[str, str]:
        names, firsts = labels(self.counties), self.dates[self._stopped.argmax(axis=0)]
        return {
            names[at]: str(firsts[at].date()) for at in np.flatnonzero(self._stopped.any(axis=0))
        }

    @property
    def has_populations(self) -> bool:
        """Whether every place's population is known."""
        return all(county.population for county in self.counties)

    @property
    def _tests_reported(self) -> np.ndarray:
        """For each day, whether any county counted its tests in the trailing week."""
        return rates.trailing_sum(np.isfinite(self.tests).sum(axis=1)) > 0

    def _by_day(self, values: np.ndarray) -> pd.DataFrame:
        columns = pd.Index(labels(self.counties), name="county")
        return pd.DataFrame(values, self.dates.rename("date"), columns)


def _extent(modelled: np.ndarray, unit: str) -> str:
    count = f"{modelled.sum():,} {unit}" if modelled.sum() > 1 else f"one {unit[:-1]}"
    return "" if modelled.all() else f" on {count} without test counts"
