"""The one look of all figures. Nothing here touches pyplot or leaves a setting changed."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from testalloc.base.errors import require_choice
from testalloc.base.files import replacing
from testalloc.reporting.colours import agent_colour as agent_colour
from testalloc.reporting.colours import agent_marker as agent_marker

FORMATS = ("png", "svg", "pdf")
INK, MUTED, FAINT, ACCENT = "#1c2530", "#59636e", "#e3e7eb", "#0072b2"
WIDTH = 8.0  # inches

_SERIES = ("#e69f00", "#009e73", "#cc79a7", "#56b4e9")
_CAPTION_POINTS = 7.5
_LETTER = 0.54 / 72  # a letter's mean width in inches, for each point of its size
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "white",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place, as searching for one is a fifth of the time to draw
    "axes.titlepad": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": False,
    "axes.prop_cycle": f"cycler(color={[ACCENT, *_SERIES]})",
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "date.converter": "concise",
    "image.cmap": "cividis",
    "figure.facecolor": "white",
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.08,
    "savefig.dpi": 150,
    "savefig.bbox": None,
    "svg.hashsalt": "testalloc",  # the same figure gives the same file
    "pdf.fonttype": 42,
}
_METADATA: dict[str, Any] = {
    "png": {"Software": "testalloc"},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


@contextmanager
def styled() -> Iterator[None]:
    """Use as `@styled()` on a function that draws, or as `with styled():`."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        yield


class _Figure(Figure):
    """Keeps the style whenever it is drawn, and shows in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=100)


class _Axes(Axes):
    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=100)


def axes(ax: Axes | None = None, size: tuple[float, float] = (WIDTH, 4.5)) -> Axes:
    """The caller's axes, or those of a new figure of this size in inches."""
    return ax if ax is not None else panels(1, 1, size)[0]


@styled()
def panels(rows: int, columns: int, size: tuple[float, float], **shared: Any) -> list[Axes]:
    """The axes of a new figure, row by row. Takes `sharex` and `sharey`."""
    figure = _Figure(figsize=size, dpi=_STYLE["savefig.dpi"], layout="constrained")
    FigureCanvasAgg(figure)
    grid = figure.subplots(rows, columns, squeeze=False, subplot_kw={"axes_class": _Axes}, **shared)
    return list(grid.flat)


@styled()
def caption(ax: Axes, text: str) -> None:
    """Put the source line under one of our figures, or under the axes of a caller's."""
    figure = _figure_of(ax)
    ours = isinstance(figure, _Figure)
    inches = figure.get_figwidth() * (0.97 if ours else ax.get_position(original=True).width)
    room = max(int(inches / (_CAPTION_POINTS * _LETTER)), 20)
    lines = textwrap.fill(text, room, break_on_hyphens=False)
    look: dict[str, Any] = {"fontsize": _CAPTION_POINTS, "color": MUTED, "ha": "left"}
    if ours:
        figure.supxlabel(lines, x=0.012, **look)
    else:
        below = (ax.transAxes, ax.xaxis.label if ax.axison else ax.transAxes)
        ax.annotate(lines, (0, 0), (0, -8), below, "offset points", va="top", **look)


def shorten(text: str, most: int = 36) -> str:
    """One line that keeps both ends, as variants differ at the end.

    >>> shorten("epsilon-greedy(epsilon=0.25)", 16)
    'epsilon…on=0.25)'
    """
    text = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def plain_numbers(axis: Axis) -> None:
    """Ticks such as 10,000 and 0.01. Log axes need this, as their own labels are mathtext."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 10):z,.12g}"))
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axis.set_minor_locator(NullLocator())


def percentages(axis: Axis, signed: bool = False) -> None:
    """Ticks such as 2.5% for shares."""
    axis.set_major_formatter(lambda share, _: f"{100 * share:{'+' * signed}z,.6g}%")


def few_ticks(axis: Axis, most: int = 4) -> None:
    """Round, plain ticks, far enough apart for numbers in the millions."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    plain_numbers(axis)


@styled()
def render(drawing: Figure | Axes, format: str, dpi: float | None = None) -> bytes:
    """A figure as the bytes of a PNG, SVG or PDF file."""
    require_choice("figure format", format, FORMATS)
    file = io.BytesIO()
    _figure_of(drawing).savefig(file, format=format, dpi=dpi, metadata=_METADATA.get(format))
    return file.getvalue()


def save_figure(drawing: Figure | Axes, path: str | Path) -> None:
    """Write a figure, or the figure of these axes, as PNG, SVG or PDF by the path's suffix."""
    content = render(drawing, Path(path).suffix.removeprefix(".").lower())
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def _figure_of(drawing: Any) -> Figure:
    drawing = drawing[0] if isinstance(drawing, list) else drawing  # as plot_maps returns
    return drawing.figure.figure  # axes may belong to a subfigure; a figure's figure is itself
