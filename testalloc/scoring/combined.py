"""Scores made from other scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import require, require_between
from testalloc.model.environment import Environment, Outcome
from testalloc.model.parts import kind_of
from testalloc.places.by_county import ByCounty, by_county, named
from testalloc.scoring.base import ScoringStrategy, by_replication


@dataclass(eq=False)
class BlendedScore(ScoringStrategy):
    """A weighted sum of scores. Those for which lower is better are subtracted.

    Args:
        parts: Pairs of a score and its weight. Scores are not rescaled, so a weight is an exchange
            rate between their units.
        label: Names its rows in the results.
    """

    name = "blend"
    title = "Blended score"
    goal = "the blended score"
    description = "A weighted sum of other scores."

    parts: Sequence[tuple[ScoringStrategy, float]]

    def __post_init__(self) -> None:
        require(self.parts, "A blend needs at least one score in its parts.")
        pairs = all(isinstance(part, Sequence) and len(part) == 2 for part in self.parts)
        require(pairs, "A blend's parts are pairs: [(score, weight), ...].")
        for _, weight in self.parts:
            require_between("A blend's weight", weight, 0, math.inf)

    @property
    def needs_feedback(self) -> bool:  # type: ignore[override]
        return any(score.needs_feedback for score, _ in self.parts)

    @property
    def needs_populations(self) -> bool:  # type: ignore[override]
        return any(score.needs_populations for score, _ in self.parts)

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
    """A score that adds up by county, with each county's part multiplied by its weight.

    If it is a simulation's first score, its weights steer the agents too.

    Args:
        score: The score to weight.
        weights: By county name, for every county.
        label: Names its rows in the results.
    """

    score: ScoringStrategy
    weights: ByCounty

    def __post_init__(self) -> None:
        score = self.score
        title, description = score.in_words(score.parameters)
        # These are class attributes of most scores; here they follow the score that is weighted.
        vars(self).update(
            name=f"weighted-{kind_of(score)}",
            title=title and f"{title}, weighted",
            goal=score.goal and f"{score.goal}, weighted by priority",
            description=f"{description} Each county's part is multiplied by its weight.".strip(),
            unit=f"weighted {score.unit}",
            higher_is_better=score.higher_is_better,
            needs_feedback=score.needs_feedback,
            needs_populations=score.needs_populations,
        )
        self.weights = named(self.weights)
        require(isinstance(self.weights, Mapping), "weights must be given by county name.")
        for weight in self.weights.values():
            require_between("A county's weight", weight, 0, math.inf)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.score.parameters | {"weights": self.weights}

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

    def details(self, run: Environment) -> dict[str, Floats]:
        details = self.score.details(run).items()
        return {name: part * self._weights for name, part in details if np.ndim(part) == 2}
