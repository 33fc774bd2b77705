"""Figures of whether the winner holds across swept settings and date windows."""

import math
from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from testalloc.base.errors import require
from testalloc.reporting import marks, standings, style, tiles, words
from testalloc.results import Case, Results

_MOST_NAMED = 20  # cases; beyond this, tiles are too thin for text


@style.styled()
def plot_winners(results: Results, ax: Axes | None = None) -> Axes:
    """The winner under each score in each case of a sweep."""
    _require_sweep(results)
    cases, scores = results.cases, results.scores
    step = math.ceil(len(cases) / _MOST_NAMED)
    labels = [marks.wrapped(_values(case), 34) for case in cases[::step]]
    ax = marks.row_axes(ax, labels, 0.46 if step == 1 else 0.32, 1.9)
    ax.set_yticks(range(0, len(cases), step), labels, fontsize=8)
    ax.set_ylim(len(cases) - 0.5, -0.5)
    cells = [[_winners(results, case, score) for score in scores] for case in cases]
    tiles.draw(ax, cells, marks.names(results), named=step == 1)
    tiles.name_columns(ax, scores)
    ax.set_ylabel(marks.wrapped(" | ".join(results.swept), 32))
    marks.title(ax, f"The winner in each of {words.count(len(cases), words.case_noun(results))}")
    return marks.sign(ax, results, "Stripes are ties.", words.ties(results))


@style.styled()
def plot_spread(results: Results, score: str | None = None, ax: Axes | None = None) -> Axes:
    """Each agent's score in every case of a sweep, against the baseline's in the same case."""
    _require_sweep(results)
    score = standings.chosen_score(results, score)
    cases = standings.cases_with(results, score)
    means, relative = _means(results, cases, score)
    agents = list((cases[0].scores[score].sign * means.mean()).sort_values(ascending=False).index)
    names = marks.names(results)
    ax = marks.row_axes(ax, [names[agent] for agent in agents], 0.3, 1.9)
    ax.hlines(range(len(agents)), means.min()[agents], means.max()[agents], style.FAINT, lw=5)
    for row, agent in enumerate(agents):
        marks.dot(ax, agent, means[agent], [row] * len(means), markersize=5, alpha=0.7, gid=agent)
    ax.plot(means.mean()[agents], range(len(agents)), "|", color=style.INK, ms=15, mew=2, zorder=4)
    wins = Counter(agent for case in cases for agent in standings.best(results, case, score))
    record = {agent: f"best in {wins[agent]:,} of {len(cases):,}" for agent in cases[0].contenders}
    marks.beside(ax, [record.get(agent, "a bound") for agent in agents])
    _label_spread(ax, results, marks.measure(cases[0], score), relative)
    noun = words.case_noun(results)
    marks.title(ax, f"Spread over {noun}s: {score}")
    key = f"A mark is one {noun}, and the black line is their mean. Ties count as best."
    return marks.sign(ax, results, key, words.ties(results))


def _label_spread(ax: Axes, results: Results, measure: str, relative: bool) -> None:
    style.few_ticks(ax.xaxis, 6 if relative else 4)
    if relative:
        ax.axvline(0, color=style.MUTED, linewidth=0.8)
        style.percentages(ax.xaxis, signed=True)
        measure = f"change from {style.shorten(results.baseline, 24)} in {measure}"
    ax.set_xlabel(measure)


def _means(results: Results, cases: list[Case], score: str) -> tuple[pd.DataFrame, bool]:
    """Means by case and agent: as changes from the baseline, unless that is next to nothing."""
    rows = [dict(zip(c.agents, c.values(score).mean(axis=1), strict=True)) for c in cases]
    means = pd.DataFrame(rows)
    base = means.get(results.baseline, pd.Series(np.nan, means.index))
    changes = means.sub(base, axis=0).div(base.abs(), axis=0)
    relative = all(map(words.percent, changes.abs().max(axis=1)))
    return (changes if relative else means), relative


def _winners(results: Results, case: Case, score: str) -> tiles.Cell:
    best = standings.best(results, case, score)
    return [] if standings.all_tie(case, best) else best or None


def _values(case: Case) -> str:
    return " | ".join(map(str, case.settings.values()))


def _require_sweep(results: Results) -> None:
    require(results.swept, "These results sweep nothing; run a sweep or date windows first.")
