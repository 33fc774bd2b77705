"""Figures of how a score changes along a number: a swept setting, a parameter or the supply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require, require_choice
from testalloc.reporting import colours, standings, style, words
from testalloc.reporting.figures import labels, marks, ticks
from testalloc.reporting.figures.frame import Frame, choose
from testalloc.results import Results
from testalloc.results.about import built_in
from testalloc.results.curves import FURTHER_KITS, SUPPLY_COLUMNS, SUPPLY_KEYS
from testalloc.results.tables import varied_parameters

MOST_LINES = 30  # more names than this would not fit beside a figure on one page
_MOST_BANDS = 3  # more would hide each other
_MOST_MARKED = 12  # points on a line; with more, marks and ticks at each would crowd
_LOG_FROM = 20  # the ratio of the largest number to the least, from which the axis is logarithmic
_DASHES = ("-", "--", ":", "-.")
_SUPPLY_LABELS = {
    "found": ("What each supply finds", "true positives found"),
    "further": ("What further kits find", f"true positives per {FURTHER_KITS:,} more kits"),
    "cost": ("The cost of each further case", "cost of each further case found"),
}


@dataclass(frozen=True, eq=False)
class Line:
    """One agent's values along a number, with the ends of their ranges if they have any."""

    name: str
    look: dict[str, Any]
    x: Floats
    y: Floats
    ends: Floats | None = None  # shaped (2, points)


