"""What a plan rests on, in sentences for whoever it is forwarded to."""

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.planning.sharing import Situation
from testalloc.planning.yields import Estimate
from testalloc.reporting import words


def of_plan(situation: Situation) -> tuple[str, ...]:
    """The rules that shaped a plan, then what its figures assume.

    Args:
        situation: What the plan was decided on.
    """
    return *of_rules(situation), _saturation(situation), of_test(situation)


def of_rules(situation: Situation) -> list[str]:
    """The agent, the guard rails, the weights and the planner's own limits.

    Args:
        situation: What a plan was decided on.
    """
    agent = situation.knowledge.agent
    sentences = [
        "Within its limits, the plan sends each kit where it is forecast to find the most."
        if situation.seeks_most
        else f"Kits are shared by the rule “{situation.rule}”.",
        _guard_rails(situation),
        _weights(agent.briefing.weights),
        *situation.facts.assumptions,
        _own_limits(situation),
    ]
    return [sentence for sentence in sentences if sentence]


def of_test(situation: Situation) -> str:
    """The accuracy of the kits.

    Args:
        situation: What a plan was decided on.
    """
    test = situation.yields.test
    if test.has_perfect_tests:
        return "The kits are taken to be perfect, as no sensitivity or specificity was given."
    return (
        f"The kits have a sensitivity of {words.exact(100 * test.sensitivity)}% and a specificity "
        f"of {words.exact(100 * test.specificity)}%, against the routine test."
    )


def shared_by(situation: Situation) -> str:
    """What the usual shares go by.

    Args:
        situation: What a plan was decided on.
    """
    history, weights = situation.knowledge.history, situation.knowledge.agent.briefing.weights
    if all(site.population for site in history.sites):
        basis = "population"
    elif history.volume is not None:
        basis = "routine tests"
    else:
        return "evenly" if weights is None else "by weight"
    return f"by {basis}" if weights is None else f"by {basis} and weight"


def _guard_rails(situation: Situation) -> str:
    share, cap = situation.shipping.population_share, situation.shipping.share_cap
    rails = [f"at least {share:g}"] if share else []
    rails += [f"at most {cap:g}"] if cap and cap < np.inf else []
    if not rails:
        return "There are no guard rails: a place can get nothing, or everything."
    return (
        f"Guard rails: each place gets {' and '.join(rails)} times its usual share, to within a "
        f"box. That share is what it would get if kits were shared {shared_by(situation)}."
    )


def _weights(weights: Floats | None) -> str:
    if weights is None:
        return ""
    return (
        f"Priority weights, from {weights.min():.2f} to {weights.max():.2f} times the mean, "
        "multiply each place's usual share and the worth of its positives."
    )


def _own_limits(situation: Situation) -> str:
    facts, size = situation.facts, situation.shipping.box_size

    def limit(name: str, kits: Floats, unit: str = "kits") -> str:
        kits = kits[np.isfinite(kits)]
        if not len(kits):
            return ""
        if len(kits) == len(facts.minimum) and (kits == kits[0]).all():
            return f"a {name} of {kits[0]:,.0f} {unit} a place"
        return f"a {name} for {words.count(len(kits), 'place')}"

    limits = [
        limit("minimum", np.where(facts.minimum > 0, facts.minimum, np.inf)),
        limit("maximum", facts.maximum),
        limit("daily capacity", facts.capacity),
    ]
    given = [text for text in limits if text]
    boxes = f"Kits go in boxes of {size:,}. " if size > 1 else ""
    own = f"Your own limits come before the rails: {words.joined(given)}." if given else ""
    return (boxes + own).strip()


def _saturation(situation: Situation) -> str:
    known = situation.knowledge
    if known.history.volume is None:
        return "With no routine tests or populations to go by, every kit is taken to find the same."
    saturation = Estimate.of(known.saturation, known.likely_saturations)
    logged = int(known.history.kits.sum())
    basis = f"learned from your {logged:,} logged kits" if logged else "assumed"
    return (
        "Further kits reach people less likely to be infected. The saturation is "
        f"{saturation.value:.2f} ({words.span(saturation.low, saturation.high, 2)}), {basis}: the "
        f"first kits find {1 - saturation.value:.0%} of routine positivity, and later ones less."
    )
