"""Tables, bars, lines and maps as plain values, which the macros of `parts.html` draw.

Only shapes go into SVG. Every word is HTML, so it keeps its size and wraps on a phone.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Floats
from testalloc.reporting import shading, words
from testalloc.reporting.colours import ACCENT
from testalloc.reporting.geography import Atlas

NO_VALUE = "#d5d9de"
# Five steps of two of Cynthia Brewer's scales, YlGnBu and YlOrRd.
KITS_COLOURS = ("#ffffcc", "#a1dab4", "#41b6c4", "#2c7fb8", "#253494")
RATE_COLOURS = ("#ffffb2", "#fecc5c", "#fd8d3c", "#f03b20", "#bd0026")

_SHADES = 33  # more than the eye tells apart, and a whole number of them between two steps
_MAP_SIDE = 4000  # outlines are rounded to this many units, which is finer than a printed map
_DASHES = ("none", "7 3", "2 3")  # so that lines differ in grey print too
_TICKS = 5  # at most, along an axis; a phone has room for no more

Format = Callable[[float], str]


@dataclass(frozen=True)
class Cell:
    """A table's cell that holds more than text.

    Args:
        text: What it says.
        note: Smaller text under that.
        colour: Of a square before the text.
    """

    text: str
    note: str = ""
    colour: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text


@dataclass(frozen=True)
class Bar:
    """A cell that holds a bar, from `bars`. Its ends are percentages of the cell's width."""

    start: float
    end: float
    low: float
    high: float
    colour: str


@dataclass(frozen=True)
class Line:
    """One series of a `chart`.

    Args:
        label: Its name in the key.
        values: One for each x. NaN leaves a gap.
        colour: Any CSS colour.
        low: The lower edge of a band around the line, if it has one.
        high: That band's upper edge.
    """

    label: str
    values: ArrayLike
    colour: str = ACCENT
    low: ArrayLike | None = None
    high: ArrayLike | None = None


def bars(
    values: ArrayLike,
    low: ArrayLike | None = None,
    high: ArrayLike | None = None,
    colours: Sequence[str] = (),
) -> list[Bar]:
    """Bars from zero, on one scale, for a column of a table.

    Args:
        values: Their lengths, which may be negative.
        low: The lower ends of the ranges to mark on them.
        high: The upper ends.
        colours: One for each bar.

    >>> [(bar.start, bar.end) for bar in bars([-1, 3])]
    [(0.0, 25.0), (25.0, 100.0)]
    """
    ends = np.array([values, *(values if end is None else end for end in (low, high))], dtype=float)
    ends = np.nan_to_num(np.where(np.isnan(ends), ends[0], ends))
    least, most = ends.min(initial=0), ends.max(initial=0)
    zero = float(_along(0, least, most))
    tips = _along(ends, least, most).T.tolist()
    return [
        Bar(min(zero, tip), max(zero, tip), left, right, colour)
        for (tip, left, right), colour in zip(tips, colours or [ACCENT] * len(tips), strict=True)
    ]


def chart(
    x: Sequence[Any],
    lines: Sequence[Line],
    x_label: str = "",
    y_label: str = "",
    y_format: Format | None = None,
) -> dict[str, Any]:
    """Lines on shared axes, for the macro `chart`. The y axis always includes zero.

    Args:
        x: Rising numbers; or dates or names, which are spaced evenly.
        lines: The series.
        x_label: What x is, if that is not plain from its values.
        y_label: What y is.
        y_format: Writes the y axis's numbers; `words.share` gives percentages.
    """
    across, x_ticks = x_axis(x)
    series = [s for line in lines for s in (line.values, line.low, line.high) if s is not None]
    drawn = np.nan_to_num(np.array(series, dtype=float))
    levels = round_ticks(drawn.min(initial=0), drawn.max(initial=0))

    def down(values: ArrayLike) -> Floats:
        return 100 - _along(values, levels[0], levels[-1])

    def band(line: Line) -> str:
        if line.low is None or line.high is None:
            return ""
        edge = np.append(down(line.low), down(line.high)[::-1])
        return _stroke(np.append(across, across[::-1])[np.isfinite(edge)], edge[np.isfinite(edge)])

    return {
        "x_label": x_label,
        "y_label": y_label,
        "x_ticks": x_ticks,
        "y_ticks": [(y_format or words.exact)(level) for level in levels[::-1]],
        "lines": [
            {
                "label": line.label,
                "colour": line.colour,
                "dashes": _DASHES[position % len(_DASHES)],
                "path": _stroke(across, down(line.values)),
                "band": band(line),
            }
            for position, line in enumerate(lines)
        ],
    }


