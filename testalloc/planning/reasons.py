"""Why each site gets what it gets, in a sentence or two."""

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.planning.bounds import Rule
from testalloc.planning.sharing import Shipment, Situation
from testalloc.reporting import words

_SMALLEST_BOX = 10  # kits; a smaller box finds so little that 100 kits are quoted in its place
_QUOTED_KITS = 100


def reasons(situation: Situation, shipment: Shipment) -> list[str]:
    """The reason for each site's kits.

    Args:
        situation: What the shipment was decided on.
        shipment: The kits for each site.
    """
    writer = _Writer(situation, shipment)
    return [" ".join(filter(None, writer.sentences(site))) for site in range(len(shipment.kits))]


class _Writer:
    """Compares what a box more or less would find at a site with what boxes find elsewhere."""

    def __init__(self, situation: Situation, shipment: Shipment) -> None:
        self._situation, self._shipment = situation, shipment
        limits, kits, found = shipment.bounds.limits, shipment.kits, situation.yields.found
        size, weights = limits.box_size, situation.knowledge.agent.briefing.weights
        in_boxes = size >= _SMALLEST_BOX
        worth = (1 if in_boxes else _QUOTED_KITS / size) * (1 if weights is None else weights)
        self._next: Floats = worth * (found(kits + size) - found(kits))
        self._last: Floats = worth * (found(kits) - found((kits - size).clip(0)))
        self._decimals = 1 if np.median(self._next) >= 2 else 2  # enough to tell sites apart
        self._positives = "positives" if weights is None else "priority-weighted positives"
        self._further = "a further box" if in_boxes else f"{_QUOTED_KITS} further kits"
        self._first = "a first box" if in_boxes else f"its first {_QUOTED_KITS} kits"
        self._final = "last box" if in_boxes else f"last {_QUOTED_KITS} kits"
        self._finds = "finds" if in_boxes else "find"
        # The two poorest boxes that no floor holds in place: one of them is always elsewhere.
        free = np.flatnonzero(kits > np.ceil(limits.floor) * size)
        self._poorest = free[np.argsort(self._last[free])[:2]]

    def sentences(self, site: int) -> list[str]:
        return [self._decided_by(site), self._holding(site), self._age(site)]

    def _decided_by(self, site: int) -> str:
        shipment = self._shipment
        kits, wanted = shipment.kits[site], shipment.wanted[site]
        floor, cap = shipment.bounds.floor_rule(site, kits), shipment.bounds.cap_rule(site, kits)
        if not shipment.kits.any():
            return "There is no box to send."
        # A tiny place's one box can also be above its cap by share, which is not why it has it.
        if cap and not (floor and cap is Rule.SHARE_CAP):
            return f"{self._rule(cap)}: {self._more(site)}."
        if floor:
            return f"{self._rule(floor)}: {self._more(site)}.{self._why_no_more(site)}"
        if kits != wanted:
            return f"{self._held(site)}: a change to {wanted:,} would gain no more than the noise."
        if not kits:
            return f"None this time: {self._more(site)}.{self._why_no_more(site)}"
        title = self._situation.rule
        shared = "Where kits find most" if self._situation.seeks_most else f"By the rule “{title}”"
        last = f"its {self._final} {self._finds} {self._figure(self._last[site])} {self._positives}"
        return f"{shared}: {last}{self._elsewhere(site)}."

    def _held(self, site: int) -> str:
        kits, kept = self._shipment.kits[site], self._shipment.kept
        previous = self._situation.facts.previous
        assert kept is not None and previous is not None
        if kits == previous[site]:
            return "Kept as before"
        if kits == kept[site]:
            return "Kept near its previous share"
        return f"{'Raised' if kits > kept[site] else 'Cut'} as far as the evidence goes"

    def _why_no_more(self, site: int) -> str:
        """For a site whose next box looks better than one that was shipped elsewhere."""
        if not self._next[site] > self._poorest_elsewhere(site):
            return ""
        held_back = self._shipment.kits[site] != self._shipment.wanted[site]
        if held_back or self._situation.seeks_most:
            return " The difference is within the noise."
        return f" The rule “{self._situation.rule}” gives it no more."

    def _rule(self, rule: Rule) -> str:
        times = f"{self._situation.shipping.share_cap:g} times its usual share"
        return {
            Rule.MINIMUM: "At your minimum",
            Rule.ONE_BOX: "At the one box that every place gets",
            Rule.GUARANTEE: "At its guaranteed share",
            Rule.MAXIMUM: "At your maximum",
            Rule.CAPACITY: "At the most that it can use",
            Rule.SILENCE: "Held to its usual share, for want of recent results",
            Rule.SHARE_CAP: f"At the cap of {times}",
            Rule.STOCK: f"At the cap of {times}, counting the kits it has",
        }[rule]

    def _more(self, site: int) -> str:
        found = f"{self._figure(self._next[site])} {self._positives}"
        box = self._further if self._shipment.kits[site] else self._first
        return f"{box} would find {found}{self._elsewhere(site)}"

    def _elsewhere(self, site: int) -> str:
        if np.isnan(found := self._poorest_elsewhere(site)):
            return ""
        return f", and the {self._final} shipped elsewhere {self._finds} {self._figure(found)}"

    def _poorest_elsewhere(self, site: int) -> float:
        others = self._poorest[self._poorest != site]
        return self._last[others[0]] if len(others) else np.nan

    def _holding(self, site: int) -> str:
        facts = self._situation.facts
        counts = {"in stock": facts.stock[site], "on the road": facts.on_the_road[site]}
        held = [f"{words.count(kits, 'kit')} {where}" for where, kits in counts.items() if kits]
        return f"It has {words.joined(held)}." if held else ""

    def _age(self, site: int) -> str:
        history = self._situation.knowledge.history
        if not history.silent[site]:
            return ""
        last = history.last_results[site]
        if last is pd.NaT:
            return "It has no results yet."
        return f"Its last result is {words.count((history.dates[-1] - last).days, 'day')} old."

    def _figure(self, positives: float) -> str:
        return words.number(positives, self._decimals)
