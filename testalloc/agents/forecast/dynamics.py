"""What is believed before any result, and how rates move from day to day."""

import numpy as np

from testalloc.agents.forecast.features import EFFECTS, Features, Volume
from testalloc.agents.forecast.filter import Filter, Step
from testalloc.agents.forecast.matrices import diagonal
from testalloc.agents.forecast.noise import Dispersion, Fading, Pace
from testalloc.agents.forecast.tuning import Tuning, column, side_by_side
from testalloc.base.arrays import Floats

# The shared coefficients start with these; the features' effects and the map follow.
LEVEL = 0  # the log rate of an ordinary county
TREND = 1  # its change in a day
FIRST_KIT = 2  # log(1 − saturation): the first kit's yield as a share of the rate
LEADING_ROWS = 3

_TYPICAL_RATE, _LEVEL_SPREAD = 0.05, 1.5  # so from 0.25% to 100% is within two spreads
_FIRST_KIT_SPREAD = 0.35  # from a saturation of 0.5, two spreads reach 0 and 0.75
_FIRST_KIT_STEP = 0.015  # so that what was read into early results, at a poor guess, wears off


class Dynamics:
    """Gives the filter its prior and its steps in time, at paces that are learned.

    Args:
        shape: (replications, counties).
        features: Says how many terms the map has.
        tuning: The priors.
        saturation: The first guess.

    Attributes:
        pace, fading: How fast counties' own parts move, and how fast they fade.
        unrest: How fast the level and trend move, as a multiple of the tuning's variance.
        own_days: The days in which each of a county's two parts fades to 1/e.
    """

    def __init__(
        self, shape: tuple[int, int], features: Features, tuning: Tuning, saturation: float
    ) -> None:
        self._shape, self._tuning = shape, tuning
        *self._prior, self._move, self._noise = _shared_prior(tuning, features, saturation)
        self._shared_steps = [(np.eye(self._move.shape[1])[None], np.zeros_like(self._noise))]
        self.own_days = side_by_side(tuning.lasting_days, tuning.deviation_days)
        self.pace, self.fading = Pace(shape, tuning), Fading(shape, tuning)
        # It starts open-minded and may fall far, as some tables hold rates that hardly move.
        self.unrest = Dispersion((shape[0], 1), prior_days=2, days=24, least=0.001)

    def new_filter(self) -> Filter:
        """The belief before any result."""
        mean, spread = self._prior
        own_spread = side_by_side(self._tuning.lasting_spread, self._tuning.first_spread)
        return Filter(mean, spread, own_spread, self._shape)

    def step(self, days: int, volume: Volume) -> Step:
        """What so many days do, given routine testing at their end."""
        kept = np.exp(-days * self.fading.factor / self.own_days)
        renewed = -np.expm1(-2 * days / self.own_days)
        lasting = renewed[:, :1] * column(self._tuning.lasting_spread) ** 2
        steps = renewed[:, 1:] / -np.expm1(-2 / self.own_days[:, 1:])  # `days`, less what fades
        return Step(*self._shared_step(days), kept, (lasting, self._deviations(steps, volume)))

    def _shared_step(self, days: int) -> tuple[Floats, Floats]:
        while len(self._shared_steps) <= days:
            move, noise = self._shared_steps[-1]
            noise = self._move @ noise @ self._move.mT + self._noise
            self._shared_steps.append((self._move @ move, noise))
        move, noise = self._shared_steps[days]
        if (self.unrest.factor != 1).any():  # until then, one matrix serves all replications
            noise = noise + np.zeros((self._shape[0], 1, 1))
            noise[:, :FIRST_KIT, :FIRST_KIT] *= self.unrest.factor[..., None]
        return move, noise

    def _deviations(self, steps: Floats, volume: Volume) -> Floats:
        """The variance that so many steps add to each county's deviation."""
        tuning = self._tuning
        variance = steps * column(tuning.deviation_step) ** 2 * np.exp(self.pace.log)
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
    move[:, LEVEL, TREND], noise[:, LEVEL, LEVEL] = 1.0, np.ravel(tuning.level_step) ** 2
    noise[:, FIRST_KIT, FIRST_KIT] = _FIRST_KIT_STEP**2
    return mean.copy(), spread, move, noise
