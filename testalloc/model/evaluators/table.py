"""Rates replayed from data."""

import copy
from typing import Self

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, require
from testalloc.datasets import Panel
from testalloc.datasets.provenance import BASES, Provenance
from testalloc.datasets.rates import WINDOW
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.places.county import County, labels
from testalloc.places.names import match_counties

# Blocks only read these tables, so their copies of an evaluator share them.
_SHARED = {
    "counties",
    "dates",
    "_history",
    "_rates",
    "_real_positives",
    "_real_tests",
    "_tests",
    "_positives",
    "_published",
    "_basis",
}


class PandasTestKitEvaluator(TestKitEvaluator):
    """Replays rates day by day from data.

    Args:
        data: What `load_data` returns, or a DataFrame of rates with a row for each date and a
            column for each county.
        routine_tests: The tests a day that each county does anyway, in a DataFrame of that shape.
        routine_tests_per_head: Models routine tests from population where they are not known.

    >>> rates = pd.DataFrame({"Bay": [0.05, 0.07]}, index=["2021-01-01", "2021-01-02"])
    >>> len(PandasTestKitEvaluator(rates).dates)
    2
    """

    dates: pd.DatetimeIndex

    def __init__(
        self,
        data: Panel | pd.DataFrame,
        routine_tests: pd.DataFrame | None = None,
        routine_tests_per_head: float | None = None,
    ) -> None:
        self.routine_tests_per_head = routine_tests_per_head or self.routine_tests_per_head
        self._provenance = Provenance("A table of rates")
        self._positives: Floats | None = None
        self._published: Floats | None = None
        self._basis: np.ndarray | None = None
        if isinstance(data, Panel):
            self.counties, self._positives, rates = data.counties, data.positives, data.rates()
            self._provenance, basis = data.provenance, data.basis().to_numpy()
            self._basis = np.argmax([basis == name for name in BASES], axis=0).astype(np.int8)
            if data.study_rates is None:
                self._published, self.smoothing_days = np.array(data.routine_counts()), WINDOW
            if routine_tests is None:
                routine_tests = data.routine_tests(routine_tests_per_head)
        else:
            rates = _by_date(data, "rates", most=1)
            self.counties = tuple(County(str(name)) for name in rates.columns)
        self._history = rates.index
        self.dates = rates.index[data.lead_in if isinstance(data, Panel) else 0 :]
        self._rates: Floats = np.ascontiguousarray(rates, dtype=float)
        self._tests: Floats | None = None
        self._stated_per_head = self.routine_tests_per_head
        if routine_tests is not None:
            aligned = _by_date(routine_tests, "routine tests").reindex_like(rates)
            self._tests = np.ascontiguousarray(_by_date(aligned, "routine tests"), dtype=float)

    def __deepcopy__(self, memo: dict) -> Self:
        twin = copy.copy(self)
        own = {key: value for key, value in vars(self).items() if key not in _SHARED}
        vars(twin).update(copy.deepcopy(own, memo))
        return twin

    def start(self) -> None:
        self.days_of_history = (pd.Timestamp(self.briefing.start) - self._history[0]).days
        self._columns: slice | list[int] = slice(None)
        if self.briefing.counties != self.counties:
            coded = {county.fips for county in self.counties} - {None}
            wanted = zip(self.briefing.counties, labels(self.briefing.counties), strict=True)
            names = (county.fips if county.fips in coded else label for county, label in wanted)
            self._columns = match_counties(names, self.counties)

    def positive_rates(self, day: int) -> Floats:
        return self._on(day, self._rates)

    def routine_tests(self, day: int) -> Floats | None:
        if self._tests is None:
            return super().routine_tests(day)
        tests = self._on(day, self._tests)
        if isinstance(self.routine_tests_per_head, np.ndarray):  # drawn for each replication
            people = np.array([county.population or np.nan for county in self.briefing.counties])
            is_modelled = np.isclose(tests, people * self._stated_per_head, rtol=1e-12)
            return np.where(is_modelled, people * self.routine_tests_per_head, tests)
        return tests

    def routine_counts(self, day: int) -> tuple[Floats, Floats] | None:
        if self._published is None:
            return None
        return self._on(day, self._published[0]), self._on(day, self._published[1])

    def reported_positives(self, day: int) -> Floats | None:
        return None if self._positives is None else self._on(day, self._positives)

    def basis(self) -> np.ndarray | None:
        days = slice(self.days_of_history, self.days_of_history + self.briefing.days)
        return None if self._basis is None else self._basis[days, self._columns]

    def provenance(self) -> Provenance:
        if self._provenance.digest:
            return self._provenance
        return Provenance(self._provenance.source, super().provenance().modelled)

    def _on(self, day: int, table: Floats) -> Floats:
        return table[self.days_of_history + day, self._columns]


def _by_date(table: pd.DataFrame, what: str, most: float = np.inf) -> pd.DataFrame:
    """The table with a row for every day and a usable number in every cell."""
    dates = pd.to_datetime(table.index.astype(str).str[:10], format="ISO8601", errors="coerce")
    require(
        len(table.columns) and len(dates) and not dates.hasnans and dates.is_unique,
        f"A table of {what} needs one row for each date, as its index, and a column for each "
        "county. For a table of counts, use load_data.",
    )
    table = table.set_axis(dates).sort_index().asfreq("D")
    numbers = table if set(table.dtypes) == {np.dtype(float)} else table.apply(_numbers)
    values = numbers.to_numpy(dtype=float)
    for day, county in np.argwhere(~((values >= 0) & (values <= most)))[:1]:
        raise InputError(
            f"The {what} for {table.columns[county]} on {table.index[day]:%Y-%m-%d} must be from 0 "
            f"to {most}, not {table.iat[day, county]}."
        )
    return numbers


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce").astype(float)
