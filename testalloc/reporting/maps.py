"""Figures of where the kits went, beside where the positives were."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import PowerNorm
from matplotlib.path import Path

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require
from testalloc.reporting import marks, shading, standings, style, timelines, words
from testalloc.reporting.geography import Atlas, atlas
from testalloc.results import Case, Results

_KEY_BELOW = {"location": "bottom", "shrink": 0.8, "aspect": 28, "pad": 0.03}
_KEY_BESIDE = {"shrink": 0.6, "pad": 0.02}
_CROWDED = 500  # counties; borders between more would hide their colours


@style.styled()
def plot_maps(
    results: Results, agent: str | None = None, ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """An agent's kits per head (the best agent's by default) beside true positivity.

    Takes and returns a pair of axes. Regions without US outlines get heat maps by day.
    """
    case, agent = results.case, standings.chosen_agent(results, agent)
    require(
        ax is None or (not isinstance(ax, Axes) and len(ax) == 2),
        "plot_maps draws on a pair of axes.",
    )
    land, kits = atlas(case.counties), shading.kits(case, agent)
    pair = _new_pair(case, land) if ax is None else list(ax)
    for panel, shade in zip(pair, (kits, shading.positivity(case)), strict=True):
        if land:
            _draw_map(panel, land, shade)
        else:
            timelines.heat_map(panel, case, shade, kits.values, **_KEY_BELOW)
    pair[0].set_title(marks.wrapped(f"Kits: {marks.name(case, agent)}", 34, 3), fontsize=10)
    pair[1].set_title("True positivity", fontsize=10)
    pair[1].tick_params(labelleft=False)
    marks.sign(pair[0], results, *_map_notes(case, land), marks.averaged(case))
    return pair


def _new_pair(case: Case, land: Atlas | None) -> list[Axes]:
    if land is None:
        return style.panels(1, 2, (style.WIDTH, timelines.heat_map_height(case)))
    shape = land.size[1] / land.size[0]
    if _is_national(land):  # side by side, the nation's counties would be specks
        return style.panels(2, 1, (style.WIDTH, 1.2 + 13 * min(shape, 0.75)))
    return style.panels(1, 2, (style.WIDTH, 1.8 + 3.7 * min(shape, 1.2)))


def _is_national(land: Atlas) -> bool:
    return len(land.states) > 20


def _draw_map(ax: Axes, land: Atlas, shade: shading.Shading) -> None:
    means = shade.values.mean(axis=0)[list(land.places)]
    most = shading.ceiling(means)
    # Over a long run rates even out, and a scale from zero would hide what differences remain.
    least = means.min() if shade.is_share and means.min() < 0.9 * most else 0
    places = PathCollection(
        [_path(rings) for rings in land.places.values()],
        array=means,
        cmap=shade.colours,
        norm=PowerNorm(shade.gamma, least, most),
        edgecolors="#8a939c",
        linewidths=0.3 if len(means) < _CROWDED else 0.05,
        gid="places",
    )
    states = [_path(rings) for rings in land.states]
    under = PathCollection(states, facecolors=style.FAINT, linewidths=0)
    over = PathCollection(states, facecolors="none", edgecolors=style.MUTED, linewidths=0.4)
    for layer in (under, places, over):
        layer.set_in_layout(False)
        ax.add_collection(layer, autolim=False)
    ax.set(xlim=(-0.01, land.size[0] + 0.01), ylim=(-0.01, land.size[1] + 0.01), aspect="equal")
    ax.set_axis_off()
    key = _KEY_BESIDE if _is_national(land) else _KEY_BELOW
    marks.colour_key(ax, places, shade.label, shade.is_share, **key)


def _path(rings: Sequence[Floats]) -> Path:
    return Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))


def _map_notes(case: Case, land: Atlas | None) -> list[str]:
    if land is None:
        return []
    missing = [style.shorten(n) for at, n in enumerate(case.names) if at not in land.places]
    return [
        f"Daily means, {words.dates(case)}. Outlines: US Census Bureau.",
        f"No outline for {listing(missing)}." if missing else "",
    ]
