"""The scores that a run's settings call for, and the one that leads its report."""

from collections.abc import Sequence

from testalloc.model.parts import labelled
from testalloc.places.by_county import ByCounty
from testalloc.scoring.base import ScoringStrategy
from testalloc.scoring.combined import WeightedScore
from testalloc.scoring.counts import (
    LinearScore,
    PositivesScore,
    RunningTotalScore,
    TruePositivesScore,
)

_COUNTS_POSITIVES = (PositivesScore, TruePositivesScore, LinearScore, RunningTotalScore)


def with_implied(
    scores: Sequence[ScoringStrategy], false_positives: bool, weights: ByCounty | None
) -> tuple[dict[str, ScoringStrategy], str]:
    """The scores by label with any that they imply after them, and the label of the lead.

    The first score leads, unless it counts positives in a way that would mislead: with false ones
    among them, or without the weights that the agents were steered by.

    Args:
        scores: Those asked for.
        false_positives: Whether the test gives any.
        weights: The simulation's priority weights.

    >>> by_label, lead = with_implied([PositivesScore()], True, None)
    >>> list(by_label), lead
    (['positives', 'true-positives'], 'true-positives')
    """
    scores, lead = list(scores), scores[0]
    inner = lead.score if isinstance(lead, WeightedScore) else lead
    if false_positives and not any(type(score) is TruePositivesScore for score in scores):
        scores.append(TruePositivesScore())
    if isinstance(inner, _COUNTS_POSITIVES):
        if false_positives:
            inner = next(score for score in scores if type(score) is TruePositivesScore)
        weights = lead.weights if isinstance(lead, WeightedScore) else weights
        if weights is None:
            lead = inner
        else:
            lead = WeightedScore(inner, weights)
            same = (s for s in scores if s.name == lead.name and s.parameters == lead.parameters)
            lead = next(same, lead)
        if not any(score is lead for score in scores):
            scores.append(lead)
    by_label = labelled(scores, "score")
    return by_label, next(label for label, score in by_label.items() if score is lead)
