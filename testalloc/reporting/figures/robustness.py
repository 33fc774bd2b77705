"""Figures of whether the advice survives the uncertain assumptions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from testalloc.base.errors import require, require_choice
from testalloc.reporting import standings, style, words
from testalloc.reporting.figures import labels, marks
from testalloc.reporting.figures.curves import Line, draw_lines
from testalloc.reporting.figures.frame import Frame, choose
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.results import Case, Results

_PARTS = 5  # of an assumption's draws; a mean over each part evens out their luck
_ENDS: tuple[dict[str, Any], ...] = (  # the marks for an assumption's lowest and highest part
    {"marker": "v", "mfc": "white", "mec": style.INK, "ms": 4.5, "linestyle": ""},
    {"marker": "^", "color": style.INK, "ms": 4.5, "linestyle": ""},
)


@dataclass(frozen=True, eq=False)
class _Ranges:
    """One score's tables, with the columns of the score or of its gain under common names."""

    board: Scoreboard
    case: Case
    score: str
    baseline: str | None  # None where plain scores are shown
    table: pd.DataFrame  # by agent, best first: middle, start, end, chance_best
    draws: pd.DataFrame  # agent, shown, and each assumption
    assumption: str  # the one that matters most

    @classmethod
    def of(cls, results: Results, score: str | None, gain: bool | None) -> Self:
        case, score = results.case, standings.chosen_score(results, score)
        board = Scoreboard(results)
        draws, table = board.results.by_draw, board[score]
        draws = draws[draws["score"] == score]
        possible = len(table) > 1 and all(map(words.percent, draws["gain"]))
        require(possible or not gain, "Gains need a rival, and a baseline that is not near zero.")
        gain = possible if gain is None else gain
        columns = ["gain", "gain_low", "gain_high"] if gain else ["mean", "low", "high"]
        table = table[[*columns, "chance_best"]].set_axis(
            ["middle", "start", "end", "chance_best"], axis=1
        )
        # The baseline gains nothing, whatever is assumed.
        leader = next(
            (a for a in table.index if a in case.contenders and not (gain and a == board.baseline)),
            table.index[0],
        )
        most = board.row(score, leader)["matters_most_to_gain" if gain else "matters_most"]
        draws = draws.assign(shown=draws["gain" if gain else "value"])
        baseline, assumption = (
            board.baseline if gain else None,
            most or next(iter(case.uncertainty)),
        )
        return cls(board, case, score, baseline, table, draws, assumption)

    def parts(self, assumption: str) -> pd.DataFrame:
        """By agent and part of an assumption's draws: its least, mean and most, and the result."""
        drawn = self.draws[assumption]
        share = (drawn.rank(method="min") - 1) / len(drawn)
        groups = self.draws.groupby(["agent", (_PARTS * share).astype(int).rename("part")])
        spans = {name: (assumption, name) for name in ("min", "mean", "max")}
        return groups.agg(shown=("shown", "mean"), **spans)

    def label(self) -> str:
        if self.baseline is None:
            return marks.measure(self.case, self.score)
        return marks.change_from(self.case, self.score, self.baseline)


