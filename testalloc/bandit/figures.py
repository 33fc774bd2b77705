"""The figures of a textbook run. Each draws on the axes given, or on new ones, and returns them."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from testalloc.bandit.tables import BanditTables
from testalloc.base.errors import require
from testalloc.reporting import style

_REGRET = "Expected regret, mean over trials"
_LEAST_REGRET = 0.1  # on a log scale; the first pulls' regret may be far less, or zero


@style.styled()
def plot_bandit_regret(results: BanditTables, ax: Axes | None = None) -> Axes:
    """Regret against pulls, with the Lai–Robbins bound.

    Args:
        results: From `run_bandit`.
        ax: Where to draw; by default a new figure.
    """
    ax = _draw_agents(results, "mean", style.axes(ax))
    if results.lai_robbins and results.pulls > 1:
        pulls = np.geomspace(2, results.pulls)
        label = f"Lai–Robbins bound,\n{results.lai_robbins:,.1f} × ln(pulls)"
        ax.plot(pulls, results.lai_robbins * np.log(pulls), "--", color=style.INK, label=label)
    _scale_regret(ax)
    ax.set(title="Regret against pulls", xlabel="Pulls", ylabel=_REGRET)
    note = "The bound holds in the limit, so a good rule can lie below it at these horizons."
    return _finish(ax, results, note if results.lai_robbins else "")


@style.styled()
def plot_bandit_reward(results: BanditTables, ax: Axes | None = None) -> Axes:
    """The mean reward at each pull.

    Args:
        results: From `run_bandit`.
        ax: Where to draw; by default a new figure.
    """
    # Round-robin's sawtooth would hide the other lines.
    ax = _draw_agents(results, "reward", style.axes(ax), faint="round-robin")
    ax.axhline(results.means.max(), linestyle="--", color=style.INK, label="The best arm")
    ax.set(title="Mean reward at each pull", xlabel="Pull", ylabel="Expected reward")
    return _finish(ax, results, "After pull 100, each point averages the pulls since the last.")


@style.styled()
def plot_bandit_epsilon(results: BanditTables, ax: Axes | None = None) -> Axes:
    """ε-greedy's regret against ε, at each horizon of the sweep.

    Args:
        results: From `run_bandit`.
        ax: Where to draw; by default a new figure.
    """
    require(len(results.epsilon), "This run has no sweep; give run_bandit values of ε in `sweep`.")
    ax, horizons = style.axes(ax), list(results.epsilon.groupby("pulls"))[::-1]
    shades = mpl.colormaps["cividis"](np.linspace(0, 0.8, len(horizons)))
    for (pulls, rows), shade in zip(horizons, shades, strict=True):
        ax.plot(rows["epsilon"], rows["mean"], ".-", color=shade, label=f"{pulls:,} pulls")
        best = rows.loc[rows["mean"].idxmin()]
        ax.plot(best["epsilon"], best["mean"], "o", color=shade, fillstyle="none", markersize=10)
    _scale_regret(ax)
    ax.set(title="ε-greedy's regret against ε", xlabel="ε", ylabel=_REGRET)
    return _finish(ax, results, "Rings mark the least regret found at each horizon.")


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
            label=style.shorten(str(label)),
        )
    ax.set_xscale("log")
    return ax


def _scale_regret(ax: Axes) -> None:
    """A log scale, unless there is too little regret for one."""
    if ax.dataLim.ymax > 10 * _LEAST_REGRET:
        ax.set_yscale("log")
        ax.set_ylim(0.8 * max(ax.dataLim.ymin, _LEAST_REGRET), 1.5 * ax.dataLim.ymax)


def _finish(ax: Axes, results: BanditTables, note: str) -> Axes:
    ax.grid()
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    style.plain_numbers(ax.xaxis)
    style.plain_numbers(ax.yaxis)
    style.caption(ax, f"{results.caption} {note}")
    return ax
