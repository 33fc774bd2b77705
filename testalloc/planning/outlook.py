"""Each site's positivity over the coming week, with an interval that past weeks calibrate."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.model import Forecast
from testalloc.base.arrays import Floats

WEEK = 7
COVERAGE = 0.9

_NORMAL_REACH = 1.645
_PRIOR_MISSES = 20  # how many past errors the normal reach is worth
_WEEKS_KEPT = 12


@dataclass(frozen=True, eq=False)
class Outlook:
    """On a square-root scale, where a week with no positives is an ordinary outcome."""

    rate: Floats
    spread: Floats

    @classmethod
    def of(cls, forecast: Forecast, weekly_tests: Floats | float) -> "Outlook":
        variance = forecast.variance[0].clip(max=2)
        rate = np.exp(forecast.mean[0]).clip(0, 1)
        return cls(rate, np.sqrt(rate * np.expm1(variance) + (1 - rate) / weekly_tests + 1e-12) / 2)

    def interval(self, reach: float) -> tuple[Floats, Floats]:
        low, high = (np.sqrt(self.rate) + side * reach * self.spread for side in (-1, 1))
        return low.clip(0) ** 2, high.clip(0, 1) ** 2


class Calibration:
    """How many spreads it took to cover what happened in recent weeks (conformal prediction)."""

    def __init__(self) -> None:
        self._misses: deque[Floats] = deque(maxlen=_WEEKS_KEPT)

    def add(self, outlook: Outlook, tests: Floats, positives: Floats) -> None:
        tested = tests > 0
        error = np.sqrt(positives[tested] / tests[tested]) - np.sqrt(outlook.rate[tested])
        self._misses.append(np.abs(error) / outlook.spread[tested])

    @property
    def reach(self) -> float:
        misses = np.concatenate([np.empty(0), *self._misses])
        if not len(misses):
            return _NORMAL_REACH
        weights = [len(misses), _PRIOR_MISSES]
        return float(np.average([np.quantile(misses, COVERAGE), _NORMAL_REACH], weights=weights))
