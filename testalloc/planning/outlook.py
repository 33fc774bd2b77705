"""Each site's positivity over the coming week, with an interval that past weeks calibrate."""

from dataclasses import dataclass, replace

import numpy as np

from testalloc.agents.forecast.model import Forecast
from testalloc.base.arrays import Floats

WEEK = 7
COVERAGE = 0.9  # a few weeks of errors can place its ends, which they could not for 95%
TAILS = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
NORMAL_REACH = 1.645  # standard deviations either side of the mean that cover 90%

# An interval's width averages what past errors call for with what the forecast claims. The claim
# counts as this many errors, so that the first few do not set the width alone.
_PRIOR_MISSES = 20
WEEKS_KEPT = 12  # long enough to steady a quantile, short enough to follow a change of variant
_MOST_VARIANCE = 2  # of a log rate: beyond it an interval already runs from nothing to tenfold


@dataclass(frozen=True, eq=False)
class Outlook:
    """The forecast of routine positivity for one week.

    Args:
        rate: Each site's most likely positivity.
        own_variance: The variance of its logarithm that is the site's alone.
        shared_variance: The variance of its logarithm that all sites have in common.
        weekly_tests: The routine tests that the site is expected to run in the week.
        reach: The standard deviations either side that an interval needs to cover 90%.
    """

    rate: Floats
    own_variance: Floats
    shared_variance: float
    weekly_tests: Floats | float
    reach: float = NORMAL_REACH

    @classmethod
    def of(cls, forecast: Forecast, weekly_tests: Floats | float) -> "Outlook":
        """The outlook that a forecast of one replication gives, before calibration."""
        variance = forecast.variance[0].clip(max=_MOST_VARIANCE)
        shared = float(min(forecast.shared_variance.mean(), variance.min()))
        return cls(np.exp(forecast.mean[0]).clip(0, 1), variance - shared, shared, weekly_tests)

    @property
    def widening(self) -> float:
        """How much larger than the forecast's own claim its recent errors have been."""
        return self.reach / NORMAL_REACH

    @property
    def noise(self) -> Floats:
        """How far chance alone moves each site's log rate, as a standard deviation.

        It is the sampling error of a week's tests. Where those are few, the forecast leans on other
        sites and earlier weeks, so it is never more than the forecast's own uncertainty.
        """
        precision = self.rate * self.weekly_tests / (1 - self.rate).clip(1e-9)
        return np.sqrt(self.own_variance / (1 + self.own_variance * precision))

    def interval(self) -> tuple[Floats, Floats]:
        """The 90% interval for the positivity that each site will measure."""
        low, high = (
            np.sqrt(self.rate) + side * self.reach * self._spread(side) for side in (-1, 1)
        )
        return low.clip(0) ** 2, high.clip(0, 1) ** 2

    def misses(self, tests: Floats, positives: Floats) -> Floats:
        """The error at each site that ran tests in the week, in standard deviations."""
        tested = tests > 0
        error = np.sqrt(positives[tested] / tests[tested]) - np.sqrt(self.rate[tested])
        return np.maximum(*(side * error / self._spread(side)[tested] for side in (-1, 1)))

    def calibrated(self, misses_by_week: list[Floats]) -> "Outlook":
        """With the reach that would have covered 90% of recent weeks (conformal prediction)."""
        misses = np.concatenate([np.empty(0), *misses_by_week[-WEEKS_KEPT:]])
        if not len(misses):
            return self
        reaches = np.array([np.quantile(misses, COVERAGE), NORMAL_REACH])
        return replace(self, reach=float(np.average(reaches, weights=[len(misses), _PRIOR_MISSES])))

    def _spread(self, side: int) -> Floats:
        """Below the rate (-1) or above it (1), as a standard deviation of its square root.

        On that scale a week with no positives is an ordinary outcome. The forecast errs by a
        factor, so there is more room above it than below.
        """
        log_reach = side * NORMAL_REACH * np.sqrt(self.own_variance + self.shared_variance)
        of_forecast = self.rate * (np.expm1(log_reach / 2) / NORMAL_REACH) ** 2
        of_sampling = (1 - self.rate) / self.weekly_tests / 4
        return np.sqrt(of_forecast + of_sampling + 1e-12)
