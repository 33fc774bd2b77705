"""From reports to daily positives and tests for every county, with a note on each repair."""

from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.datasets.clean import repair
from testalloc.datasets.clean.reports import Reports
from testalloc.datasets.clean.untested import estimate_withheld, share_lumps, share_positives
from testalloc.datasets.rates import backlog_threshold
from testalloc.datasets.recency import SILENT_DAYS
from testalloc.datasets.recognise.headers import CUMULATIVE, DAILY
from testalloc.places.county import labels

_LONG_RUN = 7  # reports; a small site may well have a few in which every test is positive
_LONG_WEEKEND = 4  # days on which a whole table may rest, with the next report making up for them
_TELLING = 30  # positives in a row that cannot be chance
_REPAIRS = {
    "late_starts": "Took a large first total that comes late as a starting level,",
    "revisions": "Took downward revisions off the days before them,",
    "glitches": "Replaced glitches, which later reports contradict,",
    "breaks": "Counted on from a lasting fall, as after a change of boundary,",
}
_RECENT_DAYS = 28  # an older repair hardly moves a forecast


def daily_counts(reports: Reports) -> dict[str, Any]:
    """The fields of a `Panel` that come from repairing these reports.

    Args:
        reports: The counts as they were published.
    """
    return _Repair(reports).fields()


