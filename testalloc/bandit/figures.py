"""The figures of a textbook run. Each draws on the axes given, or on new ones, and returns them."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from testalloc.bandit.tables import BanditTables
from testalloc.base.errors import require
from testalloc.reporting import style
from testalloc.reporting.figures import labels
from testalloc.reporting.figures.frame import Frame, choose

_REGRET = "Expected regret, mean over trials"
_SHAPE = 0.42  # the axes' height, as a share of the figure's width
_LEAST_REGRET = 0.1  # on a log scale; the first pulls' regret may be far less, or zero


@style.styled()
def plot_bandit_regret(
    results: BanditTables,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Regret against pulls, with the Lai–Robbins bound.

    Args:
        results: From `run_bandit`.
        ax: Where to draw; by default a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    note = "The bound holds in the limit, so a good rule can lie below it at these horizons."
    caption = choose(caption, f"{results.caption} {note * bool(results.lai_robbins)}")
    frame = Frame(ax, width, choose(title, "Regret against pulls"), caption, _SHAPE)
    ax = _draw_agents(results, "mean", frame.ax)
    if results.lai_robbins and results.pulls > 1:
        pulls = np.geomspace(2, results.pulls)
        label = f"Lai–Robbins bound, {results.lai_robbins:,.1f} × ln(pulls)"
        ax.plot(pulls, results.lai_robbins * np.log(pulls), "--", color=style.INK, label=label)
    _scale_regret(ax)
    return _finish(frame, "Pulls", _REGRET)


@style.styled()
def plot_bandit_reward(
    results: BanditTables,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """The mean reward at each pull.

    Args:
        results: From `run_bandit`.
        ax: Where to draw; by default a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    note = "After pull 100, each point averages the pulls since the last."
    caption = choose(caption, f"{results.caption} {note}")
    frame = Frame(ax, width, choose(title, "Mean reward at each pull"), caption, _SHAPE)
    # Round-robin's sawtooth would hide the other lines.
    ax = _draw_agents(results, "reward", frame.ax, faint="round-robin")
    ax.axhline(results.means.max(), linestyle="--", color=style.INK, label="The best arm")
    return _finish(frame, "Pull", "Expected reward")


@style.styled()
def plot_bandit_epsilon(
    results: BanditTables,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    caption: str | bool = True,
    width: float | None = None,
) -> Axes:
    """ε-greedy's regret against ε, at each horizon of the sweep.

    Args:
        results: From `run_bandit`.
        ax: Where to draw; by default a new figure.
        title: True for the usual title, False for none, or your own.
        caption: Likewise, for the notes and the source.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    require(len(results.epsilon), "This run has no sweep; give run_bandit values of ε in `sweep`.")
    note = "Rings mark the least regret found at each horizon."
    caption = choose(caption, f"{results.caption} {note}")
    frame = Frame(ax, width, choose(title, "ε-greedy's regret against ε"), caption, _SHAPE)
    ax, horizons = frame.ax, list(results.epsilon.groupby("pulls"))[::-1]
    shades = mpl.colormaps["cividis"](np.linspace(0, 0.8, len(horizons)))
    for (pulls, rows), shade in zip(horizons, shades, strict=True):
        ax.plot(rows["epsilon"], rows["mean"], ".-", color=shade, label=f"{pulls:,} pulls")
        best = rows.loc[rows["mean"].idxmin()]
        ax.plot(best["epsilon"], best["mean"], "o", color=shade, fillstyle="none", markersize=10)
    _scale_regret(ax)
    style.few_ticks(ax.xaxis, 5)
    return _finish(frame, "ε", _REGRET)


def write_figures(results: BanditTables, folder: Path) -> None:
    """Write regret.png, reward.png and, after a sweep, epsilon.png.

    Args:
        results: What to draw.
        folder: Where they go.
    """
    style.save_figure(plot_bandit_regret(results), folder / "regret.png")
    style.save_figure(plot_bandit_reward(results), folder / "reward.png")
    if len(results.epsilon):
        style.save_figure(plot_bandit_epsilon(results), folder / "epsilon.png")


def _draw_agents(results: BanditTables, column: str, ax: Axes, faint: str = "") -> Axes:
    for label, curve in results.curves.groupby("agent", sort=False):
        ax.plot(
            curve["pulls"],
            curve[column],
            color=style.agent_colour(str(label)),
            marker=style.agent_marker(str(label)),
            markevery=[-1],
            linewidth=0.5 if label == faint else 1.3,
            label=str(label),
        )
    ax.set_xscale("log")
    return ax


def _scale_regret(ax: Axes) -> None:
    """A log scale, unless there is too little regret for one."""
    if ax.dataLim.ymax > 10 * _LEAST_REGRET:
        ax.set_yscale("log")
        ax.set_ylim(0.8 * max(ax.dataLim.ymin, _LEAST_REGRET), 1.5 * ax.dataLim.ymax)


def _finish(frame: Frame, x_label: str, y_label: str) -> Axes:
    ax = frame.ax
    frame.grid("both")
    style.plain_numbers(ax.xaxis)
    style.plain_numbers(ax.yaxis)
    labels.key(
        frame, [(name, line) for line, name in zip(*ax.get_legend_handles_labels(), strict=True)]
    )
    frame.y_label(y_label)
    frame.x_label(x_label)
    return frame.finish()
