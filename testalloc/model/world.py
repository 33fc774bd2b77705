"""What kits find: delay, diminishing returns and test errors, and the best use of a day's kits."""

import math
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Amount, Counts, Floats
from testalloc.base.errors import require, require_between, require_whole
from testalloc.kernels import inlined, kernel, row_of, rows
from testalloc.kernels.elementary import exp, log
from testalloc.kernels.waterfill import WaterFill, fill
from testalloc.model.shipping import Limits

USUAL_SATURATION = 0.5  # Chiu and Ndeffo-Mbah (2021) fit 0.50 to 0.63 across US states
_NO_SATURATION = 1e-9


@dataclass(frozen=True)
class World:
    """With a `result_delay` of 0, today's results inform tomorrow's kits."""

    result_delay: int = 2
    saturation: float = USUAL_SATURATION
    sensitivity: float = 1.0
    specificity: float = 1.0
    public_data_lag: int = 7

    def __post_init__(self) -> None:
        require_whole("result_delay", self.result_delay, 0, 365)
        require_whole("public_data_lag", self.public_data_lag, 1, 365)
        require_saturation(self.saturation)
        require_between("sensitivity", self.sensitivity, 0, 1)
        require_between("specificity", self.specificity, 0, 1)
        require(
            self.sensitivity + self.specificity > 1,
            "sensitivity and specificity must sum to more than 1, or a positive means nothing.",
        )

    def chance_of_positive(self, infected: Amount) -> Amount:
        """The chance that a kit reads positive, given the infected share of those tested."""
        if self.sensitivity == self.specificity == 1:
            return infected
        return infected * (self.sensitivity + self.specificity - 1) + (1 - self.specificity)

    def infected_among(self, kits: Counts, positives: Counts) -> Counts | Floats:
        """An unbiased estimate of the infected people among those tested (Rogan and Gladen)."""
        if self.sensitivity == self.specificity == 1:
            return positives
        real = positives - (1 - self.specificity) * kits
        return real / (self.sensitivity + self.specificity - 1)


def require_saturation(saturation: float) -> None:
    require(0 <= saturation < 1, f"saturation must be from 0 to below 1, not {saturation}.")


def dilution(kits: Counts, routine_tests: Floats | None, saturation: float) -> Floats | float:
    """The kits' mean positive rate as a share of the county's: T((1 + k/T)^(1−n) − 1) / k.

    >>> dilution(np.array([[0, 300]]), np.array([100.0, 100.0]), 0.5).round(3).tolist()
    [[0.5, 0.333]]
    """
    if routine_tests is None or saturation == 0:
        return 1.0
    share = np.empty(kits.shape)
    _dilution(kits, rows(routine_tests), float(saturation), share)
    return share


def best_allocation(
    rates: Floats, routine_tests: Floats | None, saturation: float, limits: Limits
) -> Floats:
    """The whole-box allocation that finds the most, with exact ties shared in fractions."""
    rates = rows(rates)
    tests = rows(np.ones(rates.shape[1]) if routine_tests is None else routine_tests)
    # Counting in boxes makes each step one unit. Rows are alike, so they share one search.
    in_boxes = (limits.boxes, 1, *limits.packed[2:])
    search = WaterFill(_fill_square_root if saturation == 0.5 else _fill_any_power)
    boxes = search(rates, tests / limits.box_size, float(saturation), in_boxes)
    return boxes * limits.box_size


@inlined
def _half_dilution(load: float) -> float:
    """`diluted` in closed form for the usual saturation."""
    return 1 / (1 + math.sqrt(1 + load))


@inlined
def diluted(load: float, saturation: float) -> float:
    """Dilution at a load of k/T. A short series replaces the formula where that loses digits."""
    series = (1 - saturation) * (1 - saturation * load * (1 / 2 - (1 + saturation) * load / 6))
    return series if load < 1e-4 else (exp((1 - saturation) * log(1 + load)) - 1) / load


@kernel
def _dilution(kits: Counts, routine_tests: Floats, saturation: float, share: Floats) -> None:
    for replication in range(len(kits)):
        sent, tests = kits[replication], row_of(routine_tests, replication)
        if saturation == 0.5:
            for county in range(len(sent)):
                share[replication, county] = _half_dilution(sent[county] / tests[county])
        else:
            for county in range(len(sent)):
                share[replication, county] = diluted(sent[county] / tests[county], saturation)


@inlined
def _last_box_square_root(level: float, rate: float, tests: float, _: float) -> float:
    """The box from k to k + 1 finds p√T(√(T+k+1) − √(T+k)); this solves that for k."""
    ratio = rate * math.sqrt(tests) / level
    return ((ratio - 1 / ratio) / 2) ** 2 - tests if ratio > 1 else -1.0


@inlined
def _last_box_any_power(level: float, rate: float, tests: float, saturation: float) -> float:
    """The marginal yield crosses the level inside one box; that box's own yield decides it."""
    power = log(rate * (1 - saturation) / level) / max(saturation, _NO_SATURATION)
    box = np.floor(max(tests * (exp(min(power, 40.0)) - 1), 0.0))
    start = exp(-saturation * log(1 + box / tests))
    found = rate * start * diluted(1 / (tests + box), saturation)
    return box if found >= level else box - 1


@kernel
def _fill_square_root(problem: tuple) -> None:
    fill(_last_box_square_root, problem)


@kernel
def _fill_any_power(problem: tuple) -> None:
    fill(_last_box_any_power, problem)
