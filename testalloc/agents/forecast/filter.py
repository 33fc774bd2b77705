"""A Kalman filter whose cost grows in proportion to the number of counties.

A county's log rate is `features · shared + own`. The few shared coefficients have a full
covariance. Given them, counties are independent, and each keeps how its own state's mean moves
with them (`loading`). That is exact for an update, and a projection for a step in time.
"""

from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A linear Gaussian state that reverts to `mean`. It may differ by replication."""

    mean: Floats
    spread: Floats  # on the first day
    transition: Floats
    step: Floats  # the spread of a day's change


class Filter:
    """Shapes use R replications, M counties, K shared coefficients and L own states."""

    def __init__(self, shared: Dynamics, own: Dynamics, shape: tuple[int, int]) -> None:
        (replications, counties), k, states = shape, shared.mean.shape[-1], own.mean.shape[-1]
        self._shared, self._own = shared, own
        self.mean = np.broadcast_to(shared.mean, (replications, k)).copy()
        self.covariance = np.broadcast_to(_diagonal(shared.spread), (replications, k, k)).copy()
        self.own_mean = np.zeros((replications, states, counties))
        self.own_covariance = np.zeros((replications, states, states, counties))
        self.own_covariance += _diagonal(own.spread)[..., None]
        self.loading: Floats = np.zeros((replications, states, k, counties))
        self._spare = np.empty_like(self.loading)  # making one this large each day is slow

    def advance(self, noise: Floats) -> None:
        """Move on a day. `noise` (R, M) scales the variance of counties' own steps."""
        move, own_move = self._shared.transition, self._own.transition
        self.mean = self._shared.mean + _apply(move, self.mean - self._shared.mean)
        carried = move @ self.covariance
        self.covariance = carried @ move.mT + _diagonal(self._shared.step)
        looking_back = np.linalg.solve(self.covariance, carried)
        np.matmul(looking_back[:, None], self.loading, out=self._spare)
        np.matmul(own_move, _flat(self._spare), out=_flat(self.loading))
        self.own_mean = own_move @ self.own_mean
        self.own_covariance = own_move[..., None, :, :] @ _mix(own_move, self.own_covariance)
        self.own_covariance += _diagonal(self._own.step)[..., None] * noise[:, None, None]

    def view(self, features: Floats, own: Floats) -> "View":
        """The belief about `features · shared + own · state`, for features (K, M) and own (L,)."""
        own = own[..., None, :]
        return View(
            mean=(self.mean[:, None] @ features + own @ self.own_mean)[:, 0],
            loading=features + _mix(own, self.loading)[:, 0],
            own_covariance=_mix(own, self.own_covariance)[:, 0],
            own=own,
        )

    def shared_variance(self, view: "View", relative: bool = False) -> Floats:
        """The variance that the shared coefficients give a view; or give it less its mean."""
        loading = view.loading - view.loading.mean(2, keepdims=True) if relative else view.loading
        return np.einsum("rkm,rkm->rm", self.covariance @ loading, loading)

    def update(self, view: "View", pull: Floats, weight: Floats) -> Floats:
        """Take in the slope and the curvature of each county's log likelihood at `view.mean`.

        Both are with the county's own uncertainty integrated out. Returns the slope that is left
        once the shared coefficients have moved.
        """
        weighted = view.loading * weight[:, None]
        information = self.covariance @ (weighted @ view.loading.mT) + np.eye(self.mean.shape[1])
        covariance = np.linalg.solve(information, self.covariance)
        self.covariance = (covariance + covariance.mT) / 2
        shift = _apply(self.covariance, _apply(view.loading, pull))
        left = pull - (shift[:, None] @ weighted)[:, 0]
        gain = view.own_covariance
        self.mean += shift
        self.own_mean += (shift[:, None, None] @ self.loading)[:, :, 0] + gain * left[:, None]
        self.loading -= np.multiply(gain[:, :, None], weighted[:, None], out=self._spare)
        self.own_covariance -= gain[:, :, None] * (gain * weight[:, None])[:, None]
        return left


@dataclass(frozen=True, eq=False)
class View:
    mean: Floats  # (R, M)
    loading: Floats  # (R, K, M)
    own_covariance: Floats  # with each own state: (R, L, M)
    own: Floats

    @property
    def own_variance(self) -> Floats:
        return (self.own @ self.own_covariance)[:, 0]


def _diagonal(spread: Floats) -> Floats:
    return spread[..., None] ** 2 * np.eye(spread.shape[-1])


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _flat(array: Floats) -> Floats:
    return array.reshape(*array.shape[:2], -1)


def _mix(matrix: Floats, array: Floats) -> Floats:
    """Apply a matrix along the axis of own states."""
    mixed = matrix @ _flat(array)
    return mixed.reshape(*mixed.shape[:2], *array.shape[2:])
