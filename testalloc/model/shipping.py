"""Turning an agent's request into whole boxes within each county's floor and cap."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError, require, require_between, require_whole
from testalloc.kernels import inlined, kernel, reordered, rows
from testalloc.kernels.draws import seed_from, uniform
from testalloc.places.by_county import by_county, named
from testalloc.places.county import County, populations

MOST_KITS = 100_000_000  # a day


@dataclass(frozen=True, eq=False)
class Limits:
    """One day's supply, floors and caps, all in whole boxes."""

    boxes: int
    box_size: int
    floor: Floats
    cap: Floats

    @property
    def kits(self) -> int:
        return self.boxes * self.box_size

    @cached_property
    def packed(self) -> tuple[int, int, Floats, Floats]:
        """The form that kernels take."""
        return self.boxes, self.box_size, self.floor.copy(), self.cap.copy()

    def ship(self, request: ArrayLike, replications: int, rng: np.random.Generator) -> Counts:
        """Whole kits, rounded at random so that each county's mean is its scaled request."""
        shares = self._checked(request, replications)
        kits = np.empty((replications, shares.shape[1]), np.int64)
        if not _round_systematically(seed_from(rng), shares, self.packed, self._work(), kits):
            raise InputError("An agent's request must be finite and not negative.")
        return kits

    def plan(self, request: ArrayLike) -> Counts:
        """Whole kits, rounded by largest remainder so that the same request gives the same plan."""
        work = self._work()
        boxes, scaled = work[0], _scale_one(self._checked(request, 1)[0], self.packed, work)
        require(scaled, "An agent's request must be finite and not negative.")
        whole = np.floor(boxes).astype(np.int64)
        largest_first = np.argsort(whole - boxes, kind="stable")
        whole[largest_first[: self.boxes - whole.sum()]] += 1
        return whole * self.box_size

    def _work(self) -> Floats:
        """Rows for the kernels: the scaled request in boxes, then scratch space, then zeros."""
        return np.zeros((5, len(self.floor)))

    def _checked(self, request: ArrayLike, replications: int) -> Floats:
        if request is None:
            raise InputError("An agent's request must be an array, with a share for each county.")
        shares, counties = rows(request), len(self.floor)
        if shares.shape not in ((replications, counties), (1, counties)):
            raise InputError(
                f"An agent's request must be shaped ({counties},) or ({replications}, {counties}), "
                f"not {np.shape(request)}."
            )
        return shares


@dataclass(frozen=True)
class Shipping:
    """How kits can be sent. `minimum` and `maximum` are kits a day, for all or by county name.

    `population_share` is the part of each day's supply that is guaranteed by population.
    """

    box_size: int = 1
    minimum: int | Mapping[str, int] = 0
    maximum: int | Mapping[str, int] | None = None
    population_share: float = 0.0

    def __post_init__(self) -> None:
        require_whole("box_size", self.box_size, 1, MOST_KITS)
        require_between("population_share", self.population_share, 0, 1)
        for name in ("minimum", "maximum"):
            object.__setattr__(self, name, named(getattr(self, name)))
            limit = getattr(self, name) or 0
            for kits in limit.values() if isinstance(limit, Mapping) else [limit]:
                require_whole(name, kits, 0, np.inf)

    def schedule(self, supply: Iterable[int], counties: Sequence[County]) -> Iterator[Limits]:
        """Each day's limits. Kits that fill no box carry over to the next day."""
        minimum = by_county(self.minimum, counties, "minimum", default=0)
        maximum = by_county(self.maximum, counties, "maximum", default=np.inf)
        guaranteed = np.zeros(len(counties))
        if self.population_share:
            people = populations(counties, "population_share")
            guaranteed = self.population_share * people / people.sum()

        @lru_cache(maxsize=8)
        def limits(boxes: int) -> Limits:
            floor = np.ceil(np.maximum(minimum / self.box_size, guaranteed * boxes) - 1e-9) + 0.0
            cap = np.floor(maximum / self.box_size)
            self._check_feasible(boxes, floor, cap, counties)
            return Limits(boxes, self.box_size, floor, np.minimum(cap, boxes))

        carried = 0
        for kits in supply:
            boxes, carried = divmod(int(kits) + carried, self.box_size)
            yield limits(boxes)

    def _check_feasible(
        self, boxes: int, floor: Floats, cap: Floats, counties: Sequence[County]
    ) -> None:
        def kits(count: float) -> str:
            boxed = f" ({count:,.0f} × {self.box_size:,} a box)" if self.box_size > 1 else ""
            return f"{count * self.box_size:,.0f} kits{boxed}"

        def added(limit: Floats) -> str:
            each = f" × {limit[0] * self.box_size:,.0f} =" if np.ptp(limit) == 0 else " sum to"
            return f"{len(limit):,} counties{each} {kits(limit.sum())}"

        worst = int(np.argmax(floor - cap))
        if floor[worst] > cap[worst]:
            raise InputError(
                f"{counties[worst].name}'s minimum of {kits(floor[worst])} is above its maximum "
                f"of {kits(cap[worst])}."
            )
        if floor.sum() > boxes:
            shares = " and population_share, each rounded up," if self.population_share else ""
            raise InputError(
                f"The minimums{shares} cannot be met: {added(floor)}, but the supply is "
                f"{kits(boxes)}."
            )
        if cap.sum() < boxes:
            raise InputError(
                f"The maximums leave kits over: {added(cap)}, but the supply is {kits(boxes)}."
            )


