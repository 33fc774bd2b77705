"""Figures of where the kits went, beside where the positives were."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import PowerNorm
from matplotlib.path import Path
from matplotlib.transforms import Affine2DBase

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require
from testalloc.reporting import shading, standings, style, words
from testalloc.reporting.figures import fonts, labels, marks, timelines
from testalloc.reporting.figures.canvas import AxesOfOneFigure, figure_of
from testalloc.reporting.figures.frame import Frame, checked_width, choose
from testalloc.reporting.geography import Atlas, atlas
from testalloc.results import Case, Results

_CROWDED = 500  # counties; borders between more would hide their colours
_NATIONAL = 20  # states; side by side, maps of more would show their counties as specks
_STACKED_ROWS = 12  # of each heat map, when one is above the other
_LINE_INCHES = 0.18  # what a line of text takes, with its share of padding


@style.styled()
def plot_maps(
    results: Results,
    agent: str | None = None,
    ax: Sequence[Axes] | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> list[Axes]:
    """An agent's kits per head beside true positivity, on a pair of axes that it returns.

    Regions without US outlines get heat maps by day.

    Args:
        results: One case; choose it from a sweep with `select`.
        agent: Its label; by default the best under the lead score.
        ax: A pair of axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    case, agent = results.case, standings.chosen_agent(results, agent)
    require(
        ax is None or (not isinstance(ax, Axes) and len(ax) == 2),
        "plot_maps draws on a pair of axes.",
    )
    require(ax is None or width is None, "Give width or ax, not both: axes have a size.")
    land, kits = atlas(case.counties), shading.kits(case, agent)
    titles = choose(title, f"Kits: {marks.name(case, agent)}"), "True positivity" * bool(title)
    caption = marks.caption(
        caption, results, *_notes(case, land), marks.averaged(case), named=[agent]
    )
    pair = _new_pair(case, land, checked_width(width), caption) if ax is None else list(ax)
    beside = pair[0].bbox.y0 < pair[1].bbox.y1 and pair[1].bbox.y0 < pair[0].bbox.y1
    rows = labels.rows_that_fit(pair[0] if ax is not None else None, timelines.MOST_ROWS)
    if ax is None and not beside:
        rows = _STACKED_ROWS
    whole = figure_of(pair).axes == pair
    for side, shade in enumerate((kits, shading.positivity(case))):
        frame = Frame(pair[side], None, titles[side], caption * (whole or side == (not beside)))
        frame.captions_figure |= whole
        if land:
            means = np.ma.masked_invalid(shade.values).mean(axis=0).filled(np.nan)
            _shade_map(frame, land, means, shade, below=beside)
        else:
            timelines.heat_map(frame, case, shade, kits.values, rows, beside)
            pair[side].tick_params(labelleft=not (side and beside))
        frame.finish()
    return AxesOfOneFigure(pair) if ax is None else pair


def _new_pair(case: Case, land: Atlas | None, width: float, caption: str) -> list[Axes]:
    line = _LINE_INCHES * fonts.text_size(width) / 9
    below = style.caption_height(caption, width)
    if land is None and width < fonts.NARROW:
        rows = min(len(case.counties), _STACKED_ROWS)
        return style.panels(2, 1, (width, below + 2 * line * (max(rows, 6) + 6)))
    if land is None:
        rows = min(len(case.counties), timelines.MOST_ROWS)
        return style.panels(1, 2, (width, below + line * (max(rows, 4) + 10)))
    shape = land.size[1] / land.size[0]
    if len(land.states) > _NATIONAL:
        return style.panels(2, 1, (width, below + 2 * (3 * line + 0.8 * width * min(shape, 0.75))))
    return style.panels(1, 2, (width, below + 8 * line + 0.46 * width * min(shape, 1.2)))


def _shade_map(
    frame: Frame, land: Atlas, values: Floats, shade: shading.Shading, below: bool
) -> None:
    ax, shown = frame.ax, np.ma.masked_invalid(values[list(land.places)])
    most, least = shading.ceiling(shown.compressed()), shown.compressed().min(initial=np.inf)
    # Over a long run rates even out, and a scale from zero would hide what differences remain.
    norm = PowerNorm(shade.gamma, least if shade.is_share and least < 0.9 * most else 0, most)
    places = PathCollection(
        [_path(rings) for rings in land.places.values()],
        array=shown,
        cmap=mpl.colormaps[shade.colours].with_extremes(bad=shading.NO_DATA),
        norm=norm,
        edgecolors="#8a939c",
        linewidths=0.3 if len(shown) < _CROWDED else 0.05,
        gid="places",
    )
    states = [_path(rings) for rings in land.states]
    under = PathCollection(states, facecolors="#f1f3f5", linewidths=0)
    over = PathCollection(states, facecolors="none", edgecolors=style.MUTED, linewidths=0.4)
    for layer in (under, places, over):
        layer.set(in_layout=False, transform=_Centred(ax, land.size), clip_on=False)
        ax.add_collection(layer, autolim=False)
    ax.set(xticks=[], yticks=[])
    ax.set_axis_off()
    labels.colour_key(frame, places, shade.label, shade.is_share, below)


class _Centred(Affine2DBase):
    """Fits a map within its axes. A fixed aspect would shrink the axes, and their key with them."""

    def __init__(self, ax: Axes, size: Floats) -> None:
        super().__init__()
        self._box, self._size = ax.bbox, size
        self.set_children(ax.bbox)

    def get_matrix(self) -> Floats:
        scale = 0.99 * (self._box.size / self._size).min()  # room for the border's own width
        east, north = self._box.min + (self._box.size - scale * self._size) / 2
        return np.array([[scale, 0, east], [0, scale, north], [0, 0, 1]])


def _path(rings: Sequence[Floats]) -> Path:
    paths = [Path(ring, closed=True) for ring in rings]
    return paths[0] if len(paths) == 1 else Path.make_compound_path(*paths)


def _notes(case: Case, land: Atlas | None) -> list[str]:
    names = np.array(style.shorten_all(case.names), object)
    # A map averages over the days with reports, where a heat map shows each day.
    missed = np.isnan(shading.positivity(case).values)
    silent = list(names[missed.all(axis=0) if land else missed.any(axis=0)])
    grey = f"Grey: no reports from {listing(silent)}." if silent else ""
    if land is None:
        return [grey]
    missing = [name for at, name in enumerate(names) if at not in land.places]
    return [
        f"Daily means, {words.dates(case)}. Outlines: US Census Bureau.",
        f"No outline for {listing(missing)}." if missing else "",
        grey,
    ]
