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
    lasting_spread: float = 0.21
    lasting_days: float = 200.0
    first_spread: float = 0.32  # of the deviation, on the first day
    deviation_step: float = 0.036
    deviation_days: float = 33.0
    jump_step: float = 0.13  # the further step in a county whose log testing has jumped by 1
    pace_certainty: float = 1.3  # the prior precision of the log of the learned pace of steps
    pace_days: float = 11.0

    # What counties share: a level with a trend, and a smooth map.
    level_step: float = 0.043
    trend_step: float = 0.027
    trend_days: float = 9.6
    map_spread: float = 0.59
    map_days: float = 69.0

    # What the volume of routine testing says. The features are described in features.py.
    testing_effect: float = -0.34
    testing_spread: float = 0.53
    wave_effect: float = 0.74
    wave_spread: float = 0.73
    jump_effect: float = 0.032
    jump_spread: float = 0.35
    size_effect: float = 0.075
    size_spread: float = 0.14
    recent_days: float = 11.0
    usual_days: float = 58.0

    # How far a day's routine counts are trusted.
    routine_noise: float = 0.06
    routine_swing: float = 0.17  # what all counties share of a day's noise
    outlier: float = 1.1  # in standard errors; a larger surprise counts as one of this size

    # How it explores.
    optimism: float = 1.1  # standard deviations added to a log rate, with daily shipments
    haste: float = 0.21  # optimism falls as the days between shipments to this power
    caution: float = 2.4  # how fast the bonus falls as a county is given kits
    reach: float = 0.08  # how much more it explores counties that could use more kits
    trial_size: float = 7.1  # the multiple of an even share at which the fall is worked out


def column(value: float | Floats) -> Floats:
    """A constant shaped (1, 1), or (replications, 1) in a search, to go with arrays by county."""
    return np.asarray(value, dtype=float).reshape(-1, 1)


def side_by_side(*values: float | Floats) -> Floats:
    """Constants as the columns of one array."""
    table = np.empty((max(np.size(value) for value in values), len(values)))
    for place, value in enumerate(values):
        table[:, place] = np.ravel(value)
    return table
