"""Positives and tests that are not reported together: one comes later, or is withheld."""

from itertools import pairwise

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.shrinkage import shrunk
from testalloc.datasets.rates import PRIOR_TESTS, trailing_mean

_AROUND = 14  # days on each side that set a place's pace of testing: two weekly lumps
_TELLING = 10  # positives; where this many are due, finding none has a chance of 1 in 22,000
_HABIT = 3  # lumps of positives; fewer may be outbreaks
_TRICKLE = 0.2  # of that pace; so few tests leave the positives waiting for more
_ROUNDS = 8  # of estimating a place's rate and its withheld counts from each other


def share_lumps(
    positives: Floats, tests: Floats, usable: np.ndarray, cumulative: bool
) -> tuple[Floats, np.ndarray]:
    """Give each lump of tests to all the days whose positives have waited for it.

    Returns the tests, and a mask of the days that shared a lump.

    Args:
        positives: New counts, shaped (days, counties).
        tests: Likewise, with 0 where none were reported.
        usable: False on days whose tests cannot be known.
        cumulative: Whether the tests were running totals, which always catch up.

    >>> positives, tests = np.array([[[1.0], [2], [3]], [[0], [0], [36]]])
    >>> share_lumps(positives, tests, positives > 0, False)[0].ravel().tolist()
    [11.0, 12.0, 13.0]
    """
    waiting = usable & (positives > 0) & (tests <= positives)
    shared, tests = np.zeros_like(waiting), tests.copy()
    for county in np.flatnonzero(waiting.any(axis=0)):
        found, done = positives[:, county], tests[:, county]
        pace, usual_found = (_pace(counts, usable[:, county]) for counts in (done, found))
        ends = np.flatnonzero((done > np.fmax(found, _TRICKLE * pace)) | ~usable[:, county])
        days = np.flatnonzero(waiting[:, county])
        which, firsts = np.unique(np.searchsorted(ends, days), return_index=True)
        for first, last in zip(days[firsts], ends[which[which < len(ends)]], strict=False):
            span, length = slice(first, last + 1), last + 1 - first
            negatives = (done[span] - found[span]).sum()
            # Is the last count nearer to one day's tests, or to those of the whole span?
            is_lump = done[last] > pace[last] * np.sqrt(length)
            # The peak of a wave brings many tests too, but its own positives with them.
            is_lump &= found[last] * pace[last] < usual_found[last] * done[last]
            stood_still = cumulative and not done[first:last].any()
            if usable[last, county] and negatives > 0 and (is_lump or stood_still):
                done[span] = found[span] + np.diff(negatives * np.arange(length + 1) // length)
                shared[span, county] = True
    return tests, shared


def share_positives(positives: Floats, tests: Floats) -> tuple[Floats, np.ndarray]:
    """Where tests come daily and positives in lumps, give each lump to the tests before it.

    Returns the positives, and a mask of the days that shared a lump.

    Args:
        positives: New counts, shaped (days, counties).
        tests: Likewise, with 0 where none were reported.

    >>> positives = np.array([[30.0], *[[0], [0], [30]] * 3])
    >>> share_positives(positives, np.full((10, 1), 100.0))[0][-3:].ravel().tolist()
    [10.0, 10.0, 10.0]
    """
    after_none = (positives[1:] > _TELLING) & (positives[:-1] == 0) & (tests[:-1] > 0)
    shared, positives = np.zeros(tests.shape, dtype=bool), positives.copy()
    for county in np.flatnonzero(after_none.sum(axis=0) >= _HABIT):
        found, done = positives[:, county], tests[:, county]
        ends = np.flatnonzero(found) + 1
        lumps = [
            slice(first, end)
            for first, end in pairwise(ends)
            if end - first <= _AROUND
            and found[end - 1] * done[first : end - 1].sum() > _TELLING * done[first:end].sum()
        ]
        for span in lumps if len(lumps) >= max(_HABIT, len(ends) / 10) else ():
            so_far = found[span].sum() * done[span].cumsum() // done[span].sum()
            found[span], shared[span, county] = np.diff(so_far, prepend=0), True
    return positives, shared


def estimate_withheld(shown: Floats, most: Floats, tests: Floats) -> Floats:
    """Whole numbers for positives that are withheld as too few, such as "<5".

    Each is the mean of a Poisson count at the place's own rate, given that it is at most `most`.
    Without tests it is the middle of its range.

    Args:
        shown: The positives that are given, shaped (reports, counties); NaN where none are.
        most: The most that each withheld count can be; 0 where nothing is withheld.
        tests: NaN where unknown.
    """
    hidden = most > 0
    fewest = 1 if (shown == 0).any() else 0  # a table that shows its zeros withholds none
    estimate = np.where(hidden, (fewest + most) / 2, 0)
    counted = np.isfinite(tests) & (hidden | np.isfinite(shown))
    tested, judged = np.where(counted, tests, 0), hidden & counted
    for _ in range(_ROUNDS if judged.any() else 0):
        found = np.where(counted, np.nan_to_num(shown) + estimate, 0).sum(axis=0)
        pooled = found.sum() / max(tested.sum(), 1)
        means = tested * shrunk(found, tested.sum(axis=0), pooled, PRIOR_TESTS)
        estimate[judged] = _mean_within(means[judged], fewest, np.fmin(most, tested)[judged])
    return np.diff(np.round(estimate.cumsum(axis=0)), axis=0, prepend=0)


def _pace(counts: Floats, reported: np.ndarray) -> Floats:
    """The mean over the days around each day that have a report."""
    padded = np.pad(np.where(reported, counts, np.nan), (0, _AROUND), constant_values=np.nan)
    return trailing_mean(padded, 2 * _AROUND + 1)[_AROUND:]


def _mean_within(means: Floats, fewest: int, most: Floats) -> Floats:
    """The mean of Poisson counts that are known to lie in a range."""
    means = means.clip(1e-9, 10 * most.max() + 1)  # beyond that the answer is the range's top
    chance, total, weighted = np.ones_like(means), np.zeros_like(means), np.zeros_like(means)
    for count in range(int(most.max()) + 1):
        inside = chance * (count >= np.minimum(fewest, most)) * (count <= most)
        total, weighted = total + inside, weighted + count * inside
        chance = chance * means / (count + 1)
    return weighted / total
