"""Probability matching."""

import math
from dataclasses import dataclass

import numpy as np

from testalloc.agents.base import LearningAgent
from testalloc.base.arrays import Counts, Floats
from testalloc.kernels import inlined, kernel, reordered
from testalloc.kernels.draws import beta_odds, multinomial, seed_from, stirling_rest
from testalloc.kernels.elementary import exp, log
from testalloc.kernels.leader import reward_leaders
from testalloc.model.today import Today

_FEW_BOXES = 16  # up to here, drawing for each box is quicker than integrating
_STEP = 0.5  # of the sharpest posterior's spread, which keeps the total error near 1 in 10,000
_APPROACH = 0.75  # of the way to the next posterior, so that no long step ends on a steep slope
_NEGLIGIBLE = 1e-5  # a chance that all lie lower, at which the integral stops: below that error
_SPREADS = 4.6  # a normal tail beyond this holds 2 in a million
_TAIL = 7.0  # with few counts the tail is exponential instead, and this far further holds e⁻⁷ of it
_STILL_OPEN = 0.002  # while all lie lower with this chance, steps follow the density of the best
_HAZARD_STEP = 0.7  # so that this chance falls by at most half in a step
_LEAST_BELOW = 1e-9  # it is divided by, and rounding could take it below 0
_NO_CHANCE = 1e-12  # smaller chances are rounding error, and may be negative


@dataclass(eq=False)
class ThompsonAgent(LearningAgent):
    """Each kit goes to the county with the top draw from its Beta(1 + x, 1 + n − x) posterior.

    Thompson (1933). For many kits, one multinomial draw over each county's chance of being best
    has the same distribution. x is a county's positives in n tests.

    Args:
        discount, window: How it forgets; see `LearningAgent`.
        label: Names its rows in the results.
    """

    name = "thompson"
    title = "Share by chance of being worst hit"
    description = "Shares kits by each county's chance of having the highest positivity."
    colour, marker = "#0072b2", "o"
    usual_discount = 0.97

    def distribute_test_kits(self, today: Today) -> Counts | Floats:
        a = 1 + self.evidence.positives
        b = 2 + self.evidence.tests - a
        if today.limits.boxes > _FEW_BOXES:
            return multinomial(self.rng, today.limits.boxes, chance_of_best(a, b))
        won = np.zeros(a.shape)
        for _ in range(today.limits.boxes):
            reward_leaders(0, beta_odds(seed_from(self.rng), a, b), False, 1.0, won)
        return won


@inlined
def _log_gamma_rest(x: float) -> float:
    """`stirling_rest`, stepped up by one so that it is accurate down to x = 1."""
    return stirling_rest(x + 1) + (x + 0.5) * log(1 + 1 / x) - 1


def chance_of_best(a: Floats, b: Floats) -> Floats:
    """For each row of Beta(a, b) posteriors with a, b ≥ 1, the chance that each is the largest.

    In logit space, P(i is best) = ∫ fᵢ ∏ Fⱼ. The integrals run from the top down, in steps that
    follow the sharpest posterior nearby, and stop once the best almost surely lies above. For
    1,000 kits, this is 200 times as fast as drawing from NumPy's Beta for each.

    Args:
        a, b: Shaped (replications, counties).

    >>> chance_of_best(np.array([[2.0, 1.0]]), np.ones((1, 2))).round(3).tolist()
    [[0.667, 0.333]]
    """
    chances = np.empty(a.shape)
    _integrate_rows(a, b, chances, np.empty((7, a.shape[1])))
    return chances


@kernel
def _integrate_rows(a: Floats, b: Floats, chances: Floats, work: Floats) -> None:
    for replication in range(len(a)):
        _integrate(a[replication], b[replication], chances[replication], work)


@reordered
def _integrate(a: Floats, b: Floats, chance: Floats, work: Floats) -> None:
    """One row's chances. `work` holds, for each county at the current logit x:

    log_scale: the log of its density's constant; top: the logit above which it hardly lies;
    step: the step that its density needs; density and slope: f and f′; below: F; hazard: f / F.
    """
    log_scale, top, step, density = work[0], work[1], work[2], work[3]
    slope, below, hazard = work[4], work[5], work[6]
    x = bottom = -np.inf
    for i in range(len(a)):
        size = a[i] + b[i]
        log_a, log_b, log_size = log(a[i]), log(b[i]), log(size)
        log_scale[i] = ((size - 0.5) * log_size - (a[i] - 0.5) * log_a - (b[i] - 0.5) * log_b) + (
            _log_gamma_rest(size) - _log_gamma_rest(a[i]) - _log_gamma_rest(b[i])
        )
        spread = math.sqrt(1 / a[i] + 1 / b[i])
        top[i] = log_a - log_b + _SPREADS * spread + _TAIL / b[i]
        step[i], below[i] = _STEP * spread, 1.0
        # Until the integral starts, `hazard` holds the logit below which the county hardly lies.
        hazard[i] = log_a - log_b - _SPREADS * spread - _TAIL / a[i]
        chance[i] = density[i] = slope[i] = 0.0
    for i in range(len(a)):
        x, bottom = max(x, top[i]), max(bottom, hazard[i])

    # Each interval is a trapezoid with an end correction from the slopes: fourth order on any grid.
    width, all_below = 0.0, 1.0
    while all_below > _NEGLIGIBLE:
        log_q = -log(1 + exp(x))
        log_p, p = x + log_q, 1 - exp(log_q)
        all_below, total_hazard, nearest = 1.0, 0.0, np.int64(2**62)
        for i in range(len(a)):
            f = exp(log_scale[i] + a[i] * log_p + b[i] * log_q) / math.sqrt(2 * math.pi)
            rise = f * (a[i] - (a[i] + b[i]) * p)
            area = width * ((f + density[i]) / 2 + width * (rise - slope[i]) / 12)
            density[i], slope[i], below[i] = f, rise, max(below[i] - area, _LEAST_BELOW)
            hazard[i] = f / below[i]
            all_below *= below[i]
            total_hazard += hazard[i]
            # Positive floats sort like their bits, and an integer minimum vectorises.
            nearest = min(
                nearest, np.float64(max(step[i], _APPROACH * (x - top[i]))).view(np.int64)
            )
        all_below = all_below if x > bottom else 0.0
        before, width = width, np.int64(nearest).view(np.float64)
        if all_below > _STILL_OPEN:  # the best of many is sharper than any one of them
            width = min(width, _HAZARD_STEP / total_hazard)
        if all_below <= _NEGLIGIBLE:
            width = 0.0
        weight, lean = all_below * (before + width) / 2, all_below * (before**2 - width**2) / 12
        for i in range(len(a)):
            change = slope[i] / below[i] + hazard[i] * (total_hazard - hazard[i])
            chance[i] += weight * hazard[i] + lean * change
        x -= width

    total = 0.0
    for i in range(len(a)):
        chance[i] = chance[i] if chance[i] > _NO_CHANCE else 0.0
        total += chance[i]
    for i in range(len(a)):
        chance[i] /= total
