"""The one clean form that every source is read into."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import require
from testalloc.datasets import rates
from testalloc.places.county import County, labels, populations


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Daily counts, repaired and unsmoothed, shaped (days, counties) with no gaps in the dates."""

    counties: tuple[County, ...]
    dates: pd.DatetimeIndex
    positives: Floats
    tests: Floats  # NaN where unknown
    source: str  # the credit that outputs print; says so if the data is synthetic
    notes: tuple[str, ...] = ()  # what was left out and repaired, a sentence each
    study_rates: Floats | None = None  # cumulative cases over fixed test totals, if those are given
    lead_in: int = 0  # days before the start asked for, kept only to feed trailing means

    def __repr__(self) -> str:
        first, last = self.dates[[self.lead_in, -1]].date
        return f"<{self.source}: {len(self.counties):,} counties, {first} to {last}>"

    def rates(self) -> pd.DataFrame:
        """The share of tests that are positive, by date and county, from no later data."""
        if self.study_rates is not None:
            return self._by_day(self.study_rates)
        measured = rates.measured_rates(self.positives, self.tests)
        if np.isnan(self.tests).all() or (self._has_populations and np.isnan(measured).any()):
            people = populations(self.counties, "A table of cases without tests")
            modelled = rates.modelled_rates(self.positives, people)
            measured = np.where(self._tests_reported[:, None], measured, modelled)
        return self._by_day(measured).ffill().fillna(0.0)

    def routine_tests(self, per_head: float | None = None) -> pd.DataFrame | None:
        """The trailing mean of tests a day, at least 1; None with neither tests nor populations.

        Where a week has no count of tests, population × `per_head` stands in.
        """
        per_head = rates.TESTS_PER_HEAD if per_head is None else per_head
        require(
            0 < per_head <= 1,
            f"routine_tests_per_head must be above 0 and at most 1, not {per_head}.",
        )
        people = np.array([county.population or np.nan for county in self.counties])
        counted = rates.trailing_mean(self.tests)
        routine = self._by_day(np.where(np.isnan(counted), people * per_head, counted))
        return routine.ffill().fillna(1.0).clip(lower=1) if routine.notna().any().all() else None

    def routine_counts(self) -> tuple[Floats, Floats]:
        """Each day's tests and the positives among them, as a planner would read them.

        Both are 0 where a county reported no tests. Where rates are modelled, the positives are
        the published cases, and the tests are as many as would give the modelled rate.
        """
        unknown = np.isnan(self.tests)
        positives = np.nan_to_num(self.positives)
        modelled = unknown & ~self._tests_reported[:, None]
        tests = np.where(unknown, 0.0, self.tests)
        if modelled.any():
            implied = rates.trailing_mean(positives) / self.rates().to_numpy().clip(1e-6)
            tests = np.where(modelled, np.maximum(implied, positives), tests)
        return tests, np.where(unknown & ~modelled, 0.0, positives)

    @cached_property
    def modelled(self) -> tuple[str, ...]:
        """What is modelled and not measured, as sentences for every output to print."""
        untested = ~self._tests_reported[self.lead_in :] & self._has_populations
        uncounted = np.isnan(rates.trailing_mean(self.tests)[self.lead_in :])
        uncounted &= [bool(county.population) for county in self.counties]
        sentences = []
        if self.study_rates is not None:
            sentences.append("Rates are modelled as cumulative cases over one fixed total of tests")
        elif untested.any():
            sentences.append(f"Rates are modelled from cases per head{_extent(untested, 'days')}")
        if uncounted.any():
            extent = _extent(uncounted, "county-days")
            sentences.append(f"Routine tests are modelled from population{extent}")
        return tuple(f"{sentence}." for sentence in sentences)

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
        """A row for each date and county: date, fips, county, state, positives, tests."""
        places = pd.DataFrame(
            [(c.fips, c.name, c.state) for c in self.counties],
            columns=["fips", "county", "state"],
            dtype="str",
        )
        rows = places.take(np.tile(places.index, len(self.dates))).reset_index(drop=True)
        rows.insert(0, "date", self.dates.repeat(len(places)))
        counts = {"positives": self.positives.ravel(), "tests": self.tests.ravel()}
        return rows.join(pd.DataFrame(counts).round().astype("Int64"))

    def totals(self) -> pd.DataFrame:
        """Population, positives and known tests by county."""
        totals = self._by_day(self.positives).sum().to_frame("positives")
        totals.insert(0, "population", [county.population or np.nan for county in self.counties])
        return totals.assign(tests=self._by_day(self.tests).sum(min_count=1))

    def between(self, start: object = None, end: object = None) -> "Panel":
        """These days alone, ends included. To simulate them, slice `rates()` of the whole panel."""
        days = self.dates.slice_indexer(*(day and pd.Timestamp(day) for day in (start, end)))
        return replace(
            self,
            dates=self.dates[days],
            positives=self.positives[days],
            tests=self.tests[days],
            study_rates=None if self.study_rates is None else self.study_rates[days],
            lead_in=0,
        )

    @property
    def _has_populations(self) -> bool:
        return all(county.population for county in self.counties)

    @property
    def _tests_reported(self) -> np.ndarray:
        """For each day, whether any county counted its tests in the trailing week."""
        return rates.trailing_sum(np.isfinite(self.tests).sum(axis=1)) > 0

    def _by_day(self, values: Floats) -> pd.DataFrame:
        columns = pd.Index(labels(self.counties), name="county")
        return pd.DataFrame(values, self.dates.rename("date"), columns)


def _extent(modelled: np.ndarray, unit: str) -> str:
    return "" if modelled.all() else f" on {modelled.sum():,} {unit} without test counts"
