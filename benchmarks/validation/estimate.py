"""A figure with its interval."""

from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats

RESAMPLES = 4000


@dataclass(frozen=True)
class Estimate:
    """A figure, and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})".replace("-", "−")


def resampled_ratio(found: Floats, against: Floats, block: int) -> Estimate:
    """The ratio of two series' sums, with the periods resampled in runs of `block`.

    Neighbouring periods share an outbreak, so drawing them one by one would overstate certainty.
    """
    periods = len(found)
    firsts = np.random.default_rng(0).integers(periods, size=(RESAMPLES, -(-periods // block), 1))
    drawn = (firsts + np.arange(block)).reshape(RESAMPLES, -1)[:, :periods] % periods
    ratios = found[drawn].sum(axis=1) / against[drawn].sum(axis=1)
    return Estimate(found.sum() / against.sum(), *np.quantile(ratios, [0.025, 0.975]))
