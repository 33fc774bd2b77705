"""The days that a table's reports cover."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from testalloc.base.spelling import simplify
from testalloc.base.vocabulary import pattern
from testalloc.datasets.recognise.kinds import WEEKLY_GAP, is_kit_log
from testalloc.datasets.recognise.layout import Layout
from testalloc.tables.dates import MONTHS


@dataclass(frozen=True, eq=False)
class Calendar:
    """The dates on which a table reports, and the days that those reports cover.

    Args:
        reports: The dates as the table gives them, with those that it skips filled in.
        days: Every day covered.
        spans: The number of days in each report.
    """

    reports: pd.DatetimeIndex
    days: pd.DatetimeIndex
    spans: np.ndarray

    @property
    def lumped(self) -> bool:
        """Whether a report covers more than a day."""
        return len(self.days) > len(self.reports)

    def first(self, reports: int) -> "Calendar":
        """The calendar of the first few reports.

        Args:
            reports: How many.
        """
        spans = self.spans[:reports]
        return Calendar(self.reports[:reports], self.days[: spans.sum()], spans)


def calendar_of(dates: pd.Series, layout: Layout, period: str | None, cumulative: bool) -> Calendar:
    """Daily, weekly or monthly, as the header and the gaps between dates show.

    Args:
        dates: Each row's date.
        layout: The table.
        period: What `period_of` says of its dates.
        cumulative: Whether its positives are running totals.
    """
    present = pd.DatetimeIndex(dates.unique()).sort_values()
    header, gaps = simplify(layout.headers["date"]), (present[1:] - present[:-1]).days.to_numpy()
    # How far through its period a date lies.
    through = 0 if pattern("<period_start>").search(header) else 0.5 if "mid" in header else 1
    # Kits used on Mondays alone are still one day's kits.
    spaced = len(gaps) >= 2 and gaps.min() >= WEEKLY_GAP and not is_kit_log(layout)
    weekly = period or pattern("<week>").search(header) or (spaced and gaps.min() == 7)
    if period == MONTHS:
        reports = pd.date_range(present[0], present[-1], freq="ME").union(present)
        spans = reports.day.to_numpy().copy()
    elif spaced and (present.day == 1).all() and not cumulative:  # a month, named by its first day
        reports = pd.date_range(present[0], present[-1], freq="MS")
        spans, through = reports.days_in_month.to_numpy().copy(), 0
    elif weekly and not (gaps % 7).any():
        reports = pd.date_range(present[0], present[-1], freq="7D")
        spans = np.full(len(reports), 7)
    elif spaced and not cumulative and gaps.max() <= 2 * gaps.min():  # monthly, or a day late
        reports, spans = present, np.insert(gaps, len(gaps) * (through == 0), np.median(gaps))
    else:
        reports = pd.date_range(present[0], present[-1])
        spans = np.ones(len(reports), dtype=int)
    last = reports[-1] + pd.Timedelta(days=0 if period else int((spans[-1] - 1) * (1 - through)))
    if cumulative:
        spans[0] = 1  # a starting level covers no days before its own
    return Calendar(reports, pd.date_range(end=last, periods=spans.sum()), spans)
