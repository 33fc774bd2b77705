"""A Kalman filter whose cost grows in proportion to the number of counties.

A county's log rate is `design · shared + lasting + deviation`. The few shared coefficients have a
full covariance. Given them, counties are independent, and each keeps how the means of its two own
parts would move if the coefficients did: its `loading`. That is exact for taking in results, and
the nearest belief of that form for a step in time.

Shapes use R replications, M counties and K shared coefficients.
"""

from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.matrices import diagonal, inverse, times
from testalloc.base.arrays import Floats
from testalloc.kernels import kernel, reordered, row_of

# Loadings take most of the time. Seven digits are plenty for them, and halve it.
LOADING = np.float32


@dataclass(frozen=True, eq=False)
class Step:
    """What some days do to the state. Each array has one row, or one for each replication.

    Args:
        move: Multiplies the shared coefficients' distance from their prior mean: (K, K).
        noise: The covariance that they gain: (K, K).
        kept: The share of each own part that is left: (2,).
        own_noise: The variance that each own part gains: (1,) and (M,).
    """

    move: Floats
    noise: Floats
    kept: Floats
    own_noise: tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class View:
    """The belief about every county's log rate.

    Args:
        mean: (R, M).
        loading: How far it moves with each shared coefficient: (R, K, M).
        own_variance: Its variance if those were known: (R, M).
    """

    mean: Floats
    loading: Floats
    own_variance: Floats


class Filter:
    """Holds the belief, moves it on in time, and takes in results.

    Args:
        mean, spread: The shared coefficients' prior, (1 or R, K).
        own_spread: That of the two own parts, whose means are 0: (1 or R, 2).
        shape: (R, M).
    """

    def __init__(
        self, mean: Floats, spread: Floats, own_spread: Floats, shape: tuple[int, int]
    ) -> None:
        (replications, counties), size = shape, mean.shape[1]
        self._prior_mean = mean
        self.mean: Floats = mean + np.zeros((replications, size))
        self.covariance: Floats = diagonal(spread**2) + np.zeros((replications, size, size))
        self._precision: Floats = inverse(self.covariance)
        self.own_mean: Floats = np.zeros((replications, 2, counties))
        self.own_covariance: Floats = np.zeros((replications, 2, 2, counties))
        self.own_covariance += diagonal(own_spread**2)[..., None]
        self.loading: np.ndarray = np.zeros((replications, 2, size, counties), LOADING)
        self._spare = np.empty_like(self.loading)  # making one this large each day is slow

    def advance(self, step: Step) -> None:
        """Move on in time."""
        carried = times(self.covariance, step.move.mT).mT.copy()
        self.mean = self._mean_after(step)
        self.covariance = times(carried, step.move.mT) + step.noise
        self._precision = inverse(self.covariance)
        # Loadings were on the old coefficients; this is those coefficients' regression on the new.
        looking_back = (self._precision @ carried).astype(LOADING)
        fading = step.kept.astype(LOADING)[:, :, None, None]
        np.matmul(looking_back[:, None] * fading, self.loading, out=self._spare)
        self.loading, self._spare = self._spare, self.loading
        _age_counties(step.kept, *step.own_noise, self.own_mean, self.own_covariance)

    def fade(self, kept: Floats) -> None:
        """Keep only this share, (R, M), of what was learned of each county's own parts."""
        self.own_mean *= kept[:, None]
        self.loading *= kept[:, None, None]

    def view(self, design: Floats) -> View:
        """The belief now, for a design shaped (1 or R, K, M)."""
        return self._view(design, design, self.mean, np.ones((1, 2)))

    def view_after(self, design: Floats, step: Step) -> View:
        """The belief after a step, but for the noise that the shared coefficients gain in it."""
        view = self._view(design, step.move.mT @ design, self._mean_after(step), step.kept)
        view.own_variance[:] += step.own_noise[0] + step.own_noise[1]
        return view

    def update(
        self, view: View, slope: Floats, weight: Floats, swing: Floats | None = None
    ) -> None:
        """Take in the slope and the curvature of each county's log likelihood at `view.mean`.

        Both are with the county's own uncertainty integrated out. For a normal measurement,
        `weight` is 1 over the sum of its variance and `view.own_variance`, and `slope` is the
        surprise times that. `swing` is the spread of an error that all the measurements share.
        """
        weighted = view.loading * weight.astype(LOADING)[:, None]
        if swing is not None:
            part = weight / (weight.sum(axis=1, keepdims=True) + swing**-2)
            weighted -= part[:, None] * weighted.sum(axis=2, keepdims=True)
            slope = slope - part * slope.sum(axis=1, keepdims=True)
        self._precision += weighted @ view.loading.mT
        self.covariance = inverse(self._precision)
        shift = (self.covariance @ (view.loading @ slope.astype(LOADING)[..., None]))[..., 0]
        self.mean += shift
        own = self.own_mean, self.own_covariance, self.loading
        _update_counties(
            shift, weighted, slope.copy(), weight, np.empty_like(self.own_mean[0]), *own
        )

    def _mean_after(self, step: Step) -> Floats:
        return self._prior_mean + times((self.mean - self._prior_mean)[:, None], step.move.mT)[:, 0]

    def _view(self, design: Floats, moved: Floats, mean: Floats, kept: Floats) -> View:
        shared_part = times(mean[:, None], design)[:, 0]
        view = View(shared_part, np.empty_like(self.loading[:, 0]), np.empty_like(shared_part))
        own = self.own_mean, self.own_covariance, _flat(self.loading)
        outputs = view.mean, view.own_variance, _flat(view.loading)
        _add_own_parts(_flat(moved.astype(LOADING)), kept, *own, *outputs)
        return view


