"""From rows to daily positives and tests for every county, with a note on each repair."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.spelling import simplify
from testalloc.datasets.clean import repair
from testalloc.datasets.rates import backlog_threshold
from testalloc.datasets.recognise.kinds import CUMULATIVE, is_kit_log
from testalloc.datasets.recognise.layout import Layout
from testalloc.tables.cells import WEEK
from testalloc.tables.limits import check_panel

_LONG_RUN = 7  # reports
_LONG_WEEKEND = 4  # days on which a whole table may rest, with the next report making up for them
_TELLING = 30  # positives in a row that cannot be chance
_REPAIRS = {
    "late_starts": "Took a large first total that comes late as a starting level,",
    "revisions": "Took downward revisions off the days before them,",
    "glitches": "Replaced glitches, which later reports contradict,",
    "breaks": "Counted on from a lasting fall, as after a change of boundary,",
}


@dataclass(frozen=True, eq=False)
class Calendar:
    """The dates on which a table reports, and the days that those reports cover."""

    reports: pd.DatetimeIndex
    days: pd.DatetimeIndex
    spans: np.ndarray  # the number of days in each report

    @property
    def lumped(self) -> bool:
        return len(self.days) > len(self.reports)


def calendar_of(dates: pd.Series, layout: Layout, cumulative: bool) -> Calendar:
    present = pd.DatetimeIndex(dates.unique()).sort_values()
    header, gaps = simplify(layout.headers["date"]), (present[1:] - present[:-1]).days.to_numpy()
    starts = bool(re.search("start|begin|commenc|weekof", header))
    # Kits used on Mondays alone are still one day's kits.
    spaced = len(gaps) >= 2 and gaps.min() >= 5 and not is_kit_log(layout)
    weekly = re.search(WEEK, header) or (spaced and gaps.min() == 7)
    if weekly and not (gaps % 7).any():
        reports = pd.date_range(present[0], present[-1], freq="7D")
        spans = np.full(len(reports), 7)
    elif spaced and not cumulative and gaps.max() <= 2 * gaps.min():  # monthly, or a day late
        reports, spans = present, np.insert(gaps, len(gaps) * starts, np.median(gaps))
    else:
        reports = pd.date_range(present[0], present[-1])
        spans = np.ones(len(reports), dtype=int)
    last = reports[-1] + pd.Timedelta(days=(spans[-1] - 1) * starts)
    if cumulative:
        spans[0] = 1  # a starting level covers no days before its own
    return Calendar(reports, pd.date_range(end=last, periods=spans.sum()), spans)


@dataclass(frozen=True, eq=False)
class Counts:
    """Turns the rows of the chosen counties into arrays shaped (days, counties)."""

    rows: pd.DataFrame
    kinds: Mapping[str, str]
    calendar: Calendar
    names: Sequence[str]
    notes: list[str]

    def daily(self) -> tuple[Floats, Floats]:
        """Positives and tests."""
        check_panel(len(self.calendar.days), len(self.names))
        published = {role: self._published(role) for role in self.kinds}
        repaired = {role: self._repair(role, values) for role, values in published.items()}
        self._note_gaps(published)
        self._note_repairs(list(repaired.values()))
        positives = repaired["positives"].counts
        tests = self._tests(published, repaired)
        if self.calendar.lumped:
            spans = self.calendar.spans
            period = "its week" if (spans[1:] == 7).all() else "the days between reports"
            self.notes.append(f"Spread each count evenly over {period}.")
            # Spread apart from the negatives, positives never outnumber a day's tests.
            positives, negatives = (repair.spread(v, spans) for v in (positives, tests - positives))
            tests = positives + negatives
        backlogs = positives > backlog_threshold(positives)
        self._note(
            "Kept what looks like a backlog, many weeks' cases in a day,",
            backlogs,
            self.calendar.days,
        )
        return positives, tests

    def cumulative_as_published(self, positives: Floats) -> Floats:
        if self.kinds["positives"] != CUMULATIVE:
            return positives.cumsum(axis=0)
        totals = pd.DataFrame(self._published("positives"), self.calendar.reports)
        return totals.ffill().reindex(self.calendar.days, method="ffill").fillna(0).to_numpy()

    def _published(self, role: str) -> Floats:
        """A column's values on the calendar, NaN where there is none."""
        rows = self.rows[self.rows[role].notna()]
        if self.kinds[role] == CUMULATIVE and rows["group"].any():
            rows = _carry_groups_forward(rows, role)
        return np.where(self._sums(rows, None), self._sums(rows, rows[role]), np.nan)

    def _sums(self, rows: pd.DataFrame, values: pd.Series | None) -> np.ndarray:
        """By report and county; without values, the number of rows."""
        shape = len(self.calendar.reports), len(self.names)
        reports = self.calendar.reports.get_indexer(rows["date"])
        return np.bincount(reports * shape[1] + rows["place"], values, np.prod(shape)).reshape(
            shape
        )

    def _repair(self, role: str, published: Floats) -> repair.Repaired:
        if self.kinds[role] == CUMULATIVE and len(published) > 1:
            return repair.from_cumulative(published)
        return repair.from_daily(published)

    def _tests(
        self, published: Mapping[str, Floats], repaired: Mapping[str, repair.Repaired]
    ) -> Floats:
        positives = repaired["positives"].counts
        role = next((role for role in ("tests", "negatives") if role in self.kinds), None)
        if role is None or np.isnan(published[role]).all():
            return np.full(positives.shape, np.nan)
        tests = repaired[role].counts + (positives if role == "negatives" else 0)
        has_tests, has_positives = (self._covered(r, published[r]) for r in (role, "positives"))
        unknown = (has_tests != has_positives) | ~has_tests.any(axis=0)
        if self.kinds[role] == CUMULATIVE:
            # A first total that comes late spans many days.
            unknown[1:] |= has_positives[:-1] & ~has_tests[:-1]
            unknown |= _since(has_tests) & ~has_tests
        else:
            unknown |= _lapses(has_tests)
        self._note("Treated tests as unknown where they or positives are missing,", unknown)
        impossible = (positives > tests) & ~unknown
        self._note("Treated tests as unknown where positives outnumber them,", impossible)
        one_sided = _long_runs(tests == positives, _LONG_RUN, positives, _TELLING) & ~unknown
        self._note("Treated tests as unknown where no negatives are reported,", one_sided)
        return np.where(unknown | impossible | one_sided, np.nan, tests)

    def _covered(self, role: str, published: Floats) -> np.ndarray:
        """The days that a column speaks for: a running total covers the gaps between reports."""
        reported = np.isfinite(published)
        return _between_reports(reported) if self.kinds[role] == CUMULATIVE else reported

    def _note_gaps(self, published: Mapping[str, Floats]) -> None:
        reported = np.isfinite(published["positives"])
        if self.kinds["positives"] != CUMULATIVE:
            self._note("Counted nothing where there is no count,", _since(reported) & ~reported)
            return
        has_row = self._sums(self.rows, None) > 0
        self._note("Took blanks before a first total as zero,", has_row & ~_since(reported))
        gaps = [
            self._covered(role, values) & np.isnan(values) for role, values in published.items()
        ]
        self._note("Filled gaps between reports evenly,", np.any(gaps, axis=0))
        self._note("Counted no cases after a county's last report,", ~_since(reported[::-1])[::-1])

    def _note_repairs(self, repaired: Sequence[repair.Repaired]) -> None:
        for kind, sentence in _REPAIRS.items():
            self._note(sentence, np.any([getattr(column, kind) for column in repaired], axis=0))

    def _note(
        self, sentence: str, where: np.ndarray, dates: pd.DatetimeIndex | None = None
    ) -> None:
        if count := np.count_nonzero(where):
            day, county = divmod(int(where.argmax()), len(self.names))
            date = (self.calendar.reports if dates is None else dates)[day].date()
            more = f" and {count - 1:,} more" if count > 1 else ""
            self.notes.append(f"{sentence} for {self.names[county]} on {date}{more}.")


