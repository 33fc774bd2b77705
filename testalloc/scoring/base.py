"""The contract for scores."""

from typing import Any

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, require
from testalloc.model.environment import Environment, Outcome
from testalloc.model.parts import Named


class ScoringStrategy(Named):
    """Write `score_day`, `score_run` or both; the score is the sum of all that they return.

    Return an array shaped (replications, counties) for a score that adds up by county, or
    (replications,) for one that does not.
    """

    higher_is_better = True
    unit = "points"

    _days: Any = 0.0

    def score_day(self, outcome: Outcome) -> Any:
        """What a day adds. Kits are scored on the day they are used."""
        return 0.0

    def score_run(self, run: Environment) -> Any:
        """What is added at the end, when `run.kits` and `run.positives` hold the totals."""
        return 0.0

    def details(self, run: Environment) -> dict[str, Floats]:
        """Further figures for each replication, whose means go beside the score."""
        return {}

    def add(self, outcome: Outcome) -> None:
        today = self.score_day(outcome)
        if today is None:
            raise InputError(f"{type(self).__name__}.score_day returned nothing.")
        self._days = self._days + today

    def total(self, run: Environment) -> Floats:
        kind, base = type(self), ScoringStrategy
        require(
            (kind.score_day, kind.score_run) != (base.score_day, base.score_run),
            f"The score {kind.__name__} needs a score_day or a score_run method.",
        )
        parts = [np.asarray(part, dtype=float) for part in (self._days, self.score_run(run))]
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
    return score.sum(axis=1) if score.ndim == 2 else score
