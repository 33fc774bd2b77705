"""The belief about every county's rate, and how results change it."""

import copy
from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.features import MAP_TERMS
from testalloc.agents.forecast.filter import Dynamics, Filter, View
from testalloc.agents.forecast.tuning import Tuning
from testalloc.base.arrays import Counts, Floats
from testalloc.model.parts import Briefing

_EFFECTS = ("testing", "wave", "surge", "jump", "population", "density", "published", "momentum")
_LEVEL, _TREND, _KIT_YIELD, _SATURATION = range(4)  # then the effects, then the map
_TYPICAL_RATE, _LEVEL_SPREAD, _LEVEL_TREND_DAYS = 0.05, 1.5, 10.0
_MOST_SATURATION = 0.9
_RATE = np.array([1.0, 1.0, 0.0])  # the own states that make up a log rate


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each county's log rate, as a normal distribution."""

    mean: Floats
    variance: Floats


class RateModel:
    """log rate = a shared level + effects of features + a smooth map + the county's own part."""

    def __init__(self, briefing: Briefing, tuning: Tuning, saturation: float) -> None:
        self._briefing, self._tuning = briefing, tuning
        self._shared, self._own = _shared_dynamics(tuning, saturation), _own_dynamics(tuning)
        self._filter = Filter(self._shared, self._own, briefing.shape)
        self._noise = _Noise(briefing.shape, tuning)
        self.day = 0

    @property
    def saturation(self) -> Floats:
        """As learned so far, shaped (replications, 1)."""
        return self._filter.mean[:, _SATURATION, None].clip(0, _MOST_SATURATION)

    def advance_to(self, day: int, routine_tests: Floats | None) -> None:
        size: Floats | float = 0.0
        if routine_tests is not None:  # rates that rest on few positives move more
            size = np.log((np.exp(self._filter.mean[:, _LEVEL, None]) * routine_tests + 1) / 20)
        noise = np.exp(self._noise.log_scale - 2 * _column(self._tuning.smallness) * size)
        for _ in range(day - self.day):
            self._filter.advance(np.broadcast_to(noise, self._briefing.shape))
        self.day = max(day, self.day)

    def forecast(self, day: int, features: dict[str, Floats]) -> Forecast:
        """The first kit's yield, with each county's variance against the others."""
        ahead = max(day - self.day, 0)
        own = _RATE @ np.linalg.matrix_power(self._own.transition, ahead)
        design = _design(features)
        design[..., _TREND, :] = _LEVEL_TREND_DAYS * -np.expm1(-ahead / _LEVEL_TREND_DAYS)
        design[..., _KIT_YIELD, :] = 1.0
        view = self._filter.view(design, own)
        return Forecast(view.mean, view.own_variance + self._filter.shared_variance(view, True))

    def predict(self, day: int, features: dict[str, Floats], routine: Floats | None) -> Forecast:
        """Unlike `forecast`, counts the uncertainty of the level and of the days to come."""
        later = copy.copy(self)
        later._filter = copy.deepcopy(self._filter)
        later.advance_to(day, routine)
        view = later._filter.view(_design(features), _RATE)
        return Forecast(view.mean, view.own_variance + later._filter.shared_variance(view))

    def observe_kits(
        self, kits: Counts, positives: Counts, features: dict[str, Floats], routine: Floats | None
    ) -> None:
        """Our own kits, whose yield falls with their number by a saturation that is learned."""
        design = np.broadcast_to(_design(features), self._filter.loading[:, 0].shape).copy()
        design[:, _KIT_YIELD] = 1.0
        log_dilution: Floats | float = 0.0
        if routine is not None:
            log_dilution, design[:, _SATURATION] = _log_dilution(kits / routine, self.saturation)
        view = self._filter.view(design, _RATE)
        # The dilution is linearised about the saturation learned so far.
        expected = view.mean + log_dilution - design[:, _SATURATION] * self.saturation
        self._observe(view, expected, kits, positives)

    def observe_routine(
        self, tests: Counts, positives: Counts, features: dict[str, Floats]
    ) -> None:
        view = self._filter.view(_design(features), _RATE)
        self._observe(view, view.mean, tests, positives)

    def _observe(self, view: View, log_rate: Floats, tests: Counts, positives: Counts) -> None:
        variance = view.own_variance + _column(self._tuning.daily_noise) ** 2
        exposure, found = _as_poisson(log_rate, tests, positives, self._briefing)
        # All counties' results together say where the level is. Matching moments there keeps a
        # surprise in the level from being read as a surprise in each county.
        level_variance = self._filter.covariance[:, _LEVEL, _LEVEL, None]
        expected = np.vecdot(exposure, np.exp(log_rate + variance / 2))[:, None]
        shift = np.log(1 / level_variance + found.sum(1, keepdims=True).clip(0))
        shift -= np.log(1 / level_variance + expected)
        expected = exposure * np.exp(log_rate + shift + variance / 2)
        self._noise.learn(found, expected, variance)
        pull, weight = _match_gamma(log_rate + shift, variance, exposure, found)
        self._filter.update(view, pull + weight * shift, weight)


