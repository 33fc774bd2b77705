"""Figures of how the winner depends on what is valued."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from testalloc.base.errors import require
from testalloc.reporting import marks, standings, style, tiles, words
from testalloc.results import Results
from testalloc.results.tables import estimate

_VALUES = (0, 1, 2, 5, 10)


@style.styled()
def plot_pareto(
    results: Results, first: str | None = None, second: str | None = None, ax: Axes | None = None
) -> Axes:
    """Two scores against each other (the first two by default), and the frontier between them."""
    case, first = results.case, standings.chosen_score(results, first)
    others = [score for score in results.scores if score != first]
    require(others and second != first, "A Pareto frontier needs two different scores.")
    second = standings.chosen_score(results, second or others[0])
    x, y = estimate(case.values(first)), estimate(case.values(second))
    points = dict(zip(case.agents, zip(x["mean"], y["mean"], strict=True), strict=True))
    frontier = standings.frontier(case, first, second)
    ax = style.axes(ax, (style.WIDTH, max(4.2, 1.6 + 0.19 * len(points))))
    line = np.transpose([points[agent] for agent in frontier])
    ax.plot(*line, color="#c3cad1", linewidth=3, gid="frontier")
    if case.replications > 1:
        reach = y["ci_high"] - y["mean"], x["ci_high"] - x["mean"]
        ax.errorbar(x["mean"], y["mean"], *reach, fmt="none", color=style.MUTED, linewidth=0.9)
    for agent, point in points.items():
        fill = {} if agent in frontier else {"markerfacecolor": "white"}
        marks.dot(ax, agent, *point, markersize=8, markeredgewidth=1.4, **fill)
    for axis, score in ((ax.xaxis, first), (ax.yaxis, second)):
        axis.set_label_text(marks.measure(case, score))
        style.few_ticks(axis)
    ax.margins(0.07)
    marks.name_points(ax, case, points)
    marks.title(ax, f"Trade-off: {first} and {second}")
    key = "Filled marks are the frontier: no agent that a planner could use is better on both."
    return marks.sign(ax, results, key, words.intervals(case))


@style.styled()
def plot_value_grid(
    results: Results,
    positive: Sequence[float] = _VALUES,
    negative: Sequence[float] = _VALUES,
    ax: Axes | None = None,
) -> Axes:
    """The linear score's winner for each value of a positive (V_p) and of a negative (V_n)."""
    require(len(positive) and len(negative), "The value grid needs a value of V_p and of V_n.")
    case, rows = results.case, sorted(positive, reverse=True)
    # Every agent ships the same kits, so only the sign of V_p − V_n can matter.
    best = {sign: standings.value_leaders(results, sign) for sign in (-1, 0, 1)}
    shown = {sign: [] if standings.all_tie(case, led) else led for sign, led in best.items()}
    cells = [[shown[int(np.sign(v_p - v_n))] for v_n in negative] for v_p in rows]
    ax = marks.row_axes(ax, [f"{value:g}" for value in rows], min(0.46, 6 / len(rows)))
    tiles.draw(ax, cells, marks.names(results), max(len(rows), len(negative)) <= 8)
    tiles.name_columns(ax, [f"{value:g}" for value in negative])
    ax.set(xlabel="points for a negative result (V_n)", ylabel="points for a positive (V_p)")
    marks.title(ax, "The winner for each value put on a result")
    return marks.sign(ax, results, "Stripes are ties.", words.ties(results))
