"""Figures of whether the winner holds across swept settings and date windows."""

from collections import Counter
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from testalloc.base.errors import require
from testalloc.reporting import standings, style, words
from testalloc.reporting.figures import labels, marks, tiles
from testalloc.reporting.figures.frame import Frame, choose
from testalloc.results import Case, Results

_MOST_NAMED = 20  # cases; beyond this, tiles are too thin for text
_CASE_MARKERS = "os^Dv<>PXph*"  # a sweep with more cases than these tells them apart by colour
_SAMPLED = 5  # the cases of such a sweep that its key names


@style.styled()
def plot_winners(
    results: Results,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """The winner under each score in each case of a sweep.

    Args:
        results: A sweep, or date windows.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    _require_sweep(results)
    cases, scores = results.cases, results.scores
    title = choose(
        title, f"The winner in each of {words.count(len(cases), words.case_noun(results))}"
    )
    cells = [[_winners(results, case, score) for score in scores] for case in cases]
    caption = tiles.caption(caption, results, cells)
    frame, named = Frame(ax, width, title, caption), len(cases) <= _MOST_NAMED
    labels.some_rows(frame, [_values(case) for case in cases], 3.4 if named else 2.2, _MOST_NAMED)
    tiles.draw(frame, results, cells, named)
    frame.y_label(" | ".join(map(words.key_name, results.swept)), numbers=False)
    holders = [standings.cases_with(results, score)[0] for score in scores]
    labels.columns(frame, list(map(words.score_title, holders, scores)))
    return frame.finish()


@style.styled()
def plot_spread(
    results: Results,
    score: str | None = None,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Each agent's score in every case of a sweep, against the baseline's in the same case.

    Args:
        results: A sweep, or date windows.
        score: Its label; the lead score by default.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    _require_sweep(results)
    score, noun = standings.chosen_score(results, score), words.case_noun(results)
    cases, names = standings.cases_with(results, score), marks.names(results)
    means, relative = _means(results, cases, score)
    means = means[(cases[0].scores[score].sign * means.mean()).sort_values(ascending=False).index]
    key = f"A mark is one {noun}, and the black line is their mean."
    key += " Ties count as best." * (not all(map(standings.no_winner, cases)))
    many = f"Colour follows the order of the {noun}s." * (len(cases) > len(_CASE_MARKERS))
    title = choose(title, f"{marks.score_name(cases[0], score)}, in each {noun}")
    frame = Frame(ax, width, title, marks.caption(caption, results, key, many, words.ties(results)))
    ax, rows = frame.ax, range(means.shape[1])
    ax.hlines(rows, means.min(), means.max(), style.FAINT, linewidth=5, zorder=1)
    labels.key(frame, _mark_cases(ax, cases, means))
    ax.plot(means.mean(), rows, "|", color=style.INK, markersize=13, mew=1.5, gid="means")
    labels.rows(frame, [names[agent] for agent in means], 2.6)
    labels.beside(frame, *_records(results, cases, score, list(means)))
    measure = marks.measure(cases[0], score)
    style.few_ticks(ax.xaxis, 6)
    if relative:
        ax.axvline(0, color=style.MUTED, linewidth=0.8, zorder=1)
        style.percentages(ax.xaxis, signed=True)
        measure = marks.change_from(cases[0], score, results.baseline)
    frame.x_label(measure)
    return frame.finish()


def _mark_cases(ax: Axes, cases: list[Case], means: pd.DataFrame) -> list[tuple[str, Line2D]]:
    """Draw each case in its own colour, shape and height within a row. Returns their key."""
    count, few = len(cases), len(cases) <= len(_CASE_MARKERS)
    colours = mpl.colormaps["viridis"](np.linspace(0, 0.88, count))  # its last yellow is too pale
    spread = min(0.08 * (count - 1), 0.3)  # of a row, either way, so that equal marks all show
    heights = np.linspace(-spread, spread, count)[:, None] + np.arange(means.shape[1])
    if few:
        for values, y, colour, marker in zip(
            means.values, heights, colours, _CASE_MARKERS, strict=False
        ):
            ax.plot(values, y, marker, color=colour, markersize=4.5, gid="case")
    else:
        ax.scatter(means, heights, 6, colours.repeat(means.shape[1], axis=0), lw=0, gid="cases")

    def entry(number: int) -> tuple[str, Line2D]:
        look: dict[str, Any] = {"color": colours[number], "marker": _CASE_MARKERS[number * few]}
        return words.case_name(cases[number]), Line2D([], [], linestyle="", markersize=5, **look)

    return [entry(round(at)) for at in np.linspace(0, count - 1, count if few else _SAMPLED)]


def _records(results: Results, cases: list[Case], score: str, agents: list[str]) -> list[list[str]]:
    """How often each agent was best, in a long version and a short one."""
    if all(map(standings.no_winner, cases)):
        return [[""] * len(agents)]
    wins = Counter(agent for case in cases for agent in standings.best(results, case, score))
    played = Counter(agent for case in cases for agent in case.contenders)
    return [
        [form.format(wins[a], played[a]) if played[a] else "yardstick" for a in agents]
        for form in ("best in {:,} of {:,}", "best in {:,}")
    ]


def _means(results: Results, cases: list[Case], score: str) -> tuple[pd.DataFrame, bool]:
    """Means by case and agent: as changes from the baseline, unless that is next to nothing."""
    means = standings.means(cases, score)
    base = means.get(results.baseline, pd.Series(np.nan, means.index))
    changes = means.sub(base, axis=0).div(base.abs(), axis=0)
    relative = all(map(words.percent, changes.abs().max(axis=1)))
    return (changes if relative else means), relative


def _winners(results: Results, case: Case, score: str) -> tiles.Cell:
    best = standings.best(results, case, score)
    return [] if standings.all_tie(case, best) else best or None


def _values(case: Case) -> str:
    values = case.settings.values()
    return " | ".join(words.exact(v) if type(v) in (int, float) else str(v) for v in values)


def _require_sweep(results: Results) -> None:
    require(results.swept, "These results sweep nothing; run a sweep or date windows first.")
