"""What a shipment is expected to find, and how sure that figure is."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.model.world import World, dilution
from testalloc.planning.outlook import TAILS, Outlook

# Published estimates of the saturation mostly lie from 0.25 to 0.8. A normal distribution around
# 0.5 with this spread puts 90% there, and a planner's own results can only narrow it.
_WIDEST_SATURATION_SD = 0.16
_MOST_SATURATION = 0.95  # at 1, further kits would find nothing at all
_POINTS = 41  # equally likely values that stand for a normal distribution
_NORMAL = np.array([NormalDist().inv_cdf((n + 0.5) / _POINTS) for n in range(_POINTS)])


@dataclass(frozen=True)
class Estimate:
    """A figure with its 90% range.

    Args:
        value: The central figure.
        low, high: The ends of the range.
    """

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, likely: Floats) -> "Estimate":
        """With the range of these equally likely values."""
        return cls(value, *np.quantile(likely, TAILS).tolist())


@dataclass(frozen=True, eq=False)
class Yields:
    """What kits find at each site while a shipment lasts.

    Args:
        rate: Routine positivity.
        routine_tests: The routine tests in those days; None if returns do not diminish.
        saturation: How fast positivity falls as testing widens.
        test: Gives the kits' sensitivity and specificity.
        held: Kits that the sites have already, which are used first.

    >>> yields = Yields(np.array([0.1]), np.array([100.0]), 0.5, World(sensitivity=0.8))
    >>> yields.found(np.array([300])).round(6).tolist()  # 0.8 × 0.1 × 100 × (√4 − 1)
    [8.0]
    """

    rate: Floats
    routine_tests: Floats | None
    saturation: float
    test: World
    held: Counts | int = 0

    def found(self, kits: Counts) -> Floats:
        """The true positives that these further kits find at each site."""
        return self.test.sensitivity * self._infected(kits)

    def false_positives(self, kits: Counts) -> float:
        """Among these further kits, at all sites together."""
        return float((1 - self.test.specificity) * (kits - self._infected(kits)).sum())

    def estimate(self, kits: Counts, outlook: Outlook, saturations: Floats) -> Estimate:
        """The true positives in all, with a range over the forecast and these saturations."""
        found = self.found(kits)
        total = float(found.sum())
        if not total:
            return Estimate(0.0, 0.0, 0.0)
        variance = outlook.shared_variance + ((found / total) ** 2 * outlook.own_variance).sum()
        errors = np.exp(outlook.widening * np.sqrt(variance) * _NORMAL)
        totals = [replace(self, saturation=each).found(kits).sum() for each in saturations]
        return Estimate.of(total, np.outer(totals, errors).clip(0, kits.sum()))

    def _infected(self, kits: Counts) -> Floats:
        used = self.held + np.outer([0, 1], kits)  # without these kits, and with them
        before, after = used * dilution(used, self.routine_tests, self.saturation)
        return self.rate * (after - before)


def likely_saturations(saturation: float, sd: float) -> Floats:
    """Equally likely values of the saturation.

    Args:
        saturation: As the forecast agent has it.
        sd: Its standard deviation.
    """
    return (saturation + min(sd, _WIDEST_SATURATION_SD) * _NORMAL).clip(0, _MOST_SATURATION)
