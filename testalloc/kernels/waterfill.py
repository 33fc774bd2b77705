"""Giving boxes in turn to the highest index, without taking the turns.

A county's index falls as it gets kits. So the boxes that turn-taking would give are those whose
index lies above some level, and it is enough to search for the level that uses the supply. At 1,000
kits a day, that is over 100 times as fast as a compiled loop that takes the turns.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.kernels import inlined, row_of, rows

# rule(level, rate, size, constant): the further kits that bring a county's index down to the
# level. Negative if it is below already; infinite if it never falls that far.
Rule = Callable[[float, float, float, Any], float]

_EXTREME = 60.0  # log levels beyond this stand for zero and infinity
_TIE = 1e-12  # indices this close, as a ratio, are equal
# Guard rails make floors and caps fractions of a box. Totals are counted in these parts of one,
# because sums of whole numbers vectorise and sums of floats do not.
_PARTS = 1024
_FIRST_GUESS = (-2.0, 0.5)  # a log level near a usual index, 0.14, and a first step away from it
_STEP_GROWTH = 4  # while the level is not yet bracketed
_PATIENCE = 3  # moves of the same end, after which halving is surer than interpolating
_NEAREST_END = 0.02  # each try lies this share of the bracket inside it, so that it must shrink
_STEP_MEMORY = 0.7  # the next search's first step is a running mean of how far levels moved
_SMALLEST_STEP = 1e-5


class WaterFill:
    """Calls a kernel that applies `fill` to one rule. Each search starts where the last ended.

    Args:
        kernel: The compiled call of `fill`.
        replications: How many searches to remember. With 1, the replications share one.
    """

    def __init__(self, kernel: Callable[[tuple], None], replications: int = 1) -> None:
        self._kernel = kernel
        self._search = np.full((replications, 2), _FIRST_GUESS)

    def __call__(
        self, rates: Floats, sizes: Floats, constant: Any, limits: tuple, fewest_rows: int = 1
    ) -> Floats:
        """The kits for each county. Counties tied for the last boxes share them in fractions.

        Args:
            rates, sizes, constant: Passed to the rule. The arrays have one row, or one for each
                replication.
            limits: `Limits.packed`. Its caps may have a row for each replication too.
            fewest_rows: The rows to return, even if every array has just one.
        """
        caps = rows(limits[3])
        kits = np.empty((max(len(rates), len(sizes), len(caps), fewest_rows), rates.shape[1]))
        ends = np.empty((2, rates.shape[1]))
        self._kernel((rates, sizes, constant, (*limits[:3], caps), self._search, ends, kits))
        return kits


@inlined
def fill(rule: Rule, problem: tuple) -> None:
    """Water-fill every replication of what `WaterFill` passes to its kernel."""
    for replication in range(len(problem[-1])):
        fill_row(rule, problem, replication, problem[2])


@inlined
def fill_row(rule: Rule, problem: tuple, replication: int, constant: Any) -> None:
    """Water-fill one replication, with a constant of its own."""
    rates, sizes, _, (supply, box_size, floor, caps), search, ends, kits = problem
    limits = (supply, box_size, floor, row_of(caps, replication))
    counties = (row_of(rates, replication), row_of(sizes, replication), constant)
    boxes = kits[replication]
    _search(rule, counties, limits, row_of(search, replication), ends, boxes)
    for county in range(len(boxes) if box_size > 1 else 0):
        boxes[county] *= box_size


@inlined
def _search(
    rule: Rule, counties: tuple, limits: tuple, last: Floats, ends: Floats, boxes: Floats
) -> None:
    """Find the level at which the boxes above it use the supply exactly.

    It lies between `low`, which gives out too many boxes (`plenty`), and `high`, which gives out
    too few (`scarce`). If no level between is exact, the boxes in doubt are shared in fractions.
    """
    plenty, scarce = ends[0], ends[1]
    low, high, surplus, shortfall = -np.inf, np.inf, 0, 0
    level, step, rises = last[0], last[1], 0
    while True:
        excess = _boxes_above(rule, level, counties, limits, boxes) - limits[0] * _PARTS
        if excess == 0 or (abs(level) >= _EXTREME and excess * level > 0):  # or no level could do
            break
        stalled = excess == surplus or excess == -shortfall
        if excess > 0:
            low, surplus, rises = level, excess, max(rises, 0) + 1
        else:
            high, shortfall, rises = level, -excess, min(rises, 0) - 1
        for county in range(len(boxes)):
            ends[0 if excess > 0 else 1, county] = boxes[county]
        if high - low == np.inf:
            level = min(max(level + math.copysign(step, excess), -_EXTREME), _EXTREME)
            step *= _STEP_GROWTH
        elif (
            high - low < _TIE
            or surplus + shortfall <= _PARTS
            or (stalled and _only_twins_differ(counties, plenty, scarce))
        ):
            part = shortfall / (surplus + shortfall)
            for county in range(len(boxes)):
                boxes[county] = scarce[county] + (plenty[county] - scarce[county]) * part
            break
        else:  # interpolate, unless the same end keeps moving
            part = surplus / (surplus + shortfall) if abs(rises) < _PATIENCE else 0.5
            level = low + (high - low) * min(max(part, _NEAREST_END), 1 - _NEAREST_END)
    moved = min(abs(level - last[0]), 1.0)
    last[1] = max(_STEP_MEMORY * last[1] + (1 - _STEP_MEMORY) * moved, _SMALLEST_STEP)
    last[0] = level


@inlined
def _boxes_above(
    rule: Rule, log_level: float, counties: tuple, limits: tuple, boxes: Floats
) -> Any:
    """Set each county's boxes whose index lies above a level; return their total, in parts."""
    (rate, size, constant), (_, box_size, floor, cap) = counties, limits
    level, total = math.exp(log_level), np.int64(0)
    if abs(log_level) >= _EXTREME:
        floor = cap = floor if log_level > 0 else cap
    for county in range(len(boxes)):
        kits = rule(level, rate[county], size[county], constant)
        wanted = np.floor(kits * (1 / box_size)) + 1
        boxes[county] = min(max(wanted, floor[county]), cap[county])
        total += np.int64(boxes[county] * _PARTS)
    return total


@inlined
def _only_twins_differ(counties: tuple, plenty: Floats, scarce: Floats) -> bool:
    """Whether the boxes in doubt all belong to counties that no level could tell apart."""
    rate, size, _ = counties
    first = -1
    for i in range(len(plenty)):
        if plenty[i] != scarce[i]:
            first = i if first < 0 else first
            alike = rate[i] == rate[first] and size[i] == size[first]
            if not (alike and plenty[i] == plenty[first] and scarce[i] == scarce[first]):
                return False
    return True
