"""Regret, the probability of winning, and the rationality β, for any table of choices."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Floats
from testalloc.base.errors import require

RESAMPLES = 2_000  # puts 50 beyond each end of a 95% interval
MOST_DRAWS = 100_000  # by then a win probability is good to 0.2 points
MOST_BLOCKS = 5_000  # the resamples' weights then take 80 MB
FEWEST_BLOCKS = 5  # fewer have too few distinct resamples to give a 2.5% tail

_TAIL = 0.025  # on each side of a 95% interval
_Z = NormalDist().inv_cdf(1 - _TAIL)
_TIE = 1e-12  # as a share of the largest utility: a smaller gap is rounding error
_PRECISION = 1e-7  # of β, as a share of its size
_MOST_STEPS = 200  # far more than halving the bracket needs to reach that
_TINY = 1e-300  # in place of 0 as a divisor


class Choices:
    """One subject's choices, under the model P(option) ∝ share · exp(β · utility).

    Args:
        utilities: The ideal player's, shaped (trials, options).
        counts: How often each option was chosen in each trial, in the same shape.
        shares: How choices fall at β = 0; evenly by default. A share of 0 closes an option.

    >>> choices = Choices([[0, 1]], [[1, 3]])
    >>> choices.regret, round(math.exp(choices.beta), 6)
    (1.0, 3.0)
    """

    def __init__(
        self, utilities: ArrayLike, counts: ArrayLike, shares: ArrayLike | None = None
    ) -> None:
        utilities, counts = np.asarray(utilities, float), np.asarray(counts, float)
        self._shares = None if shares is None else np.asarray(shares, float)
        _check(utilities, counts, self._shares)
        offered = np.True_ if self._shares is None else self._shares > 0
        self.best = utilities.max(axis=1, where=offered, initial=-np.inf)
        self.sizes = counts.sum(axis=1)
        self._gaps = utilities - self.best[:, None]  # 0 for the best option, and otherwise below 0
        self._gaps *= offered
        self._spans = -self._gaps.min(axis=1)  # from each trial's worst option to its best
        self.regrets = np.abs(np.vecdot(counts, self._gaps))
        self._ties = _TIE * self.sizes * (np.abs(self.best) + self._spans)
        self._scale = 1 / (self._spans.max() or 1)  # a β of about this size starts to matter
        self.beta = self._fit(self._summed, 0.0) if self._informative.any() else math.nan

    @property
    def regret(self) -> float:
        """Σ (the best utility − the chosen one)."""
        return float(self.regrets.sum())

    def expected_regrets(self, beta: float) -> Floats:
        """Each trial's regret, on average, for a subject with this β.

        Args:
            beta: Any finite rationality; 0 follows the shares.
        """
        return self._model(beta)[1]

    def interval(self) -> tuple[float, float]:
        """The 95% likelihood-ratio interval of β, for choices that are independent."""
        if math.isnan(self.beta):
            return -math.inf, math.inf
        if math.isinf(self.beta):
            end = self._bound(-np.sign(self.beta), self._limiting_likelihood(), 0.0, 0.0)
            return (end, math.inf) if self.beta > 0 else (-math.inf, end)
        log_likelihoods, _, variances = self._model(self.beta)
        reach = _Z / math.sqrt(max(variances.sum(), _TINY))
        low, high = (self._bound(side, log_likelihoods.sum(), self.beta, reach) for side in (-1, 1))
        return low, high

    def resampled_interval(self, blocks: ArrayLike, seed: int = 0) -> tuple[float, float]:
        """The 95% percentile interval of β, resampling whole blocks of trials. NaN with too few.

        A resample's estimate is the β at which its expected regret equals its actual regret, and
        expected regret always falls as β rises. So the β at which 2.5% of resamples still expect
        too much is the upper bound. That takes one search for each bound, not one a resample.

        Args:
            blocks: For each trial, a label for the block that it belongs to.
            seed: Picks the resamples.
        """
        informative = self._informative
        names, members = np.unique(np.asarray(blocks)[informative], return_inverse=True)
        count = len(names)
        require(count <= MOST_BLOCKS, f"At most {MOST_BLOCKS:,} blocks can be resampled.")
        if count < FEWEST_BLOCKS:
            return math.nan, math.nan
        picks = np.random.default_rng(seed).multinomial(count, [1 / count] * count, RESAMPLES)
        weights, tail = picks.astype(float), round(_TAIL * RESAMPLES)

        def percentile(rank: int) -> float:
            def total(values: Floats, slopes: Floats) -> tuple[float, float]:
                totals = weights @ np.bincount(members, values[informative])
                one = np.argpartition(totals, rank)[rank]
                return totals[one], weights[one] @ np.bincount(members, slopes[informative])

            return self._fit(total, self.beta if math.isfinite(self.beta) else 0.0)

        return percentile(-tail), percentile(tail - 1)

    @property
    def _informative(self) -> np.ndarray:
        """The trials in which something was chosen, from options that were not all alike."""
        return self.sizes * self._spans > self._ties

    @staticmethod
    def _summed(values: Floats, slopes: Floats) -> tuple[float, float]:
        return values.sum(), slopes.sum()

    def _fit(self, total: Callable[[Floats, Floats], tuple[float, float]], start: float) -> float:
        """The β at which the model expects the regret that was seen, added up by `total`."""
        below_best = self.regrets > self._ties
        above_worst = self.sizes * self._spans - self.regrets > self._ties
        if not total(below_best * 1.0, self.sizes)[0]:
            return math.inf
        if not total(above_worst * -1.0, self.sizes)[0]:
            return -math.inf

        def excess(beta: float) -> tuple[float, float]:
            _, expected, variances = self._model(beta)
            return total(self.regrets - expected, variances)

        return _root(excess, start, self._scale)

    def _bound(self, side: float, peak: float, centre: float, reach: float) -> float:
        """Where the log likelihood has fallen far enough from its peak, on one side."""

        def fall(distance: float) -> tuple[float, float]:
            log_likelihoods, expected, _ = self._model(centre + side * distance)
            return peak - log_likelihoods.sum() - _Z**2 / 2, side * (self.regrets - expected).sum()

        nearest = 0.0 if math.isfinite(self.beta) else -math.inf
        return float(centre + side * _root(fall, reach, self._scale, nearest))

    def _limiting_likelihood(self) -> float:
        """The log likelihood as β goes to its infinite estimate."""
        distances = self._gaps if self.beta > 0 else self._gaps + self._spans[:, None]
        tied = np.abs(distances) * self.sizes[:, None] <= self._ties[:, None]
        shares = 1.0 if self._shares is None else self._shares
        return -float(self.sizes @ np.log((tied * shares).sum(axis=1)))

    def _model(self, beta: float) -> tuple[Floats, Floats, Floats]:
        """By trial: the log likelihood less a constant, and the regret's mean and variance."""
        shifts = max(-beta, 0.0) * self._spans  # the largest exponent becomes 0
        weights = beta * self._gaps
        if beta < 0:
            weights -= shifts[:, None]
        np.exp(weights, out=weights)
        if self._shares is not None:
            weights *= self._shares
        totals = weights.sum(axis=1)
        weights *= self._gaps
        means = weights.sum(axis=1) / totals
        variances = np.vecdot(weights, self._gaps) / totals - means**2
        log_likelihoods = -beta * self.regrets - self.sizes * (np.log(totals) + shifts)
        return log_likelihoods, -self.sizes * means, self.sizes * variances