@style.styled()
def plot_curve(
    results: Results,
    key: str | None = None,
    score: str | None = None,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Each agent's score against a swept number, or against one of its own parameters.

    Args:
        results: A sweep, or a run with variants of an agent.
        key: The swept key or the parameter; by default the first that is a number.
        score: Its label; the lead score by default.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    score, keys = standings.chosen_score(results, score), curve_keys(results)
    require(keys, "A curve needs a swept number, or variants of an agent that differ in one.")
    key = keys[0] if key is None else key
    require_choice("swept number or parameter", key, keys)
    cases = standings.cases_with(results, score)
    table = replace(results, cases=cases).curve(key, score)
    others = [column for column in table if column not in ("agent", key, "mean", "low", "high")]
    lines = list(_lines(results, table, key, ["mean", "low", "high"], others))
    banded, note = _banded(results, lines, cases[0].scores[score].sign)
    title = choose(title, f"{marks.score_name(cases[0], score)}, by {words.key_name(key)}")
    frame = Frame(ax, width, title, marks.caption(caption, results, note), shape=0.4)
    draw_lines(frame, lines, banded, words.key_name(key), marks.measure(cases[0], score))
    return frame.finish()


def curve_keys(results: Results) -> list[str]:
    """The swept keys, and then the agents' parameters, that take two or more numbers."""
    values = {key: [case.settings[key] for case in results.cases] for key in results.swept}
    for key, by_agent in varied_parameters(results.cases[0]).items():
        values.setdefault(key, list(by_agent.values()))
    return [key for key, taken in values.items() if _is_scale(pd.Series(taken))]


def _is_scale(values: pd.Series) -> bool:
    numbers = is_numeric_dtype(values) and not is_bool_dtype(values)
    return bool(numbers and values.nunique() > 1 and np.isfinite(values).all())


@style.styled()
def plot_supply_curve(
    results: Results,
    show: str = "found",
    price: float | None = None,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """What each supply of kits finds, what the next 10,000 would add, or what a further case costs.

    Args:
        results: A sweep of `kits_per_day` or `kits_per_shipment`.
        show: "found", "further" or "cost".
        price: Of one kit, for "cost"; by default the run's `price_per_kit`.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    require_choice("show", show, _SUPPLY_LABELS)
    price = results.price_per_kit if price is None else price
    require(show != "cost" or price is not None, "The cost of a case needs the price of a kit.")
    table, key = results.supply_curve(price), next(k for k in SUPPLY_KEYS if k in results.swept)
    others = [other for other in results.swept if other != key]
    along = key if _is_scale(table[key]) else "kits"  # a supply can also be a table of days
    if show != "found":
        table = _steps(table, along, others)
    lines = list(_lines(results, table, along, SUPPLY_COLUMNS[show], others))
    banded, note = _banded(results, lines, -1 if show == "cost" else 1)
    notes = (
        "Each point lies midway between two supplies that were tried." * (show != "found"),
        f"A kit costs {words.exact(price)}." if show == "cost" and price is not None else "",
    )
    usual, y_label = _SUPPLY_LABELS[show]
    caption = marks.caption(caption, results, *notes, note)
    frame = Frame(ax, width, choose(title, usual), caption, shape=0.4)
    frame.ax.update_datalim([(0, 0)], updatex=False)
    x_label = words.key_name(key) if along == key else "kits in all"
    # On a log scale of kits, diminishing returns would curve upward as if they were growing.
    draw_lines(frame, lines, banded, x_label, y_label, may_be_log=show != "found")
    return frame.finish()


def _steps(table: pd.DataFrame, along: str, others: list[str]) -> pd.DataFrame:
    """A row for each step from one supply to the next, placed at its middle."""
    following = table.groupby(["agent", *others], dropna=False)[along].shift(-1)
    steps = table.assign(**{along: (table[along] + following) / 2}).dropna(subset=along)
    require(len(steps), "What further kits find needs at least two supplies.")
    return steps


def _lines(
    results: Results, table: pd.DataFrame, x: str, columns: list[str], others: list[str]
) -> Iterator[Line]:
    """A line for each agent under each combination of the `others` that vary."""
    others = [other for other in others if table[other].nunique(dropna=False) > 1]
    groups = table.sort_values(x, kind="stable").groupby(
        ["agent", *others], sort=False, dropna=False
    )
    require(
        groups.ngroups <= MOST_LINES or not others,
        f"That would be {groups.ngroups:,} lines. Choose one {listing(others)} with select().",
    )
    names, looks = marks.names(results), marks.looks(results)
    dashes = {agent: cycle(_DASHES) for agent in table["agent"].unique()}
    for (agent, *values), rows in groups:
        name, look = (
            (names[agent], looks[agent])
            if x in results.swept or x == "kits"
            else _kind(results, agent)
        )
        settings = [
            f"{words.key_name(k)} {v}" for k, v in zip(others, values, strict=True) if pd.notna(v)
        ]
        y, *ends = rows[columns].to_numpy(float).T
        look = look | {"linestyle": next(dashes[agent])}
        yield Line(", ".join([name, *settings]), look, rows[x].to_numpy(float), y, np.array(ends))


def _kind(results: Results, name: str) -> tuple[str, dict[str, Any]]:
    """The name and look of an agent whose variants are the points of one line."""
    # The class's title, as a variant's can describe its own setting.
    title = getattr(built_in("Agent").get(name), "title", "")
    look = {"color": colours.agent_colour(name), "marker": colours.agent_marker(name)}
    return words.with_place_noun(results.cases[0], title) or name, look


def _banded(results: Results, lines: list[Line], sign: int) -> tuple[list[Line], str]:
    """The lines whose ranges are shaded, and a note on what those cover."""
    case = results.cases[0]
    if case.replications == 1:
        return [], words.intervals(case)
    covers = marks.ranges(case)
    if len(lines) <= _MOST_BANDS:
        return lines, covers
    yardsticks = tuple(marks.name(case, a) for a in case.agents if a not in case.contenders)
    usable = [line for line in lines if not line.name.startswith(yardsticks)] or lines
    best = max(usable, key=lambda line: np.nan_to_num(sign * line.y.mean(), nan=-np.inf))
    return [best], f"Only the leader's range is shaded. {covers}"


def draw_lines(
    frame: Frame,
    lines: Sequence[Line],
    banded: Sequence[Line],
    x_label: str,
    y_label: str,
    may_be_log: bool = True,
) -> None:
    """Draw lines against a number, each named in the right margin.

    Args:
        frame: Where to draw.
        lines: Each has its points in order along the x axis.
        banded: Those whose ranges are shaded.
        x_label: What the number is.
        y_label: What the lines measure.
        may_be_log: Whether a wide span of the number gets a log scale.
    """
    ax, ends, along = frame.ax, [], np.unique(np.concatenate([line.x for line in lines]))
    few = len(along) <= _MOST_MARKED
    for line in lines:
        look = line.look if few else line.look | {"marker": ""}
        ax.plot(line.x, line.y, linewidth=1.3, markersize=4, gid=line.name, **look)
        if (shown := np.flatnonzero(np.isfinite(line.y))).size:
            ends.append((line.name, (line.x[shown[-1]], line.y[shown[-1]]), line.look))
    for line in banded:
        if line.ends is not None:
            ax.fill_between(line.x, *line.ends, color=line.look["color"], alpha=0.18, linewidth=0)
    if may_be_log and along[0] > 0 and along[-1] >= _LOG_FROM * along[0]:
        ax.set_xscale("log")
        x_label += " (log scale)"
        ticks.plain_numbers(ax.xaxis)
    else:
        ticks.few_ticks(ax.xaxis, 5)
    ticks.few_ticks(ax.yaxis, 5)
    frame.grid("y")
    labels.points(frame, ends)
    frame.y_label(y_label)
    frame.x_label(x_label)