def x_axis(x: Sequence[Any]) -> tuple[Floats, list[tuple[float, str]]]:
    """Where each x lies, from 0 to 100, and the place and text of a few that are far apart.

    Args:
        x: Rising numbers; or dates or names, which are spaced evenly.

    >>> x_axis([0, 1, 1000])[1]
    [(0.0, '0'), (100.0, '1,000')]
    """
    numeric = np.asarray(x).dtype.kind in "iuf"
    at = np.asarray(x if numeric else range(len(x)), dtype=float)
    across = _along(at, at[0], at[-1])
    wanted = np.linspace(0, 100, _TICKS if numeric else 3)  # dates are longer than numbers
    nearest = np.abs(across - wanted[:, None]).argmin(axis=1)
    close = np.abs(across[nearest] - wanted) <= wanted[1] / 3
    texts = [words.exact(x[n]) if numeric else str(x[n]) for n in nearest[close]]
    return across, list(dict.fromkeys(zip(across[nearest[close]].tolist(), texts, strict=True)))


def round_ticks(least: float, most: float) -> list[float]:
    """A few round numbers, evenly spaced, that enclose a range.

    Args:
        least: The range's lower end.
        most: Its upper end.

    >>> round_ticks(0, 730), round_ticks(-1, 1)
    ([0.0, 200.0, 400.0, 600.0, 800.0], [-1.0, -0.5, 0.0, 0.5, 1.0])
    """
    most = most if most > least else least + 1
    rough = (most - least) / (_TICKS - 1)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    return [n * step for n in range(math.floor(least / step), math.ceil(most / step) + 1)]


def shaded_map(
    land: Atlas,
    names: Sequence[str],
    values: ArrayLike,
    label: str,
    colours: Sequence[str] = KITS_COLOURS,
    gamma: float = 1,
    format: Format = words.amount,
) -> dict[str, Any]:
    """Places shaded by a value, with a key, for the macro `map`.

    Args:
        land: The places' outlines, from `geography.atlas`.
        names: Each place's name, shown when it is pointed at.
        values: One for each place. NaN is grey.
        label: What the values are.
        colours: The scale's steps, from zero up.
        gamma: Colour follows the values to this power; below 1 it tells small ones apart.
        format: Writes a value; `words.share` gives percentages.
    """
    values = np.asarray(values, dtype=float)
    ceiling, scale = shading.ceiling(values), shades(colours)
    steps = np.rint(np.clip(np.nan_to_num(values) / ceiling, 0, 1) ** gamma * (len(scale) - 1))
    width, height = np.ceil(land.size * _MAP_SIDE).astype(int)
    ticks = [format(ceiling * part ** (1 / gamma)) for part in (0, 0.5, 1)]
    return {
        "label": label,
        "box": f"-10 {-height - 10} {width + 20} {height + 20}",
        "states": "".join(map(_outline, land.states)),
        "places": [
            {
                "position": at,
                "path": _outline(rings),
                "colour": NO_VALUE if np.isnan(values[at]) else scale[int(steps[at])],
                "title": f"{names[at]}: {'none' if np.isnan(values[at]) else format(values[at])}",
            }
            for at, rings in land.places.items()
        ],
        "colours": colours,
        "ticks": [*ticks[:2], ticks[2] + "+" * bool((values > ceiling).any())],
    }


def shades(colours: Sequence[str]) -> list[str]:
    """A colour scale with the gaps between its steps filled in.

    Args:
        colours: The steps, as `#rrggbb`.

    >>> shades(["#000000", "#2040ff"])[16]
    '#102080'
    """
    steps = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    at = np.linspace(0, len(steps) - 1, _SHADES)
    channels = np.rint([np.interp(at, range(len(steps)), channel) for channel in steps.T])
    return [f"#{bytes(shade).hex()}" for shade in channels.T.astype(int).tolist()]


def column_kinds(rows: Iterable[Sequence[Any]]) -> list[str]:
    """Whether each column of a table holds a "bar", a "number" or "text", which sets its layout.

    Args:
        rows: The table's cells.

    >>> column_kinds([["Lee", "+3%"], ["Bay", ""]])
    ['text', 'number']
    """

    def kind(cells: Sequence[Any]) -> str:
        if any(isinstance(cell, Bar) for cell in cells):
            return "bar"
        numbers = all(re.match(r"[-+−<>$]?\d|–|$", str(cell)) for cell in cells)
        return "number" if numbers else "text"

    return [kind(cells) for cells in zip(*rows, strict=True)]


def _along(values: ArrayLike, least: float, most: float) -> Floats:
    return np.round(100 * (np.asarray(values, dtype=float) - least) / (most - least or 1), 2)


def _stroke(across: Floats, down: Floats) -> str:
    """SVG path data. Each stretch opens with a step of no length, so a lone point shows."""
    known = np.isfinite(down)
    opens = known & ~np.append(False, known[:-1])
    points = zip(opens[known], across[known], down[known], strict=True)
    return "".join(f"M{x:g} {y:g}h0" if new else f"L{x:g} {y:g}" for new, x, y in points)


def _outline(rings: Sequence[Floats]) -> str:
    """SVG path data in relative steps, which are short. SVG's y runs south."""
    parts = []
    for ring in rings:
        points = np.rint(ring * [_MAP_SIDE, -_MAP_SIDE]).astype(int)
        steps = np.diff(points, axis=0)
        moves = " ".join(map(str, steps[steps.any(axis=1)].ravel().tolist()))
        if moves:
            parts.append(f"M{points[0, 0]} {points[0, 1]}l{moves}z")
    return "".join(parts).replace(" -", "-")
