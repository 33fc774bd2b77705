"""From counts as they were published to new counts a day, none of them negative."""

from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats

_MANY = 100  # cases; a smaller fall is a routine revision, however small the county
_BRIEF = 7  # reports; publishers mend a glitch within a week


@dataclass(frozen=True, eq=False)
class Repaired:
    """New counts, and masks of where each repair was made. All are shaped (days, counties).

    Args:
        counts: None is negative.
        revisions: Falls that were taken off the days before them.
        glitches: Reports that were ignored.
        breaks: Lasting falls, from which counting goes on.
        late_starts: First totals that were taken as starting levels.
    """

    counts: Floats
    revisions: np.ndarray
    glitches: np.ndarray
    breaks: np.ndarray
    late_starts: np.ndarray


def from_cumulative(totals: Floats) -> Repaired:
    """New counts from running totals. The first day gives starting levels.

    Args:
        totals: Shaped (days, counties), and NaN where there is no report.

    >>> from_cumulative(np.array([[0.0], [10], [8], [12]])).counts.ravel().tolist()
    [0.0, 8.0, 0.0, 4.0]
    """
    counts = np.zeros(totals.shape)
    revisions, glitches, breaks, late_starts = np.zeros((4, *totals.shape), dtype=bool)
    reported = np.isfinite(totals)
    for county in np.flatnonzero(reported.any(axis=0)):
        days = np.flatnonzero(reported[:, county])
        wrong = glitches[days, county] = _glitches(totals[days, county])
        days = days[~wrong]
        levels = totals[days, county]
        start = 0 if days[0] > 0 and _are_first_cases(levels) else levels[0]
        late_starts[days[0], county] = days[0] > 0 and start > 0
        steps = np.diff(levels, prepend=start)
        broken = breaks[days, county] = _breaks(levels, steps, start)
        revisions[days, county] = (steps < 0) & ~broken
        risen = _never_falling(np.where(broken, 0, steps).cumsum())
        counts[:, county] = _daily_steps(days, risen, len(totals))
    return Repaired(counts, revisions, glitches, breaks, late_starts)


def from_daily(counts: Floats) -> Repaired:
    """A negative count takes back earlier ones, so it is a fall in the running total.

    Args:
        counts: Shaped (days, counties), and NaN where there is no report.
    """
    falling = (counts < 0).any(axis=0)
    totals = np.nancumsum(np.vstack([np.zeros_like(counts[:1]), counts])[:, falling], axis=0)
    repaired = Repaired(np.nan_to_num(counts), *np.zeros((4, *counts.shape), dtype=bool))
    for name, part in vars(from_cumulative(totals)).items():
        getattr(repaired, name)[:, falling] = part[1:]
    return repaired


def spread(counts: Floats, spans: np.ndarray) -> Floats:
    """Share each report's count among the days that it spans, in whole numbers.

    Args:
        counts: Shaped (reports, counties).
        spans: The number of days in each report.

    >>> spread(np.array([[10.0]]), np.array([7])).ravel().tolist()
    [1.0, 1.0, 2.0, 1.0, 2.0, 1.0, 2.0]
    """
    day = np.concatenate([np.arange(span) for span in spans])[:, None]
    whole, days = counts.repeat(spans, axis=0), spans.repeat(spans)[:, None]
    return np.floor(whole * (day + 1) / days) - np.floor(whole * day / days)


def _glitches(levels: Floats) -> np.ndarray:
    """Reports far from their neighbours, which the series goes on to ignore."""
    wrong = np.zeros(len(levels), dtype=bool)
    for fall in (np.flatnonzero(np.diff(levels) < 0) + 1).tolist():
        if not wrong[fall - 1]:
            wrong[_spike(levels, fall) or _dip(levels, fall) or slice(0)] = True
    return wrong


def _spike(levels: Floats, fall: int) -> slice | None:
    """The reports just before a deep fall, if one jump made what the fall takes back."""
    depth = levels[fall - 1] - levels[fall]
    if _is_deep(depth, levels[fall - 1]):
        for jump in range(fall - 1, max(fall - _BRIEF, 0), -1):
            if levels[jump - 1] <= levels[fall]:
                return slice(jump, fall) if levels[jump] - levels[jump - 1] > depth / 2 else None
    return None


def _dip(levels: Floats, fall: int) -> slice | None:
    """The reports from a fall on, if one jump brings the series back."""
    before = levels[fall - 1]
    depth = before - levels[fall]
    if fall > 1 and levels[fall] >= levels[fall - 2]:
        return None  # only part of the last rise is taken back
    ahead = levels[fall:] if _is_deep(depth, before) else levels[fall : fall + _BRIEF]
    back = int((ahead >= before - depth / 10).argmax())
    return slice(fall, fall + back) if back and ahead[back] - ahead[back - 1] > depth / 2 else None


def _is_deep(depth: float, level: float) -> bool:
    return depth > max(_MANY, 0.3 * level)


def _breaks(levels: Floats, steps: Floats, start: float) -> np.ndarray:
    """Lasting falls that no revision explains. Real revisions have taken back up to half."""
    halved = -steps > np.maximum(_MANY, levels)
    beyond_undoing = (levels < start) & (-steps > np.maximum(10, levels / 4))
    return halved | beyond_undoing


def _are_first_cases(levels: Floats) -> bool:
    """Whether a county that joins late is starting its count, not bringing a long one along."""
    next_week = levels[: _BRIEF + 1].max() - levels[0]
    return bool(levels[0] <= max(_MANY, 2 * next_week))


def _never_falling(totals: Floats) -> Floats:
    """Lower each total to the least that follows it: the later figure is the better informed."""
    return np.minimum.accumulate(totals[::-1])[::-1].clip(0)


def _daily_steps(days: np.ndarray, totals: Floats, length: int) -> Floats:
    """Whole new counts for every day, shared evenly over the days between reports."""
    filled = np.interp(np.arange(length), days, totals, left=0)
    return np.diff(np.floor(filled + 1e-6), prepend=0)
