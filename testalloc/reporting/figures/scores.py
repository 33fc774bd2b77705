"""Figures of how the agents scored."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from testalloc.reporting import standings, style, words
from testalloc.reporting.figures import labels, marks, tiles
from testalloc.reporting.figures.frame import Frame, choose
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.results import Case, Results


@style.styled()
def plot_scores(
    results: Results,
    score: str | None = None,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Each agent's mean and range under a score, best at the top.

    Args:
        results: One case; choose it from a sweep with `select`.
        score: Its label; the lead score by default.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.

    >>> import testalloc as ta
    >>> results = ta.Simulation(end="2020-06-07", replications=2).run(1)
    >>> float(ta.plot_scores(results, title=False, width=3.5).figure.get_figwidth())
    3.5
    """
    case, score = results.case, standings.chosen_score(results, score)
    board = Scoreboard(results)
    table = board[score].reset_index()
    agents = list(table["agent"])
    published = _published(results, score, agents)
    ranges = {} if board.uncertain else _model_ranges(case, score, agents)
    notes = (
        "◇ marks the published value." * bool(published),
        "Dotted lines span other assumptions of the model." * bool(ranges),
        marks.ranges(case),
    )
    title = choose(title, marks.score_name(case, score))
    frame = Frame(ax, width, title, marks.caption(caption, results, *notes))
    ax = frame.ax
    colours = [marks.look(case, agent)["color"] for agent in agents]
    ax.barh(table.index, table["mean"], 0.66, color=colours, alpha=0.8)
    if case.replications > 1:
        ax.hlines(table.index, table["low"], table["high"], style.INK, lw=1.5, gid="intervals")
        ax.plot(table[["low", "high"]], table.index, "|", color=style.INK, markersize=5)
    for row, ends in ranges.items():
        ax.plot(ends, [row, row], ":.", color=style.INK, linewidth=1, gid="range")
    if published:
        hollow: dict[str, Any] = {"color": style.INK, "mfc": "white", "gid": "published"}
        ax.plot(list(published.values()), list(published), "D", ms=5, zorder=4, **hollow)
    _from_zero(ax, table["mean"])
    frame.grid("x")
    labels.rows(frame, [marks.name(case, agent) for agent in agents])
    labels.beside(frame, *_figures(board, score), share=0.3)
    frame.x_label(marks.measure(case, score))
    return frame.finish()


def _published(results: Results, score: str, agents: list[str]) -> dict[int, float]:
    known = results.published if score == results.scores[0] else {}
    return {row: known[agent] for row, agent in enumerate(agents) if agent in known}


def _model_ranges(case: Case, score: str, agents: list[str]) -> dict[int, tuple[float, float]]:
    ranges = enumerate(standings.model_range(case, score, agent) for agent in agents)
    return {row: ends for row, ends in ranges if ends}


def _figures(board: Scoreboard, score: str) -> list[list[str]]:
    """The text beside each bar, in versions from the fullest to the shortest."""
    rows = []
    for label in board.agents(score):
        row, span = board.row(score, label), board.value_range(score, label)
        error = words.plus_minus(row["high"] - row["mean"], board.places(score, label))
        spread = f" ({span})" * bool(span) if board.uncertain else error
        tied = bool(row["tied"]) and not standings.no_winner(board.case)
        rows.append((board.value(score, label), spread, f", tied #{row['rank']}" * tied))
    return [["".join(parts[:length]) for parts in rows] for length in (3, 2, 1)]


def _from_zero(ax: Axes, means: pd.Series) -> None:
    if means.min() >= 0:
        ax.set_xlim(0, None if means.any() else 1)
    style.few_ticks(ax.xaxis)


@style.styled()
def plot_ranks(
    results: Results,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Each agent's rank under each score, with the places that ties leave open.

    Args:
        results: One case; choose it from a sweep with `select`.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    case, scores = results.case, list(results.case.scores)
    table = standings.alone(results, case).ranks().dropna(subset="rank")
    lead = results.lead_score if results.lead_score in scores else scores[0]
    agents = list(table["agent"][table["score"] == lead])
    spans = "Ties are marked =; any brackets span the places that clear leads leave open."
    title = choose(title, "Rank under each score (1 is best)")
    caption = marks.caption(caption, results, words.ties(results), spans, named=agents)
    frame = Frame(ax, width, title, caption)
    shades, cells = np.zeros((len(agents), len(scores))), {}
    for row in table.itertuples():
        x, y = scores.index(row.score), agents.index(row.agent)
        shades[y, x], rank = row.rank, f"{row.rank}{'=' * row.tied}"
        span = f" ({row.best_rank}–{row.worst_rank})" * bool(row.best_rank < row.worst_rank)
        cells[x, y] = rank + span, rank
    last = max(len(agents), 2)
    # The scale starts well before rank 1, so that the darkest blue can still carry dark text.
    edges = np.arange(len(scores) + 1) - 0.5, np.arange(len(agents) + 1) - 0.5
    frame.ax.pcolormesh(*edges, shades, cmap="Blues_r", vmin=2 - last, vmax=last)
    labels.rows(frame, [marks.name(case, agent) for agent in agents], 2.3)
    labels.columns(frame, [words.score_title(case, score) for score in scores])
    tiles.write(frame, shades.shape, cells, bold={(x, y) for y, x in np.argwhere(shades == 1)})
    return frame.finish()
