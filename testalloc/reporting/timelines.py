"""Figures of what happened day by day."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateFormatter, date2num
from matplotlib.ticker import FixedLocator

from testalloc.base.arrays import Floats
from testalloc.reporting import marks, shading, standings, style
from testalloc.results import Case, Results

_MOST_ROWS = 25
_WEEK = 7
# For ticks by year, month and day: the usual label, the label of a first one, and the corner's.
_DATE_FORMATS: dict[str, Any] = {
    "formats": ["%Y", "%b", "%b %d", "", "", ""],
    "zero_formats": ["", "%b\n%Y", "%b %d", "", "", ""],
    "offset_formats": ["", "%Y", "%Y", "", "", ""],
}
_LEAST_SHOWN = 0.01  # smaller means are one lucky kit among many replications


@style.styled()
def plot_positives(results: Results, cumulative: bool = False, ax: Axes | None = None) -> Axes:
    """The positives in the data against those that each agent's kits found, on a log axis."""
    case, ends = results.case, {}
    ax = style.axes(ax, (style.WIDTH, max(4.4, 1.6 + 0.19 * len(case.agents))))
    days, lone = date2num(case.dates), "o" if len(case.dates) == 1 else ""
    if case.reported is not None:
        actual = _series(case.reported, cumulative)
        label = "actual: reported in the data"
        ax.plot(days, actual, "--", c=style.INK, lw=2, marker=lone, label=label, gid="reported")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 0.97), borderaxespad=0.2)
    for agent in case.agents:
        found = _series(case.positives(agent), cumulative)
        ax.plot(days, found, color=style.agent_colour(agent), lw=1.3, marker=lone, gid=agent)
        if (shown := np.flatnonzero(found > 0)).size:
            ends[agent] = days[shown[-1]], found[shown[-1]]
    _log_axis(ax)
    _date_axis(ax, case)
    marks.name_points(ax, case, ends)
    ax.set_ylabel(f"positives {'so far' if cumulative else 'a day, 7-day mean'} (log scale)")
    what = "Positives" if case.reported is None else "Actual positives, and those"
    ax.set_title(f"{what} measured by the kits", pad=8 if case.reported is None else 20)
    empty = "" if ends else "The kits found no positives."
    return marks.sign(ax, results, empty, "Zeros are not drawn.", marks.averaged(case))


def _series(positives: Floats, cumulative: bool) -> Floats:
    daily = pd.Series(np.nansum(positives, axis=1))
    values = daily.cumsum() if cumulative else daily.rolling(_WEEK, min_periods=1).mean()
    return values.where(values > 1e-9).to_numpy()


def _log_axis(ax: Axes) -> None:
    drawn = np.concatenate([np.asarray(line.get_ydata()) for line in ax.lines])
    drawn = drawn[drawn > 0] if (drawn > 0).any() else np.array([1, 10])
    least = max(drawn.min(), min(_LEAST_SHOWN, drawn.max() / 100))
    ax.set_ylim(least / 1.6, drawn.max() * 1.6)
    ax.set_yscale("log")
    style.plain_numbers(ax.yaxis)
    ax.grid(axis="y")


def _date_axis(ax: Axes, case: Case) -> None:
    days = date2num(case.dates)
    ax.set_xlim(days[0] - 0.5, days[-1] + 0.5)
    if len(days) < _WEEK:  # matplotlib would mark hours
        ax.xaxis.set_major_locator(FixedLocator(days[:: 1 + len(days) // 4]))
        ax.xaxis.set_major_formatter(DateFormatter("%Y-%m-%d"))
    else:
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        one_year = case.dates[0].year == case.dates[-1].year
        dates = ConciseDateFormatter(locator, show_offset=one_year, **_DATE_FORMATS)
        ax.xaxis.set_major_formatter(dates)


@style.styled()
def plot_kits(results: Results, agent: str | None = None, ax: Axes | None = None) -> Axes:
    """An agent's kits by county and day (the best agent's by default), most kits at the top."""
    case, agent = results.case, standings.chosen_agent(results, agent)
    kits = shading.kits(case, agent, per_head=False)
    ax = heat_map(ax, case, kits, kits.values)
    marks.title(ax, f"Kits by county: {marks.name(case, agent)}")
    return marks.sign(ax, results, marks.averaged(case))


def heat_map(
    ax: Axes | None, case: Case, shade: shading.Shading, by: Floats, **key_place: object
) -> Axes:
    """A row for each of the counties with most of `by`, and one for the mean of the rest."""
    order = np.argsort(-by.sum(axis=0), kind="stable")
    top, rest = np.split(order, [_MOST_ROWS - (len(order) > _MOST_ROWS)])
    names, rows = case.names, list(shade.values.T[top])
    labels = [style.shorten(names[county], 26) for county in top]
    if rest.size:
        labels.append(f"mean of {len(rest):,} others")
        rows.append(shade.values[:, rest].mean(axis=1))
    ax = marks.row_axes(ax, labels, 0.17, 2)
    first, last = date2num(case.dates[[0, -1]])
    extent = first - 0.5, last + 0.5, len(rows) - 0.5, -0.5
    norm = PowerNorm(shade.gamma, 0, shading.ceiling(np.array(rows)))
    image = ax.imshow(rows, shade.colours, norm, aspect="auto", extent=extent, interpolation="none")
    ax.tick_params(axis="y", labelsize=8)
    _date_axis(ax, case)
    marks.colour_key(ax, image, shade.label, shade.is_share, **key_place)
    return ax


def heat_map_height(case: Case) -> float:
    return 2.8 + 0.17 * min(len(case.counties), _MOST_ROWS)
