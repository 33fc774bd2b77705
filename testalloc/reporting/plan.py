"""The figure of a recommended shipment."""

import pandas as pd
from matplotlib.axes import Axes

from testalloc.base.errors import listing, require, require_instance
from testalloc.reporting import marks, style, words

_COLUMNS = ("county", "kits", "rate", "rate_low", "rate_high")
_MOST_ROWS = 30
_EMPTY_ROWS = 5  # sites with no kits, to show what just missed out


@style.styled()
def plot_plan(table: pd.DataFrame, caption: str, ax: Axes | None = None) -> Axes:
    """Kits for each site, most first, beside its estimated rate and that rate's interval.

    The rates are drawn in `ax.child_axes[0]`. `caption` should give the source and say what the
    interval covers.
    """
    require_instance("table", table, pd.DataFrame)
    missing = [column for column in _COLUMNS if column not in table]
    require(not missing, f"The plan has no column {listing(missing)}.")
    require(len(table), "The plan has no rows.")
    ordered = table.sort_values(["kits", "rate"], ascending=False, ignore_index=True)
    shown = min((ordered["kits"] > 0).sum() + _EMPTY_ROWS, _MOST_ROWS)
    top, rest = ordered[:shown], ordered[shown:]
    ax = marks.row_axes(ax, [style.shorten(str(name), 30) for name in top["county"]], 0.22)
    _draw_kits(ax, top["kits"])
    _draw_rates(ax.inset_axes((0.56, 0, 0.44, 1)), top)
    sites = words.count(len(table), "site")
    marks.title(ax, f"The plan: {words.count(round(table['kits'].sum()), 'kit')} for {sites}")
    others = f"{words.count(len(rest), 'more site')}, with {rest['kits'].sum():,.0f} kits in all"
    style.caption(ax, f"Not shown: {others}. {caption}" if len(rest) else caption)
    return ax


def _draw_kits(ax: Axes, kits: pd.Series) -> None:
    """Bars over the left of the axes, which leaves the right for the rates."""
    most = max(kits.max(), 1)
    bars = ax.barh(kits.index, kits, 0.7, color=style.ACCENT)
    ax.bar_label(bars, kits.map(words.number), padding=3, fontsize=8)
    ax.set(xlim=(0, most / 0.44), xticks=[])
    ax.set_xlabel("kits to send", loc="left")
    ax.spines["bottom"].set_visible(False)


def _draw_rates(ax: Axes, table: pd.DataFrame) -> None:
    ax.hlines(table.index, table["rate_low"], table["rate_high"], style.MUTED)
    ax.plot(table["rate"], table.index, "o", color="#d55e00", markersize=5)
    marks.row_axes(ax, [""] * len(table))
    ax.set_xlim(left=0)
    style.few_ticks(ax.xaxis)
    style.percentages(ax.xaxis)
    ax.set_xlabel("estimated positive rate, with interval")
    ax.grid()