def _since(reported: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(reported, axis=0)


def _between_reports(reported: np.ndarray) -> np.ndarray:
    return _since(reported) & _since(reported[::-1])[::-1]


def _lapses(reported: np.ndarray) -> np.ndarray:
    """Missing reports that mean silence. For a site that seldom reports, they mean no tests."""
    anyone = reported.sum(axis=1, keepdims=True) > 0
    regular = 2 * reported.sum(axis=0) > (anyone & _between_reports(reported)).sum(axis=0)
    due = anyone | _long_runs(~anyone, _LONG_WEEKEND + 1, anyone * 0.0, 0)
    return due & regular & _since(reported) & ~reported


def _long_runs(holds: np.ndarray, length: int, weights: Floats, weight: float) -> np.ndarray:
    """Where a condition holds for at least this long down a column, and with this much weight."""
    starts = ~holds
    starts[0] = True
    runs = starts.T.cumsum()
    lengths, sums = (np.bincount(runs, (holds * each).T.ravel()) for each in (1, weights))
    return holds & ((lengths >= length) & (sums >= weight))[runs].reshape(holds.T.shape).T


def _carry_groups_forward(rows: pd.DataFrame, role: str) -> pd.DataFrame:
    """A group that misses a report keeps its last total, or its county's sum would fall."""
    rows = rows.sort_values("date")
    steps = rows[role] - rows.groupby(["place", "group"])[role].shift(fill_value=0)
    by_day = steps.groupby([rows["place"], rows["date"]]).sum()
    return by_day.groupby("place").cumsum().rename(role).reset_index()
