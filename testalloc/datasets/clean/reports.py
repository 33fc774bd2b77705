"""A table's counts as they were published, laid out by report and place."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.datasets.clean.calendar import Calendar
from testalloc.datasets.recognise.headers import CUMULATIVE
from testalloc.places.county import County
from testalloc.tables.limits import check_panel

_WHOLE_REPORTS = 0.25  # the least share of them that is enough to compare places by


@dataclass(frozen=True, eq=False)
class Reports:
    """Counts before any repair. A panel keeps them, so that it can be made again from fewer.

    Args:
        counties: The places.
        calendar: The dates of the reports.
        kinds: "daily" or "cumulative", for positives and for tests or negatives.
        values: Arrays shaped (reports, counties). Each count of `kinds` is NaN where there is none.
            "rows" counts the table's rows, "withheld" is the most positives that can be hidden,
            and "estimated" marks tests that the publisher did not count.
        notes: How the table was read.
    """

    counties: tuple[County, ...]
    calendar: Calendar
    kinds: Mapping[str, str]
    values: Mapping[str, Floats]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        counties: tuple[County, ...],
        calendar: Calendar,
        kinds: Mapping[str, str],
    ) -> "Reports":
        """Add up rows by report and place.

        Args:
            rows: Place, group, date and counts.
            counties, calendar, kinds: As for the class.
        """
        check_panel(len(calendar.days), len(counties))
        shape = len(calendar.reports), len(counties)

        def sums(rows: pd.DataFrame, column: str | None) -> Floats:
            cells = calendar.reports.get_indexer(rows["date"]) * shape[1] + rows["place"]
            weights = rows[column] if column else None
            return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)

        values = {"rows": sums(rows, None)}
        for mark in ("withheld", "estimated"):
            if mark in rows and rows[mark].any():
                values[mark] = sums(rows, mark)
        for role, kind in kinds.items():
            given = rows[rows[role].notna()]
            if kind == CUMULATIVE and given["group"].any():
                given = _carry_groups_forward(given, role)
            values[role] = np.where(sums(given, None), sums(given, role), np.nan)
        return cls(counties, calendar, kinds, values)

    def of_places(self, kept: np.ndarray) -> "Reports":
        """Some of the places.

        Args:
            kept: True for each place to keep.
        """
        counties = tuple(county for county, keep in zip(self.counties, kept, strict=True) if keep)
        values = {name: array[:, kept] for name, array in self.values.items()}
        return replace(self, counties=counties, values=values)

    def until(self, day: pd.Timestamp) -> "Reports | None":
        """What the table held on a day: no later report, and no place that had none yet.

        Args:
            day: The last day that a report may cover. None is returned if none is that early.
        """
        ended = self.calendar.days[self.calendar.spans.cumsum() - 1] <= day
        present = np.flatnonzero(ended & self.values["rows"].any(axis=1))
        if not len(present):
            return None
        count = present[-1] + 1
        values = {name: array[:count] for name, array in self.values.items()}
        early = replace(self, calendar=self.calendar.first(count), values=values)
        return early.of_places(values["rows"].sum(axis=0) > 0)

    def comparable_counts(self) -> Floats:
        """Each count's rise, unrepaired, shaped (counts, reports, counties). Blanks are 0.

        A report that a regular place misses is left out, as its sums fall short; but not where
        most reports are so, as a table may have no rows for its zeros. Where small counts of
        positives are withheld, only the last count is given.
        """
        roles = list(self.kinds)[-1:] if "withheld" in self.values else self.kinds
        dated = self.values["rows"].any(axis=1)
        counts, blanks = [], []
        for role in roles:
            given, running = self.values[role][dated], self.kinds[role] == CUMULATIVE
            counts.append(np.diff(_carried(given), axis=0, prepend=0) if running else given)
            blanks.append(np.isnan(np.diff(given, axis=0, prepend=0) if running else given))
        blank = np.any(blanks, axis=0)
        whole = ~blank[:, blank.mean(axis=0) < 0.5].any(axis=1)
        return np.nan_to_num(np.array(counts)[:, whole | (whole.mean() < _WHOLE_REPORTS)])

    def running_positives(self) -> Floats | None:
        """The running totals of positives as published, for every day; None if there are none."""
        if self.kinds["positives"] != CUMULATIVE:
            return None
        totals = pd.DataFrame(_carried(self.values["positives"]), self.calendar.reports)
        return totals.reindex(self.calendar.days, method="ffill").fillna(0).to_numpy()


def _carried(totals: Floats) -> Floats:
    return pd.DataFrame(totals).ffill().fillna(0).to_numpy()


def _carry_groups_forward(rows: pd.DataFrame, role: str) -> pd.DataFrame:
    """A group that misses a report keeps its last total, or its county's sum would fall."""
    rows = rows.sort_values("date")
    steps = rows[role] - rows.groupby(["place", "group"])[role].shift(fill_value=0)
    by_day = steps.groupby([rows["place"], rows["date"]]).sum()
    return by_day.groupby("place").cumsum().rename(role).reset_index()
