"""Whether a column holds new counts or running totals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from testalloc.base.errors import require
from testalloc.base.questions import Question, asking
from testalloc.base.spelling import simplify, words
from testalloc.base.vocabulary import pattern
from testalloc.datasets.recognise.headers import COUNT_ROLES, CUMULATIVE, DAILY, stated_kind
from testalloc.datasets.recognise.layout import Layout
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import Publisher

WEEKLY_GAP = 5  # days between reports, at least: a week, allowing for a report that comes late

# Shares of a series' moves that are falls. New counts fall on about half their moves, and on a
# fifth even while a wave climbs. Running totals fall only when revised: a few times in a hundred.
_LIKE_NEW_COUNTS, _LIKE_A_CLIMB, _LIKE_TOTALS = 0.4, 0.2, 0.1
_FEWEST_RISES = 8  # new counts rise this often in a row once in 256 times
_FEWEST_WEEKS = 10  # a wave can rise for fewer without one fall
# It takes more to doubt what a publisher usually gives: three falls, or twenty rises.
_FALLS_TO_DOUBT, _RISES_TO_DOUBT = 3, 20
_KINDS = {DAILY: "new counts", CUMULATIVE: "running totals"}


def count_kinds(
    rows: pd.DataFrame, layout: Layout, how: Reading, publisher: Publisher, notes: list[str]
) -> dict[str, str]:
    """The kind of each column of counts: as the user says, or the header, or the numbers.

    Args:
        rows: Place, group, date and counts.
        layout: The table that they came from.
        how: What the user says about it.
        publisher: Whose table it is.
        notes: Gains a sentence if the numbers decided.
    """
    headers = {role: layout.headers[role] for role in COUNT_ROLES if role in layout}
    told = {role: (role != "positives" and how.test_counts) or how.counts for role in headers}
    if publisher.counts == DAILY:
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


def is_kit_log(layout: Layout) -> bool:
    """Whether a table lists the kits that its user handed out, and so has gaps and batches.

    Args:
        layout: The table.
    """
    return "kits" in words(layout.headers.get("tests", ""))


def _judge(
    rows: pd.DataFrame, headers: Mapping[str, str], usual: str | None, fallback: str | None
) -> str:
    """Columns whose headers say nothing are most likely alike, so one can settle the other."""
    shown = {role: _shown(_changes(rows, role), usual) for role in headers}
    kinds = set(shown.values()) - {None}
    says_total = any("tot" in simplify(header) for header in headers.values())
    if usual is None and not says_total and _is_a_few_weeks(rows["date"]):
        kinds.discard(CUMULATIVE)
    if len(agreed := kinds or {fallback}) == 1 and (kind := agreed.pop()):
        return kind
    differ = len(kinds) > 1
    asked = [{role: header} for role, header in headers.items()][:2] if differ else [headers]
    likelier = shown if differ else {}
    raise asking(*(_which_kind(group, likelier.get(next(iter(group)))) for group in asked))


def _which_kind(headers: Mapping[str, str], likelier: str | None) -> Question:
    choices = {kind: _KINDS[kind] for kind in (likelier or DAILY, *_KINDS)}
    wording = f"{_quoted(headers)} could hold new counts or running totals."
    return Question(wording, "counts" if "positives" in headers else "test_counts", choices)


def _quoted(headers: Mapping[str, str]) -> str:
    return " and ".join(map(repr, headers.values()))


def _check_no_overlap(rows: pd.DataFrame, role: str, header: str) -> None:
    """A week's sum, given every day, counts each case seven times."""
    if pattern("<several_days>").search(simplify(header)):
        reports = rows[rows[role] > 0].drop_duplicates(["place", "date"]).sort_values("date")
        require(
            not reports.groupby("place")["date"].diff().dt.days.median() < WEEKLY_GAP,
            f"{header!r} looks like a sum over several days, given more often than weekly, so its "
            f"rows overlap. Name a column of new counts with --column {role}=HEADER, or say "
            "--counts daily if they do not overlap.",
        )


def _is_a_few_weeks(dates: pd.Series) -> bool:
    reports = pd.Series(np.sort(dates.unique()))
    return len(reports) < _FEWEST_WEEKS and reports.diff().dt.days.min() >= WEEKLY_GAP


def _changes(rows: pd.DataFrame, role: str) -> np.ndarray:
    """The change from each report to the next of the same series."""
    totals = rows.groupby(["place", "group", "date"])[role].max().dropna()
    return totals.groupby(level=["place", "group"]).diff().dropna().to_numpy()


def _shown(changes: np.ndarray, usual: str | None) -> str | None:
    """The kind that the rises and falls show; None if they leave it open."""
    falls, moves = np.count_nonzero(changes < 0), np.count_nonzero(changes)
    if usual == CUMULATIVE:
        if falls <= _LIKE_NEW_COUNTS * moves:
            return CUMULATIVE
        return DAILY if falls >= _FALLS_TO_DOUBT else None
    if falls >= _LIKE_NEW_COUNTS * moves or (falls >= _LIKE_A_CLIMB * moves and falls > 1):
        return DAILY
    if falls <= _LIKE_TOTALS * moves and moves >= (_RISES_TO_DOUBT if usual else _FEWEST_RISES):
        return None if usual else CUMULATIVE
    return usual
