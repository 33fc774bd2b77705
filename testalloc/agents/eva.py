"""Greece's border-testing policy."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from testalloc.agents.base import LearningAgent
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.base.shrinkage import shrunk
from testalloc.kernels import inlined, kernel
from testalloc.kernels.interpolation import bilinear
from testalloc.kernels.waterfill import WaterFill, fill
from testalloc.model.today import Today

_WELL_TESTED = 50  # tests; with fewer, a county's rate is too noisy to fit the prior to
_WEAK_PRIOR = 2.0  # tests, which is as strong as a uniform prior
_GRID = 129  # points in the table's side, which makes it right to about 1 in 10,000
_DEGREE = 16  # of the curve through a row's solved points; more gains nothing over the table


@dataclass(eq=False)
class EvaAgent(LearningAgent):
    """Each kit in turn to the highest optimistic Gittins index (Bastani et al., Nature 2021).

    The Beta prior is fitted by moments to the counties with 50 or more tests in the window.

    Args:
        gamma: What the next test is worth against this one. Nearer 1, it explores more.
        discount, window: How it forgets; see `LearningAgent`.
        label: Names its rows in the results.
    """

    name = "eva"
    title = "Greece's border rule"
    description = (
        "Weighs positives found now against what a test would teach, as Greece did at its borders "
        "in 2020."
    )
    colour, marker = "#882255", "p"
    usual_discount, usual_window = None, 14

    gamma: float = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("gamma", self.gamma, 0.01, 0.99)

    def start(self) -> None:
        super().start()
        self._fill = WaterFill(_fill_gittins, self.briefing.replications)

    def distribute_test_kits(self, today: Today) -> Floats:
        positives, tests = self.evidence.positives, self.evidence.tests
        prior_mean, strength = moment_prior(positives, tests)
        mean = shrunk(positives, tests, prior_mean, strength)
        size = tests + strength + today.pending
        return self._fill(mean, size, gittins_table(self.gamma), today.limits.packed)


def moment_prior(positives: Floats, tests: Floats) -> tuple[Floats, Floats]:
    """Each row's prior mean and strength; weak and at the pooled rate where the moments fail.

    Args:
        positives, tests: Shaped (replications, counties).
    """
    used = tests >= _WELL_TESTED
    count, n = used.sum(axis=1, keepdims=True), np.where(used, tests, np.inf)
    rate = positives / n
    with np.errstate(divide="ignore", invalid="ignore"):
        first = rate.sum(axis=1, keepdims=True) / count
        second = (rate * (positives - 1) / (n - 1)).sum(axis=1, keepdims=True) / count
        strength = first * (1 - first) / (second - first**2) - 1
    pooled = shrunk(positives.sum(1, keepdims=True), tests.sum(1, keepdims=True), 0.5, _WEAK_PRIOR)
    defined = (strength > 0) & np.isfinite(strength)
    return np.where(defined, first, pooled), np.where(defined, strength, _WEAK_PRIOR)


def optimistic_gittins(a: ArrayLike, b: ArrayLike, gamma: float = 0.9) -> Floats:
    """Solve λ = μ(1 − γF(λ; a+1, b)) + γλF(λ; a, b) by Newton's method.

    Args:
        a, b: Of the Beta posterior, whose mean is μ and whose distribution function is F.
        gamma: γ, the discount from one test to the next.

    >>> round(float(optimistic_gittins(1, 1)), 5), round(float(optimistic_gittins(1, 99)), 6)
    (0.75975, 0.020894)
    """
    from scipy.special import betainc

    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    index = mean = a / (a + b)
    for _ in range(8):
        index = mean * (1 - gamma * betainc(a + 1, b, index)) / (1 - gamma * betainc(a, b, index))
    return index


@inlined
def _widest_gap(mean: float, gamma: float) -> float:
    """How far the index lies above the mean when nothing is known."""
    return gamma * mean * (1 - mean) / (1 - gamma * (1 - mean))


@cache
def gittins_table(gamma: float) -> tuple[float, Floats, float]:
    """What `gittins_room` reads: γ, the table of squared gaps, and its largest value."""
    squares = _squared_gaps(gamma)
    return float(gamma), squares, float(squares.max())


def _squared_gaps(gamma: float) -> Floats:
    """n(λ − μ)² / μ(1 − μ), on an even grid of √μ and of (λ − μ) as a share of its widest.

    That quantity is bounded and smooth, so interpolating it inverts the index to about 1 in 10,000.
    """
    mean = np.linspace(0, 1, _GRID)[:, None].clip(1e-3, 1 - 1e-6) ** 2
    size = np.geomspace(1e-4, 1e4, 64) / (mean * (1 - mean))
    gap = optimistic_gittins(mean * size, (1 - mean) * size, gamma) - mean
    shares, squares = gap / _widest_gap(mean, gamma), size * gap**2 / (mean * (1 - mean))
    grid = np.linspace(0, 1, 4 * _GRID)
    # Polynomials do as well here as SciPy's splines, whose import takes longer than a year's run.
    curves = [
        np.polynomial.Chebyshev.fit(x, y, _DEGREE)(grid.clip(x.min(), x.max()))
        for x, y in zip(shares, squares, strict=True)
    ]
    return np.maximum(curves, 0.0)


@inlined
def gittins_room(level: float, mean: float, size: float, table: tuple) -> float:
    """The further tests at which a county's index falls to the level."""
    gamma, squares, largest = table
    gap = level - mean
    if gap <= 0:
        return np.inf
    # Most counties lie far below the level, which shows without reading the table.
    if largest * mean * (1 - mean) < size * gap**2:
        return -1.0
    share = gap / _widest_gap(mean, gamma)
    if not share < 1:
        return -1.0
    return bilinear(squares, math.sqrt(mean), share) * mean * (1 - mean) / gap**2 - size


@kernel
def _fill_gittins(problem: tuple) -> None:
    fill(gittins_room, problem)
