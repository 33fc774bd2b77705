"""How far the last days of a table can be trusted. Negatives are often reported after positives."""

import numpy as np

from testalloc.base.arrays import Floats

SILENT_DAYS = 14  # without a result: a place that reports weekly has missed two reports
LATE_DAYS = 7  # after this many a plan says how old the results are, though it still trusts them

_LATEST = 14  # days that may still be filling up
# A day is short if it has under this share of the fewest negatives seen on that weekday in the
# weeks before. Testing does fall by a third in a holiday week, so older days need a lower share.
_SHORT, _SHORT_IF_OLDER = 0.6, 0.35
_ALL_SHORT = 0.5  # the same for the whole table, where no rise in positivity confirms it
_SAGGING = 0.9  # the same, for the days just before those that are short
_WEEKS_BEFORE = 4
_FEWEST_USUAL = 20  # negatives; a smaller count halves by chance
_RISE, _ERRORS = 1.5, 3  # positivity must be this many times the usual, plus standard errors
_EXPECTED_POSITIVES = 10  # finding none has a chance of 1 in 22,000


def incomplete_days(positives: Floats, tests: Floats) -> np.ndarray:
    """A mask of the last days whose results are not all in yet.

    They are an unbroken run to the end, in which a place's negatives fall away while its
    positivity leaps, or its positives stop, or the whole table's tests fall away.

    Args:
        positives: Shaped (days, counties).
        tests: Likewise, and NaN where unknown.

    >>> tests = np.array([[1000.0]] * 26 + [[90.0]] * 2)
    >>> incomplete_days(np.full((28, 1), 50.0), tests).sum().item()
    2
    """
    incomplete = np.zeros(tests.shape, dtype=bool)
    latest = min(_LATEST, len(tests) - 7)
    if latest < 1:
        return incomplete
    before, last = (
        slice(max(len(tests) - latest - 7 * _WEEKS_BEFORE, 0), -latest),
        slice(-latest, None),
    )
    known = np.isfinite(tests)
    found, done = np.where(known, positives, 0), np.nan_to_num(tests)
    rate = found[before].sum(axis=0) / done[before].sum(axis=0).clip(1)
    negatives, unknown = tests - positives, ~known[last]
    usual = _fewest_on_weekday(negatives[before], latest)
    in_last_week = np.arange(latest)[:, None] >= latest - 7

    def run(holds: np.ndarray) -> np.ndarray:
        return np.logical_and.accumulate((holds | unknown)[::-1], axis=0)[::-1] & ~unknown

    def total(counts: Floats, days: np.ndarray) -> Floats:
        return np.where(days, counts, 0).sum(axis=0)

    short = run(negatives[last] < np.where(in_last_week, _SHORT, _SHORT_IF_OLDER) * usual)
    expected = rate * total(done[last], short)
    leaps = total(found[last], short) > _RISE * expected + _ERRORS * np.sqrt(expected)
    incomplete[last] = short & leaps & (total(usual, short) >= _FEWEST_USUAL)

    none = run(found[last] == 0) & in_last_week
    incomplete[last] |= (
        none
        & (rate * total(done[last], none) >= _EXPECTED_POSITIVES)
        & (found[last].sum(axis=0) > 0)
    )

    both = np.isfinite(usual) & ~unknown
    now, then = (np.where(both, n, 0).sum(axis=1, keepdims=True) for n in (negatives[last], usual))
    incomplete[last] |= run((now < _ALL_SHORT * then) & (then >= _FEWEST_USUAL) & in_last_week)

    # Results fill in by degrees, so the days that lead up to a short run may lack some too.
    sagging = (negatives[last] < _SAGGING * usual) & (_SAGGING * found[last] > rate * done[last])
    incomplete[last] |= run(incomplete[last] | (sagging & in_last_week)) & incomplete.any(axis=0)
    return incomplete


def _fewest_on_weekday(before: Floats, days: int) -> Floats:
    """For each of the days that follow, the least that was counted on its weekday."""
    weekdays = [np.fmin.reduce(before[(len(before) + day) % 7 :: 7]) for day in range(7)]
    return np.array(weekdays)[np.arange(days) % 7]
