"""The belief about every county's rate, and how results change it."""

from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.features import EFFECTS, Features, Volume
from testalloc.agents.forecast.filter import Filter, Step, View, diagonal
from testalloc.agents.forecast.noise import Dispersion, Fading, Pace, Weekdays
from testalloc.agents.forecast.tuning import Tuning, column, side_by_side
from testalloc.base.arrays import Floats
from testalloc.datasets.rates import WINDOW
from testalloc.model.consumers import Result
from testalloc.model.parts import Briefing
from testalloc.model.world import World, dilution

# A day's rate is the positivity of the week that ends on it, so one day's routine counts lie in
# the middle of the week whose rate is dated this much later.
ROUTINE_LEAD = WINDOW // 2
MOST_SATURATION = 0.95

# The shared coefficients start with these; the features' effects and the map follow.
_LEVEL = 0  # the log rate of an ordinary county
_TREND = 1  # its change in a day
_FIRST_KIT = 2  # log(1 − saturation): the first kit's yield as a share of the rate
_OWN_ROWS = 3

_TYPICAL_RATE, _LEVEL_SPREAD = 0.05, 1.5  # so from 0.25% to 100% is within two spreads
_FIRST_KIT_SPREAD = 0.35  # from a saturation of 0.5, two spreads reach 0 and 0.75
_FIRST_KIT_STEP = 0.015  # so that what was read into early results, at a poor guess, wears off
_KIT_SWING = 0.15  # how far all kits' yield may stray, on a day, from what routine counts imply
_KIT_NOISE = 0.05  # a county's daily wobble, so that no number of kits makes its rate certain
_HIGHEST_RATE = 0.7  # nearer 1, a count's binomial variance would claim too much certainty
_SILENT_DAYS = 14  # longer than any regular gap between reports
# How long noise is remembered, and the least it may be against the tuning's: for each county's
# counts, and for the whole region's moves, which are near none where rates are steady.
_DISPERSION_DAYS, _LEAST_DISPERSION = 80, 0.1
_UNREST_DAYS, _LEAST_UNREST = 24, 0.01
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


