"""The belief about every county's rate, and how results change it."""

from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.counts import Fit, as_poisson, compare, dilute
from testalloc.agents.forecast.dynamics import FIRST_KIT, LEADING_ROWS, LEVEL, TREND, Dynamics
from testalloc.agents.forecast.features import Features, Volume
from testalloc.agents.forecast.filter import variances
from testalloc.agents.forecast.noise import Dispersion, Weekdays
from testalloc.agents.forecast.tuning import Tuning, column
from testalloc.base.arrays import Floats
from testalloc.datasets.rates import WINDOW
from testalloc.datasets.recency import SILENT_DAYS
from testalloc.model.consumers import Result
from testalloc.model.parts import Briefing
from testalloc.model.world import World

# A day's rate is the positivity of the week that ends on it, so one day's routine counts lie in
# the middle of the week whose rate is dated this much later.
ROUTINE_LEAD = WINDOW // 2
MOST_SATURATION = 0.95

_KIT_SWING = 0.15  # how far all kits' yield may stray, on a day, from what routine counts imply
_KIT_NOISE = 0.05  # a county's daily wobble, so that no number of kits makes its rate certain
_LEAST_VARIANCE = 1e-6  # a lone county's difference from the mean has none


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each county's log positivity as a normal distribution, shaped (replications, counties).

    Args:
        mean: The log of the median positivity.
        variance: All of its variance.
        shared_variance: The variance of the mean over counties, shaped (replications, 1).
        relative_variance: The variance of each county's difference from that mean.
    """

    mean: Floats
    variance: Floats
    shared_variance: Floats
    relative_variance: Floats


class RateModel:
    """log rate = a shared level + effects of features + a smooth map + the county's own part.

    Args:
        briefing: Gives the counties, and the accuracy of the kits.
        features: Gives the rows of the effects and the map.
        tuning: The priors.
        saturation: The first guess.
    """

    def __init__(
        self, briefing: Briefing, features: Features, tuning: Tuning, saturation: float
    ) -> None:
        self._features, self._tuning = features, tuning
        self._can_saturate = briefing.can_saturate
        self._kit = briefing.test
        self._dynamics = Dynamics(briefing.shape, features, tuning, saturation)
        self._filter, self._weekdays = self._dynamics.new_filter(), Weekdays()
        self._dispersion = Dispersion(briefing.shape, prior_days=5, days=80, least=0.1)
        self._day: int | None = None  # that of the filter's belief, once it has had a result
        self._last_routine: int | None = None
        self._last_heard = np.full(briefing.shape, -np.inf)

    @property
    def saturation(self) -> Floats:
        """As learned so far, shaped (replications, 1)."""
        return (-np.expm1(self._filter.mean[:, FIRST_KIT, None])).clip(0, MOST_SATURATION)

    @property
    def saturation_sd(self) -> Floats:
        """Its standard deviation."""
        spread = np.sqrt(self._filter.covariance[:, FIRST_KIT, FIRST_KIT, None])
        return (1 - self.saturation) * spread

    @property
    def has_routine_counts(self) -> bool:
        """Whether routine counts have come in, and have not stopped while results go on."""
        last = self._last_routine
        return last is not None and (self._day or 0) - last <= 2 * SILENT_DAYS

    def forecast(self, day: int, volume: Volume, shares: Floats) -> Forecast:
        """The rates on a day, if routine testing stays as it is.

        Args:
            day: Today or later.
            volume: Routine testing this morning.
            shares: Each county's weight in the mean with which all are compared.
        """
        ahead = 0 if self._day is None else day - self._day
        design, step = self._design(volume, day, -ahead), self._dynamics.step(max(ahead, 0), volume)
        view = self._filter.view_after(design, step)
        variance, with_mean = variances(view.loading, self._filter.covariance, shares)
        to_come, to_come_with_mean = variances(design, step.noise, shares)
        variance = view.own_variance + variance + to_come
        with_mean = with_mean + to_come_with_mean + view.own_variance * shares
        shared = np.vecdot(with_mean, shares)[:, None]
        relative = np.maximum(variance - 2 * with_mean + shared, _LEAST_VARIANCE)
        return Forecast(view.mean, variance, shared, relative)

    def observe_kits(self, result: Result, volume: Volume) -> None:
        """Our own kits, whose yield falls with their number by a saturation that is learned."""
        if not result.kits.any():
            return
        design, noise = self._reach(result.day, volume)
        swing = None
        if self.has_routine_counts:
            swing = column(_KIT_SWING)
            self._last_heard[result.kits > 0] = self._day
        view = self._filter.view(design)
        if volume.tests is not None and self._can_saturate:
            first_kit = self._filter.mean[:, FIRST_KIT, None]
            dilute(view, result.used, volume.tests, self.saturation, first_kit)
            design[:, FIRST_KIT] = 1.0
        counts = as_poisson(view.mean, result.kits, result.positives, self._kit)
        fit = compare(view, self._level_variance(design), *counts, noise + _KIT_NOISE**2)
        self._dynamics.pace.learn(fit.surprise, fit.gain)
        self._filter.update(view, fit.slope, fit.weight, swing)

    def observe_routine(self, counts: Result, volume: Volume) -> None:
        """A day's raw routine counts, with their weekday swings, batches and gaps."""
        tests: Floats = np.atleast_2d(counts.kits).astype(float)
        positives = np.atleast_2d(counts.positives).clip(0, tests)
        self._weekdays.learn(counts.day, tests, positives)
        if not tests.any():
            return
        design, noise = self._reach(counts.day + ROUTINE_LEAD, volume)
        self._forget_the_silent(tests > 0)
        view, dispersion = self._filter.view(design), self._dispersion.factor
        tests = tests * self._weekdays.factor(counts.day)
        exposure, found = as_poisson(view.mean, tests, positives, World())
        noise = noise + dispersion * column(self._tuning.routine_noise) ** 2
        worth, level_variance = 1 / np.maximum(dispersion, 1), self._level_variance(design)
        fit = compare(view, level_variance, worth * exposure, worth * found, noise)
        self._dynamics.pace.learn(fit.surprise, fit.gain)
        # On Anscombe's square-root scale, small counts' surprises are near to normal.
        gap = np.sqrt(worth * found + 3 / 8) - np.sqrt(fit.expected + 3 / 8)
        surprise = 2 * gap / np.sqrt(fit.spread)
        self._dispersion.learn(surprise, fit.expected)
        outlier = column(self._tuning.outlier)
        trust = outlier / np.maximum(np.abs(surprise), outlier)  # Huber's weight
        self._dynamics.fading.learn(trust * fit.slope, trust * fit.weight, trust * fit.gain)
        swing = self._shared_swing(fit, level_variance)
        self._filter.update(view, trust * fit.slope, trust * fit.weight, swing)

    def _level_variance(self, design: Floats) -> Floats:
        """That of an ordinary county's log rate."""
        typical = design.mean(axis=2)[:, None]
        return (typical @ self._filter.covariance @ typical.mT)[:, 0]

    def _shared_swing(self, fit: Fit, level_variance: Floats) -> Floats:
        """The spread of the noise that all routine counts share today, which also teaches it."""
        unrest = self._dynamics.unrest
        swing = column(self._tuning.routine_swing) * np.sqrt(unrest.factor)
        weight = fit.weight.sum(axis=1, keepdims=True) + 1e-9
        gap = fit.slope.sum(axis=1, keepdims=True) / weight
        surprise = gap / np.sqrt(level_variance + swing**2 + 1 / weight)
        unrest.learn(surprise, fit.expected.sum(axis=1, keepdims=True))
        return swing

    def _forget_the_silent(self, reported: np.ndarray) -> None:
        """Let a county that has stopped reporting drift back to ordinary, however odd it was."""
        day = self._day or 0
        days = 1 if self._last_routine is None else day - self._last_routine
        self._last_routine = day
        self._last_heard = np.where(reported, day, self._last_heard)
        silent = day - self._last_heard > SILENT_DAYS
        if silent.any():
            self._filter.fade(np.where(silent, np.exp(-days / self._dynamics.own_days[:, 1:]), 1))

    def _reach(self, day: int, volume: Volume) -> tuple[Floats, Floats]:
        """Move on to a result's day. Returns its design, and the variance that being late adds.

        Kits and routine counts come back after different delays, so a result can be older than the
        belief. It then counts for less, by how far a county may have moved since.
        """
        self._day = day if self._day is None else self._day
        if day > self._day:
            step = self._dynamics.step(day - self._day, volume)
            if self._last_routine is not None:
                daily_loss = (1 / self._dynamics.own_days)[:, None] @ self._filter.own_mean
                self._dynamics.fading.age(day - self._day, daily_loss[:, 0])
            self._filter.advance(step)
            self._dynamics.pace.age(day - self._day, step.kept[:, 1:])
            self._day = day
        late = self._day - day
        return self._design(volume, day, late), (late * column(self._tuning.deviation_step)) ** 2

    def _design(self, volume: Volume, day: int, late: int) -> Floats:
        design = self._features.fill(volume, day, LEADING_ROWS)
        design[:, LEVEL], design[:, TREND] = 1.0, -max(late, 0)
        return design
