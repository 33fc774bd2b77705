"""What kits find: the reporting delay, diminishing returns and test errors."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require, require_between, require_whole
from testalloc.kernels import inlined, kernel, row_of, rows
from testalloc.kernels.elementary import exp, log
from testalloc.model.shipping import LONGEST_WAIT

USUAL_SATURATION = 0.5  # Chiu and Ndeffo-Mbah (2021) fit 0.50 to 0.63 across US states


@dataclass(frozen=True)
class World:
    """What a kit finds, and how soon anyone knows.

    Args:
        result_delay: Days that results are held. At 0, today's results inform tomorrow's kits.
        saturation: How fast positivity falls as testing widens, from 0 (not at all) to below 1.
        sensitivity: The share of infected people who test positive.
        specificity: The share of uninfected people who test negative.
        public_data_lag: The age in days of the routine counts shown to agents that see them.

    >>> round(World(sensitivity=0.8, specificity=0.99).chance_of_positive(0.1), 3)
    0.089
    """

    result_delay: int = 2
    saturation: float = USUAL_SATURATION
    sensitivity: float = 1.0
    specificity: float = 1.0
    public_data_lag: int = 7

    def __post_init__(self) -> None:
        require_whole("result_delay", self.result_delay, 0, LONGEST_WAIT)
        require_whole("public_data_lag", self.public_data_lag, 1, LONGEST_WAIT)
        require_saturation(self.saturation)
        require_between("sensitivity", self.sensitivity, 0, 1)
        require_between("specificity", self.specificity, 0, 1)
        require(
            self.sensitivity + self.specificity > 1,
            "sensitivity and specificity must sum to more than 1, or a positive means nothing.",
        )

    @cached_property
    def has_false_positives(self) -> bool:
        """Whether a kit can read positive for someone who is not infected."""
        return bool(np.any(self.specificity < 1))

    @cached_property
    def has_perfect_tests(self) -> bool:
        """Whether every kit reads rightly."""
        return bool(np.all(self.sensitivity == 1)) and not self.has_false_positives

    def chance_of_positive(self, infected: Any) -> Any:
        """The chance that a kit reads positive.

        Args:
            infected: The infected share of those tested, as a number or an array.
        """
        if self.has_perfect_tests:
            return infected
        return infected * (self.sensitivity + self.specificity - 1) + (1 - self.specificity)

    def infected_among(self, kits: Any, positives: Any) -> Any:
        """An unbiased estimate of the infected people among those tested (Rogan and Gladen).

        Args:
            kits: The number used.
            positives: Those that read positive.
        """
        if self.has_perfect_tests:
            return positives
        real = positives - (1 - self.specificity) * kits
        return real / (self.sensitivity + self.specificity - 1)


def require_saturation(saturation: float) -> None:
    """Refuse a saturation outside its range."""
    require(0 <= saturation < 1, f"saturation must be from 0 to below 1, not {saturation}.")


def dilution(
    kits: Counts, routine_tests: Floats | None, saturation: float | Floats
) -> Floats | float:
    """The kits' mean positivity as a share of the county's: T((1 + k/T)^(1−n) − 1) / k.

    Args:
        kits: k, the kits used in a day, shaped (replications, counties).
        routine_tests: T, the tests that each county does anyway in a day.
        saturation: n, for all replications or shaped (replications, 1).

    >>> dilution(np.array([[0, 300]]), np.array([100.0, 100.0]), 0.5).round(3).tolist()
    [[0.5, 0.333]]
    """
    if routine_tests is None or not (isinstance(saturation, np.ndarray) or saturation):
        return 1.0
    share = np.empty(kits.shape)
    _dilution(kits, rows(routine_tests), rows(saturation), share)
    return share


@inlined
def _half_dilution(load: float) -> float:
    """`diluted` in closed form for the usual saturation."""
    return 1 / (1 + math.sqrt(1 + load))


@inlined
def diluted(load: float, saturation: float) -> float:
    """`dilution` for one county, whose `load` is its kits over its routine tests.

    At tiny loads the formula subtracts two nearly equal numbers, so its series is used there.
    """
    series = (1 - saturation) * (1 - saturation * load * (1 / 2 - (1 + saturation) * load / 6))
    return series if load < 1e-4 else (exp((1 - saturation) * log(1 + load)) - 1) / load


# For 125 replications of 67 counties, 3 times as fast as NumPy at a saturation of ½, and else 1.5.
@kernel
def _dilution(kits: Counts, routine_tests: Floats, saturations: Floats, share: Floats) -> None:
    for replication in range(len(kits)):
        sent, tests = kits[replication], row_of(routine_tests, replication)
        saturation = row_of(saturations, replication)[0]
        if saturation == 0.5:
            for county in range(len(sent)):
                share[replication, county] = _half_dilution(sent[county] / tests[county])
        else:
            for county in range(len(sent)):
                share[replication, county] = diluted(sent[county] / tests[county], saturation)
