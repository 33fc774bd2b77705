"""How evenly kits reach people."""

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.model.environment import Environment
from testalloc.places.county import populations
from testalloc.scoring.base import ScoringStrategy


class EquityScore(ScoringStrategy):
    """The population-weighted Gini coefficient of total kits per head; 0 is perfectly even.

    Args:
        label: Names its rows in the results.
    """

    name = "equity"
    title = "Unfairness"
    goal = "sharing kits fairly"
    description = "How unequal kits per head are: 0 is the same for all, near 1 is all to a few."
    needs_populations = True
    higher_is_better = False
    unit = "inequality from 0 to 1"

    def start(self) -> None:
        self._people = populations(self.briefing.counties, "The equity score")

    def score_run(self, run: Environment) -> Floats:
        order = np.argsort(run.kits / self._people, axis=1)
        people = self._people[order] / self._people.sum()
        kits = np.take_along_axis(run.kits, order, axis=1) / run.kits.sum(1, keepdims=True).clip(1)
        # Each county's kits, weighted by the people with fewer less the people with more.
        return np.vecdot(kits, 2 * people.cumsum(axis=1) - people - 1).clip(0)
