"""The forecast model's fitted constants: one set, whatever results it is given.

`benchmarks/tune_forecast.py` searches for them, on regions that are kept apart from those on which
the agent is reported.
"""

from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats


@dataclass(frozen=True)
class Tuning:
    """Spreads and steps are standard deviations of log rates; a step is one day's change.

    What has `days` fades to 1/e in that time. An effect and its spread are the prior mean and
    standard deviation of a coefficient that is then learned. In a search, each constant is an array
    with a value for each replication.
    """

    # A county's own part: a lasting difference, and a deviation that fades.
    lasting_spread: float = 0.14
    lasting_days: float = 110.0
    first_spread: float = 0.28  # of the deviation, on the first day
    deviation_step: float = 0.034
    deviation_days: float = 27.0
    smallness: float = 0.066  # a step shrinks as a county's daily positives to this power
    jump_step: float = 0.14  # the further step in a county whose log testing has jumped by 1
    pace_certainty: float = 3.4  # the prior precision of the log of the learned pace of steps
    fading_certainty: float = 2.0  # the prior precision of the learned pace of fading
    pace_days: float = 12.0

    # What counties share: a level with a trend, and a smooth map.
    level_step: float = 0.041
    trend_step: float = 0.019
    trend_days: float = 15.0
    map_spread: float = 0.53
    map_days: float = 56.0

    # What the volume of routine testing says. The features are described in features.py.
    testing_effect: float = -0.35
    testing_spread: float = 0.59
    wave_effect: float = 0.81
    wave_spread: float = 0.46
    jump_effect: float = -0.036
    jump_spread: float = 0.3
    size_effect: float = 0.076
    size_spread: float = 0.1
    recent_days: float = 12.0
    usual_days: float = 59.0

    # How far a day's routine counts are trusted.
    routine_noise: float = 0.087
    routine_swing: float = 0.16  # what all counties share of a day's noise
    dispersion_days: float = 59.0
    outlier: float = 0.77  # in standard errors; a larger surprise counts as one of this size

    # How it explores.
    optimism: float = 1.2  # standard deviations added to a log rate
    caution: float = 1.7  # how fast that bonus falls as a county is given kits
    reach: float = 0.16  # how much more it explores counties that could use more kits
    trial_size: float = 4.6  # the multiple of an even share at which the fall is worked out


def column(value: float | Floats) -> Floats:
    """A constant shaped (1, 1), or (replications, 1) in a search, to go with arrays by county."""
    return np.asarray(value, dtype=float).reshape(-1, 1)


def side_by_side(*values: float | Floats) -> Floats:
    """Constants as the columns of one array."""
    return np.hstack(np.broadcast_arrays(*map(column, values)))
