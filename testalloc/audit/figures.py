"""An audit's figures: choices against the ideal player's, and each subject's measures."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from testalloc.audit.findings import Findings
from testalloc.reporting import style
from testalloc.reporting.figures import fitting, ticks
from testalloc.reporting.figures.canvas import figure_of
from testalloc.reporting.figures.fonts import NARROW, Font, text_size
from testalloc.reporting.figures.frame import checked_width, choose
from testalloc.reporting.style import ACCENT, FAINT, INK, MUTED, styled

Drawing = tuple[Callable[[Axes, pd.DataFrame], None], list[Line2D]]  # draws a panel; its legend

_PANELS = 6  # subjects whose choices are drawn; more would not fit a page
_NAMED = 30  # subjects whose names fit down an axis
_POINTS = 2_000  # trials drawn in a panel; more would only cover each other
_ALWAYS_SHOWN = 200  # a β of this size or less is within the axis
_COLOUR_WORDS = ("blue", "orange", "green", "red", "purple", "brown", "pink", "cyan")
_COLOURS = {name: f"tab:{name}" for name in _COLOUR_WORDS} | {"yellow": "#d4b800", "black": "black"}
_LINES: dict[str, dict[str, Any]] = {
    "ideal_rate": {"color": INK, "linewidth": 1, "label": "ideal allocator"},
    "expected_rate": {"color": ACCENT, "linewidth": 1.6, "label": "actual tests"},
    "baseline_rate": {"color": "#e69f00", "linewidth": 1, "linestyle": "--", "label": "β = 0"},
}


def write_figures(audit: Findings, folder: Path) -> None:
    """Write choices.png and rationality.png.

    Args:
        audit: What to draw.
        folder: Where they go.
    """
    style.save_figure(plot_choices(audit), folder / "choices.png")
    style.save_figure(plot_rationality(audit), folder / "rationality.png")


@styled()
def plot_choices(
    audit: Findings, *, caption: str | bool = True, width: float | None = None
) -> Figure:
    """A panel for each subject; of many, for a few spaced evenly by rank of β.

    Args:
        audit: From `audit_escape` or `audit_allocation`.
        caption: True for the usual notes and source, False for none, or your own.
        width: In inches: 8 by default, and 3.5 for a column of a paper.
    """
    ranked = _ranked(audit)
    shown = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, _PANELS).round().astype(int))]
    part = f"Showing {len(shown)} of {len(ranked):,} subjects, evenly spaced by rank of β. "
    width, caption = (
        checked_width(width),
        _caption(caption, audit, part * (len(shown) < len(ranked))),
    )
    font, columns = Font(text_size(width)), 1 if width < NARROW else min(len(shown), 2)
    rows = -(-len(shown) // columns)
    height = (1.5 if width < NARROW else 2.3) * rows + 0.9 + style.caption_height(caption, width)
    grid = style.panels(rows, columns, (width, height), sharey=True)
    names = fitting.fit(
        list(shown["subject"]), Font(font.size, "bold"), 72 * width / columns - 14 * font.size
    )
    trials = audit.trials[audit.trials["subject"].isin(shown["subject"])]
    draw, keys = _escape_panel(trials) if audit.kind == "escape" else _allocation_panel()
    for ax, name, row in zip(grid, names, shown.itertuples(), strict=False):
        draw(ax, trials[trials["subject"] == row.subject])
        beta = "undefined" if np.isnan(row.beta) else f"= {row.beta:z,.1f}".replace("inf", "∞")
        ax.set_title(f"{name}: β {beta}", fontsize=font.size)
    for ax in grid[len(shown) :]:
        ax.remove()
    for ax in grid[1::2] if columns > 1 else ():
        ax.set_ylabel("")
    figure = _captioned(grid[0], caption)
    # The width of a legend's entry: its text, and five letters' room for its mark.
    entry = max(font.width(str(key.get_label())) for key in keys) + 5 * font.size
    figure.legend(handles=keys, loc="outside upper left", ncols=max(int(72 * width / entry), 1))
    return figure


@styled()
def plot_rationality(
    audit: Findings, *, caption: str | bool = True, width: float | None = None
) -> Figure:
    """β with its interval, regret and the win probability, a row for each subject.

    Args:
        audit: From `audit_escape` or `audit_allocation`.
        caption: True for the usual notes and source, False for none, or your own.
        width: In inches: 8 by default, and 3.5 for a column of a paper.
    """
    ranked = _ranked(audit)
    named, places = len(ranked) <= _NAMED, np.arange(1, len(ranked) + 1)
    width, values = checked_width(width), ranked[["beta", "beta_low", "beta_high"]].to_numpy()
    limits = _beta_limits(values)
    beyond = bool(((values[:, 0] <= limits[0]) | (values[:, 0] >= limits[1])).any())
    note = "A triangle is a β that is infinite or beyond the axis. " * beyond
    font, stacked, caption = Font(text_size(width)), width < NARROW, _caption(caption, audit, note)
    names = fitting.fit(list(ranked["subject"]), font, 0.35 * 72 * width) if named else []
    row = (max(map(font.height, names), default=0) + 4) / 72
    panel = 1.1 + (row * len(names) if named else 0.5 * min(width, 7))
    size = width, panel * (3 if stacked else 1) + style.caption_height(caption, width)
    beta, regret, winning = style.panels(*(3, 1) if stacked else (1, 3), size, sharey=True)
    colours = [style.agent_colour(subject.partition(" [")[0]) for subject in ranked["subject"]]
    look: dict[str, Any] = {
        "c": colours if named and audit.kind == "allocation" else ACCENT,
        "s": 26 if named else 4,
    }
    _draw_betas(beta, values, limits, look)
    regret.scatter(ranked["regret"], places, clip_on=False, **look)
    winning.scatter(ranked["win_probability"], places, clip_on=False, **look)
    unit = "expected reward" if audit.kind == "escape" else "expected positives"
    beta.set(title="Rationality", xlabel="β, with 95% interval", ylim=(len(ranked) + 0.7, 0.3))
    regret.set(title="Regret", xlabel=unit, xlim=(0, 1.08 * ranked["regret"].max() or 1))
    winning.set(title="Win probability", xlabel="against\nthe ideal player", xlim=(0, 1))
    for ax in (beta, regret, winning):
        style.few_ticks(ax.xaxis)
    style.percentages(winning.xaxis)
    if named:
        beta.set_yticks(places, names)
        for ax in (beta, regret, winning):
            ax.grid(axis="y")
    else:
        beta.set_ylabel("subjects, ranked by β")
    return _captioned(beta, caption)


def _ranked(audit: Findings) -> pd.DataFrame:
    return audit.summary.sort_values("beta", ascending=False, kind="stable")


def _caption(wanted: str | bool, audit: Findings, remark: str) -> str:
    return choose(wanted, remark + " ".join(filter(None, [audit.caption, audit.caveat])))


def _captioned(ax: Axes, caption: str) -> Figure:
    if caption:
        style.caption(ax, caption)
    return figure_of(ax)


def _draw_betas(ax: Axes, values: np.ndarray, limits: tuple[float, float], look: dict) -> None:
    """`values` has a row of β and its interval's ends for each subject."""
    (left, right), places = limits, np.arange(1, len(values) + 1)
    beta, low, high = values.clip(left, right).T
    ax.axvline(0, color=FAINT, zorder=0)
    ax.hlines(places, low, high, MUTED, linewidth=1.2 if len(places) <= _NAMED else 0.3, zorder=1)
    ax.scatter(np.where(beta == values[:, 0], beta, np.nan), places, zorder=2, **look)
    for own, marker in ((beta == right, ">"), (beta == left, "<")):
        if own.any():
            ax.plot(beta[own], places[own], marker, color=INK, markersize=5, clip_on=False)
    ax.set_xlim(left, right)


