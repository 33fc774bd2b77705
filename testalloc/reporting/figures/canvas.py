"""Figures and axes that carry our look themselves, so that no global setting has to change."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, LayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from testalloc.reporting.colours import ACCENT, FAINT, INK, MUTED
from testalloc.reporting.figures import fonts, raster
from testalloc.reporting.figures.raster import MAKER

DPI = 150  # sharp on a screen or a slide; for print there are SVG and PDF
PAD = 6.0  # points of white around a figure
TITLE_SCALE = 1.2  # of the text's size
_SERIES = (ACCENT, "#e69f00", "#009e73", "#cc79a7", "#56b4e9")  # Okabe and Ito's
_NOTEBOOK_DPI = 100
_VECTOR_LOCK = threading.Lock()
_METADATA: dict[str, Any] = {
    "png": {"Software": MAKER},
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
}


class StyledFigure(Figure):
    """A figure that needs no pyplot, shows in a notebook, and fits its text again if resized.

    Args:
        size: Width and height in inches.
        single: Whether it will hold just one axes, which is quicker to lay out.
    """

    def __init__(self, size: tuple[float, float], single: bool) -> None:
        super().__init__(size, DPI, facecolor="white", layout="constrained")
        self.set_layout_engine("constrained", w_pad=PAD / 72, h_pad=PAD / 72)
        if single:
            self.set_layout_engine(_Margins())
        FigureCanvasAgg(self)
        self.text_size = fonts.text_size(size[0])
        self.on_resize: list[Callable[[], None]] = []

    def set_size_inches(self, *size: Any, **options: Any) -> None:
        """As in matplotlib."""
        before = self.get_size_inches()
        super().set_size_inches(*size, **options)
        if (self.get_size_inches() != before).any():  # a change of resolution calls this too
            for refit in self.on_resize:
                refit()

    def legend(self, *entries: Any, **look: Any) -> Legend:
        """As in matplotlib."""
        return super().legend(*entries, **_legend_look(self.text_size) | look)

    def _repr_png_(self) -> bytes:
        return to_bytes(self, "png", _NOTEBOOK_DPI)


class StyledAxes(Axes):
    """Axes in our colours, with text at their figure's size."""

    def __init__(self, figure: StyledFigure, *place: Any, **options: Any) -> None:
        super().__init__(figure, *place, **{"facecolor": "white", **options})
        self._text_size = figure.text_size
        self.spines[["top", "right"]].set_visible(False)
        self.spines[["left", "bottom"]].set_color(MUTED)
        self.set_axisbelow(True)
        self.set_prop_cycle(color=_SERIES)
        self.ticklabel_format(useOffset=False, useMathText=False)
        look: dict[str, Any] = {"color": MUTED, "labelcolor": INK, "grid_color": FAINT}
        self.tick_params(labelsize=self._text_size, gridOn=False, top=False, right=False, **look)
        for axis in (self.xaxis, self.yaxis):
            axis.label.set(size=self._text_size, color=INK)

    def set_title(
        self, label: str, fontdict: Any = None, loc: Any = "left", pad: Any = 8, **look: Any
    ) -> Any:
        """As in matplotlib, but bold and at the left."""
        # A fixed height spares matplotlib a search that takes a fifth of the time to draw.
        usual = {"fontsize": TITLE_SCALE * self._text_size, "fontweight": "bold", "color": INK}
        chosen = {**(fontdict or {}), **mpl.cbook.normalize_kwargs(look, Text)}
        return super().set_title(label, None, loc, pad, **{**usual, "y": 1.0, **chosen})

    def legend(self, *entries: Any, **look: Any) -> Legend:
        """As in matplotlib."""
        return super().legend(*entries, **_legend_look(self._text_size) | look)

    def inset_axes(self, bounds: Any, **options: Any) -> Axes:
        """As in matplotlib."""
        return super().inset_axes(bounds, **{"axes_class": StyledAxes, **options})

    def _repr_png_(self) -> bytes:
        return to_bytes(figure_of(self), "png", _NOTEBOOK_DPI)


class AxesOfOneFigure(list[Axes]):
    """A list of axes that a notebook shows as their figure."""

    def _repr_png_(self) -> bytes:
        return to_bytes(figure_of(self), "png", _NOTEBOOK_DPI)


def _legend_look(size: float) -> dict[str, Any]:
    return {"frameon": False, "fontsize": size, "labelcolor": INK}


class _Margins(LayoutEngine):
    """Gives one axes all the room that its labels leave, in half of constrained layout's time."""

    _adjust_compatible, _colorbar_gridspec = False, False

    def execute(self, fig: Any) -> None:
        if len(fig.axes) != 1:  # the user has added a colour bar or a twin
            ConstrainedLayoutEngine(w_pad=PAD / 72, h_pad=PAD / 72).execute(fig)
            return
        ax, pad = fig.axes[0], PAD * fig.dpi / 72
        below = max(
            (text.get_window_extent().y1 for text in fig.texts if text.get_gid() == "caption"),
            default=0,
        )
        room = np.array([pad, below + pad, fig.bbox.width - pad, fig.bbox.height - pad])
        for _ in range(3):
            before = ax.bbox.extents
            after = room + before - ax.get_tightbbox(for_layout_only=True).extents
            if (after[2:] <= after[:2]).any():  # too small a figure for any axes
                return
            ax.set_position(Bbox.from_extents(*after).transformed(fig.transFigure.inverted()))
            ax.set_in_layout(True)  # which set_position turns off
            # Only a large move can change the ticks, or how far the outer ones overhang.
            if np.abs(after - before).max() < 0.05 * fig.bbox.width:
                return


def figure_of(drawing: Any) -> Figure:
    """The whole figure of some axes, of a list of axes, or of a figure."""
    drawing = drawing[0] if isinstance(drawing, list) else drawing
    return drawing.figure.figure  # axes may belong to a subfigure; a figure's figure is itself


def to_bytes(figure: Figure, format: str, dpi: float | None) -> bytes:
    """A figure as the content of a "png", "svg" or "pdf" file."""
    if format == "png" and isinstance(figure, StyledFigure):
        return raster.png(figure, dpi or DPI)
    file = io.BytesIO()
    with _vector_settings(figure) if format != "png" else nullcontext():
        figure.savefig(file, format=format, dpi=dpi or DPI, metadata=_METADATA[format])
    return file.getvalue()


@contextmanager
def _vector_settings(figure: Figure) -> Iterator[None]:
    """Two options that matplotlib takes from its settings alone.

    Unlike `rc_context`, this puts back only those two, so it undoes no other thread's changes.
    """
    used = (fonts.files_of(text.get_fontproperties()) for text in figure.findobj(Text))
    truetype = all(file.lower().endswith(".ttf") for files in used for file in files)
    settings: dict[Any, Any] = {
        "svg.hashsalt": "testalloc",  # the same figure gives the same file
        # Journals ask for type 42, but viewers can reject other kinds of font embedded as that.
        "pdf.fonttype": 42 if truetype else 3,
    }
    with _VECTOR_LOCK:
        before = {key: mpl.rcParams[key] for key in settings}
        mpl.rcParams.update(settings)
        try:
            yield
        finally:
            mpl.rcParams.update(before)