class _Noise:
    """How fast counties' own rates move, as a multiple of what the priors say.

    If they move faster than the filter thinks, it lags, and a county's surprises keep their sign
    from one result to the next. If slower, it chases noise and they alternate. So the scale follows
    the correlation of surprises, by Fisher scoring.
    """

    def __init__(self, shape: tuple[int, int], tuning: Tuning) -> None:
        self._tuning = tuning
        self.log_scale, self._information = np.zeros((2, shape[0], 1))
        self._earlier, self._earlier_variance = np.zeros((2, *shape))

    def learn(self, found: Floats, expected: Floats, variance: Floats) -> None:
        tuning = self._tuning
        gain = expected * variance / (1 + expected * variance)
        surprise = (found - expected) / np.sqrt(expected * (1 + expected * variance) + 1e-9)
        surprise = np.sqrt(gain) * surprise.clip(-4, 4)
        self._information *= np.exp(-1 / _column(tuning.scale_days))
        self._information += np.vecdot(gain, self._earlier_variance)[:, None] / 4
        score = np.vecdot(surprise, self._earlier)[:, None] / 2
        step = score / (self._information + _column(tuning.scale_certainty))
        self.log_scale = (self.log_scale + step.clip(-0.5, 0.5)).clip(-3, 3)
        kept = (1 - gain) * np.exp(-1 / _column(tuning.deviation_days))
        self._earlier = kept * self._earlier + surprise
        self._earlier_variance = kept**2 * self._earlier_variance + gain


def _as_poisson(
    log_rate: Floats, tests: Counts, positives: Counts, test: Briefing
) -> tuple[Floats, Floats]:
    """The exposure and count of a Poisson draw that says as much as these imperfect tests do."""
    false, gain = 1 - test.specificity, test.sensitivity + test.specificity - 1
    real = gain * np.exp(log_rate).clip(1e-9, 0.7)
    worth = real / (real + false) / (1 - real)
    return worth * gain * tests, worth * (positives - false * tests)


def _match_gamma(
    mean: Floats, variance: Floats, exposure: Floats, found: Floats
) -> tuple[Floats, Floats]:
    """The slope and curvature of a count's log likelihood, from the gamma nearest the prior.

    A Laplace step diverges when counts are large; this update is conjugate and cannot.
    """
    shape = 1 / np.expm1(variance)
    prior = np.exp(mean + variance / 2)
    posterior = np.maximum(shape + found, shape / 2) / (shape / prior + exposure)
    information = exposure * posterior
    weight = information / (1 + information * variance)
    return np.log(posterior / prior) / variance + weight * variance / 2, weight


def _log_dilution(load: Floats, saturation: Floats) -> tuple[Floats, Floats]:
    """The log of kits' mean yield against the first kit's, and its slope in the saturation."""
    load = np.maximum(load, 1e-4)
    growth, power = np.log1p(load), 1 - saturation
    found = np.expm1(power * growth)
    return np.log(found / (power * load)), 1 / power - growth * (1 + 1 / found)


def _design(features: dict[str, Floats]) -> Floats:
    rows = np.broadcast_arrays(1.0, 0.0, 0.0, 0.0, *features.values())
    return np.stack(rows, axis=-2)


def _column(value: float) -> Floats:
    return np.reshape(value, (-1, 1))


def _vector(*values: float) -> Floats:
    return np.stack(np.broadcast_arrays(*(np.ravel(value) for value in values)), axis=-1) * 1.0


def _shared_dynamics(tuning: Tuning, saturation: float) -> Dynamics:
    effects = [getattr(tuning, f"{name}_effect") for name in _EFFECTS]
    spreads = [getattr(tuning, f"{name}_spread") for name in _EFFECTS]
    mean = _vector(
        np.log(_TYPICAL_RATE), 0, np.log(1 - saturation), saturation, *effects, *[0] * MAP_TERMS
    )
    spread = _vector(
        _LEVEL_SPREAD,
        0.02,
        0.3,
        tuning.saturation_spread,
        *spreads,
        *[tuning.map_spread] * MAP_TERMS,
    )
    days = [tuning.effect_days] * len(_EFFECTS) + [tuning.map_days] * MAP_TERMS
    kept = np.exp(-1 / _vector(np.inf, _LEVEL_TREND_DAYS, np.inf, np.inf, *days))
    transition = kept[..., None] * np.eye(kept.shape[-1])
    transition[..., _LEVEL, _TREND] = 1.0
    step = spread * np.sqrt(1 - kept**2)
    step[..., _LEVEL], step[..., _TREND] = (
        np.ravel(tuning.level_step),
        np.ravel(tuning.level_trend_step),
    )
    return Dynamics(mean, spread, transition, step)


def _own_dynamics(tuning: Tuning) -> Dynamics:
    kept = np.exp(-1 / _vector(tuning.lasting_days, tuning.deviation_days, tuning.trend_days))
    transition = kept[..., None] * np.eye(3)
    transition[..., 1, 2] = 1.0
    spread = _vector(tuning.lasting_spread, tuning.deviation_step, tuning.trend_step)
    step = spread.copy()
    step[..., 0] *= np.sqrt(1 - kept[..., 0] ** 2)
    spread = step / np.sqrt(1 - kept**2)
    spread[..., 1] = np.ravel(tuning.first_spread)
    return Dynamics(np.zeros(3), spread, transition, step)
