"""One shipment's limits, and turning an agent's request into whole boxes within them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError
from testalloc.kernels import inlined, kernel, reordered, rows
from testalloc.kernels.draws import seed_from, uniform

_INVALID = "An agent's request must be finite and not negative."


@dataclass(frozen=True, eq=False)
class Limits:
    """What one shipment holds, and how little and how much of it each county may get.

    A floor or cap that is a fraction of a box holds on average: 0.25 is a box one time in four.

    Args:
        boxes: The boxes in the shipment.
        box_size: The kits in a box.
        floor: The fewest boxes for each county.
        cap: The most boxes for each county.
    """

    boxes: int
    box_size: int
    floor: Floats
    cap: Floats

    @property
    def kits(self) -> int:
        """The kits in the shipment."""
        return self.boxes * self.box_size

    @cached_property
    def is_one_free_box(self) -> bool:
        """Whether the shipment is a single box that may go to any county."""
        return self.boxes == 1 and not self.floor.any() and bool((self.cap >= 1).all())

    @cached_property
    def packed(self) -> tuple[int, int, Floats, Floats]:
        """The four fields as a tuple, which is the form that kernels take."""
        return self.boxes, self.box_size, self.floor.copy(), self.cap.copy()

    def scaled(self, request: ArrayLike) -> Floats:
        """The request in boxes, scaled to the shipment within the limits but not yet rounded.

        >>> Limits(10, 1, np.zeros(3), np.full(3, 5.0)).scaled([8, 1, 1]).tolist()
        [5.0, 2.5, 2.5]
        """
        work = self._work()
        if not _scale_one(self._checked(request, 1)[0], self.packed, work):
            raise InputError(_INVALID)
        return work[0]

    def ship(self, request: ArrayLike, replications: int, rng: np.random.Generator) -> Counts:
        """Whole kits, rounded at random so that each county's mean is its scaled request."""
        shares = self._checked(request, replications)
        kits = np.empty((replications, shares.shape[1]), np.int64)
        if not _round_systematically(seed_from(rng), shares, self.packed, self._ship_work, kits):
            raise InputError(_INVALID)
        return kits

    def plan(self, request: ArrayLike) -> Counts:
        """Whole kits, rounded by largest remainder so that the same request gives the same plan."""
        boxes = self.scaled(request)
        whole = np.floor(boxes).astype(np.int64)
        largest_first = np.argsort(whole - boxes, kind="stable")
        whole[largest_first[: self.boxes - whole.sum()]] += 1
        return whole * self.box_size

    @cached_property
    def _ship_work(self) -> Floats:
        """Kept, as a run ships under the same limits day after day."""
        return self._work()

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


@reordered
def _total(values: Floats) -> float:
    total = 0.0
    for county in range(len(values)):
        total += values[county]
    return total


@reordered
def _pour(left: float, weight: Floats, floor: Floats, cap: Floats, boxes: Floats) -> float:
    """Share `left` boxes by weight within the floors and caps, and return what finds no room.

    Each pass shares the boxes among the counties that are still free. If the floors then add more
    than the caps take away, counties below their floor are fixed at it; otherwise those above their
    cap are (Bitran and Hax 1981). A fixed county's `weight` is set to zero.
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


@kernel  # 5 times as fast as NumPy for 125 replications of 67 counties, when no limit binds
def _round_systematically(
    seed: int, request: Floats, limits: tuple, work: Floats, kits: Counts
) -> bool:
    """Lay the fractions end to end, and give a box wherever an evenly spaced comb lands."""
    supply, box_size, boxes = limits[0], limits[1], work[0]
    margin = 1e-13 * (supply + len(boxes))  # keeps rounding error from making or losing a box
    for replication in range(len(kits)):
        if replication < len(request) and not _scale(request[replication], limits, work):
            return False
        fractions = 0
        for county in range(len(boxes)):  # this loop vectorises, and often is all that is needed
            kits[replication, county] = int(boxes[county]) * box_size
            fractions += boxes[county] != np.floor(boxes[county])
        if not fractions:
            continue
        reached, given = min(max(uniform(seed, replication), margin), 1 - margin), 0
        for county in range(len(boxes)):
            whole = int(boxes[county])
            reached += boxes[county] - whole
            kits[replication, county] = (whole + int(reached) - given) * box_size
            given = int(reached)
    return True
