"""Sharing out one shipment: the agent's request, kept within bounds and near the plan before."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from testalloc.agents.base import Agent
from testalloc.agents.forecast import ForecastAgent
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require_whole
from testalloc.model.limits import Limits
from testalloc.model.parts import Briefing
from testalloc.model.shipping import MOST_KITS, Shipping, usual_shares
from testalloc.model.today import Today
from testalloc.planning.bounds import Bounds, find_bounds, without_guard_rails
from testalloc.planning.learning import Knowledge
from testalloc.planning.site_facts import SiteFacts
from testalloc.planning.yields import Yields

# Kits move only if the site that gains would still yield more than the site that loses, with each
# one's forecast shifted against the move by this many standard errors. On the tuning regions of
# `benchmarks/planning.py --tune`, it cuts churn by a third for about 2% of the gain.
NOISE_MARGIN = 1.25


@dataclass(frozen=True, eq=False)
class Shipment:
    """How one shipment is shared out.

    Args:
        bounds: Each site's floor and cap.
        wanted: The kits for each site, had there been no plan before.
        kept: The plan before, scaled to this shipment and cut to its bounds, so that it may not
            add up to the supply; None if it does not count.
        kits: The kits for each site.
    """

    bounds: Bounds
    wanted: Counts
    kept: Counts | None
    kits: Counts


@dataclass(frozen=True, eq=False)
class Situation:
    """All that decides a shipment but its size.

    Args:
        knowledge: What was learned from the history.
        shipping: The box size and the guard rails.
        facts: What the planner knows about each site, its minimum and maximum included.
    """

    knowledge: Knowledge
    shipping: Shipping
    facts: SiteFacts

    @cached_property
    def usual(self) -> Floats:
        """Each site's usual share."""
        history = self.knowledge.history
        return usual_shares(history.sites, history.usual_tests, self._briefing.weights)

    @cached_property
    def yields(self) -> Yields:
        """What kits are forecast to find."""
        known, briefing = self.knowledge, self._briefing
        daily = known.history.routine_tests
        test = briefing.test
        tests = None if daily is None else briefing.every * daily
        return Yields(known.outlook.rate, tests, known.saturation, test, self.facts.held)

    @property
    def seeks_most(self) -> bool:
        """Whether the agent simply sends each box where it is forecast to find most."""
        agent = self.knowledge.agent
        return isinstance(agent, ForecastAgent) and not agent.surveillance

    @property
    def rule(self) -> str:
        """The agent's name in plain words."""
        agent = self.knowledge.agent
        return agent.in_words(agent.parameters)[0] or type(agent).__name__

    def unguarded(self) -> "Situation":
        """The same, with neither guard rails nor a previous plan to keep to."""
        shipping = without_guard_rails(self.shipping)
        return Situation(self.knowledge, shipping, replace(self.facts, previous=None))

    def share(self, kits: int) -> Shipment:
        """The plan for a supply of kits, which the planner's own limits must allow."""
        require_whole("kits", kits, 0, MOST_KITS)
        boxes = kits // self.shipping.box_size
        self._all_rules.own_limits(self.knowledge.history.sites, boxes, boxes)
        bounds = self.bounds(kits)
        wanted, kept = self.wanted(bounds), self._kept(bounds)
        sent = wanted if kept is None else self._steadied(kept, wanted, bounds.limits)
        return Shipment(bounds, wanted, kept, sent)

    def bounds(self, kits: int) -> Bounds:
        """Each site's floor and cap for a supply of kits."""
        history, held = self.knowledge.history, self.facts.held
        room = (self._briefing.every * self.facts.capacity - held).clip(0)
        boxes = kits // self.shipping.box_size
        sites, silent = history.sites, history.silent
        return find_bounds(boxes, self._all_rules, sites, self.usual, silent, room, held)

    def wanted(self, bounds: Bounds) -> Counts:
        """The kits that the agent would send each site within these bounds."""
        return bounds.limits.plan(self.knowledge.request(self._today(bounds.limits)))

    def _kept(self, bounds: Bounds) -> Counts | None:
        """The previous plan within these bounds. A fixed rule has no noise to be held against."""
        previous, agent = self.facts.previous, self.knowledge.agent
        follows_results = type(agent).consume_result is not Agent.consume_result
        if previous is None or not previous.any() or not follows_results:
            return None
        limits, size = bounds.rounded_out, self.shipping.box_size
        no_limits = replace(limits, floor=0 * limits.floor, cap=0 * limits.cap + limits.boxes)
        scaled = no_limits.plan(previous)
        return scaled.clip(size * limits.floor, size * limits.cap).astype(np.int64)

    def _steadied(self, kept: Counts, wanted: Counts, limits: Limits) -> Counts:
        """Go from the previous plan toward the wanted one, for as long as the gain beats the noise.

        Each site is held between the two. One that would gain kits is judged on a rate lowered by
        the noise, and one that would lose them on a rate raised by it. So kits that a new limit
        frees go only to sites that the agent would give more.
        """
        agent, outlook = self.knowledge.agent, self.knowledge.outlook
        fewest, most = np.sort([kept, wanted], axis=0) / limits.box_size
        between = replace(limits, floor=fewest, cap=most)
        noise = NOISE_MARGIN * outlook.noise
        rates = outlook.rate * np.exp(np.sign(kept - wanted) * noise)
        today = self._today(between)
        return between.plan(agent.best_shipment(today, rates, self.knowledge.saturation))

    def _today(self, limits: Limits) -> Today:
        facts = self.facts
        counts = {"pending": facts.pending, "stock": facts.stock, "on_the_road": facts.on_the_road}
        return self.knowledge.today(limits, **{name: c[None] for name, c in counts.items()})

    @cached_property
    def _all_rules(self) -> Shipping:
        return self.facts.limit(self.shipping, self.knowledge.history.sites)

    @property
    def _briefing(self) -> Briefing:
        return self.knowledge.agent.briefing


def churn(before: Counts, after: Counts) -> float:
    """The share of a shipment that changes site, once the plan before is scaled to its size.

    Args:
        before: Each site's kits in one plan.
        after: Those in the next.

    >>> churn(np.array([50, 50]), np.array([140, 60]))
    0.2
    """
    if not (before.any() and after.any()):
        return float("nan")
    return float(np.abs(after - before * (after.sum() / before.sum())).sum() / 2 / after.sum())