@dataclass(frozen=True, eq=False)
class _Fit:
    """A day's counts against the belief: `slope` and `weight` are as `Filter.update` takes them."""

    slope: Floats
    weight: Floats
    gain: Floats  # the share of a surprise that a county's own parts take
    expected: Floats  # positives
    spread: Floats  # their variance, as a multiple of a Poisson count's
    level_variance: Floats  # of the log rate of an ordinary county, before these counts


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
        self._kit = World(sensitivity=briefing.sensitivity, specificity=briefing.specificity)
        mean, spread, self._move, self._noise = _shared_prior(tuning, features, saturation)
        own_spread = side_by_side(tuning.lasting_spread, tuning.first_spread)
        self._filter = Filter(mean, spread, own_spread, briefing.shape)
        self._own_days = side_by_side(tuning.lasting_days, tuning.deviation_days)
        self._shared_steps = [(np.eye(mean.shape[1])[None], np.zeros_like(self._noise))]
        self._pace, self._weekdays = Pace(briefing.shape, tuning), Weekdays()
        self._dispersion = Dispersion(briefing.shape, _DISPERSION_DAYS, _LEAST_DISPERSION)
        self._fading = Fading(briefing.shape, tuning)
        self._unrest = Dispersion((briefing.replications, 1), _UNREST_DAYS, _LEAST_UNREST)
        self._day: int | None = None  # that of the filter's belief, once it has had a result
        self._last_routine: int | None = None
        self._last_heard = np.full(briefing.shape, -np.inf)

    @property
    def saturation(self) -> Floats:
        """As learned so far, shaped (replications, 1)."""
        return (-np.expm1(self._filter.mean[:, _FIRST_KIT, None])).clip(0, MOST_SATURATION)

    @property
    def saturation_sd(self) -> Floats:
        """Its standard deviation."""
        spread = np.sqrt(self._filter.covariance[:, _FIRST_KIT, _FIRST_KIT, None])
        return (1 - self.saturation) * spread

    @property
    def has_routine_counts(self) -> bool:
        """Whether routine counts have come in, and have not stopped while results go on."""
        last = self._last_routine
        return last is not None and (self._day or 0) - last <= 2 * _SILENT_DAYS

    def forecast(self, day: int, volume: Volume, shares: Floats) -> Forecast:
        """The rates on a day, if routine testing stays as it is.

        Args:
            day: Today or later.
            volume: Routine testing this morning.
            shares: Each county's weight in the mean with which all are compared.
        """
        ahead = 0 if self._day is None else day - self._day
        design, step = self._design(volume, day, -ahead), self._step(max(ahead, 0), volume)
        view = self._filter.view_after(design, step)
        variance, with_mean = _variances(view.loading, self._filter.covariance, shares)
        to_come, to_come_with_mean = _variances(design, step.noise, shares)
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
            self._dilute(view, result, volume.tests)
            design[:, _FIRST_KIT] = 1.0
        counts = _as_poisson(view.mean, result.kits, result.positives, self._kit)
        fit = self._compare(view, design, *counts, noise + _KIT_NOISE**2)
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
        exposure, found = _as_poisson(view.mean, tests, positives, World())
        noise = noise + dispersion * column(self._tuning.routine_noise) ** 2
        worth = 1 / np.maximum(dispersion, 1)
        fit = self._compare(view, design, worth * exposure, worth * found, noise)
        # On Anscombe's square-root scale, small counts' surprises are near to normal.
        gap = np.sqrt(worth * found + 3 / 8) - np.sqrt(fit.expected + 3 / 8)
        surprise = 2 * gap / np.sqrt(fit.spread)
        self._dispersion.learn(surprise, fit.expected)
        outlier = column(self._tuning.outlier)
        trust = outlier / np.maximum(np.abs(surprise), outlier)  # Huber's weight
        self._fading.learn(trust * fit.slope, trust * fit.weight, trust * fit.gain)
        swing = column(self._tuning.routine_swing) * np.sqrt(self._unrest.factor)
        self._filter.update(view, trust * fit.slope, trust * fit.weight, swing)
        in_all = fit.weight.sum(axis=1, keepdims=True) + 1e-9
        shared_gap = fit.slope.sum(axis=1, keepdims=True) / in_all
        shared_surprise = shared_gap / np.sqrt(fit.level_variance + swing**2 + 1 / in_all)
        self._unrest.learn(shared_surprise, fit.expected.sum(axis=1, keepdims=True))

    def _compare(
        self,
        view: View,
        design: Floats,
        exposure: Floats,
        found: Floats,
        noise: Floats,
    ) -> _Fit:
        """Set Poisson counts beside the view, whose log rates gain noise of this variance."""
        variance = view.own_variance + noise
        expected = exposure * np.exp(np.minimum(view.mean + variance / 2, 3.0))
        # All counties together first say where the level is, so that a surprise in the level is
        # not read as a surprise in each county.
        typical = design.mean(axis=2)[:, None]
        certainty = 1 / (typical @ self._filter.covariance @ typical.mT)[:, 0]
        in_all = certainty + found.sum(1, keepdims=True).clip(0)
        level = in_all / (certainty + expected.sum(1, keepdims=True))
        expected *= level
        spread = 1 + expected * variance
        surprise = (found - expected) / np.sqrt(expected * spread + 1e-9)
        gain = expected * view.own_variance / spread
        slope, weight = _match_gamma(expected, found, variance)
        self._pace.learn(surprise, gain)
        return _Fit(slope + weight * np.log(level), weight, gain, expected, spread, 1 / certainty)

    def _dilute(self, view: View, result: Result, routine_tests: Floats) -> None:
        """Turn a view of rates into one of the kits' yield, linear about the saturation so far."""
        saturation, used = self.saturation, result.used
        share = dilution(used, routine_tests, saturation)
        # The slope of log(share) in log(1 − saturation), which is 1 for the first kit.
        added = share * used / routine_tests + 1e-9
        slope = np.log1p(added) * (1 + 1 / added)
        beyond_range = self._filter.mean[:, _FIRST_KIT, None] - np.log1p(-saturation)
        view.mean[:] += np.log(share) + slope * beyond_range
        view.loading[:, _FIRST_KIT] += slope

    def _forget_the_silent(self, reported: np.ndarray) -> None:
        """Let a county that has stopped reporting drift back to ordinary, however unusual it was."""
        day = self._day or 0
        days = 1 if self._last_routine is None else day - self._last_routine
        self._last_routine = day
        self._last_heard = np.where(reported, day, self._last_heard)
        silent = day - self._last_heard > _SILENT_DAYS
        if silent.any():
            self._filter.fade(np.where(silent, np.exp(-days / self._own_days[:, 1:]), 1))

    def _reach(self, day: int, volume: Volume) -> tuple[Floats, Floats]:
        """Move on to a result's day. Returns its design, and the variance that being late adds.

        Kits and routine counts come back after different delays, so a result can be older than the
        belief. It then counts for less, by how far a county may have moved since.
        """
        self._day = day if self._day is None else self._day
        if day > self._day:
            step = self._step(day - self._day, volume)
            if self._last_routine is not None:
                daily_loss = (1 / self._own_days)[:, None] @ self._filter.own_mean
                self._fading.age(day - self._day, daily_loss[:, 0])
            self._filter.advance(step)
            self._pace.age(day - self._day, step.kept[:, 1:])
            self._day = day
        late = self._day - day
        return self._design(volume, day, late), (late * column(self._tuning.deviation_step)) ** 2

    def _design(self, volume: Volume, day: int, late: int) -> Floats:
        design = self._features.fill(volume, day, _OWN_ROWS)
        design[:, _LEVEL], design[:, _TREND] = 1.0, -max(late, 0)
        return design

    def _step(self, days: int, volume: Volume) -> Step:
        while len(self._shared_steps) <= days:
            move, noise = self._shared_steps[-1]
            noise = self._move @ noise @ self._move.mT + self._noise
            self._shared_steps.append((self._move @ move, noise))
        kept = np.exp(-days * self._fading.factor / self._own_days)
        renewed = -np.expm1(-2 * days / self._own_days)
        lasting = renewed[:, :1] * column(self._tuning.lasting_spread) ** 2
        steps = renewed[:, 1:] / -np.expm1(-2 / self._own_days[:, 1:])  # `days`, less what fades
        move, noise = self._shared_steps[days]
        if self._last_routine is not None:
            noise = noise + np.zeros_like(self._filter.covariance)
            noise[:, :_FIRST_KIT, :_FIRST_KIT] *= self._unrest.factor[..., None]
        return Step(move, noise, kept, (lasting, self._deviations(steps, volume)))

    def _deviations(self, steps: Floats, volume: Volume) -> Floats:
        """The variance that so many steps add to each county's deviation."""
        tuning = self._tuning
        variance = steps * column(tuning.deviation_step) ** 2 * np.exp(self._pace.log)
        if volume.tests is None:
            return variance
        # A jump in testing is a change in who is tested, or in how it is reported.
        jump = (volume.trust * (volume.latest - volume.recent)).clip(-1, 1)
        return variance + steps * (column(tuning.jump_step) * jump) ** 2


