"""Shares that rise smoothly with the mean rate."""

import math
from dataclasses import dataclass

import numpy as np

from testalloc.agents.base import LearningAgent
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.model.today import Today

_COLDEST = 1e-9  # the temperature divides, so it cannot be 0


def softmax(values: Floats, temperature: float) -> Floats:
    """Shares in proportion to exp(value / temperature), along the last axis.

    Args:
        values: May be of any size without overflowing.
        temperature: The difference in value that makes a share e times as large.

    >>> softmax(np.array([1000.0, 1001.0]), 1).round(3).tolist()
    [0.269, 0.731]
    """
    weights = np.exp((values - values.max(axis=-1, keepdims=True)) / temperature)
    return weights / weights.sum(axis=-1, keepdims=True)


@dataclass(eq=False)
class SoftmaxAgent(LearningAgent):
    """Shares ∝ exp(mean / τ): Boltzmann exploration (Sutton and Barto).

    Args:
        temperature: τ. A county whose positivity is higher by this much gets e times the kits.
        prior_tests: Shrinks each mean toward the pooled rate, as that many more tests would.
        discount, window: How it forgets; see `LearningAgent`.
        label: Names its rows in the results.
    """

    name = "softmax"
    title = "Lean toward high positivity"
    description = "Sends every county some kits, and far more where more tests come back positive."
    colour, marker = "#cc79a7", "v"
    usual_discount = 0.9

    temperature: float = 0.005
    prior_tests: float = 200.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("temperature", self.temperature, _COLDEST, math.inf)
        require_between("prior_tests", self.prior_tests, 0, math.inf)

    def temperature_on(self, day: int) -> float:
        """The temperature on a day.

        Args:
            day: Days since the run's first, which is 0.
        """
        return self.temperature

    def distribute_test_kits(self, today: Today) -> Floats:
        return softmax(self.evidence.mean(self.prior_tests), self.temperature_on(today.day))


@dataclass(eq=False)
class AnnealingAgent(SoftmaxAgent):
    """Softmax that cools from `initial_temperature` toward `temperature`, as the study proposed.

    Args:
        initial_temperature: That of the first day.
        half_life: The days in which its excess over `temperature` halves.
        temperature, prior_tests, discount, window: As in `SoftmaxAgent`.
        label: Names its rows in the results.

    >>> AnnealingAgent(temperature=1, initial_temperature=5, half_life=7).temperature_on(14)
    2.0
    """

    name = "annealing"
    title = "Lean ever harder"
    description = (
        "Spreads kits widely at first, then leans ever harder toward counties where more tests "
        "come back positive."
    )
    colour, marker = "#aa4499", ">"

    initial_temperature: float = 0.02
    half_life: float = 7.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("initial_temperature", self.initial_temperature, _COLDEST, math.inf)
        require_between("half_life", self.half_life, 0.001, math.inf)

    def temperature_on(self, day: int) -> float:
        warmth = 0.5 ** (day / self.half_life)
        return warmth * self.initial_temperature + (1 - warmth) * self.temperature
