"""Figures of how the winner depends on what is valued."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from testalloc.base.errors import require
from testalloc.reporting import standings, style, words
from testalloc.reporting.figures import labels, marks, tiles
from testalloc.reporting.figures.frame import Frame, choose
from testalloc.results import Results
from testalloc.results.comparison import RESULT_VALUES
from testalloc.results.tables import estimate

_MOST_NAMED = 8  # rows or columns; a finer grid's tiles are too small for text


@style.styled()
def plot_pareto(
    results: Results,
    first: str | None = None,
    second: str | None = None,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Two scores against each other, and the frontier between them.

    Args:
        results: One case; choose it from a sweep with `select`.
        first: The label of the score along the bottom; the lead score by default.
        second: That of the score up the side; the next by default.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    case, first = results.case, standings.chosen_score(results, first)
    others = [score for score in results.scores if score != first]
    require(others and second != first, "A Pareto frontier needs two different scores.")
    second = standings.chosen_score(results, second or others[0])
    x, y = (estimate(case.values(score), case.draws) for score in (first, second))
    points = dict(zip(case.agents, zip(x["mean"], y["mean"], strict=True), strict=True))
    frontier = standings.frontier(case, first, second)
    both = " against ".join(f"“{marks.score_name(case, score)}”" for score in (second, first))
    key = "Filled marks are the frontier: no policy that a planner could use is better on both."
    caption = marks.caption(caption, results, key, words.intervals(case))
    frame = Frame(ax, width, choose(title, both), caption, shape=0.38)
    ax = frame.ax
    line = np.transpose([points[agent] for agent in frontier])
    ax.plot(*line, color="#c3cad1", linewidth=3, gid="frontier")
    if case.replications > 1:
        ax.hlines(y["mean"], x["ci_low"], x["ci_high"], style.MUTED, linewidth=0.9)
        ax.vlines(x["mean"], y["ci_low"], y["ci_high"], style.MUTED, linewidth=0.9)
    for agent, point in points.items():
        fill: dict[str, Any] = {} if agent in frontier else {"markerfacecolor": "white"}
        ax.plot(*point, ms=7, markeredgewidth=1.3, zorder=3, **marks.look(case, agent), **fill)
    style.few_ticks(ax.xaxis)
    style.few_ticks(ax.yaxis)
    ax.margins(0.07)
    named = [(marks.name(case, a), point, marks.look(case, a)) for a, point in points.items()]
    labels.points(frame, named)
    frame.y_label(marks.measure(case, second))
    frame.x_label(marks.measure(case, first))
    return frame.finish()


@style.styled()
def plot_value_grid(
    results: Results,
    positive: Sequence[float] = RESULT_VALUES,
    negative: Sequence[float] = RESULT_VALUES,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """The linear score's winner for each value of a positive (V_p) and of a negative (V_n).

    Args:
        results: One case; choose it from a sweep with `select`.
        positive: The values of V_p, a row for each.
        negative: The values of V_n, a column for each.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    require(len(positive) and len(negative), "The value grid needs a value of V_p and of V_n.")
    case, rows = results.case, sorted(positive, reverse=True)
    best = [[standings.value_leaders(results, v_p, v_n) for v_n in negative] for v_p in rows]
    cells = [[[] if standings.all_tie(case, led) else led for led in row] for row in best]
    title = choose(title, "The winner for each value put on a result")
    caption = tiles.caption(caption, results, cells)
    frame = Frame(ax, width, title, caption)
    labels.some_rows(frame, [f"{value:g}" for value in rows], 3.6, _MOST_NAMED)
    tiles.draw(frame, results, cells, max(len(rows), len(negative)) <= _MOST_NAMED)
    frame.y_label("points for a positive (V_p)", numbers=False)
    labels.columns(frame, [f"{value:g}" for value in negative])
    frame.x_label("points for a negative result (V_n)", tick_lines=0)
    return frame.finish()
