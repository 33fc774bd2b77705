"""How kits leave the depot: the calendar, boxes, floors, caps and guard rails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError, require_between, require_whole
from testalloc.model.limits import Limits
from testalloc.places.by_county import by_county, named, require_kits
from testalloc.places.county import County

MOST_KITS = 100_000_000  # a day
LONGEST_WAIT = 365  # days, for any setting that is a delay or an interval


@dataclass(frozen=True)
class Shipping:
    """How kits can be sent. Floors and caps apply to each shipment.

    A place's usual share is by population, or by routine tests where populations are unknown, and
    is multiplied by its weight. `minimum` and `maximum` come before the two guard rails. A rail
    that is left as None is off in a simulation, and takes its safe default in a plan.

    Args:
        box_size: Kits ship in whole boxes. Those that fill none wait for the next shipment.
        minimum: The fewest kits for a county: one number for all, or a mapping by name.
        maximum: The most kits for a county, given in the same way.
        population_share: The fraction of its usual share that each place is guaranteed.
        share_cap: The multiple of its usual share that no place may exceed.
        every: Days between shipments, the first of which leaves on the first day.
        transit: Days that a shipment spends on the road.

    >>> counties = [County("Bay", 100), County("Lee", 300)]
    >>> Shipping(population_share=0.5).limits(200, counties).plan([1, 0]).tolist()
    [125, 75]
    """

    box_size: int = 1
    minimum: int | Mapping[str, int] = 0
    maximum: int | Mapping[str, int] | None = None
    population_share: float | None = None
    share_cap: float | None = None
    every: int = 1
    transit: int = 0

    def __post_init__(self) -> None:
        require_whole("box_size", self.box_size, 1, MOST_KITS)
        require_between("population_share", self.population_share or 0, 0, 1)
        if self.share_cap is not None and self.share_cap != np.inf:
            require_between("share_cap", self.share_cap, 1, np.inf)
        require_whole("every", self.every, 1, LONGEST_WAIT)
        require_whole("transit", self.transit, 0, LONGEST_WAIT)
        for name in ("minimum", "maximum"):
            object.__setattr__(self, name, named(getattr(self, name)))
            require_kits(name, getattr(self, name))

    @property
    def has_guard_rails(self) -> bool:
        """Whether any limit depends on the usual shares."""
        return bool(self.population_share or self.share_cap)

    def limits(
        self,
        boxes: int,
        counties: Sequence[County],
    ) -> Limits:
        """The limits of a single shipment, or an error if `minimum` and `maximum` rule it out.

        Args:
            boxes: The boxes in the shipment.
            counties: The places that it goes to.
        """
        floor, cap = self.own_limits(counties, boxes, boxes)
        return self.guarded(boxes, floor, cap, usual_shares(counties))

    def own_limits(
        self, counties: Sequence[County], smallest: int, largest: int
    ) -> tuple[Floats, Floats]:
        """`minimum` and `maximum` in whole boxes, refused if no shipment could meet them.

        Args:
            counties: The places that kits go to.
            smallest: The boxes in the smallest shipment that is not empty.
            largest: The boxes in the largest.
        """
        floor = np.ceil(by_county(self.minimum, counties, "minimum", 0) / self.box_size)
        cap = np.floor(by_county(self.maximum, counties, "maximum", np.inf) / self.box_size)
        worst = int(np.argmax(floor - cap))
        if floor[worst] > cap[worst]:
            raise InputError(
                f"{counties[worst].name}'s minimum of {self._in_kits(floor[worst])} is above its "
                f"maximum of {self._in_kits(cap[worst])}."
            )
        if floor.sum() > largest:
            raise InputError(
                f"The minimums cannot be met: {self._added(floor)}, but the supply is "
                f"{self._in_kits(largest)}{'' if smallest == largest else ' at most'}."
            )
        if cap.sum() < smallest:
            raise InputError(
                f"The maximums leave kits over: {self._added(cap)}, but the supply is "
                f"{self._in_kits(smallest)}{'' if smallest == largest else ' at least'}."
            )
        return floor, cap

    def guarded(self, boxes: int, floor: Floats, cap: Floats, usual: Floats) -> Limits:
        """Add the guard rails to floors and caps. The rails give way wherever they must.

        Args:
            boxes: The supply of one shipment.
            floor, cap: The fewest and the most boxes for each county.
            usual: Each county's usual share. They sum to 1.
        """
        floor = _within_supply(np.zeros_like(floor), np.minimum(floor, cap), boxes)
        cap = np.minimum(cap, boxes)
        if self.population_share:
            guaranteed = np.clip(self.population_share * usual * boxes, floor, cap)
            floor = _within_supply(floor, guaranteed, boxes)
        if self.share_cap and self.share_cap < np.inf:
            rail = np.clip(self.share_cap * usual * boxes, floor, cap)
            # Where a user's own caps leave the rails too little room, all rails rise together.
            cap = rail if rail.sum() >= boxes else Limits(boxes, 1, rail, cap).scaled(usual)
        return Limits(boxes, self.box_size, floor, cap)

    def _in_kits(self, boxes: float) -> str:
        boxed = f" ({boxes:,.0f} × {self.box_size:,} a box)" if self.box_size > 1 else ""
        return f"{boxes * self.box_size:,.0f} kits{boxed}"

    def _added(self, limit: Floats) -> str:
        each = f" × {limit[0] * self.box_size:,.0f} =" if np.ptp(limit) == 0 else " sum to"
        return f"{len(limit):,} counties{each} {self._in_kits(limit.sum())}"


def _within_supply(kept: Floats, wanted: Floats, boxes: int) -> Floats:
    """The wanted floors, with what they add to those that are kept shrunk to fit the supply."""
    if wanted.sum() <= boxes:
        return wanted
    added = wanted - kept
    return kept + added * max(boxes - kept.sum(), 0) / added.sum() if added.any() else kept


def usual_shares(
    counties: Sequence[County], routine_tests: Floats | None = None, weights: Floats | None = None
) -> Floats:
    """Shares that sum to 1: by population, else by routine tests, else even; times any weights.

    >>> usual_shares([County("Bay", 100), County("Lee")], np.array([30.0, 10.0])).tolist()
    [0.75, 0.25]
    """
    sizes: Floats = np.array([county.population or 0 for county in counties], dtype=float)
    if not sizes.all():
        sizes = np.atleast_2d(sizes * 0 + 1 if routine_tests is None else routine_tests).mean(0)
    sizes = sizes if weights is None else sizes * weights
    return sizes / sizes.sum()


class Depot:
    """Where the supply builds up between shipments. Every replication ships the same amounts.

    Args:
        shipping: The rules.
        supply: The kits that reach the depot on each day.
        counties: The places that kits go to.
        weights: Their priority weights, if any.
    """

    def __init__(
        self,
        shipping: Shipping,
        supply: Counts,
        counties: Sequence[County],
        weights: Floats | None = None,
    ) -> None:
        self.kits = 0  # in the depot, waiting for a shipment
        self._shipping, self._supply = shipping, supply
        self._counties, self._weights = counties, weights
        limited = shipping.minimum or shipping.maximum is not None
        sizes = self._smallest_and_largest() if limited else (0, 0)
        self._floor, self._cap = shipping.own_limits(counties, *sizes)
        self._room = float(self._cap.sum())
        self._usual = usual_shares(counties, None, weights)
        self._follows_tests = shipping.has_guard_rails and not all(c.population for c in counties)
        self._last = shipping.guarded(0, self._floor, self._cap, self._usual)
        self._empty = self._last

    def dispatch(self, day: int, routine_tests: Floats | None, most_kits: Floats | None) -> Limits:
        """Take in the day's supply, and set aside what ships today: nothing, between shipments.

        Args:
            day: Each day of the run, in order.
            routine_tests: Sets the usual shares where populations are unknown.
            most_kits: A further cap on each county, for today only. Kits beyond it lapse.
        """
        shipping = self._shipping
        self.kits += self._supply.item(day)
        if day % shipping.every:
            return self._empty
        cap, boxes = self._cap, self.kits // shipping.box_size
        if boxes > self._room:  # what the maximums leave over waits for a smaller shipment
            boxes = int(self._room)
        self.kits -= boxes * shipping.box_size
        if most_kits is not None:
            cap = np.minimum(cap, most_kits // shipping.box_size)
            boxes -= int(max(boxes - cap.sum(), 0))  # kits with no room on their day lapse
        if self._follows_tests:
            self._usual = usual_shares(self._counties, routine_tests, self._weights)
        if boxes != self._last.boxes or self._follows_tests or most_kits is not None:
            self._last = shipping.guarded(boxes, self._floor, cap, self._usual)
        return self._last

    def _smallest_and_largest(self) -> tuple[int, int]:
        shipped = np.cumsum(self._supply)[:: self._shipping.every] // self._shipping.box_size
        boxes = np.diff(shipped, prepend=0)
        return int(boxes[boxes > 0].min(initial=boxes.max())), int(boxes.max())
