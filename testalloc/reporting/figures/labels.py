"""Names for rows, columns, points and colours, each fitted to a `Frame`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colorbar import Colorbar
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from testalloc.reporting import style
from testalloc.reporting.figures import fitting, ticks
from testalloc.reporting.figures.canvas import figure_of
from testalloc.reporting.figures.frame import TICK_GAP, Frame

Point = tuple[float, float]

_NAMES_SHARE = 0.4  # of the width, at most, for a margin of names
_ROW_INCHES = 0.11  # the least for a row's name, in small text
_TEXT_INCHES = 0.6  # what a title, an axis and a caption take beyond a figure's usual margins
_UPRIGHT = 11  # the length of upright column names, as a multiple of the text's size
_THREAD = 12.0  # points from the axes to the mark beside a point's name
_KEY_DEPTH = 7.0  # points
_KEY_SPACING: dict[str, Any] = {  # as multiples of the text's size
    "borderpad": 0,
    "borderaxespad": 0,
    "labelspacing": 0.3,
    "handlelength": 1.5,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
}


def rows(frame: Frame, names: Sequence[str], pitch: float = 2.1, lines: int = 2) -> None:
    """Name a row for each of these, from the top down. Row n is at y = n.

    Args:
        frame: Where to draw.
        names: Cut if they must be, but never to the same text.
        pitch: A row's height in a new figure, as a multiple of the text's size.
        lines: The most lines for a name.
    """
    _rows(frame, names, pitch, lines, len(names))


def some_rows(frame: Frame, names: Sequence[str], pitch: float, most: int) -> None:
    """Like `rows`, but make room for no more than `most` names, and space those evenly."""
    _rows(frame, names, pitch, 2, most)


def rows_that_fit(ax: Axes | None, most: int) -> int:
    """How many of `most` rows these axes can name in one line each. A new figure takes them all."""
    if ax is None:
        return most
    return int(np.clip((ax.bbox.height / ax.figure.dpi - _TEXT_INCHES) / _ROW_INCHES, 3, most))


def _rows(frame: Frame, names: Sequence[str], pitch: float, lines: int, most: int) -> None:
    ax, named = frame.ax, range(0, len(names), math.ceil(len(names) / most))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, left=False)
    ax.spines[["left", "top", "right"]].set_visible(False)

    def step() -> None:
        font = frame.font
        texts = fitting.fit([names[row] for row in named], font, _NAMES_SHARE * frame.width, lines)
        ax.set_yticks(named, texts, linespacing=1.05)
        frame.left += max(map(font.width, texts)) + TICK_GAP / 2
        depth, count = max(map(font.height, texts)), len(names) / named.step
        frame.need(depth * count, max(depth + 2, pitch * font.size) * max(count, 2))

    frame.outer.append(step)


def beside(frame: Frame, *versions: Sequence[str], share: float = 0.25) -> None:
    """A column of text to the right of the rows.

    Args:
        frame: Where to draw.
        *versions: Each has a text for every row. The first that fits is used, or else the last.
        share: The most of the figure's width that it should take.
    """

    def step() -> None:
        font, room = frame.font, share * frame.width
        texts = next((v for v in versions if max(map(font.width, v)) <= room), versions[-1])
        place = frame.shifted(frame.ax.get_yaxis_transform(), TICK_GAP)
        for row, text in enumerate(texts):
            frame.text(1, row, text, transform=place, linespacing=1.05)
        frame.right += max(map(font.width, texts)) + TICK_GAP
        frame.need(max(map(font.height, texts)) * len(texts))

    frame.outer.append(step)


def columns(frame: Frame, names: Sequence[str]) -> None:
    """Name a column for each of these: level if whole words fit, and otherwise upright."""
    ax = frame.ax
    ax.set_xlim(-0.5, len(names) - 0.5)
    ax.tick_params(axis="x", length=0, bottom=False)
    ax.spines["bottom"].set_visible(False)

    def step() -> None:
        font, room = frame.font, frame.across / len(names) - 4
        words = (word.strip() for name in names for word in fitting.words_of(name))
        level = max(map(font.width, words), default=0) <= room or room > _UPRIGHT * font.size
        lines = int((room + 4) / font.height("0"))
        named = range(0, len(names), 1 if lines else math.ceil(font.height("0") / (room + 4)))
        shape = (room, 4) if level else (_UPRIGHT * font.size, min(max(lines, 1), 3))
        texts = fitting.fit([names[column] for column in named], font, *shape)
        look: Any = {"rotation": 0, "ma": "center"} if level else {"rotation": 90, "ma": "right"}
        ax.set_xticks(named, texts, linespacing=1.05, **look)
        frame.bottom += max(map(font.height if level else font.width, texts)) + TICK_GAP / 2

    frame.outer.append(step)


def points(frame: Frame, named: Sequence[tuple[str, Point, Mapping[str, Any]]]) -> None:
    """Name points in the right margin, each at the end of a thread, so colour is not needed.

    Args:
        frame: Where to draw.
        named: For each point its name, its place in the data, and its `color` and `marker`.
    """
    if not named:
        return
    ax, texts = frame.ax, [""] * len(named)

    def claim() -> None:
        font, indent = frame.font, _THREAD + frame.font.size
        texts[:] = fitting.fit([n for n, *_ in named], font, _NAMES_SHARE * frame.width - indent, 3)
        frame.right += max(map(font.width, texts)) + indent
        frame.need(sum(font.height(text) + 2 for text in texts))

    def draw() -> None:
        ax.autoscale_view()
        places = (ax.transScale + ax.transLimits).transform([p for _, p, _ in named]).clip(0, 1)
        depths = np.array([frame.font.height(text) + 1 for text in texts]) / frame.down
        heights, end = _apart(places[:, 1], depths), 1 + _THREAD / frame.across
        loose: dict[str, Any] = {"transform": ax.transAxes, "clip_on": False, "in_layout": False}
        threads = [[(x, y), (1, y), (end, to)] for (x, y), to in zip(places, heights, strict=True)]
        colours = [look["color"] for *_, look in named]
        lines = LineCollection(threads, colors=colours, linestyles=":", linewidths=0.7, **loose)
        frame.keep(ax.add_collection(lines, autolim=False))
        for text, y, (*_, look) in zip(texts, heights, named, strict=True):
            frame.keep(ax.add_artist(Line2D([end], [y], ms=0.6 * frame.font.size, **look, **loose)))
            place = frame.shifted(ax.transAxes, _THREAD + frame.font.size)
            frame.text(1, y, text, transform=place, linespacing=1.05)

    frame.outer.append(claim)
    frame.inner.append(draw)


def _apart(heights: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Heights from 0 to 1, moved just enough that texts of these depths do not touch."""
    order = np.argsort(heights, kind="stable")
    depths = depths[order] / max(depths.sum(), 1)
    stacked = depths.cumsum() - depths / 2  # their centres, if piled up from the bottom
    spare = heights[order] - stacked
    up, down = np.maximum.accumulate(spare), np.minimum.accumulate(spare[::-1])[::-1]
    return (np.clip((up + down) / 2, 0, max(1 - depths.sum(), 0)) + stacked)[np.argsort(order)]


