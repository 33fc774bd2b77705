"""The contract for scores."""

from inspect import signature
from typing import Any, ClassVar

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, require
from testalloc.model.environment import Environment, Outcome
from testalloc.model.parts import Named


class ScoringStrategy(Named):
    """Says how well an agent did. Write `score_day`, `score_run` or both; the score is their sum.

    Return an array shaped (replications, counties) for a score that adds up by county, or
    (replications,) for one that does not.

    Args:
        label: Names its rows in the results. The default is its `name`.
        weights: By county name. Multiplies each county's part, by making a `WeightedScore`.

    Attributes:
        higher_is_better, unit: How to read it.
        goal: Completes "For …, this policy did best".
        needs_feedback: Whether it needs a world in which testing changes the epidemic.

    >>> class Unwatched(ScoringStrategy):
    ...     higher_is_better = False
    ...     def score_day(self, outcome):
    ...         return (outcome.rates > 0.1) & (outcome.result.kits == 0)
    >>> Unwatched(weights={"Bay": 2, "Lee": 1}).name
    'weighted-Unwatched'
    """

    higher_is_better = True
    unit = "points"
    goal: ClassVar[str] = ""
    needs_feedback: ClassVar[bool] = False

    _sum_of_days: Any = 0.0

    def __new__(cls, *arguments: Any, **settings: Any) -> Any:
        """Give every score `weights`, as a scenario does, unless its class has its own."""
        if "weights" not in settings or "weights" in signature(cls.__init__).parameters:
            return super().__new__(cls)
        from testalloc.scoring.combined import WeightedScore

        weights, label = settings.pop("weights"), settings.pop("label", None)
        return WeightedScore(cls(*arguments, **settings), weights, label=label)

    def score_day(self, outcome: Outcome) -> Any:
        """What a day adds. Kits are scored on the day they are used.

        Args:
            outcome: All that happened that day, with the true rates.
        """
        return 0.0

    def score_run(self, run: Environment) -> Any:
        """What is added at the end, when `run.kits` and `run.positives` hold the totals.

        Args:
            run: The block of replications, after its last day.
        """
        return 0.0

    def details(self, run: Environment) -> dict[str, Floats]:
        """Further figures by name, shaped like a score. Their means go beside the score.

        Args:
            run: The block of replications, after its last day.
        """
        return {}

    def add(self, outcome: Outcome) -> None:
        """Count a day. The loop calls this.

        Args:
            outcome: All that happened that day, with the true rates.
        """
        today = self.score_day(outcome)
        if today is None:
            raise InputError(f"{type(self).__name__}.score_day returned nothing.")
        self._sum_of_days = self._sum_of_days + today

    def total(self, run: Environment) -> Floats:
        """The whole score, checked: by county if every part of it adds up by county.

        Args:
            run: The block of replications, after its last day.
        """
        kind, base = type(self), ScoringStrategy
        require(
            (kind.score_day, kind.score_run) != (base.score_day, base.score_run),
            f"The score {kind.__name__} needs a score_day or a score_run method.",
        )
        parts = [np.asarray(part, dtype=float) for part in (self._sum_of_days, self.score_run(run))]
        shape = self.briefing.shape
        require(
            all(part.shape in ((), shape[:1], shape) for part in parts),
            f"The score {kind.__name__} must be shaped (replications, counties) or "
            "(replications,).",
        )
        finite = all(np.isfinite(part).all() for part in parts)
        require(finite, f"The score {kind.__name__} gave a value that is not a finite number.")
        if {part.ndim for part in parts} in ({2}, {0, 2}) and all(p.ndim or not p for p in parts):
            return parts[0] + parts[1]
        return sum(map(by_replication, parts), np.zeros(shape[0]))


def by_replication(score: Floats) -> Floats:
    """Each replication's total, whether or not the score is given by county."""
    return score.sum(axis=1) if score.ndim == 2 else score
