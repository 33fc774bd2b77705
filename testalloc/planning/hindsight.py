"""Scoring past shipments and forecasts on the routine tests that followed them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.model.world import World
from testalloc.planning.history import History, positivity
from testalloc.planning.outlook import WEEK
from testalloc.planning.yields import Estimate, Yields
from testalloc.reporting import words

_BLOCK_DAYS = 28  # a wave makes neighbouring weeks alike, so they are resampled together
_FEWEST_PLANS = 4  # fewer have too few orders to resample
_RESAMPLES = 4000


@dataclass(frozen=True, eq=False)
class Hindsight:
    """What happened after each date.

    Args:
        history: The whole table.
        days: How long a shipment lasts.
        saturation: How fast positivity is taken to fall as testing widens.
        test: Gives the kits' sensitivity.
    """

    history: History
    days: int
    saturation: float
    test: World

    @property
    def method(self) -> str:
        """How shipments are scored, in words."""
        return (
            "No kits were really sent. Each shipment is scored on the routine tests and positivity "
            f"of the {words.count(self.days, 'day')} after its plan, at a saturation of "
            f"{self.saturation:g}: the first kits find {1 - self.saturation:.0%} of routine "
            "positivity, and later ones less."
        )

    def yields(self, day: pd.Timestamp, sites: list[int]) -> Yields:
        """What kits that were planned on a day would have found at some of the sites."""
        tests, positives = self.totals(day, self.days)
        rates = np.nan_to_num(positivity(tests, positives))
        if not self.history.counts_tests and self.history.volume is not None:
            tests = self.days * self.history.volume[-1]
        return Yields(rates[sites], tests[sites].clip(self.days), self.saturation, self.test)

    def next_weeks_positivity(self, day: pd.Timestamp) -> Floats:
        """As each site measured it; NaN where it ran no tests, or the table ends too soon."""
        complete = day + pd.Timedelta(days=WEEK) <= self.history.dates[-1]
        return positivity(*self.totals(day, WEEK)) * (1 if complete else np.nan)

    def totals(self, day: pd.Timestamp, days: int) -> tuple[Floats, Floats]:
        """Each site's routine tests and positives in so many days after a day."""
        return self.history.totals((day - self.history.dates[0]).days + 1, days)


def gain_interval(found: Floats, usual: Floats, days: int) -> Estimate:
    """The gain over the usual shares, with a 90% interval from resampling plans in blocks.

    Args:
        found: The positives of each of a policy's shipments, in order.
        usual: Those of the usual shares.
        days: The days between shipments.
    """
    plans = len(found)
    gain = found.sum() / usual.sum() - 1 if usual.any() else np.nan
    if plans < _FEWEST_PLANS or not usual.any():
        return Estimate(gain, np.nan, np.nan)
    block = int(np.clip(round(_BLOCK_DAYS / days), 1, plans // _FEWEST_PLANS))
    starts = np.random.default_rng(0).integers(plans, size=(_RESAMPLES, -(-plans // block), 1))
    # Blocks wrap round from the last plan to the first, so that every plan is drawn equally often.
    drawn = ((starts + np.arange(block)) % plans).reshape(_RESAMPLES, -1)[:, :plans]
    ours, theirs = found[drawn].sum(axis=1), usual[drawn].sum(axis=1)
    gains = ours[theirs > 0] / theirs[theirs > 0] - 1
    return Estimate.of(gain, gains)


def forecast_errors(plans: pd.DataFrame) -> dict[str, float]:
    """The forecast's mean error beside that of repeating last week, and its intervals' coverage.

    Args:
        plans: As in `Backtest.plans`.
    """
    measured = plans.dropna(subset="rate_after")
    paired = measured.dropna(subset="rate_before")
    error, naive = (
        (paired[c] - paired["rate_after"]).abs().mean() for c in ("rate", "rate_before")
    )
    covered = measured["rate_after"].between(measured["rate_low"], measured["rate_high"])
    return {
        "error": float(error),
        "naive_error": float(naive),
        "ratio": float(error / naive) if naive else np.nan,
        "coverage": float(covered.mean()),
    }