def key(frame: Frame, entries: Sequence[tuple[str, Artist]]) -> None:
    """A legend between the title and the axes, in as many columns as fit."""
    if not entries:
        return
    texts, shape = [""] * len(entries), {"ncols": 1}

    def claim() -> None:
        font = frame.font
        extra = 3.2 * font.size  # an entry's mark, and the gaps on either side of it
        texts[:] = fitting.fit([name for name, _ in entries], font, frame.width - extra, 2)
        fit = max(int(frame.width / (max(map(font.width, texts)) + extra)), 1)
        shape["ncols"] = math.ceil(len(texts) / math.ceil(len(texts) / fit))
        split = np.array_split(
            [font.height(text) + 0.3 * font.size for text in texts], shape["ncols"]
        )
        frame.top += max(column.sum() for column in split) + TICK_GAP / 2

    def draw() -> None:
        legend = frame.ax.legend(
            [mark for _, mark in entries],
            [" "] * len(entries),  # matplotlib would drop a name that begins with an underscore
            loc="lower left",
            bbox_to_anchor=(0, 1),
            bbox_transform=frame.above(TICK_GAP / 2 + 1),
            fontsize=frame.font.size,
            frameon=False,
            **shape,
            **_KEY_SPACING,
        )
        for label, text in zip(frame.keep(legend).get_texts(), texts, strict=True):
            label.set_text(text)

    frame.outer.append(claim)
    frame.inner.append(draw)


def colour_key(frame: Frame, drawn: ScalarMappable, label: str, share: bool, below: bool) -> None:
    """A colour bar, which ends in a point if some values lie beyond it.

    Args:
        frame: Where to draw.
        drawn: The image or collection that it explains.
        label: What the colours measure.
        share: Whether to show values as percentages.
        below: Whether it goes under the axes, or to their right.
    """
    ax, gap = frame.ax, [0.0]
    values: Any = np.ma.masked_invalid(np.ma.asarray(drawn.get_array())).compressed()
    extend: Any = "max" if values.max(initial=0) > drawn.get_clim()[1] else "neither"
    widest = "00.0%" if share else f"{drawn.get_clim()[1]:,.0f}0"

    def claim() -> None:
        depth = _KEY_DEPTH + TICK_GAP + 2 * frame.font.height("0")
        if below:
            gap[0] = frame.bottom - frame.caption_height + TICK_GAP
            frame.bottom += depth + TICK_GAP + frame.font.height("0")
        else:
            frame.right += depth + frame.font.width(widest)

    def draw() -> None:
        corner = ScaledTranslation(0 if below else 1, 0, ax.transAxes)  # type: ignore[arg-type]
        inches = figure_of(ax).dpi_scale_trans + corner
        if below:
            bounds = 0.06, -(gap[0] + _KEY_DEPTH) / 72, 0.88, _KEY_DEPTH / 72
            place = blended_transform_factory(ax.transAxes, inches)
        else:
            bounds = TICK_GAP / 72, 0.04, _KEY_DEPTH / 72, 0.92
            place = blended_transform_factory(inches, ax.transAxes)
        inset = style.axes(frame.keep(ax.inset_axes(bounds, transform=place)))
        way: Any = "horizontal" if below else "vertical"
        Colorbar(inset, drawn, orientation=way, extend=extend).outline.set_visible(False)
        axis = inset.xaxis if below else inset.yaxis
        room = frame.across if below else frame.down
        axis.set_label_text(fitting.wrap(label, frame.font, room), size=frame.font.size)
        inset.tick_params(labelsize=frame.font.size)
        ticks.few_ticks(axis, 6)
        if share:
            ticks.percentages(axis)

    frame.outer.append(claim)
    frame.inner.append(draw)
