"""What an agent missed, against a planner who knew the true rates."""

from dataclasses import replace
from typing import Any

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.model.environment import Environment, Outcome
from testalloc.model.world import dilution
from testalloc.scoring.base import ScoringStrategy

_BEST = "the true positives expected of the best shipments"


class RegretScore(ScoringStrategy):
    """True positives expected of the best whole-box shipments, less those expected of the agent's.

    The best shipments meet the rates and limits that the agent faced, and are used from a stock of
    their own. Priority weights, if the run has any, apply to both.

    Args:
        label: Names its rows in the results.
    """

    name = "regret"
    title = "Positives missed"
    goal = "missing the fewest positives"
    description = "How many more true positives a planner who knew the true positivity would find."
    higher_is_better = False
    unit = "true positives missed"

    def start(self) -> None:
        self._best: Floats = np.zeros(self.briefing.replications)

    def score_day(self, outcome: Outcome) -> Floats:
        run = outcome.run
        if outcome.result.day == 0:
            self._stockroom, self._known = run.new_stockroom(), run.shared.get(_BEST)
            self._luck = run.new_shipping_luck()
        if self._known is None:
            kits = self._best_use(outcome)
            share = dilution(kits, outcome.routine_tests, run.world.saturation)
            self._best += self._expected(kits, share, outcome)
        return -self._expected(outcome.result.kits, outcome.dilution, outcome)

    def score_run(self, run: Environment) -> Floats:
        if self._known is not None:
            return self._known
        if run.finished and not run.evaluator.has_feedback:  # then it is the same for all agents
            run.shared[_BEST] = self._best
        return self._best

    def _best_use(self, outcome: Outcome) -> Counts:
        """The kits that would be used today, had every shipment been the best."""
        run, today, room = outcome.run, outcome.today, self._stockroom
        shipped: Any = None
        if today.ships:
            own = (
                replace(today, stock=room.in_stock, on_the_road=room.on_the_road) if room else today
            )
            best, size = run.best_shipment(own), today.limits.box_size
            # One row serves for all replications, unless luck rounds it to whole boxes.
            is_shared = len(best) == 1 and not room and not (best % size).any()
            rows = 1 if is_shared else self.briefing.replications
            shipped = today.limits.ship(best, rows, self._luck)
        if room is None:
            return shipped
        return room.pass_day(today.day, shipped, run.evaluator.most_kits(today.day))

    def _expected(self, kits: Counts, share: Floats | float, outcome: Outcome) -> Floats:
        weights = self.briefing.weights
        rates = outcome.rates if weights is None else outcome.rates * weights
        return np.ravel(outcome.world.sensitivity) * np.vecdot(kits * share, rates)
