"""Scores that count results."""

import math
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require_between
from testalloc.model.environment import Environment, Outcome
from testalloc.scoring.base import ScoringStrategy


class PositivesScore(ScoringStrategy):
    """Kits that read positive, false positives included.

    Args:
        label: Names its rows in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.
    """

    name = "positives"
    title = "Positives found"
    goal = "finding positives"
    description = "The number of kits that came back positive."
    unit = "positives"

    def score_run(self, run: Environment) -> Counts:
        return run.positives


class TruePositivesScore(ScoringStrategy):
    """The positives that are expected to be real, with `false_positives` beside them.

    Args:
        label: Names its rows in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.
    """

    name = "true-positives"
    title = "True positives found"
    goal = "finding infected people"
    description = "Kits that came back positive for someone who really was infected."
    unit = "true positives"

    def score_day(self, outcome: Outcome) -> Floats | Counts:
        return outcome.true_positives

    def details(self, run: Environment) -> dict[str, Floats]:
        return {"false_positives": run.positives - self.total(run)}


class WastedKitsScore(ScoringStrategy):
    """Kits that nobody took up, or that expired. `left_in_stock` counts those unused at the end.

    Args:
        label: Names its rows in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.
    """

    name = "wasted-kits"
    title = "Kits wasted"
    goal = "wasting the fewest kits"
    description = "Kits that were delivered but never used, or that expired on the shelf."
    higher_is_better = False
    unit = "kits"

    def score_run(self, run: Environment) -> Counts:
        return run.wasted

    def details(self, run: Environment) -> dict[str, Floats]:
        left = run.stockroom.in_stock if run.stockroom else np.zeros(self.briefing.shape)
        return {"left_in_stock": 1.0 * left}


@dataclass(eq=False)
class LinearScore(ScoringStrategy):
    """Points for each positive result, and for each negative one.

    Args:
        positive: V_p, the points for a positive.
        negative: V_n, the points for a negative.
        label: Names its rows in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.

    >>> import testalloc as ta
    >>> rates, score = ta.RandomTestKitEvaluator([0.0, 1.0]), LinearScore(positive=10, negative=1)
    >>> days = {"start": "2021-01-01", "end": "2021-01-01", "kits_per_day": 100}
    >>> ta.Simulation(rates, [ta.NaiveAgent()], [score], **days).run().summary["mean"].item()
    550.0
    """

    name = "linear"
    title = "Points for results"
    goal = "points earned by test results"
    description = "A set number of points for each positive result, and another for each negative."

    positive: float = 10
    negative: float = 1

    def __post_init__(self) -> None:
        require_between("positive", self.positive, -math.inf, math.inf)
        require_between("negative", self.negative, -math.inf, math.inf)

    def score_run(self, run: Environment) -> Floats:
        return linear(run.positives, run.kits, self.positive, self.negative)


def linear(positives: Counts | Floats, kits: Counts | Floats, v_p: float, v_n: float) -> Floats:
    """The linear score of these counts.

    >>> linear(3, 10, 10, 1)
    37.0
    """
    return float(v_p) * positives + float(v_n) * (kits - positives)


@dataclass(eq=False)
class RunningTotalScore(ScoringStrategy):
    """V_p × the sum over days of positives so far: what the 2020 study's program computed.

    Args:
        positive: V_p, the points that a positive earns on each day from then on.
        label: Names its rows in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.
    """

    name = "running-total"
    title = "Points for early positives"
    goal = "finding positives early"
    description = "Each positive earns points on every day from then on, so early finds count more."

    positive: float = 10

    def __post_init__(self) -> None:
        require_between("positive", self.positive, -math.inf, math.inf)

    def score_day(self, outcome: Outcome) -> Floats:
        days_counted = self.briefing.days - outcome.result.day
        return float(self.positive * days_counted) * outcome.result.positives
