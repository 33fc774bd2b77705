"""From daily counts to positive rates. Each day's value uses that day and earlier ones only."""

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.shrinkage import shrunk

WINDOW = 7  # days

# How much evidence the pooled rate is worth beside a county's own.
PRIOR_TESTS = 100
PRIOR_PEOPLE = 5_000

# Odds of a positive = ODDS_AT_ONE × (daily cases per 100,000) ^ ELASTICITY.
# These and TESTS_PER_HEAD are fitted by benchmarks/data.py; docs/data.md gives the error.
ODDS_AT_ONE = 0.0042
ELASTICITY = 0.82
TESTS_PER_HEAD = 0.003

_FEWEST_POOLED, _TYPICAL_RATE = 30, 0.05  # a region with fewer tests is topped up at this rate
_BACKLOG_FLOOR = 100  # cases; a smaller jump may well be an outbreak in a small county
_BACKLOG_DAYS = 42  # a day that brings this many days' worth of cases is a backlog
_SURELY_SOME_CASES = 5  # at this daily mean, chance gives none on fewer than one day in 100


def trailing_sum(daily: np.ndarray, days: int = WINDOW) -> Floats:
    """Each day's sum over the days that end on it. Unknown days count as 0."""
    totals = np.nancumsum(daily, axis=0, dtype=float)
    totals[days:] -= totals[:-days].copy()
    return totals


def trailing_mean(daily: Floats, days: int = WINDOW) -> Floats:
    """Over the days that are known; NaN where none is."""
    return _ratio(trailing_sum(daily, days), trailing_sum(np.isfinite(daily), days))


def measured_rates(positives: Floats, tests: Floats) -> Floats:
    """Positives over tests, shrunk toward the pooled rate; NaN while no county reports a test."""
    found = trailing_sum(np.where(np.isnan(tests), 0, positives))
    tested = trailing_sum(tests)
    # One positive of one test in the whole region is no reason to give every county 100%.
    lacking = np.where(tested.any(axis=1), (_FEWEST_POOLED - tested.sum(axis=1)).clip(0), 0)
    pooled = _ratio(found.sum(axis=1) + lacking * _TYPICAL_RATE, tested.sum(axis=1) + lacking)
    return shrunk(found, tested, pooled[:, None], PRIOR_TESTS).clip(0, 1)


def modelled_rates(positives: Floats, populations: Floats) -> Floats:
    """Positivity as modelled from cases alone, by day and county."""
    odds = ODDS_AT_ONE * cases_per_100k(positives, populations) ** ELASTICITY
    return odds / (1 + odds)


def cases_per_100k(positives: Floats, populations: Floats) -> Floats:
    """A week's mean of daily cases, with backlogs capped, shrunk toward the pooled rate."""
    cases = trailing_mean(np.minimum(positives, backlog_threshold(positives))).clip(0)
    pooled = cases.sum(axis=1, keepdims=True) / populations.sum()
    return 1e5 * shrunk(cases, populations, pooled, PRIOR_PEOPLE)


def backlog_threshold(positives: Floats) -> Floats:
    """The most that a day can plausibly bring, judged by the fortnight before it."""
    before = np.vstack([np.full_like(positives[:1], np.nan), positives[:-1]])
    threshold = np.fmax(_BACKLOG_DAYS * trailing_mean(before, 14), _BACKLOG_FLOOR)
    # One earlier report sets no pace: it may be the first of a weekly series.
    return np.where(trailing_sum(before > 0, 14) >= 2, threshold, np.inf)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)


def with_their_cases(tests: Floats, cases: Floats) -> Floats:
    """Modelled tests, moved from days on which no county published a case to the next that did.

    Such a day is a holiday or a missed report. Read as no positives in a usual day's tests, it
    would pull a forecast down to almost nothing.

    Args:
        tests, cases: Shaped (days, counties).

    >>> with_their_cases(np.full((4, 1), 100.0), np.array([[50.0], [0], [90], [0]])).T.tolist()
    [[100.0, 0.0, 200.0, 0.0]]
    """
    in_all = cases.sum(axis=1, keepdims=True)
    skipped = (in_all == 0) & (trailing_mean(in_all) > _SURELY_SOME_CASES)
    reported = np.maximum.accumulate(np.where(skipped, 0, tests.cumsum(axis=0)), axis=0)
    return np.diff(reported, axis=0, prepend=0)
