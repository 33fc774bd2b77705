"""What becomes of kits after they leave the depot: on the road, in stock, used or wasted."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Counts, Floats, read_only
from testalloc.base.errors import require_between, require_whole
from testalloc.kernels import kernel, row_of, rows
from testalloc.kernels.draws import seed_from, share_of
from testalloc.model.parts import Briefing
from testalloc.places.by_county import by_county, named, require_kits
from testalloc.places.county import County

_LONGEST_SHELF_LIFE = 20_000  # days: the longest run


@dataclass(frozen=True)
class Stock:
    """How counties use the kits that reach them.

    A county spreads its usable kits evenly over the days until its next delivery, oldest first.

    Args:
        uptake: The share of delivered kits that is ever used. The rest count as wasted on arrival.
        reported: The share of results that reaches the agent. Scores count them all.
        capacity: The most kits that a county can use in a day: one number, or a mapping by name.
        shelf_life: Days after arriving on which a kit expires. At 1 it lasts the day it arrives.
    """

    uptake: float = 1.0
    reported: float = 1.0
    capacity: int | Mapping[str, int] | None = None
    shelf_life: int | None = None

    def __post_init__(self) -> None:
        require_between("uptake", self.uptake, 0, 1)
        require_between("reported", self.reported, 0, 1)
        object.__setattr__(self, "capacity", named(self.capacity))
        require_kits("capacity", self.capacity)
        if self.shelf_life is not None:
            require_whole("shelf_life", self.shelf_life, 1, _LONGEST_SHELF_LIFE)

    def capacities(self, counties: tuple[County, ...]) -> Floats | None:
        """Each county's capacity, infinite for those not named; None if there is no limit.

        Args:
            counties: In the order wanted.
        """
        if isinstance(self.capacity, np.ndarray):  # an uncertain one, drawn for each replication
            return self.capacity * np.ones(len(counties))
        if self.capacity is None:
            return None
        return by_county(self.capacity, counties, "capacity", np.inf)


class Stockroom:
    """Every county's kits in one block. Counts are shaped (replications, counties).

    Args:
        stock: How counties use their kits.
        briefing: Gives the shape, and the calendar of deliveries.
        rng: Rounds the usable share of a delivery to whole kits.
    """

    def __init__(self, stock: Stock, briefing: Briefing, rng: np.random.Generator) -> None:
        self._uptake, self._shelf_life, self._rng = stock.uptake, stock.shelf_life, rng
        self._every, self._transit = briefing.every, briefing.transit
        capacity = stock.capacities(briefing.counties)
        self._capacity = rows(np.full(briefing.shape[1], np.inf) if capacity is None else capacity)
        nothing = read_only(np.zeros(briefing.shape, np.int64))
        self.on_the_road: Counts = nothing
        self.in_stock: Counts = nothing  # usable kits only
        self.wasted: Counts = nothing
        self._shipments: deque[tuple[int, Counts]] = deque()  # each with the day that it arrives
        self._usable_so_far: Counts = nothing
        self._expiring: deque[tuple[int, Counts]] = deque()  # a day, and `_usable_so_far` to expire

    def pass_day(self, day: int, shipped: Counts | None, most_kits: Floats | None) -> Counts:
        """Send off any shipment, take in what arrives, and return the kits used.

        Args:
            day: Each day of the run, in order.
            shipped: The kits that leave the depot today.
            most_kits: A further limit on each county's use, for today only.
        """
        if shipped is not None:
            self._shipments.append((day + self._transit, shipped))
            self.on_the_road = read_only(self.on_the_road + shipped)
        if self._shipments and self._shipments[0][0] == day:
            self._receive(day, self._shipments.popleft()[1])
        capacity = self._capacity if most_kits is None else np.minimum(self._capacity, most_kits)
        days_to_next_delivery = self._every - (day - self._transit) % self._every
        used, left = np.empty((2, *self.in_stock.shape), np.int64)
        _use_evenly(self.in_stock, days_to_next_delivery, capacity, used, left)
        self.in_stock = read_only(left)
        if self._expiring and self._expiring[0][0] == day:
            self._discard(self._expiring.popleft()[1])
        return read_only(used)

    def _receive(self, day: int, kits: Counts) -> None:
        usable = kits
        if np.any(self._uptake < 1):
            usable = share_of(seed_from(self._rng), kits, rows(self._uptake))
            self.wasted = self.wasted + kits - usable
        self.on_the_road = read_only(self.on_the_road - kits)
        self.in_stock = read_only(self.in_stock + usable)
        if self._shelf_life:
            self._usable_so_far = self._usable_so_far + usable
            self._expiring.append((day + self._shelf_life - 1, self._usable_so_far))

    def _discard(self, usable_up_to_batch: Counts) -> None:
        """The oldest kits are used first, so any stock beyond the newer batches is this one's."""
        fresh = np.minimum(self.in_stock, self._usable_so_far - usable_up_to_batch)
        self.wasted = self.wasted + self.in_stock - fresh
        self.in_stock = read_only(fresh)


@kernel  # a third of the time of NumPy's four passes, on every day of a programme
def _use_evenly(stock: Counts, days: int, capacity: Floats, used: Counts, left: Counts) -> None:
    for replication in range(len(stock)):
        most = row_of(capacity, replication)
        for county in range(stock.shape[1]):
            kits = stock[replication, county]
            used[replication, county] = min(np.ceil(kits / days), most[county])
            left[replication, county] = kits - used[replication, county]
