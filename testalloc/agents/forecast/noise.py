"""What the forecast learns about a region's noise, beside its rates."""

import math
from collections import deque

import numpy as np

from testalloc.agents.forecast.tuning import Tuning, column
from testalloc.base.arrays import Floats
from testalloc.kernels import kernel, reordered

_WEEK = 7
_LARGEST_SURPRISE = 3.0  # standard errors; one wild report must not set the noise for weeks
_LOG_PACE_RANGE = (-4.0, 3.0)  # steps from a seventh of the prior's to 4.5 times them
_MOST_DISPERSION = 100.0
_FADING_CERTAINTY = 0.5  # the prior precision of the pace of fading, which starts at 1
_WEEKS_REMEMBERED = 8  # for weekday effects
_TELLING_POSITIVES = 20  # a day with this many counts for half, as its rate is known within 22%


class Pace:
    """How fast counties' rates move, as a multiple of the variance that the tuning gives a step.

    If they move faster than the filter thinks, it lags, and a county's surprises keep their sign
    from one result to the next. If slower, it chases noise and they alternate. So the pace follows
    the correlation of each surprise with earlier ones, by Fisher scoring.

    Args:
        shape: (replications, counties).
        tuning: Gives the prior, and how long evidence is remembered.
    """

    def __init__(self, shape: tuple[int, int], tuning: Tuning) -> None:
        self._certainty, self._days = column(tuning.pace_certainty), column(tuning.pace_days)
        self.log, self._information = np.zeros((2, shape[0], 1))
        self._earlier, self._earlier_variance = np.zeros((2, *shape))

    def age(self, days: int, kept: Floats) -> None:
        """Let some days pass, in which this share of a county's deviation is kept."""
        self._information *= np.exp(-days / self._days)
        self._earlier *= kept
        self._earlier_variance *= kept**2

    def learn(self, surprise: Floats, gain: Floats) -> None:
        """Take in surprises in standard errors, and the share of each that the filter believes."""
        self._information += np.vecdot(gain, self._earlier_variance)[:, None] / 4
        score = np.empty_like(self.log)
        _correlate(surprise, gain, self._earlier, self._earlier_variance, score)
        step = score / 2 / (self._information + self._certainty)
        self.log = (self.log + step.clip(-0.5, 0.5)).clip(*_LOG_PACE_RANGE)


@reordered
def _correlate_row(surprise: Floats, gain: Floats, earlier: Floats, variance: Floats) -> float:
    """Sum each surprise times those before it, and then add it to them."""
    total = 0.0
    for m in range(len(gain)):
        weighted = math.sqrt(gain[m]) * min(max(surprise[m], -_LARGEST_SURPRISE), _LARGEST_SURPRISE)
        total += weighted * earlier[m]
        earlier[m] = (1 - gain[m]) * earlier[m] + weighted
        variance[m] = (1 - gain[m]) ** 2 * variance[m] + gain[m]
    return total


@kernel
def _correlate(
    surprise: Floats, gain: Floats, earlier: Floats, variance: Floats, score: Floats
) -> None:
    for r in range(len(score)):
        score[r, 0] = _correlate_row(surprise[r], gain[r], earlier[r], variance[r])


class Fading:
    """How fast counties' differences fade, as a multiple of the tuning's pace: 0 if they last.

    If they last longer than the filter thinks, counties that are high keep surprising it upward and
    those that are low, downward. So this is the slope of surprises on what fading took off each
    forecast, by recursive least squares.

    Args:
        shape: (replications, counties).
        tuning: Gives the prior.
    """

    def __init__(self, shape: tuple[int, int], tuning: Tuning) -> None:
        self._days = column(tuning.lasting_days)
        self.factor, self._information = np.ones((shape[0], 1)), np.zeros((shape[0], 1))
        self._deviation_days = column(tuning.deviation_days)
        self._taken = np.zeros(shape)  # off each log rate, for a factor of 1

    def age(self, days: int, daily_loss: Floats) -> None:
        """Let some days pass, on each of which a factor of 1 takes this off each log rate."""
        kept = np.exp(-days / self._days)
        self._information *= kept
        self.factor = 1 + (self.factor - 1) * kept ** (_FADING_CERTAINTY / self._precision)
        self._taken += days * daily_loss
        self._taken *= np.exp(-days / self._deviation_days)

    def learn(self, slope: Floats, weight: Floats, gain: Floats) -> None:
        """Take in results as `Filter.update` does, and the share of each that it believes."""
        # What was taken off all counties alike is made up by the level.
        in_all = weight.sum(1, keepdims=True) + 1e-9
        taken = self._taken - np.vecdot(weight, self._taken)[:, None] / in_all
        self._information += np.vecdot(weight * taken, taken)[:, None]
        step = np.vecdot(slope, taken)[:, None] / self._precision
        self.factor = (self.factor - step).clip(0, 1)
        self._taken *= 1 - gain

    @property
    def _precision(self) -> Floats:
        return _FADING_CERTAINTY + self._information


class Dispersion:
    """How much noisier counts are than the filter expects, as a multiple of their variance.

    Args:
        shape: (replications, counties), or (replications, 1) for all counties together.
        prior_days: What its first value, 1, is worth in days of counts.
        days: How long it remembers.
        least: The lowest that it may fall.
    """

    def __init__(
        self, shape: tuple[int, int], prior_days: float, days: float, least: float
    ) -> None:
        self.factor, self._days, self._least = np.ones(shape), days, least
        self._days_seen = np.full(shape, float(prior_days))

    def learn(self, surprise: Floats, expected: Floats) -> None:
        """Take in surprises in standard errors. Days that expect no positive teach little."""
        excess, worth = np.minimum(surprise**2, _LARGEST_SURPRISE**2) - 1, expected / (expected + 1)
        self._days_seen = np.minimum(self._days_seen + worth, self._days)
        change = np.exp(excess * worth / self._days_seen)
        self.factor = (self.factor * change).clip(self._least, _MOST_DISPERSION)


class Weekdays:
    """How each weekday's routine positivity compares with the week around it, in all counties."""

    def __init__(self) -> None:
        self._week: deque[tuple[int, Floats, Floats]] = deque(maxlen=_WEEK)
        self._factors = [np.ones((1, 1))] * _WEEK
        self._weeks_seen = [np.ones((1, 1))] * _WEEK  # the factor of 1 counts as a week

    def factor(self, day: int) -> Floats:
        """Multiplies that day's positivity. Shaped (1 or replications, 1)."""
        return self._factors[day % _WEEK]

    def learn(self, day: int, tests: Floats, positives: Floats) -> None:
        """Take in a day's counts, which complete the week around an earlier day."""
        self._week.append((day, tests.sum(1, keepdims=True), positives.sum(1, keepdims=True)))
        if len(self._week) < _WEEK:
            return
        days, tested, found = zip(*self._week, strict=True)
        middle, weekday = _WEEK // 2, days[_WEEK // 2] % _WEEK
        expected = tested[middle] * sum(found) / (sum(tested) + 1)
        seen = self._weeks_seen[weekday] + expected / (expected + _TELLING_POSITIVES)
        self._weeks_seen[weekday] = seen = np.minimum(seen, _WEEKS_REMEMBERED)
        before = self._factors[weekday]
        error = (found[middle] - before * expected) / (expected + _TELLING_POSITIVES)
        self._factors[weekday] = before + error / seen
