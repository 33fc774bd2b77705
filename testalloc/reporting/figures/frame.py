"""Fitting a figure's text around its axes, at any size from a paper's column to a page."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from testalloc.base.errors import require, require_instance
from testalloc.reporting import style
from testalloc.reporting.figures import fitting, fonts
from testalloc.reporting.figures.canvas import PAD, TITLE_SCALE, StyledFigure, figure_of
from testalloc.reporting.figures.fonts import Font

Step = Callable[[], None]

TICK_GAP = 7.0  # points from the axes to a tick's label
_WIDTHS = 2.0, 50.0  # inches; below, no text fits, and above, a PNG takes hundreds of megabytes
_SMALLEST = 5.0  # points; the least that journals accept
_SHRINK = 0.92
_CALLERS_PAD = 13.0  # points; matplotlib's tight layout leaves 11 on each side
_CALLERS_LINE = 0.95  # of a line's room; at matplotlib's 100 dpi, small letters run wider still
_LEAST_ACROSS = 0.25  # of the width, below which the text shrinks to give the axes more
_LEAST_SHAPED = 360.0  # points; a narrower figure keeps the height of one this wide
_LONGEST_Y_LABEL = 26  # times the text's size; a new figure grows to give it one line
_MARGIN_KEYS: dict[str, Any] = {
    side: f"figure.subplot.{side}" for side in ("left", "right", "bottom", "top")
}


def choose(wanted: str | bool | None, usual: str) -> str:
    """The usual title or caption for True, none for False or None, or the user's own."""
    return usual if wanted is True else str(wanted or "")


def checked_width(width: float | None) -> float:
    """A new figure's width in inches."""
    width = style.WIDTH if width is None else width
    fits = isinstance(width, int | float) and _WIDTHS[0] <= width <= _WIDTHS[1]
    require(fits, f"width must be from {_WIDTHS[0]:g} to {_WIDTHS[1]:g} inches, not {width!r}.")
    return width


