"""Whether a column holds new counts or running totals."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from testalloc.base.errors import require
from testalloc.base.spelling import simplify, words
from testalloc.datasets.recognise.headers import stated_kind
from testalloc.datasets.recognise.layout import COUNTS, Layout
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import CLEAN, Publisher

DAILY, CUMULATIVE = "daily", "cumulative"

_WINDOW = re.compile(r"weekly|rolling|(?<!\d)(7|14|seven)(d|tage|j)|last(7|14|week)")
_FEWEST_WEEKS = 10  # a wave can rise for fewer without one fall


def count_kinds(
    rows: pd.DataFrame, layout: Layout, how: Reading, publisher: Publisher, notes: list[str]
) -> dict[str, str]:
    """The kind of each column of counts: as the user says, the header, or the numbers."""
    headers = {role: layout.headers[role] for role in COUNTS if role in layout}
    told = {role: (role != "positives" and how.test_counts) or how.counts for role in headers}
    if publisher.headers == CLEAN.headers:
        return {role: told[role] or DAILY for role in headers}
    for role in headers:
        if not told[role]:
            _check_no_overlap(rows, role, headers[role])
    kinds = {role: told[role] or stated_kind(header) for role, header in headers.items()}
    usual = DAILY if is_kit_log(layout) else publisher.counts
    unstated = {role: header for role, header in headers.items() if not kinds[role]}
    fallback = DAILY if usual is None and DAILY in kinds.values() else None
    judged = _judge(rows, unstated, usual, fallback) if unstated else DAILY
    if judged == CUMULATIVE and usual is None:
        notes.append(
            f"Took {_quoted(unstated)} for running totals, as they hardly ever fall; if they are "
            "new counts, say --counts daily."
        )
    return {role: kind or judged for role, kind in kinds.items()}


def _judge(
    rows: pd.DataFrame, headers: Mapping[str, str], usual: str | None, fallback: str | None
) -> str:
    """Columns whose headers say nothing are most likely alike, so one can settle the other."""
    shown = {_shown(_changes(rows, role), usual) for role in headers}
    says_total = any("tot" in simplify(header) for header in headers.values())
    if usual is None and not says_total and _is_a_few_weeks(rows["date"]):
        shown.discard(CUMULATIVE)
    agreed = [kind for kind in shown if kind] or ([fallback] if fallback else [])
    require(
        len(agreed) == 1,
        f"{_quoted(headers)} could hold new counts or running totals. Choose with --counts daily "
        "or --counts cumulative, and --test-counts if tests differ (counts and test_counts in a "
        "scenario).",
    )
    return agreed[0]


def _quoted(headers: Mapping[str, str]) -> str:
    return " and ".join(map(repr, headers.values()))


def is_kit_log(layout: Layout) -> bool:
    return "kits" in words(layout.headers.get("tests", ""))


def _check_no_overlap(rows: pd.DataFrame, role: str, header: str) -> None:
    """A week's sum, given every day, counts each case seven times."""
    if _WINDOW.search(simplify(header)):
        reports = rows[rows[role] > 0].drop_duplicates(["place", "date"]).sort_values("date")
        require(
            not reports.groupby("place")["date"].diff().dt.days.median() < 5,
            f"{header!r} looks like a sum over several days, given more often than weekly, so its "
            f"rows overlap. Name a column of new counts with --column {role}=HEADER, or say "
            "--counts daily if they do not overlap.",
        )


def _is_a_few_weeks(dates: pd.Series) -> bool:
    reports = pd.Series(np.sort(dates.unique()))
    return len(reports) < _FEWEST_WEEKS and reports.diff().dt.days.min() >= 5


def _changes(rows: pd.DataFrame, role: str) -> np.ndarray:
    """The change from each report to the next of the same series."""
    totals = rows.groupby(["place", "group", "date"])[role].max().dropna()
    return totals.groupby(level=["place", "group"]).diff().dropna().to_numpy()


def _shown(changes: np.ndarray, usual: str | None) -> str | None:
    """New counts fall about as often as they rise; running totals hardly ever."""
    falls, moves = np.count_nonzero(changes < 0), np.count_nonzero(changes)
    if usual == CUMULATIVE:
        return CUMULATIVE if falls <= 0.4 * moves else DAILY if falls >= 3 else None
    if falls >= 0.4 * moves or (falls >= 0.2 * moves and falls >= 2):
        return DAILY
    if falls <= 0.1 * moves and moves >= (8 if usual is None else 20):
        return CUMULATIVE if usual is None else None
    return usual
