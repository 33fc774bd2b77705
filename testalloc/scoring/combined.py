"""Scores made from other scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import require, require_between
from testalloc.model.environment import Environment, Outcome
from testalloc.places.by_county import ByCounty, by_county, named
from testalloc.scoring.base import ScoringStrategy, by_replication


@dataclass(eq=False)
class BlendedScore(ScoringStrategy):
    """A weighted sum of scores. Those for which lower is better are subtracted."""

    name = "blend"

    parts: Sequence[tuple[ScoringStrategy, float]]

    def __post_init__(self) -> None:
        require(self.parts, "A blend needs at least one score in its parts.")
        pairs = all(isinstance(part, Sequence) and len(part) == 2 for part in self.parts)
        require(pairs, "A blend's parts are pairs: [(score, weight), ...].")
        for _, weight in self.parts:
            require_between("A blend's weight", weight, 0, math.inf)

    def start(self) -> None:
        self._scores = [score.fresh(self.briefing, self.rng) for score, _ in self.parts]

    def add(self, outcome: Outcome) -> None:
        for score in self._scores:
            score.add(outcome)

    def score_run(self, run: Environment) -> Floats:
        signed = [weight if score.higher_is_better else -weight for score, weight in self.parts]
        return np.dot(signed, [by_replication(score.total(run)) for score in self._scores])


@dataclass(eq=False)
class WeightedScore(ScoringStrategy):
    """A score that adds up by county, with each county's part multiplied by its weight."""

    score: ScoringStrategy
    weights: ByCounty

    def __post_init__(self) -> None:
        self.higher_is_better, self.unit = (
            self.score.higher_is_better,
            f"weighted {self.score.unit}",
        )
        self.name = f"weighted-{self.score.name or type(self.score).__name__}"  # type: ignore[misc]
        self.weights = named(self.weights)
        for weight in self.weights.values():
            require_between("A county's weight", weight, 0, math.inf)

    def start(self) -> None:
        self._weights = by_county(self.weights, self.briefing.counties, "weights")
        self.score.join(self.briefing, self.rng)

    def add(self, outcome: Outcome) -> None:
        self.score.add(outcome)

    def score_run(self, run: Environment) -> Floats:
        total = self.score.total(run)
        require(
            total.ndim == 2, f"{self.score.name} does not add up by county, so takes no weights."
        )
        return total * self._weights