def _beta_limits(values: np.ndarray) -> tuple[float, float]:
    """Room for most subjects: one near-perfect player would squash the rest into a line."""
    finite = values[np.isfinite(values[:, 0])]
    most = max(10 * np.median(np.abs(finite[:, 0])), _ALWAYS_SHOWN) if len(finite) else 0
    kept = finite[np.abs(finite[:, 0]) <= most]
    ends = np.append(kept[np.abs(kept) <= 2 * most], 0)
    room = 0.08 * np.ptp(ends) or 1
    return ends.min() - room, ends.max() + room


def _escape_panel(trials: pd.DataFrame) -> Drawing:
    palette = _colours_by_name(sorted(trials["color"].unique()))

    def draw(ax: Axes, own: pd.DataFrame) -> None:
        own = own.iloc[:: -(-len(own) // _POINTS)]
        colours = own["color"].map(palette).fillna(MUTED)
        ax.scatter(own["trial"], own["fid"], 7, colours, alpha=0.6)
        ax.scatter(own["trial"], own["ideal_fid"], 14, colours, marker="_")  # shows a lone trial
        for name, part in own[own["color"].isin(palette)].groupby("color"):
            ax.plot(part["trial"], part["ideal_fid"], color=palette[name], linewidth=1.3)
        ax.set(xlabel="trial", ylabel="FID")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))

    keys = [
        Line2D([], [], color=INK, marker="o", markersize=3, linestyle="", label="subject's choice"),
        Line2D([], [], color=INK, label="ideal player's"),
        *(
            Line2D([], [], color=c, lw=6, label=name)
            for name, c in zip(style.shorten_all(list(palette), 14), palette.values(), strict=True)
        ),
    ]
    return draw, keys


def _colours_by_name(names: list[str]) -> dict[str, str]:
    """The colour that each name stands for. Other names get unused colours, while those last."""
    own = {name: _COLOURS[name] for name in names if name in _COLOURS}
    spare = [colour for colour in _COLOURS.values() if colour not in own.values()]
    return own | dict(zip([name for name in names if name not in own], spare, strict=False))


def _allocation_panel() -> Drawing:
    def draw(ax: Axes, own: pd.DataFrame) -> None:
        for column, look in _LINES.items():
            ax.plot(own["date"], own[column], marker="." if len(own) < 15 else "", **look)
        ax.set_ylabel("expected positivity")
        style.percentages(ax.yaxis)
        ticks.date_ticks(ax.xaxis, pd.date_range(own["date"].min(), own["date"].max()))
        ax.update_datalim([(ax.dataLim.x0, 0), (ax.dataLim.x0, 0.01)])
        ax.autoscale_view(scalex=False)

    return draw, [Line2D([], [], **look) for look in _LINES.values()]