def _shared_prior(tuning: Tuning, features: Features, saturation: float) -> tuple[Floats, ...]:
    """The coefficients' means and spreads, and a day's transition matrix and noise covariance."""
    trend_spread = tuning.trend_step * np.sqrt(tuning.trend_days / 2)
    priors = [  # mean, spread, and the days in which it fades back to that mean
        (np.log(_TYPICAL_RATE), _LEVEL_SPREAD, np.inf),
        (0.0, trend_spread, tuning.trend_days),
        (np.log1p(-saturation), _FIRST_KIT_SPREAD, np.inf),
        *(
            (
                getattr(tuning, f"{name}_effect"),
                getattr(tuning, f"{name}_spread"),
                tuning.lasting_days,
            )
            for name in EFFECTS
        ),
        *[(0.0, tuning.map_spread, tuning.map_days)] * features.map_terms,
    ]
    mean, spread, days = np.broadcast_arrays(
        *(side_by_side(*each) for each in zip(*priors, strict=True))
    )
    kept = np.exp(-1 / days)
    move, noise = diagonal(kept), diagonal(spread**2 * (1 - kept**2))
    move[:, _LEVEL, _TREND], noise[:, _LEVEL, _LEVEL] = 1.0, np.ravel(tuning.level_step) ** 2
    noise[:, _FIRST_KIT, _FIRST_KIT] = _FIRST_KIT_STEP**2
    return mean.copy(), spread, move, noise


def _variances(loading: Floats, covariance: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The variance that the coefficients give each county, and its covariance with the mean."""
    spread = covariance.astype(loading.dtype) @ loading
    typical = loading @ shares.astype(loading.dtype)[..., None]
    return np.einsum("rkm,rkm->rm", spread, loading), (typical.mT @ spread)[:, 0]


def _as_poisson(
    log_rate: Floats, tests: np.ndarray, positives: np.ndarray, test: World
) -> tuple[Floats, Floats]:
    """The exposure and count of a Poisson draw that says as much as these tests do."""
    rate = np.exp(log_rate.clip(-20, np.log(_HIGHEST_RATE)))
    chance = test.chance_of_positive(rate)
    contrast = test.chance_of_positive(1.0) - test.chance_of_positive(0.0)
    worth = rate * contrast**2 / (chance * (1 - chance))
    return worth * tests, worth * test.infected_among(tests, positives)


def _match_gamma(expected: Floats, found: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The slope and curvature of a count's log likelihood, from the gamma nearest the prior.

    A Newton step on the log rate diverges when counts are large; this update is conjugate and
    cannot. A count corrected for false positives may be negative, so its pull is bounded.
    """
    shape = 1 / np.expm1(variance)
    ratio = np.maximum(shape + found, shape / 2) / (shape + expected)
    information = expected * ratio
    weight = information / (1 + information * variance)
    return np.log(ratio) / variance + weight * variance / 2, weight