class Frame:
    """One axes and the text around it. All lengths are in points.

    Text is added in steps, so that it can be fitted again. The steps in `outer` claim margins,
    and those in `inner` then fill what is left. A new figure grows as tall as they need. Given
    axes, or a figure that is later resized, keep their size, and the text shrinks if it must.

    Args:
        ax: Axes to draw on, or None for a new figure.
        width: A new figure's width in inches.
        title: Shown above, unless empty.
        caption: Shown below, unless empty.
        shape: The axes' height in a new figure, as a share of the figure's width.
    """

    def __init__(
        self, ax: Axes | None, width: float | None, title: str, caption: str, shape: float = 0
    ) -> None:
        require(ax is None or width is None, "Give width or ax, not both: axes have a size.")
        if ax is not None:
            require_instance("ax", ax, Axes)
        self.ax = style.axes(ax, (checked_width(width), 4))
        self.outer: list[Step] = []
        self.inner: list[Step] = []
        self._figure = figure_of(self.ax)
        self._ours = isinstance(self._figure, StyledFigure)
        self.captions_figure = self._ours  # whether the caption spans the figure, or these axes
        self._grows, self._shape = ax is None, shape
        self._title, self._caption = title, caption
        self.left = self.right = self.top = self.bottom = 0.0  # the margins claimed so far
        self._least = self._wanted = 0.0  # for the axes' height
        self._drawn: list[Artist] = []
        self._labels: dict[str, str] = {}  # the title and axis labels, as last fitted

    @property
    def across(self) -> float:
        """The axes' width, after the margins claimed so far."""
        return max(self.width - self.left - self.right, 1)

    @property
    def down(self) -> float:
        """The axes' height, after the margins claimed so far."""
        return self._wanted if self._grows else max(self._height - self.top - self.bottom, 1)

    def need(self, least: float, wanted: float = 0) -> None:
        """Ask for axes of at least this height, and in a new figure of `wanted` if that is more."""
        self._least = max(self._least, least)
        self._wanted = max(self._wanted, least, wanted)

    def keep(self, artist: Any) -> Any:
        """Note something that a step drew, to be removed if the steps run again."""
        self._drawn.append(artist)
        return artist

    def text(self, x: float, y: float, text: str, **look: Any) -> Text:
        """Draw text from within a step."""
        usual = {"size": self.font.size, "color": self.ink, "va": "center"}
        return self.keep(self.ax.text(x, y, text, **usual | look))

    def grid(self, axis: Any) -> None:
        """Faint lines behind the data, from the ticks of the "x" or "y" axis."""
        self.ax.set_axisbelow(True)
        self.ax.grid(axis=axis, color=style.FAINT)

    def shifted(self, base: Transform, x: float = 0, y: float = 0) -> Transform:
        """A transform moved by so many points."""
        return base + ScaledTranslation(x / 72, y / 72, self._figure.dpi_scale_trans)

    def above(self, y: float) -> Transform:
        """A transform whose (0, 1) is at the left of all the labels, `y` points above the axes."""
        if self._alone:
            corner = blended_transform_factory(self._figure.transFigure, self.ax.transAxes)
            return self.shifted(corner, PAD, y)
        return self.shifted(self.ax.transAxes, -self._indent(), y)

    def x_label(self, text: str, tick_lines: int = 1) -> None:
        """Leave room for the x axis's numbers, and label it."""

        def step() -> None:
            room = self.across + 2 * min(self.left, self.right)
            self.bottom += TICK_GAP * bool(tick_lines) + tick_lines * self.font.height("0")
            self.bottom += self._label("x", text, room)

        self.outer.append(step)

    def y_label(self, text: str, numbers: bool = True) -> None:
        """Leave room for the y axis's numbers, if it has any, and label it."""

        def step() -> None:
            self.need(0, min(self.font.width(text), _LONGEST_Y_LABEL * self.font.size))
            # The x axis's ticks and label have yet to claim their three lines.
            room = self.down - (0 if self._grows else 3 * self.font.height("0") + TICK_GAP)
            if numbers:
                axis = self.ax.yaxis
                shown = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
                self.left += max(map(self.font.width, shown), default=0) + TICK_GAP
            self.left += self._label("y", text, room)
            self.need(self.font.width(self.ax.get_ylabel()))

        self.outer.append(step)

    def finish(self) -> Axes:
        """Run the steps, and return the axes."""
        self._fit()
        if isinstance(self._figure, StyledFigure):
            if self._grows:
                inches = (self.top + self.down + self.bottom + 2 * PAD) / 72
                self._figure.set_figheight(np.ceil(10 * inches) / 10)
            if self._alone:
                self._start_near_place()
            self._grows = False
            self._figure.on_resize.append(self._fit)
        elif self._unarranged():
            self._figure.set_layout_engine("tight")
        return self.ax

    @property
    def _alone(self) -> bool:
        return self._ours and len(self._figure.axes) == 1

    @property
    def ink(self) -> Any:
        """The colour of text."""
        return self.ax.xaxis.label.get_color()

    @style.styled()
    def _fit(self) -> None:
        self._clear()
        style.axes(self.ax)
        self.width, self._height = self._room()
        size = fonts.text_size(self._figure.get_figwidth() if self._ours else self.width / 72)
        while not self._claim_margins(size) and size > _SMALLEST:
            size = max(size * _SHRINK, _SMALLEST)
        for step in self.inner:
            step()
        self._draw_title()
        if self._caption:
            indent = None if self.captions_figure else self._indent()
            text = style.place_caption(self.ax, self._caption_lines, self._small.size, indent)
            if not self.captions_figure:  # a figure reuses its one caption
                self.keep(text)

    def _claim_margins(self, size: float) -> bool:
        """Returns whether text of this size leaves the axes enough room."""
        self._clear()
        self.font, self._small = Font(size), Font(max(style.CAPTION_SCALE * size, _SMALLEST))
        self._bold = Font(TITLE_SCALE * size, "bold")
        self.ax.tick_params(labelsize=size)
        whole = self._figure.get_figwidth() * 72 - 2 * PAD if self.captions_figure else self.width
        part = 1 if self._ours else _CALLERS_LINE
        self._caption_lines = fitting.wrap(self._caption, self._small, part * whole)
        self._title_lines = fitting.fit([self._title], self._bold, part * self.width, 3)[0]
        self.left = self.right = self._least = 0.0
        self._wanted = self._shape * max(self.width, _LEAST_SHAPED)
        self.top = self._title_height = self._bold.height(self._title_lines) + PAD * bool(
            self._title
        )
        self.caption_height = self._small.height(self._caption_lines) + PAD * bool(self._caption)
        self.bottom = self.caption_height
        for step in self.outer:
            step()
        return self.down >= max(self._least, 5 * size) and self.across >= _LEAST_ACROSS * self.width

    def _clear(self) -> None:
        for artist in self._drawn:
            artist.remove()
        self._drawn = []

    def _room(self) -> tuple[float, float]:
        """The width and height of the axes' share of the figure, less its padding."""
        whole = np.array(self.ax.figure.bbox.size) * 72 / self._figure.dpi
        place = self.ax.get_subplotspec()
        if place is None:
            return tuple(whole * self.ax.get_position().size)
        grid, pad = place.get_gridspec(), PAD if self._ours else _CALLERS_PAD
        across = _share(grid.get_width_ratios(), place.colspan)
        down = _share(grid.get_height_ratios(), place.rowspan)
        return whole[0] * across - 2 * pad, whole[1] * down - 2 * pad

    def _label(self, which: str, text: str, room: float) -> float:
        """Fit an axis label, or the one that the user has put in its place. Returns its depth."""
        label = getattr(self.ax, f"{which}axis").label
        if label.get_text() == self._labels.get(which, label.get_text()):
            parts = [fitting.fit([part], self.font, room, 3)[0] for part in text.split("\n")]
            joined = " ".join(parts)
            short = "\n" not in joined and self.font.width(joined) <= room
            self._labels[which] = joined if short else "\n".join(parts)
            label.set(text=self._labels[which], size=self.font.size)
        return self.font.height(label.get_text()) + 4 * bool(label.get_text())

    def _draw_title(self) -> None:
        current = self.ax.get_title("left")
        if self._title and current == self._labels.get("title", current):
            look: dict[str, Any] = {"size": self._bold.size, "weight": "bold", "y": 1.0}
            title = self.ax.set_title(self._title_lines, loc="left", **look)
            # The title's baseline goes above whatever key the steps have put over the axes.
            title.set_transform(self.above(self.top - self._title_height + PAD + 2))
            self._labels["title"] = self._title_lines

    def _indent(self) -> float:
        """How far the y axis's labels reach to the left of the axes."""
        for label in [self.ax.yaxis.label, *self.ax.get_yticklabels()]:
            fonts.make_literal(label)
        box = self.ax.yaxis.get_tightbbox() if self.ax.axison else None
        return max(self.ax.bbox.x0 - box.x0, 0) * 72 / self._figure.dpi if box else 0

    def _start_near_place(self) -> None:
        """Spare the layout a second pass, by starting it from the margins that were claimed."""
        width, height = self._figure.get_size_inches() * 72
        left, bottom = (PAD + self.left) / width, (PAD + self.bottom) / height
        self.ax.set_position((left, bottom, self.across / width, self.down / height))
        self.ax.set_in_layout(True)

    def _unarranged(self) -> bool:
        """Whether a caller's figure has matplotlib's fixed margins, which would cut off names."""
        margins = self._figure.subplotpars
        usual = all(getattr(margins, side) == rcParams[key] for side, key in _MARGIN_KEYS.items())
        plain = self.ax.figure is self._figure and self.ax.get_subplotspec() is not None
        return usual and plain and self._figure.get_layout_engine() is None


def _share(ratios: Any, span: range) -> float:
    return sum(ratios[span.start : span.stop]) / sum(ratios) if ratios else 1
