"""What a day's counts of tests and positives say about log rates."""

import math
from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.dynamics import FIRST_KIT
from testalloc.agents.forecast.filter import View
from testalloc.base.arrays import Floats
from testalloc.kernels import kernel, row_of, rows
from testalloc.kernels.elementary import exp, log
from testalloc.model.world import World, dilution

_HIGHEST_RATE = 0.7  # nearer 1, a count's binomial variance would claim too much certainty


@dataclass(frozen=True, eq=False)
class Fit:
    """Counts set beside the belief. Each array is shaped (replications, counties).

    Args:
        expected: The positives that were expected, once the day's overall level is allowed for.
        spread: Their variance, as a multiple of a Poisson count's.
        surprise: How far the count lay from that, in standard errors.
        gain: The share of a surprise that a county's own parts take.
        slope, weight: As `Filter.update` takes them.
    """

    expected: Floats
    spread: Floats
    surprise: Floats
    gain: Floats
    slope: Floats
    weight: Floats


def as_poisson(
    log_rate: Floats, tests: np.ndarray, positives: np.ndarray, test: World
) -> tuple[Floats, Floats]:
    """The exposure and count of a Poisson draw that says as much as these tests do."""
    rate = np.exp(log_rate.clip(-20, math.log(_HIGHEST_RATE)))
    chance = test.chance_of_positive(rate)
    contrast = test.sensitivity + test.specificity - 1
    worth = rate * contrast**2 / (chance * (1 - chance))
    return worth * tests, worth * test.infected_among(tests, positives)


def dilute(
    view: View, used: np.ndarray, routine_tests: Floats, saturation: Floats, first_kit: Floats
) -> None:
    """Turn a view of log rates into one of the kits' log yield, linear about the saturation so far.

    Args:
        view: Changed in place.
        used: The kits that were used on its day.
        routine_tests: The tests that each county did anyway.
        saturation: As learned, shaped (replications, 1).
        first_kit: The filter's mean of log(1 − saturation), which may lie beyond the real range.
    """
    share = dilution(used, routine_tests, saturation)
    beyond_range = first_kit - np.log1p(-saturation)
    _dilute(rows(share), used / rows(routine_tests), beyond_range, view.mean, view.loading)


@kernel
def _dilute(share: Floats, load: Floats, beyond: Floats, mean: Floats, loading: Floats) -> None:
    for r in range(len(mean)):
        for m in range(mean.shape[1]):
            added = share[r, m] * load[r, m] + 1e-9
            # That of log(share) in log(1 − saturation), which is 1 for the first kit.
            slope = log(1 + added) * (1 + 1 / added)
            mean[r, m] += log(share[r, m]) + slope * beyond[r, 0]
            loading[r, FIRST_KIT, m] += slope


def compare(
    view: View, level_variance: Floats, exposure: Floats, found: Floats, noise: Floats
) -> Fit:
    """Set Poisson counts beside a view of the log rates.

    Args:
        view: The belief.
        level_variance: That of an ordinary county's log rate, shaped (replications, 1).
        exposure, found: From `as_poisson`.
        noise: The variance that the day adds to each log rate.
    """
    variance = view.own_variance + noise
    expected = exposure * np.exp(np.minimum(view.mean + variance / 2, 3.0))
    # All counties together first say where the level is, so that a surprise in the level is not
    # read as a surprise in each county.
    certainty = 1 / level_variance
    in_all = certainty + np.maximum(found.sum(axis=1, keepdims=True), 0)
    level = in_all / (certainty + expected.sum(axis=1, keepdims=True))
    expected *= level
    outputs = np.empty((5, *expected.shape))
    _match_gamma(expected, found, variance, view.own_variance, rows(np.log(level)), outputs)
    return Fit(expected, *outputs)


@kernel
def _match_gamma(
    expected: Floats,
    found: Floats,
    variance: Floats,
    own_variance: Floats,
    log_level: Floats,
    outputs: Floats,
) -> None:
    """Fill in the rest of a `Fit`, from the gamma distribution nearest to each lognormal prior.

    A Newton step on the log rate diverges when counts are large; this update is conjugate and
    cannot. A count corrected for false positives may be negative, so its pull is bounded.
    """
    spread, surprise, gain, slope, weight = (
        outputs[0],
        outputs[1],
        outputs[2],
        outputs[3],
        outputs[4],
    )
    for r in range(len(expected)):
        means, counts, doubts, shift = expected[r], found[r], variance[r], row_of(log_level, r)[0]
        for m in range(len(means)):
            spread[r, m] = 1 + means[m] * doubts[m]
            surprise[r, m] = (counts[m] - means[m]) / math.sqrt(means[m] * spread[r, m] + 1e-9)
            gain[r, m] = means[m] * own_variance[r, m] / spread[r, m]
        for m in range(len(means)):
            shape = 1 / (exp(doubts[m]) - 1)
            ratio = max(shape + counts[m], shape / 2) / (shape + means[m])
            weight[r, m] = means[m] * ratio / (1 + means[m] * ratio * doubts[m])
            slope[r, m] = log(ratio) / doubts[m] + weight[r, m] * (doubts[m] / 2 + shift)
