"""The figure of a recommended shipment."""

import pandas as pd
from matplotlib.axes import Axes

from testalloc.base.errors import listing, require, require_instance
from testalloc.reporting import style, words
from testalloc.reporting.figures import fitting, labels
from testalloc.reporting.figures.frame import Frame, choose

_COLUMNS = ("county", "kits", "rate", "rate_low", "rate_high")
_MOST_ROWS = 30  # that fit one page
_EMPTY_ROWS = 5  # sites with no kits, to show what just missed out
_RATES_SHARE = 0.44  # of the axes' width; the bars and their numbers take the rest
_GAP = 6.0  # points after a bar's number


@style.styled()
def plot_plan(
    table: pd.DataFrame,
    caption: str,
    ax: Axes | None = None,
    *,
    title: str | bool = True,
    width: float | None = None,
) -> Axes:
    """Kits for each site, most first, beside its estimated positivity and that figure's interval.

    Positivity is drawn in `ax.child_axes[0]`.

    Args:
        table: With the columns county, kits, rate, rate_low and rate_high.
        caption: Should give the source, and say what the interval covers. It may be empty.
        ax: Axes to draw on, in place of a new figure.
        title: True for the usual title, False for none, or your own.
        width: Of a new figure, in inches: 8 by default, and 3.5 for a column of a paper.
    """
    require_instance("table", table, pd.DataFrame)
    missing = [column for column in _COLUMNS if column not in table]
    require(not missing, f"The plan has no column {listing(missing)}.")
    require(len(table), "The plan has no rows.")
    ordered = table.sort_values(["kits", "rate"], ascending=False, ignore_index=True)
    shown = min((ordered["kits"] > 0).sum() + _EMPTY_ROWS, labels.rows_that_fit(ax, _MOST_ROWS))
    top, rest = ordered[:shown], ordered[shown:]
    kits, sites = words.count(round(table["kits"].sum()), "kit"), words.count(len(table), "site")
    others = f"{words.count(len(rest), 'more site')}, with {rest['kits'].sum():,.0f} kits in all"
    caption = f"{f'Not shown: {others}.' * bool(len(rest))} {choose(caption, '')}".strip()
    frame = Frame(ax, width, choose(title, f"The plan: {kits} for {sites}"), caption)
    labels.rows(frame, list(top["county"].astype(str)), pitch=1.7, lines=1)
    _draw_kits(frame, top["kits"])
    _draw_rates(frame, top)
    return frame.finish()


def _draw_kits(frame: Frame, kits: pd.Series) -> None:
    ax, numbers = frame.ax, list(kits.map(words.number))
    ax.barh(kits.index, kits, 0.7, color=style.ACCENT)
    ax.set_xticks([])
    ax.spines["bottom"].set_visible(False)

    def step() -> None:
        room = (1 - _RATES_SHARE) * frame.across
        longest = max(room - frame.font.width(numbers[0]) - 2 * _GAP, 1)
        ax.set_xlim(0, max(kits.max(), 1) * frame.across / longest)
        for row, (amount, text) in enumerate(zip(kits, numbers, strict=True)):
            frame.text(amount, row, text, transform=frame.shifted(ax.transData, _GAP / 2))
        label = fitting.wrap("kits to send", frame.font, room - _GAP)
        ax.set_xlabel(label, loc="left", size=frame.font.size)

    frame.inner.append(step)


def _draw_rates(frame: Frame, table: pd.DataFrame) -> None:
    ax = style.axes(frame.ax.inset_axes((1 - _RATES_SHARE, 0, _RATES_SHARE, 1)))
    ax.hlines(table.index, table["rate_low"], table["rate_high"], style.MUTED)
    ax.plot(table["rate"], table.index, "o", color="#d55e00", markersize=4)
    ax.set(xlim=(0, None), ylim=frame.ax.get_ylim(), yticks=[])
    ax.spines[["left", "top", "right"]].set_visible(False)
    style.few_ticks(ax.xaxis)
    style.percentages(ax.xaxis)
    ax.grid(axis="x", color=style.FAINT)

    def step() -> None:
        font, room = frame.font, _RATES_SHARE * frame.across
        label = fitting.wrap("estimated positivity, with interval", font, room)
        ax.set_xlabel(label, size=font.size)
        ax.tick_params(labelsize=font.size)
        frame.bottom += font.height(f"0%\n{label}") + 2 * _GAP

    frame.outer.append(step)
