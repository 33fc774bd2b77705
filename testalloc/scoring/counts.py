"""Scores that count results."""

import math
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require_between
from testalloc.model.environment import Environment, Outcome
from testalloc.model.world import best_allocation, dilution
from testalloc.scoring.base import ScoringStrategy


class PositivesScore(ScoringStrategy):
    """Positives found."""

    name = "positives"
    unit = "positives"

    def score_run(self, run: Environment) -> Counts:
        return run.positives


@dataclass(eq=False)
class LinearScore(ScoringStrategy):
    """`positive` (V_p) points for each positive and `negative` (V_n) for each negative."""

    name = "linear"

    positive: float = 10
    negative: float = 1

    def __post_init__(self) -> None:
        require_between("positive", self.positive, -math.inf, math.inf)
        require_between("negative", self.negative, -math.inf, math.inf)

    def score_run(self, run: Environment) -> Floats:
        return linear(run.positives, run.kits, self.positive, self.negative)


def linear(positives: Counts | Floats, kits: Counts | Floats, v_p: float, v_n: float) -> Floats:
    return float(v_p) * positives + float(v_n) * (kits - positives)


@dataclass(eq=False)
class RunningTotalScore(ScoringStrategy):
    """V_p × the sum over days of positives so far: what the 2020 study's program computed."""

    name = "running-total"

    positive: float = 10

    def __post_init__(self) -> None:
        require_between("positive", self.positive, -math.inf, math.inf)

    def score_day(self, outcome: Outcome) -> Floats:
        days_counted = self.briefing.days - outcome.result.day
        return float(self.positive * days_counted) * outcome.result.positives


class RegretScore(ScoringStrategy):
    """True positives expected of each day's best whole-box allocation, less the agent's."""

    name = "regret"
    higher_is_better = False
    unit = "true positives missed"

    def score_day(self, outcome: Outcome) -> Floats:
        tests, saturation = outcome.routine_tests, outcome.world.saturation
        best = best_allocation(outcome.rates, tests, saturation, outcome.limits)
        # Ties are shared in fractions of a box, which yield as much as the whole boxes do.
        whole = outcome.limits.ship(best, len(best), self.rng)
        reach = whole * dilution(whole, tests, saturation) - outcome.result.kits * outcome.dilution
        return outcome.world.sensitivity * np.vecdot(reach, outcome.rates)
