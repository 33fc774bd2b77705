"""The one look of all figures, for ours and for a user's own.

Nothing here touches pyplot or restyles matplotlib, so threads can draw at the same time.
"""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from testalloc.base.errors import require_choice
from testalloc.base.files import replacing, user_path
from testalloc.reporting.colours import ACCENT, FAINT, INK, MUTED, agent_colour, agent_marker
from testalloc.reporting.figures import fonts
from testalloc.reporting.figures.canvas import PAD, StyledAxes, StyledFigure, figure_of, to_bytes
from testalloc.reporting.figures.fitting import shorten, shorten_all, wrap
from testalloc.reporting.figures.ticks import few_ticks, percentages, plain_numbers

if TYPE_CHECKING:
    from contextlib import _GeneratorContextManager

__all__ = [
    "ACCENT", "FAINT", "FORMATS", "INK", "MUTED", "WIDTH",
    "agent_colour", "agent_marker", "axes", "caption", "caption_height", "few_ticks", "panels",
    "percentages", "plain_numbers", "render", "save_figure", "shorten", "shorten_all", "styled",
]  # fmt: skip

FORMATS = ("png", "svg", "pdf")
WIDTH = 8.0  # inches
CAPTION_SCALE = 0.83  # of the text's size

# The axes that this thread's `styled` block has taken, each with the texts that it already had.
_TAKEN: ContextVar[dict[Axes, set[Text]] | None] = ContextVar("taken", default=None)


def styled() -> "_GeneratorContextManager[None]":
    """Have the text that is written in this block drawn as it stands, in fonts that cover it.

    Use as `@styled()` on a function that draws, or as `with styled():`. It covers the axes that
    `axes` and `panels` return meanwhile, so that a $ in a county's name is not read as mathtext.
    """
    return contextmanager(_literal_block)()


def _literal_block() -> Generator[None]:
    token = _TAKEN.set(taken if (taken := _TAKEN.get()) is not None else {})
    try:
        yield
        _make_literal()
    finally:
        _TAKEN.reset(token)


def axes(ax: Axes | None = None, size: tuple[float, float] = (WIDTH, 4.5)) -> Axes:
    """The caller's axes, or those of a new figure.

    Args:
        ax: Axes to draw on, which keep their own look.
        size: A new figure's width and height in inches.
    """
    return _take(ax) if ax is not None else panels(1, 1, size)[0]


def panels(rows: int, columns: int, size: tuple[float, float], **shared: Any) -> list[Axes]:
    """The axes of a new figure, row by row.

    Args:
        rows: How many axes down.
        columns: How many across.
        size: The figure's width and height in inches.
        **shared: `sharex` and `sharey`, as in matplotlib's `subplots`.
    """
    figure = StyledFigure(size, single=rows == columns == 1)
    kind = {"axes_class": StyledAxes}
    grid = figure.subplots(rows, columns, squeeze=False, subplot_kw=kind, **shared)
    return [_take(ax) for ax in grid.flat]


def caption(ax: Axes, text: str) -> Text:
    """Put a source line under one of our figures, or under the axes of a caller's.

    Args:
        ax: The axes that it describes.
        text: It is wrapped to fit.
    """
    figure = figure_of(ax)
    ours = isinstance(figure, StyledFigure)
    inches = figure.get_figwidth() * (1 if ours else ax.get_position(original=True).width)
    font = fonts.Font(CAPTION_SCALE * fonts.text_size(figure.get_figwidth()))
    lines = wrap(text, font, 72 * inches - 2 * PAD)
    return place_caption(ax, lines, font.size, None if ours else 0)


def caption_height(text: str, width: float) -> float:
    """The inches that `caption` takes for this text, in one of our figures of this width."""
    font = fonts.Font(CAPTION_SCALE * fonts.text_size(width))
    return font.height(wrap(text, font, 72 * width - 2 * PAD)) / 72


def place_caption(ax: Axes, lines: str, size: float, indent: float | None) -> Text:
    """Draw a caption that is already wrapped.

    Args:
        ax: The axes that it describes.
        lines: Its text.
        size: In points.
        indent: It starts under the axes, this many points to their left. None puts it at the
            foot of the figure.
    """
    figure = figure_of(ax)
    look: dict[str, Any] = {"fontsize": size, "color": MUTED, "ha": "left", "gid": "caption"}
    if indent is None:
        text = figure.supxlabel(lines, x=PAD / 72 / figure.get_figwidth(), **look)
    else:
        lowest = [*ax.child_axes, ax.xaxis] if ax.axison else ax.child_axes  # a key, or the ticks

        def bottom(renderer: Any) -> Any:
            boxes = [part.get_tightbbox(renderer) for part in lowest]
            return Bbox.union([ax.bbox, *filter(None, boxes)])

        below = ax.transAxes, bottom
        text = ax.annotate(lines, (0, 0), (-indent, -PAD), below, "offset points", va="top", **look)
    fonts.make_literal(text)
    return text


def render(drawing: Figure | Axes | list[Axes], format: str, dpi: float | None = None) -> bytes:
    """A figure as the bytes of a file.

    Args:
        drawing: A figure, or whatever a plot function returned.
        format: "png", "svg" or "pdf".
        dpi: Pixels an inch, for a PNG; 150 by default.
    """
    require_choice("figure format", format, FORMATS)
    _make_literal()
    return to_bytes(figure_of(drawing), format, dpi)


def save_figure(
    drawing: Figure | Axes | list[Axes], path: str | Path, dpi: float | None = None
) -> None:
    """Write a figure to a file, whole or not at all.

    Args:
        drawing: A figure, or whatever a plot function returned.
        path: Its suffix sets the format: .png, .svg or .pdf.
        dpi: Pixels an inch, for a PNG; 150 by default.
    """
    content = render(drawing, Path(path).suffix.removeprefix(".").lower(), dpi)
    with replacing(user_path(path)) as scratch:
        scratch.write_bytes(content)


def _take(ax: Axes) -> Axes:
    for axis in (ax.xaxis, ax.yaxis):
        # TeX would read a tick's % as a comment. Ticks that are made later copy these.
        for text in (axis.offsetText, *(tick.label1 for tick in axis.majorTicks)):
            text.set_usetex(False)
    if (taken := _TAKEN.get()) is not None:
        taken.setdefault(ax, set(ax.texts))
    return ax


def _make_literal() -> None:
    for ax, earlier in (_TAKEN.get() or {}).items():
        for text in _texts(ax):
            if text not in earlier:
                fonts.make_literal(text)


def _texts(ax: Any) -> Iterator[Text]:
    """Every text of these axes but the numbers that matplotlib writes at their ticks."""
    yield from (child for child in ax.get_children() if isinstance(child, Text))
    for axis in (ax.xaxis, ax.yaxis):
        yield axis.label
        if isinstance(axis.get_major_locator(), FixedLocator):
            yield from axis.get_majorticklabels()
    for inset in ax.child_axes:
        yield from _texts(inset)
    ours = ax.figure.legends if isinstance(ax.figure, StyledFigure) else []
    for legend in filter(None, [ax.get_legend(), *ours]):
        yield from legend.get_texts()