def win_probability(realised: float, ideal_totals: Floats) -> float:
    """The share of the ideal player's drawn totals that the subject's beats. A tie is no win.

    Args:
        realised: The subject's total reward.
        ideal_totals: Draws of the ideal player's total.

    >>> win_probability(0.1 + 0.2, np.array([0.0, 0.3, 0.3, 1.0]))
    0.25
    """
    rounding = 1e-9 * max(abs(realised), np.abs(ideal_totals).max())
    return float(np.mean(realised > ideal_totals + rounding))


def _check(utilities: Floats, counts: Floats, shares: Floats | None) -> None:
    require(
        utilities.ndim == 2 and utilities.size and counts.shape == utilities.shape,
        "Utilities and counts must both be shaped (trials, options).",
    )
    require(np.isfinite(utilities).all(), "Every utility must be a finite number.")
    require(counts.min() >= 0 and counts.max() < np.inf, "Counts must be finite and at least 0.")
    if shares is not None:
        require(
            shares.shape in (counts.shape, counts.shape[1:])
            and 0 <= shares.min() <= shares.max() < np.inf,
            "Shares must be finite and at least 0, shaped (options,) or (trials, options).",
        )
        offered = np.broadcast_to(shares > 0, counts.shape)
        require(offered.any(axis=1).all(), "Every trial needs an option with a share above 0.")
        require(not counts[~offered].any(), "An option with a share of 0 was chosen.")


def _root(
    rising: Callable[[float], tuple[float, float]], x: float, scale: float, low: float = -math.inf
) -> float:
    """Newton's method from `x`, on a function that gives its value and slope, within a bracket.

    SciPy's `newton` keeps no bracket. With its `brentq`, which cannot use the slope, the whole
    escape audit takes 1.35 times as long, after 0.3 s to import it.
    """
    high, last = math.inf, math.inf
    for _ in range(_MOST_STEPS):
        value, slope = map(float, rising(x))
        if value == 0:
            break
        low, high = (low, x) if value > 0 else (x, high)
        size = abs(x) + scale
        # Far from the root the function is flat, and a full step would never come back.
        step = -math.copysign(min(abs(value) / max(slope, _TINY), 10 * size), value)
        if abs(step) <= _PRECISION * size:
            return x + step
        if math.isfinite(high - low) and not (low < x + step < high and abs(step) < last):
            step = (low + high) / 2 - x
        x, last = x + step, abs(step)
    return x
