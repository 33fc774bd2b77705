"""What the kits do to the epidemic."""

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError
from testalloc.model.environment import Environment
from testalloc.model.evaluators.feedback import FeedbackTestKitEvaluator
from testalloc.scoring.base import ScoringStrategy


class InfectionsAvertedScore(ScoringStrategy):
    """Modelled infections averted against no kits. Needs a `FeedbackTestKitEvaluator`.

    The details `range_low` and `range_high` are the least and the most that the same positives
    would avert under the run's assumptions and those of `Feedback.corners`.

    Args:
        label: The score's name in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.
    """

    name = "infections-averted"
    title = "Infections averted"
    goal = "preventing infections"
    description = (
        "Infections prevented by isolating the cases found, against having no kits. This comes "
        "from a model, and depends heavily on its assumptions."
    )
    unit = "modelled infections"
    needs_feedback = True
    needs_populations = True

    def score_run(self, run: Environment) -> Floats:
        return _averted(run)[0]

    def details(self, run: Environment) -> dict[str, Floats]:
        averted = _averted(run)
        totals, replications = averted.sum(axis=2), np.arange(averted.shape[1])
        # By county, so that weights can apply; but one set of assumptions holds for all counties.
        return {
            "range_low": averted[totals.argmin(axis=0), replications],
            "range_high": averted[totals.argmax(axis=0), replications],
        }


def _averted(run: Environment) -> Floats:
    if not isinstance(run.evaluator, FeedbackTestKitEvaluator):
        raise InputError("The infections-averted score needs a FeedbackTestKitEvaluator.")
    return run.evaluator.averted
