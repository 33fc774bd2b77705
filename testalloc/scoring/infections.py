"""What the kits do to the epidemic."""

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError
from testalloc.model.environment import Environment
from testalloc.model.evaluators.feedback import FeedbackTestKitEvaluator
from testalloc.scoring.base import ScoringStrategy


class InfectionsAvertedScore(ScoringStrategy):
    """Modelled infections averted against no kits, with a range over the model's assumptions."""

    name = "infections-averted"
    unit = "modelled infections"

    def score_run(self, run: Environment) -> Floats:
        return _averted(run)[0]

    def details(self, run: Environment) -> dict[str, Floats]:
        totals = _averted(run).sum(axis=2)
        return {"range_low": totals.min(axis=0), "range_high": totals.max(axis=0)}


def _averted(run: Environment) -> Floats:
    if not isinstance(run.evaluator, FeedbackTestKitEvaluator):
        raise InputError("The infections-averted score needs a FeedbackTestKitEvaluator.")
    return run.evaluator.averted