def variances(loading: Floats, covariance: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The variance that coefficients give each county, and its covariance with a weighted mean."""
    outputs = np.zeros((2, max(len(loading), len(shares)), loading.shape[2]), LOADING)
    loading = loading.astype(LOADING, copy=False)
    _add_variances(loading, covariance.astype(LOADING) @ loading, shares.astype(LOADING), outputs)
    return outputs[0], outputs[1]


def _flat(loading: Floats) -> Floats:
    """With coefficients and counties on one axis, as a long loop vectorises better."""
    return loading.reshape(*loading.shape[:-2], -1)


@reordered
def _dot(left: Floats, right: Floats) -> np.float32:
    total = LOADING(0)
    for m in range(len(left)):
        total += left[m] * right[m]
    return total


@kernel
def _add_variances(loading: Floats, spread: Floats, shares: Floats, outputs: Floats) -> None:
    """`spread` is the covariance times the loading."""
    for r in range(outputs.shape[1]):
        variance, with_mean = outputs[0, r], outputs[1, r]
        for k in range(loading.shape[1]):
            loads, spreads = row_of(loading, r)[k], row_of(spread, r)[k]
            mean_load = _dot(loads, row_of(shares, r))
            for m in range(len(loads)):
                variance[m] += loads[m] * spreads[m]
                with_mean[m] += mean_load * spreads[m]


@kernel
def _age_counties(
    kept: Floats, lasting_noise: Floats, deviation_noise: Floats, mean: Floats, covariance: Floats
) -> None:
    """Fade each county's two parts, and add the variance that they gain."""
    for r in range(len(mean)):
        lasting, deviation = row_of(kept, r)
        renewed, steps = row_of(lasting_noise, r)[0], row_of(deviation_noise, r)
        for m in range(mean.shape[2]):
            mean[r, 0, m] *= lasting
            mean[r, 1, m] *= deviation
        for m in range(mean.shape[2]):
            covariance[r, 0, 0, m] = lasting**2 * covariance[r, 0, 0, m] + renewed
            covariance[r, 1, 1, m] = deviation**2 * covariance[r, 1, 1, m] + steps[m]
        for m in range(mean.shape[2]):
            covariance[r, 0, 1, m] *= lasting * deviation
            covariance[r, 1, 0, m] *= lasting * deviation


@kernel
def _add_own_parts(
    design: Floats,
    kept: Floats,
    own_mean: Floats,
    own_covariance: Floats,
    own_loading: Floats,
    mean: Floats,
    variance: Floats,
    loading: Floats,
) -> None:
    """Add what is kept of each county's two parts to a view's mean, variance and loading."""
    for r in range(len(mean)):
        rows, (lasting, deviation) = row_of(design, r), row_of(kept, r)
        for m in range(mean.shape[1]):
            mean[r, m] += lasting * own_mean[r, 0, m] + deviation * own_mean[r, 1, m]
            variance[r, m] = (
                lasting**2 * own_covariance[r, 0, 0, m]
                + 2 * lasting * deviation * own_covariance[r, 0, 1, m]
                + deviation**2 * own_covariance[r, 1, 1, m]
            )
        first, second = LOADING(lasting), LOADING(deviation)
        for cell in range(len(rows)):
            own = first * own_loading[r, 0, cell] + second * own_loading[r, 1, cell]
            loading[r, cell] = rows[cell] + own


@kernel
def _update_counties(
    shift: Floats,
    weighted: Floats,
    slope: Floats,
    weight: Floats,
    gain: Floats,
    mean: Floats,
    covariance: Floats,
    loading: Floats,
) -> None:
    """Pass the shared coefficients' shift on to each county, whose own parts explain the rest."""
    counties = range(slope.shape[1])
    for r in range(len(shift)):
        for part in range(2):
            for m in counties:
                gain[part, m] = covariance[r, 0, part, m] + covariance[r, 1, part, m]
        for k in range(shift.shape[1]):
            moved, row = shift[r, k], weighted[r, k]
            for m in counties:
                slope[r, m] -= moved * row[m]
            for part in range(2):
                means, loadings, gains = mean[r, part], loading[r, part, k], gain[part]
                for m in counties:
                    means[m] += moved * loadings[m]
                    loadings[m] -= gains[m] * row[m]
        for part in range(2):
            for m in counties:
                mean[r, part, m] += gain[part, m] * slope[r, m]
            for other in range(2):
                for m in counties:
                    covariance[r, part, other, m] -= gain[part, m] * gain[other, m] * weight[r, m]