@style.styled()
def plot_robustness(
    results: Results,
    score: str | None = None,
    ax: Axes | None = None,
    *,
    gain: bool | None = None,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Each agent's 90% range over the uncertain assumptions, and its chance of being best.

    Triangles show the result at each end of the assumption that matters most to the leader.

    Args:
        results: One case, run with `uncertainty`.
        score: Its label; the lead score by default.
        ax: Axes to draw on, in place of a new figure.
        gain: Whether to show changes from the baseline, or plain scores. By default changes,
            unless the baseline is near zero.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    ranges = _Ranges.of(results, score, gain)
    case, table, name = ranges.case, ranges.table, words.key_name(ranges.assumption)
    notes = (
        marks.ranges(case),
        f"Of these, {name} matters most to the leader." * (len(case.uncertainty) > 1),
        "The upright line is the mean. The chance of being best is the share of draws won.",
    )
    title = choose(title, f"{marks.score_name(case, ranges.score)}: how sure is the ranking?")
    frame = Frame(ax, width, title, marks.caption(caption, results, *notes))
    ax, rows = frame.ax, np.arange(len(table))
    colours = [marks.look(case, agent)["color"] for agent in table.index]
    ax.hlines(rows, table["start"], table["end"], colours, lw=9, alpha=0.6, gid="ranges")
    ax.plot(table["middle"], rows, "|", color=style.INK, ms=13, mew=1.5, gid="means")
    labels.key(frame, _mark_ends(ax, ranges))
    style.few_ticks(ax.xaxis, 6)
    if ranges.baseline is not None:
        ax.axvline(0, color=style.MUTED, linewidth=0.8, zorder=1)
        style.percentages(ax.xaxis, signed=True)
    labels.rows(frame, [marks.name(case, agent) for agent in table.index], 2.4)
    labels.beside(frame, *_figures(ranges), share=0.36)
    frame.x_label(ranges.label())
    return frame.finish()


def _mark_ends(ax: Axes, ranges: _Ranges) -> list[tuple[str, Line2D]]:
    """Mark each agent's mean over the lowest and the highest draws. Returns the marks' key."""
    parts, key = ranges.parts(ranges.assumption), []
    numbers, agents = parts.index.get_level_values("part"), ranges.table.index
    for number, look in zip((numbers.min(), numbers.max()), _ENDS, strict=True):
        part = parts[numbers == number].droplevel("part").loc[agents]
        shown = part["shown"].mask(agents == ranges.baseline)
        (line,) = ax.plot(shown, range(len(agents)), zorder=3, gid="ends", **look)
        ends = (words.exact(float(f"{part[end].iloc[0]:.2g}")) for end in ("min", "max"))
        span = " to ".join(dict.fromkeys(ends))
        key.append((f"{words.key_name(ranges.assumption)} {span}", line))
    return key


def _figures(ranges: _Ranges) -> list[list[str]]:
    """The text beside each row, in versions from the fullest to the shortest."""
    spans, chances, board = [], [], ranges.board
    for agent, chance in ranges.table["chance_best"].items():
        label = str(agent)
        if ranges.baseline is None:
            spans.append(board.value_range(ranges.score, label) or board.value(ranges.score, label))
        else:
            middle, span = board.gain(ranges.score, label)
            spans.append("baseline" if agent == ranges.baseline else span or middle)
        chances.append(f"best: {words.chance(chance)}" * (agent in ranges.case.contenders))
    both = [list(filter(None, pair)) for pair in zip(spans, chances, strict=True)]
    return [["; ".join(pair) for pair in both], ["\n".join(pair) for pair in both], chances]


@style.styled()
def plot_assumption(
    results: Results,
    score: str | None = None,
    assumption: str | None = None,
    ax: Axes | None = None,
    *,
    gain: bool | None = None,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Each agent's result along one uncertain assumption, so that a change of leader shows.

    Args:
        results: One case, run with `uncertainty`.
        score: Its label; the lead score by default.
        assumption: Its key; by default the one that matters most to the leader.
        ax: Axes to draw on, in place of a new figure.
        gain: As in `plot_robustness`.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    ranges = _Ranges.of(results, score, gain)
    case, assumption = ranges.case, assumption or ranges.assumption
    require_choice("assumption", assumption, case.uncertainty)
    parts, name = ranges.parts(assumption), words.key_name(assumption)
    lines = [
        Line(marks.name(case, a), marks.look(case, a), *parts.loc[a][["mean", "shown"]].values.T)
        for a in ranges.table.index
    ]
    others = ", with the other assumptions varying" * (len(case.uncertainty) > 1)
    caption = marks.caption(
        caption, results, f"Each point is a mean over the nearest draws{others}."
    )
    title = choose(title, f"{marks.score_name(case, ranges.score)}, by {name}")
    frame = Frame(ax, width, title, caption, shape=0.4)
    draw_lines(frame, lines, [], name, ranges.label())
    if ranges.baseline is not None:
        style.percentages(frame.ax.yaxis, signed=True)
    return frame.finish()
