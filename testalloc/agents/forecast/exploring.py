"""A bonus on each county's forecast for what its kits would teach."""

import math

import numpy as np

from testalloc.agents.forecast.model import Forecast
from testalloc.agents.forecast.tuning import Tuning, side_by_side
from testalloc.base.arrays import Floats
from testalloc.kernels import inlined, kernel, row_of, rows
from testalloc.kernels.elementary import exp, log
from testalloc.model.allocation import best_shipment
from testalloc.model.parts import Briefing
from testalloc.model.today import Today

# Added to the saturation in quadrature. With none, a county's first kits would use up its bonus.
_HEDGE = 0.25
_SHARE_MEMORY = 0.7  # of where earlier shipments went, so about the last three count
_LONGEST_GAP = 14  # days between shipments, beyond which it explores no less


class Explorer:
    """Ships on rates that are raised by some standard deviations of their doubt.

    A bonus shrinks as a county is given kits, just as their yield does. So the two are treated as
    one: the county is given the routine tests at which diminishing returns alone would cost as
    much, for a trial number of kits. The usual search for the best shipment then serves.

    Args:
        briefing: Gives the calendar, the uptake and the weights.
        tuning: Says how much to explore.

    Attributes:
        shares: Where recent shipments went. The doubt that matters is whether a county beats those.
    """

    def __init__(self, briefing: Briefing, tuning: Tuning) -> None:
        self._briefing, self._tuning, self._last_shipped = briefing, tuning, -1
        counties, weights = len(briefing.counties), briefing.weights
        self.shares: Floats = np.full((1, counties), 1 / counties)
        self._log_weights = np.zeros(counties) if weights is None else np.log(weights.clip(1e-12))

    def shipment(self, today: Today, forecast: Forecast, saturation: Floats) -> Floats:
        """Today's request, given a forecast that is relative to `shares`."""
        briefing, tuning = self._briefing, self._tuning
        # What is learned fades, so with rarer shipments fewer of them profit from it.
        gap = max(briefing.every, min(today.day - self._last_shipped, _LONGEST_GAP))
        trial = tuning.trial_size * max(briefing.uptake * today.kits, 1) / len(briefing.counties)
        constants = side_by_side(
            tuning.optimism * gap**-tuning.haste,
            tuning.caution,
            tuning.reach,
            trial,
            trial / briefing.every,
            briefing.reported,
            saturation,
        )
        rates, tests = np.empty((2, *briefing.shape))
        belief = forecast.mean, forecast.relative_variance, self._awaited(today)
        _add_bonus(*belief, *self._sizes(today), self._log_weights, constants, rates, tests)
        kits = best_shipment(briefing, today, rates, 0.5, tests)
        shares = kits / max(today.kits, 1)
        self.shares = shares + _SHARE_MEMORY * (self.shares - shares)
        self._last_shipped = today.day
        return kits

    def _awaited(self, today: Today) -> Floats:
        """The kits whose results are still to come."""
        if self._briefing.transit and today.on_the_road is not None:
            return rows(today.pending + self._briefing.uptake * today.on_the_road + today.stock)
        return rows(today.pending)

    def _sizes(self, today: Today) -> tuple[Floats, Floats]:
        """Routine tests, and their logs less the mean. Without any, kits never saturate."""
        if today.routine_tests is None:
            return rows(np.full_like(self._log_weights, np.inf)), rows(0 * self._log_weights)
        logs = np.log(rows(today.routine_tests))
        return rows(today.routine_tests), logs - logs.mean(axis=1, keepdims=True)


@inlined
def log_expected_rate(mean: Floats, variance: Floats) -> Floats:
    """The log of a lognormal rate's mean. No rate is above 1, but the order of those is kept."""
    log_rate = mean + variance / 2
    return log_rate - 0.9 * np.maximum(log_rate, 0.0)


@kernel
def _add_bonus(
    mean: Floats,
    variance: Floats,
    awaited: Floats,
    routine_tests: Floats,
    size: Floats,
    log_weights: Floats,
    constants: Floats,
    rates: Floats,
    tests: Floats,
) -> None:
    """Set the `rates` and `tests` whose best shipment at a saturation of ½ is the one wanted.

    Equal p(1 + k/T)^−n means equal p^(1/2n) (1 + k/T)^−½, and the search at ½ takes a tenth of the
    time. `best_shipment` multiplies by the weights, so they are raised to that power here too.
    """
    counties = range(len(log_weights))
    for r in range(len(rates)):
        optimism, caution, reach, trial, trial_a_day, reported, saturation = row_of(constants, r)
        pending, routine, log_size = row_of(awaited, r), row_of(routine_tests, r), row_of(size, r)
        hedged = math.sqrt(saturation**2 + _HEDGE**2)
        for m in counties:
            positives_a_kit = (1 - saturation) * reported * exp(min(mean[r, m], 0.0))
            doubt = 1 / (1 / variance[r, m] + positives_a_kit * pending[m])
            # To find a hot spot is worth more where diminishing returns leave room for more kits.
            bonus = optimism * math.sqrt(doubt) * exp(reach * saturation * log_size[m])
            learned = 1 - 1 / math.sqrt(1 + doubt * positives_a_kit * trial)
            tests[r, m] = caution * bonus * learned  # the fall in log yield, until the next loop
            rates[r, m] = log_expected_rate(mean[r, m] + bonus, variance[r, m]) + log_weights[m]
        highest = -np.inf
        for m in counties:
            highest = max(highest, rates[r, m])
        for m in counties:
            fall = tests[r, m] + saturation * log(1 + trial_a_day / routine[m])
            tests[r, m] = trial_a_day / (exp(min(max(fall / hedged, 1e-6), 20.0)) - 1)
            rates[r, m] = exp((rates[r, m] - highest) / (2 * hedged) - log_weights[m])
