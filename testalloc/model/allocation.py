"""The allocation that finds the most positives, for rates that are known or assumed."""

import math
from dataclasses import replace

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.kernels import inlined, kernel, row_of, rows
from testalloc.kernels.elementary import exp, log
from testalloc.kernels.waterfill import WaterFill, fill, fill_row
from testalloc.model.limits import Limits
from testalloc.model.parts import Briefing
from testalloc.model.today import Today
from testalloc.model.world import diluted

_NO_SATURATION = 1e-9  # stands for 0, by which the formula would divide
_LARGEST_POWER = 40.0  # e⁴⁰ times the routine tests is beyond any supply
_LEAST_UPTAKE = 1e-6  # with none at all, every allocation is as good as any other


def best_shipment(
    briefing: Briefing,
    today: Today,
    rates: Floats,
    saturation: float | Floats,
    routine_tests: Floats | None,
    most_kits: Floats | None = None,
) -> Floats:
    """Today's best allocation, given how counties will use it and what their positives are worth.

    A shipment is used over `briefing.every` days, so it competes with that many days of routine
    tests, and with any stock that is left when it arrives. Kits beyond a county's capacity are
    asked for only if no county could use them in time.

    Args:
        briefing: Gives the calendar, uptake, capacity, shelf life and weights.
        today: Gives the limits and the stock.
        rates: Each county's positivity on the days of use.
        saturation: For all replications, or shaped (replications, 1).
        routine_tests: Each county's tests a day; None if there are no diminishing returns.
        most_kits: A replay's real tests on a day of use, which limit stock as a capacity does. By
            default they are expected to be as many as of late.
    """
    if not briefing.can_saturate and briefing.holds_stock:
        most_kits = today.routine_tests if most_kits is None else most_kits
    if most_kits is not None:
        own = np.inf if briefing.capacity is None else briefing.capacity
        briefing = replace(briefing, capacity=np.minimum(own, most_kits))
    limits, uptake = today.limits, np.maximum(briefing.uptake, _LEAST_UPTAKE)
    rates = rates if briefing.weights is None else rates * briefing.weights
    left, tests = _left_on_arrival(briefing, today), None
    if routine_tests is None:
        saturation = 0.0
    else:
        tests = briefing.every * routine_tests
        if left is not None:
            rates, tests = rates * (1 + left / tests) ** -saturation, tests + left
        tests = tests / uptake
    if briefing.capacity is None:
        return best_allocation(rates, tests, saturation, limits)
    capacity, held = briefing.capacity, np.zeros(1) if left is None else left

    def boxes_used_in(days: Floats | int) -> Floats:
        boxes = (days * capacity - held) / (uptake * limits.box_size)
        # Whoever can use any kits can open one box, however large.
        return np.maximum(boxes, boxes > 0).clip(limits.floor, limits.cap)

    soon = boxes_used_in(briefing.every)
    kits = best_allocation(rates, tests, saturation, replace(limits, cap=soon))
    # What cannot be used before the next delivery is stored so as to last equally long for all.
    in_all = uptake * limits.kits + held.sum(axis=-1, keepdims=True)
    days = in_all / capacity.sum(axis=-1, keepdims=True).clip(1)
    room = boxes_used_in(days.clip(briefing.every)) - soon
    spare = (limits.kits - kits.sum(axis=1, keepdims=True)).clip(0)
    return kits + spare * room / room.sum(axis=-1, keepdims=True).clip(1e-9)


def _left_on_arrival(briefing: Briefing, today: Today) -> Floats | None:
    """The usable kits that each county will still hold when today's shipment arrives, if any."""
    if today.stock is None or today.on_the_road is None:
        return None
    left = today.stock + briefing.uptake * today.on_the_road
    if briefing.transit:
        if briefing.capacity is None:
            return None
        left = (left - briefing.transit * briefing.capacity).clip(0)
    if briefing.shelf_life and briefing.capacity is not None:
        days_to_expiry = briefing.shelf_life - briefing.every  # of the newest kits, on that day
        if days_to_expiry <= 0:
            return None
        left = np.minimum(left, days_to_expiry * briefing.capacity)
    return left if left.any() else None


def best_allocation(
    rates: Floats, routine_tests: Floats | None, saturation: float | Floats, limits: Limits
) -> Floats:
    """The whole-box allocation that finds the most in one day, with exact ties shared in fractions.

    Args:
        rates: Each county's positivity, for all replications or for each.
        routine_tests: Each county's tests in the same time.
        saturation: For all replications, or shaped (replications, 1).
        limits: The supply, floors and caps. The caps may differ by replication.

    >>> limits = Limits(600, 1, np.zeros(2), np.full(2, 600.0))
    >>> best_allocation(np.array([0.2, 0.1]), np.array([200.0, 200.0]), 0.5, limits).tolist()
    [[600.0, 0.0]]
    """
    rates, saturations = rows(rates), rows(saturation)
    tests = rows(np.ones(rates.shape[1]) if routine_tests is None else routine_tests)
    is_square_root = saturations.size == 1 and saturations.item() == 0.5
    # Replications are alike, so each search starts where the one before ended.
    search = WaterFill(_fill_square_root if is_square_root else _fill_any_power)
    one_kit_a_box = (limits.boxes, 1, *limits.packed[2:])  # so tests are counted in boxes too
    boxes = search(rates, tests / limits.box_size, saturations, one_kit_a_box, len(saturations))
    return boxes * limits.box_size


@inlined
def _last_box_square_root(level: float, rate: float, tests: float, _: Floats) -> float:
    """The last box that finds `level` or more, at a saturation of ½.

    The box from k to k + 1 finds p√T(√(T+k+1) − √(T+k)), and this solves that for k.
    """
    ratio = rate * math.sqrt(tests) / level
    return ((ratio - 1 / ratio) / 2) ** 2 - tests if ratio > 1 else -1.0


@inlined
def _last_box_any_power(level: float, rate: float, tests: float, saturation: float) -> float:
    """The last box that finds `level` × (1 − saturation) or more, at any saturation.

    What one more kit would find falls through the level somewhere inside one box. That box counts
    if what it finds as a whole reaches the level. That factor makes levels alike for all
    saturations, so one replication's is a good start for the next.
    """
    power = log(rate / level) / max(saturation, _NO_SATURATION)
    box = np.floor(max(tests * (exp(min(power, _LARGEST_POWER)) - 1), 0.0))
    start = exp(-saturation * log(1 + box / tests))
    found = rate * start * diluted(1 / (tests + box), saturation)
    return box if found >= level * (1 - saturation) else box - 1


@kernel
def _fill_square_root(problem: tuple) -> None:
    fill(_last_box_square_root, problem)


@kernel
def _fill_any_power(problem: tuple) -> None:
    rates, tests, saturations, (_, _, _, caps), _, _, kits = problem
    for replication in range(len(kits)):
        saturation = row_of(saturations, replication)[0]
        # Replications that share a draw of the saturation follow one another.
        repeats = replication and saturation == row_of(saturations, replication - 1)[0]
        if repeats and len(rates) == len(tests) == len(caps) == 1:
            for county in range(kits.shape[1]):
                kits[replication, county] = kits[replication - 1, county]
        else:
            fill_row(_last_box_any_power, problem, replication, saturation)
