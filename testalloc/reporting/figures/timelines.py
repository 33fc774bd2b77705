"""Figures of what happened day by day."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.dates import date2num

from testalloc.base.arrays import Floats
from testalloc.reporting import shading, standings, style
from testalloc.reporting.figures import labels, marks, ticks
from testalloc.reporting.figures.frame import Frame, choose
from testalloc.results import Case, Results

MOST_ROWS = 25  # of a heat map; more would not fit a page
_WEEK = 7
_LEAST_SHOWN = 0.01  # smaller means are one lucky kit among many replications


@style.styled()
def plot_positives(
    results: Results,
    cumulative: bool = False,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """The positives in the data against those that each agent's kits found, on a log axis.

    Args:
        results: One case; choose it from a sweep with `select`.
        cumulative: Whether to show running totals, in place of 7-day means.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    case = results.case
    found = {agent: _series(case.positives(agent), cumulative) for agent in case.agents}
    lines = [(marks.name(case, a), a, found[a], marks.look(case, a)) for a in case.agents]
    if case.reported is not None:
        dashed = {"color": style.INK, "marker": "_", "linestyle": "--"}
        lines.append(
            ("Actual, in the data", "reported", _series(case.reported, cumulative), dashed)
        )
    what = "Positives" if case.reported is None else "Actual positives, and those"
    empty = "The kits found no positives." * bool(np.isnan(list(found.values())).all())
    caption = marks.caption(caption, results, empty, "Zeros are not drawn.", marks.averaged(case))
    frame = Frame(ax, width, choose(title, f"{what} found by the kits"), caption, shape=0.4)
    days, ends = date2num(case.dates), []
    for name, gid, values, look in lines:
        # A line through one day would not show.
        frame.ax.plot(
            days, values, lw=1.3, gid=gid, **look if len(days) == 1 else look | {"marker": ""}
        )
        if (shown := np.flatnonzero(values > 0)).size:
            ends.append((name, (days[shown[-1]], values[shown[-1]]), look))
    _log_axis(frame.ax, np.array([values for _, _, values, _ in lines]))
    ticks.date_ticks(frame.ax.xaxis, case.dates)
    frame.grid("y")
    labels.points(frame, ends)
    frame.y_label(f"positives {'so far' if cumulative else 'a day, 7-day mean'}\n(log scale)")
    frame.x_label("", tick_lines=2)
    return frame.finish()


def _series(positives: Floats, cumulative: bool) -> Floats:
    """Totals over the counties, with NaN for the zeros that a log axis cannot show."""
    daily = pd.Series(np.nansum(positives, axis=1))
    values = daily.cumsum() if cumulative else daily.rolling(_WEEK, min_periods=1).mean()
    return values.where(values > 1e-9).to_numpy()  # a rolling mean leaves rounding errors


def _log_axis(ax: Axes, values: Floats) -> None:
    drawn = values[values > 0] if (values > 0).any() else np.array([1, 10])
    least = max(drawn.min(), min(_LEAST_SHOWN, drawn.max() / 100))
    ax.set_ylim(least / 1.6, drawn.max() * 1.6)  # wide enough to hold a tick at 1, 2 or 5
    ax.set_yscale("log")
    style.plain_numbers(ax.yaxis)


@style.styled()
def plot_kits(
    results: Results,
    agent: str | None = None,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """An agent's kits by county and day, with the counties that got most at the top.

    Args:
        results: One case; choose it from a sweep with `select`.
        agent: Its label; by default the best under the lead score.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    case, agent = results.case, standings.chosen_agent(results, agent)
    kits = shading.kits(case, agent, per_head=False)
    title = choose(
        title, f"Kits by {case.provenance.place_noun_singular}: {marks.name(case, agent)}"
    )
    frame = Frame(
        ax, width, title, marks.caption(caption, results, marks.averaged(case), named=[agent])
    )
    heat_map(frame, case, kits, kits.values, labels.rows_that_fit(ax, MOST_ROWS))
    return frame.finish()


def heat_map(
    frame: Frame, case: Case, shade: shading.Shading, by: Floats, most: int, beside: bool = False
) -> None:
    """Shade a row for each of the leading counties, and one for the mean of the rest.

    Args:
        frame: Where to draw.
        case: Gives the dates and the counties' names.
        shade: The values, by day and county.
        by: Other values, whose totals order the counties.
        most: The most rows.
        beside: Whether this is one of two side by side, whose keys go below them.
    """
    order = np.argsort(-by.sum(axis=0), kind="stable")
    top, rest = np.split(order, [most - (len(order) > most)])
    names, values = np.array(case.names, object), np.ma.masked_invalid(shade.values)
    named, rows = list(names[top]), list(values.T[top])
    if rest.size:
        named.append(f"mean of {len(rest):,} others")
        rows.append(values[:, rest].mean(axis=1))
    shown, first = np.ma.array(rows), date2num(case.dates[0]) - 0.5
    edges = first + np.arange(len(case.dates) + 1), np.arange(len(rows) + 1) - 0.5
    norm = PowerNorm(shade.gamma, 0, shading.ceiling(shown.compressed()))
    # Cells as shapes would make a PDF large, and show hairlines between them.
    cells = frame.ax.pcolormesh(*edges, shown, cmap=shade.colours, norm=norm, rasterized=True)
    frame.ax.set_facecolor(shading.NO_DATA)
    ticks.date_ticks(frame.ax.xaxis, case.dates)
    labels.rows(frame, named, pitch=1.4, lines=1)
    frame.x_label("", tick_lines=2)
    labels.colour_key(frame, cells, shade.label, shade.is_share, below=beside)
