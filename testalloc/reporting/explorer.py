"""The data behind the page's map, packed so that its size has a bound."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex

from testalloc.base.arrays import Floats
from testalloc.reporting import shading, standings, words
from testalloc.reporting.geography import Atlas, atlas
from testalloc.results import Results

MOST_VALUES = 750_000  # of two bytes each; a run with more shows means of several days
_LEVELS = 2**16 - 1
_SIDE = 4000  # the map's longer side, in the whole units that its outlines are rounded to
_COLOURS = 32


def explorer(results: Results) -> dict[str, Any]:
    """Everything that report.js reads, for one case."""
    case = results.case
    starts = _frame_starts(len(case.dates), len(case.counties) * (len(case.agents) + 1))
    ends = np.append(starts[1:], len(case.dates)) - 1
    people, land = shading.populations(case), atlas(case.counties)
    spans = zip(case.dates[starts].date, case.dates[ends].date, strict=True)
    kits = [_framed(shading.kits(case, agent).values, starts) for agent in case.agents]
    return {
        "counties": case.names,
        "kitsPerUnit": None if people is None else (people / shading.PEOPLE).tolist(),
        "frames": [words.period(first, last) for first, last in spans],
        "step": int(ends[0]) + 1,
        "agents": [words.marked(case, agent) for agent in case.agents],
        "chosen": case.agents.index(standings.chosen_agent(results, None)),
        "kits": _layer(shading.kits(case, case.agents[0]), kits),
        "rates": _layer(shading.positivity(case), [_framed(case.rates, starts)]),
        "map": land and _map(land),
    }


def _frame_starts(days: int, values_a_day: int) -> np.ndarray:
    return np.arange(0, days, math.ceil(days / max(MOST_VALUES // values_a_day, 1)))


def _framed(values: Floats, starts: np.ndarray) -> Floats:
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))[:, None]


def _layer(shade: shading.Shading, tables: Sequence[Floats]) -> dict[str, Any]:
    """One colour scale for all agents and days, so that they can be compared."""
    values = np.array(tables)
    colours = mpl.colormaps[shade.colours](np.linspace(0, 1, _COLOURS))
    return {
        "label": shade.label,
        "colours": [to_hex(colour) for colour in colours],
        "gamma": shade.gamma,
        "ceiling": shading.ceiling(values),
        "tables": [_packed(table) for table in values],
    }


def _packed(values: Floats) -> dict[str, Any]:
    """Square roots in 16 bits, which keeps small values precise beside large ones."""
    most = float(values.max()) or 1.0
    levels = np.rint(_LEVELS * np.sqrt(values / most)).astype("<u2")
    return {"most": most, "levels": base64.b64encode(levels.tobytes()).decode()}


def _map(land: Atlas) -> dict[str, Any]:
    width, height = np.ceil(land.size * _SIDE).astype(int)
    return {
        "box": f"-10 {-height - 10} {width + 20} {height + 20}",
        "places": [[county, _path(rings)] for county, rings in land.places.items()],
        "states": "".join(map(_path, land.states)),
    }


def _path(rings: Sequence[Floats]) -> str:
    """SVG path data in relative steps. SVG's y runs south."""
    parts = []
    for ring in rings:
        points = np.rint(ring * [_SIDE, -_SIDE]).astype(int)
        steps = np.diff(points, axis=0)
        moves = " ".join(map(str, steps[steps.any(axis=1)].ravel().tolist()))
        if moves:
            parts.append(f"M{points[0, 0]} {points[0, 1]}l{moves}z")
    return "".join(parts).replace(" -", "-")
