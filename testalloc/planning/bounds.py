"""The fewest and the most kits that a plan may send each site, and which rule says so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.model.limits import Limits
from testalloc.model.shipping import Shipping
from testalloc.places.county import County

# A choice of policy, not a fit: no place is left out or flooded, and three quarters of the kits are
# still free to follow the forecast. Each plan says what the two cost.
GUARANTEED_SHARE = 0.25
SHARE_CAP = 5.0


class Rule(Enum):
    """What holds a site at its floor or its cap."""

    MINIMUM = auto()
    ONE_BOX = auto()
    GUARANTEE = auto()
    MAXIMUM = auto()
    CAPACITY = auto()
    SILENCE = auto()
    SHARE_CAP = auto()
    STOCK = auto()


def with_guard_rails(shipping: Shipping) -> Shipping:
    """The same rules, with each guard rail that was left unset at its default for a plan."""
    share, cap = shipping.population_share, shipping.share_cap
    return replace(
        shipping,
        population_share=GUARANTEED_SHARE if share is None else share,
        share_cap=SHARE_CAP if cap is None else cap,
    )


def without_guard_rails(shipping: Shipping) -> Shipping:
    """The same rules, with neither a guarantee nor a cap by share."""
    return replace(shipping, population_share=0.0, share_cap=np.inf)


@dataclass(frozen=True, eq=False)
class Bounds:
    """One shipment's limits, as each rule in turn narrowed them.

    Args:
        steps: Each rule with the limits after it, from the first to come to the last.
    """

    steps: dict[Rule, Limits]

    @property
    def limits(self) -> Limits:
        """The limits under all the rules."""
        return next(reversed(self.steps.values()))

    @property
    def own_limits(self) -> Limits:
        """The limits under the planner's own minimums, maximums and capacities alone."""
        return self.steps[Rule.CAPACITY]

    @property
    def rounded_out(self) -> Limits:
        """The limits in whole boxes. One that is a fraction of a box may be rounded either way."""
        limits = self.limits
        return replace(limits, floor=np.floor(limits.floor), cap=np.ceil(limits.cap))

    def floor_rule(self, site: int, kits: int) -> Rule | None:
        """The rule that holds a site up at these kits, if any does."""
        boxes, floor = kits // self.limits.box_size, self.limits.floor[site]
        if not floor or boxes > np.ceil(floor):
            return None
        return next(rule for rule, limits in self.steps.items() if limits.floor[site] >= floor)

    def cap_rule(self, site: int, kits: int) -> Rule | None:
        """The rule that holds a site down at these kits, if any does."""
        boxes, cap = kits // self.limits.box_size, self.limits.cap[site]
        if cap >= self.limits.boxes or boxes < np.floor(cap):
            return None
        return next(rule for rule, limits in self.steps.items() if limits.cap[site] <= cap)


def find_bounds(
    boxes: int,
    shipping: Shipping,
    sites: Sequence[County],
    usual: Floats,
    silent: np.ndarray,
    room: Floats,
    held: Counts,
) -> Bounds:
    """Apply the planner's own limits, then ours, each of which gives way to those before it.

    Args:
        boxes: The supply. Those for which no site has room stay behind.
        shipping: The planner's limits, and the guard rails.
        sites: The places that can be sent kits.
        usual: Their usual shares.
        silent: Whether each has no recent results.
        room: The further kits that each could use while the shipment lasts.
        held: The kits that each has in stock or on the road.
    """
    size = shipping.box_size
    floor, maximum = shipping.own_limits(sites, 0, boxes)
    cap = np.clip(np.floor(room / size), floor, maximum)
    boxes = int(min(boxes, cap.sum()))
    unlimited = np.full(len(sites), float(boxes))
    steps = {
        Rule.MINIMUM: Limits(boxes, size, floor, unlimited),
        Rule.MAXIMUM: Limits(boxes, size, floor, np.minimum(maximum, boxes)),
        Rule.CAPACITY: (limits := Limits(boxes, size, floor, np.minimum(cap, boxes))),
    }
    with_a_box = np.clip(1, floor, cap)
    if shipping.population_share and boxes >= max(2 * len(sites), with_a_box.sum()):
        steps[Rule.ONE_BOX] = limits = replace(limits, floor=with_a_box)
    if not silent.all():
        usual_boxes = np.where(silent, np.floor(usual * boxes + 1e-9), boxes)
        steps[Rule.SILENCE] = limits = _capped(limits, usual_boxes, usual)
    guarded = shipping.guarded(boxes, limits.floor, limits.cap, usual)
    steps[Rule.GUARANTEE], steps[Rule.SHARE_CAP] = replace(guarded, cap=limits.cap), guarded
    if held.any() and shipping.share_cap and shipping.share_cap < np.inf:
        # Otherwise a site that cannot use its kits would be sent the cap's worth week after week.
        most = shipping.share_cap * usual * (boxes + held.sum() / size) - held / size
        steps[Rule.STOCK] = _capped(guarded, most, usual)
    return Bounds(steps)


def _capped(limits: Limits, caps: Floats, usual: Floats) -> Limits:
    """With lower caps, which rise again by usual share if they leave kits with nowhere to go."""
    caps = caps.clip(limits.floor, limits.cap)
    if caps.sum() < limits.boxes:
        caps = replace(limits, floor=caps).scaled(usual)
    return replace(limits, cap=caps)
