"""Shares in proportion to an upper bound on each rate."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from testalloc.agents.base import LearningAgent
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.kernels import inlined, kernel
from testalloc.kernels.elementary import exp
from testalloc.kernels.interpolation import bilinear
from testalloc.model.today import Today

_GRID = 129  # points a side, which makes the table right to about 1 in 10,000
_FEWEST_NEGATIVES = 0.02  # with fewer, the quantile is 1 to the last digit


@dataclass(eq=False)
class ProportionalUCBAgent(LearningAgent):
    """Shares ∝ BetaQuantile(`confidence`; x + 1, n − x), and 1 if untested (Chugg and Ho).

    Pending kits count as observations at the current mean. x is a county's positives in n tests.

    Args:
        confidence: Which quantile; a higher one favours the counties tested least.
        discount, window: How it forgets; see `LearningAgent`.
        label: Names its rows in the results.
    """

    name = "proportional-ucb"
    title = "Share by a high estimate"
    description = "Shares kits in proportion to a high estimate of each county's positivity."
    colour, marker = "#44bb99", "h"
    usual_discount = 0.5

    confidence: float = 0.92

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("confidence", self.confidence, 0.5, 0.9999)

    def distribute_test_kits(self, today: Today) -> Floats:
        tests = self.evidence.tests + today.pending
        positives = self.evidence.mean() * tests
        return beta_quantile(self.confidence, positives + 1, tests - positives)


def beta_quantile(confidence: float, a: Floats, b: Floats) -> Floats:
    """A Beta distribution's quantile, from a table that is fifty times as fast as solving for it.

    Args:
        confidence: The chance of lying below the quantile.
        a, b: The distributions' parameters, with a ≥ 1 and b ≥ 0.

    >>> beta_quantile(0.75, np.array([1.0]), np.array([2.0])).round(3).tolist()  # 1 − √0.25
    [0.5]
    """
    quantile = np.empty(a.size)
    _look_up(_standard_logits(confidence), a.ravel(), b.ravel(), quantile)
    return quantile.reshape(a.shape)


@inlined
def _spread(a: Any, b: Any) -> Any:
    """Near enough the standard deviation of the logit to keep the table smooth."""
    return np.sqrt(1 / a + 1 / b + 1 / b**2)


@cache
def _standard_logits(confidence: float) -> Floats:
    """The quantile's logit less log(a/b), in spreads, on a grid of a^−½ and (1 + b)^−½."""
    from scipy.special import betaincinv

    grid = np.linspace(0, 1, _GRID).clip(1e-4) ** -2
    a, b = grid[:, None], (grid - 1).clip(_FEWEST_NEGATIVES)
    logit = np.log(betaincinv(a, b, confidence) / betaincinv(b, a, 1 - confidence))
    return (logit - np.log(a / b)) / _spread(a, b)


@kernel
def _look_up(table: Floats, a: Floats, b: Floats, quantile: Floats) -> None:
    for i in range(len(a)):
        negatives = max(b[i], _FEWEST_NEGATIVES)
        standard = bilinear(table, 1 / math.sqrt(a[i]), 1 / math.sqrt(1 + negatives))
        quantile[i] = 1 / (1 + negatives / a[i] * exp(-standard * _spread(a[i], negatives)))