class _Repair:
    def __init__(self, reports: Reports) -> None:
        self.reports, self.kinds, self.calendar = reports, reports.kinds, reports.calendar
        self.values = dict(reports.values)
        self.names = labels(reports.counties)
        self.notes: list[str] = []
        self.caveats: list[str] = []

    def fields(self) -> dict[str, Any]:
        self._fill_withheld()
        repaired = {role: self._repaired(role) for role in self.kinds}
        self._note_gaps()
        for kind, sentence in _REPAIRS.items():
            self._note(sentence, np.any([getattr(r, kind) for r in repaired.values()], axis=0))
        positives = repaired["positives"].counts
        role = next((role for role in ("tests", "negatives") if role in self.kinds), None)
        if role is None or np.isnan(self.values[role]).all():
            tests = np.full(positives.shape, np.nan)
        else:
            if role == "tests":
                counted = np.where(self._covered("positives"), repaired[role].counts, 0)
                positives, shared = share_positives(positives, counted)
                self._doubt("Shared a lump of positives among the tests before it,", shared)
            tests = self._tests(role, positives, repaired[role].counts)
        spans = self.calendar.spans
        if self.calendar.lumped:
            period = "its week" if (spans[1:] == 7).all() else "the days between reports"
            self.notes.append(f"Spread each count evenly over {period}.")
            # Spreading positives and negatives separately keeps positives within each day's tests.
            positives, negatives = (repair.spread(v, spans) for v in (positives, tests - positives))
            tests = positives + negatives
        self._doubt(
            "Kept what looks like a backlog, many weeks' cases in a day,",
            positives > backlog_threshold(positives),
            self.calendar.days,
        )
        stopped = ~_since(np.isfinite(self.values["positives"])[::-1])[::-1].repeat(spans, axis=0)
        estimated = self.values.get("estimated")
        return {
            "counties": self.reports.counties,
            "dates": self.calendar.days,
            "positives": positives,
            "tests": tests,
            "notes": (*self.reports.notes, *self.notes),
            "caveats": tuple(self.caveats),
            "unreported": stopped & (stopped.sum(axis=0) > SILENT_DAYS),
            "estimated": None if estimated is None else estimated.repeat(spans, axis=0) > 0,
        }

    def _fill_withheld(self) -> None:
        """Left out, small counts would leave only a small place's worst days."""
        if "withheld" not in self.values or self.kinds["positives"] == CUMULATIVE:
            return
        shown, most = self.values["positives"], self.values["withheld"]
        role = next((r for r in ("tests", "negatives") if self.kinds.get(r) == DAILY), None)
        tests = self.values[role].clip(0) if role else np.full(shown.shape, np.nan)
        if "tests" in self.kinds and role:
            most = np.where(np.isnan(tests), 0, most)  # the whole row is withheld
        estimate = estimate_withheld(shown, most, tests)
        self.values["positives"] = np.where(most > 0, np.nan_to_num(shown) + estimate, shown)
        self._doubt("Estimated positives that are withheld as too few,", most > 0)

    def _repaired(self, role: str) -> repair.Repaired:
        if self.kinds[role] == CUMULATIVE and len(self.calendar.reports) > 1:
            return repair.from_cumulative(self.values[role])
        return repair.from_daily(self.values[role])

    def _tests(self, role: str, positives: Floats, counts: Floats) -> Floats:
        tests = counts + (positives if role == "negatives" else 0)
        has_tests, has_positives = self._covered(role), self._covered("positives")
        unknown = (has_tests != has_positives) | ~has_tests.any(axis=0)
        if cumulative := self.kinds[role] == CUMULATIVE:
            # A first total that comes late spans many days.
            unknown[1:] |= has_positives[:-1] & ~has_tests[:-1]
            unknown |= _since(has_tests) & ~has_tests
        else:
            unknown |= _lapses(has_tests) | ((self.values["rows"] > 0) & ~has_tests)
        usable = ~unknown if cumulative else has_positives
        tests, shared = share_lumps(positives, tests, usable, cumulative)
        self._doubt("Shared a lump of tests among the days whose positives came before it,", shared)
        unknown &= ~shared
        self._note("Treated tests as unknown where they or positives are missing,", unknown)
        impossible = (positives > tests) & ~unknown
        self._doubt("Treated tests as unknown where positives outnumber them,", impossible)
        one_sided = _long_runs(tests == positives, _LONG_RUN, positives, _TELLING) & ~unknown
        self._doubt("Treated tests as unknown where no negatives are reported,", one_sided)
        return np.where(unknown | impossible | one_sided, np.nan, tests)

    def _covered(self, role: str) -> np.ndarray:
        """The days that a column speaks for: a running total covers the gaps between reports."""
        reported = np.isfinite(self.values[role])
        return _between_reports(reported) if self.kinds[role] == CUMULATIVE else reported

    def _note_gaps(self) -> None:
        reported = np.isfinite(self.values["positives"])
        if self.kinds["positives"] != CUMULATIVE:
            self._note("Counted nothing where there is no count,", _since(reported) & ~reported)
            return
        has_row = self.values["rows"] > 0
        self._note("Took blanks before a first total as zero,", has_row & ~_since(reported))
        gaps = [self._covered(role) & np.isnan(self.values[role]) for role in self.kinds]
        self._note("Filled gaps between reports evenly,", np.any(gaps, axis=0))
        self._note("Counted no cases after a county's last report,", ~_since(reported[::-1])[::-1])

    def _note(self, sentence: str, where: np.ndarray) -> None:
        self.notes += self._naming_first(sentence, where, self.calendar.reports)

    def _doubt(
        self, sentence: str, where: np.ndarray, dates: pd.DatetimeIndex | None = None
    ) -> None:
        """A note that a plan's reader must see too, as far as it concerns the last weeks."""
        dates = self.calendar.reports if dates is None else dates
        recent = dates > dates[-1] - pd.Timedelta(days=_RECENT_DAYS)
        self.notes += self._naming_first(sentence, where, dates)
        self.caveats += self._naming_first(sentence, where[recent], dates[recent])

    def _naming_first(self, sentence: str, where: np.ndarray, dates: pd.DatetimeIndex) -> list[str]:
        if not (count := np.count_nonzero(where)):
            return []
        day, county = divmod(int(where.argmax()), len(self.names))
        more = f" and {count - 1:,} more" if count > 1 else ""
        return [f"{sentence} for {self.names[county]} on {dates[day].date()}{more}."]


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