@reordered
def _total(values: Floats) -> float:
    total = 0.0
    for county in range(len(values)):
        total += values[county]
    return total


@reordered
def _pour(left: float, weight: Floats, floor: Floats, cap: Floats, boxes: Floats) -> float:
    """Set boxes to clip(c · weight, floor, cap) with the sum `left`; return what finds no room.

    Each pass fixes the counties on the side that is violated more (Bitran and Hax 1981).
    `weight` is used up: a fixed county's is set to zero.
    """
    for county in range(len(boxes)):
        boxes[county] = floor[county]
        left -= floor[county] if weight[county] == 0 else 0.0
    for _ in range(len(boxes) + 1):
        free = _total(weight)
        if free == 0:
            break
        scale, imbalance, violations = max(left, 0.0) / free, 0.0, 0
        for county in range(len(boxes)):
            share = weight[county] * scale
            held = min(max(share, floor[county]), cap[county])
            boxes[county] = held if weight[county] > 0 else boxes[county]
            imbalance += held - share if weight[county] > 0 else 0.0
            violations += (weight[county] > 0) & (held != share)
        if violations == 0 or imbalance == 0:
            return 0.0
        for county in range(len(boxes)):
            share = weight[county] * scale
            beyond = share <= floor[county] if imbalance > 0 else share >= cap[county]
            fixed = (weight[county] > 0) & beyond
            left -= boxes[county] if fixed else 0.0
            weight[county] = 0.0 if fixed else weight[county]
    return left


@reordered
def _scale_within_limits(request: Floats, total: float, limits: tuple, work: Floats) -> None:
    supply, _, floor, cap = limits
    boxes, weight, room, extra, none = work[0], work[1], work[2], work[3], work[4]
    for county in range(len(boxes)):  # shares too small to scale up safely count as none
        weight[county] = request[county] / total if request[county] > 1e-200 * total else 0.0
    left = _pour(float(supply), weight, floor, cap, boxes)
    if left > 0:
        for county in range(len(boxes)):
            weight[county], room[county] = 1.0, cap[county] - boxes[county]
        _pour(left, weight, none, room, extra)
        for county in range(len(boxes)):
            boxes[county] += extra[county]


@inlined
def _scale(request: Floats, limits: tuple, work: Floats) -> bool:
    """Scale the request to the supply and the limits; False if it is no valid request."""
    (supply, _, floor, cap), boxes = limits, work[0]
    total, negative, outside = _total(request), 0, 0
    scale = supply / total
    for county in range(len(boxes)):
        boxes[county] = request[county] * scale
        negative += request[county] < 0
        outside += not ((boxes[county] >= floor[county]) & (boxes[county] <= cap[county]))
    if negative or not total < np.inf:
        return False
    if outside:
        _scale_within_limits(request, total, limits, work)
    return True


@kernel
def _scale_one(request: Floats, limits: tuple, work: Floats) -> bool:
    return _scale(request, limits, work)


@kernel
def _round_systematically(
    seed: int, request: Floats, limits: tuple, work: Floats, kits: Counts
) -> bool:
    """Lay the fractions end to end, and give a box wherever an evenly spaced comb lands."""
    supply, box_size, boxes = limits[0], limits[1], work[0]
    margin = 1e-13 * (supply + len(boxes))  # keeps rounding error from making or losing a box
    for replication in range(len(kits)):
        if replication < len(request) and not _scale(request[replication], limits, work):
            return False
        reached, given = min(max(uniform(seed, replication), margin), 1 - margin), 0
        for county in range(len(boxes)):
            whole = int(boxes[county])
            reached += boxes[county] - whole
            kits[replication, county] = (whole + int(reached) - given) * box_size
            given = int(reached)
    return True
