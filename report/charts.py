"""The paper's figures, in the package's style."""

from collections.abc import Iterator
from itertools import groupby

import findings
import pandas as pd
from experiments import KITS_A_WEEK, Runs
from matplotlib.axes import Axes
from paper import change_range
from policies import BASELINE, NOTHING, OURS, OWN, POLICIES, ROUTINE, TRUTH

import testalloc as ta
from testalloc.reporting import style
from testalloc.results.curves import SUPPLY_COLUMNS

OURS_COLOUR, OTHER_COLOUR = "#0b6aa2", "#d17a00"
COLOURS = {ROUTINE: OURS_COLOUR, OWN: OTHER_COLOUR, NOTHING: style.MUTED, TRUTH: "#b8bcc2"}
SOURCE = "Data: the health departments of Florida and New York State."


def draw_all(runs: Runs) -> Iterator[tuple[str, Axes]]:
    """Each figure with the stem of its file's name."""
    yield "programme", plot_programme(runs)
    yield "supply", plot_supply(runs)
    yield "list-order", plot_list_order(runs)
    yield "concentration", plot_concentration(runs)


@style.styled()
def plot_programme(runs: Runs) -> Axes:
    states = runs.by_state("programme")
    gains, (rows, headings) = findings.ranges(states), _rows()
    panels = style.panels(1, len(states), (style.WIDTH, 5.4), sharex=True, sharey=True)
    for ax, (state, results) in zip(panels, states.items(), strict=True):
        _draw_bars(ax, gains.loc[state], rows)
        first, last = results.case.dates[[0, -1]]
        ax.set_title(f"{state}, {first:%b %Y} to {last:%b %Y}", fontsize=9)
    first = panels[0]
    titles = [POLICIES[label].title for label in rows]
    first.set_yticks([*rows.values(), *headings.values()], [*titles, *headings])
    for text, heading in zip(first.get_yticklabels()[len(rows) :], headings, strict=True):
        text.set(color=style.INK if heading == TRUTH else COLOURS[heading], fontweight="bold")
    first.set_ylim(max(rows.values()) + 0.7, -0.6)
    first.set_xlim(min(gains["gain_low"]) - 0.02, max(gains["gain_high"]) + 0.24)
    _headline(first, f"Cases found with {KITS_A_WEEK:,} kits a week, against sharing by population")
    simulated = "Simulated on real positivity, with a floor and a cap for every county."
    style.caption(first, f"{simulated} {_ranges_mean(results)} {SOURCE}")
    return first


def _rows() -> tuple[dict[str, float], dict[str, float]]:
    """How far down each policy stands, and each heading."""
    rows, headings, down = {}, {}, 0.0
    shown = [label for label in POLICIES if label != BASELINE]
    for knows, labels in groupby(shown, lambda label: POLICIES[label].knows):
        headings[knows] = down
        rows |= {label: down + step for step, label in enumerate(labels, 1)}
        down = max(rows.values()) + 1.4
    return rows, headings


def _draw_bars(ax: Axes, gains: pd.DataFrame, rows: dict[str, float]) -> None:
    for label, down in rows.items():
        gain = gains.loc[label]
        ax.barh(down, gain["gain"], 0.72, color=COLOURS[POLICIES[label].knows])
        ax.plot(gain[["gain_low", "gain_high"]], [down, down], "|-", color=style.INK, lw=1, ms=4)
        beside = max(gain["gain_high"], 0) + 0.012
        weight = "bold" if label == OURS else "normal"
        ax.text(beside, down, change_range(gain), va="center", fontsize=8, fontweight=weight)
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.set_xticks([])


@style.styled()
def plot_supply(runs: Runs) -> Axes:
    states = runs.by_state("supply")
    curves = findings.stacked(states, findings.supply_curve)
    panels = style.panels(2, len(states), (style.WIDTH, 5.6), sharex="row", sharey="row")
    above, below = panels[: len(states)], panels[len(states) :]
    for found, cost, state in zip(above, below, states, strict=True):
        for ax, columns in ((found, SUPPLY_COLUMNS["found"]), (cost, SUPPLY_COLUMNS["cost"])):
            _draw_band(ax, curves.loc[state, OURS][columns], OURS_COLOUR, POLICIES[OURS].title)
            usual = curves.loc[state, BASELINE][columns[0]]
            ax.plot(usual, "--", color=style.MUTED, label=POLICIES[BASELINE].title)
        found.set(title=state, xlabel="kits a week")
        cost.set(xscale="log", xlabel="kits a week (log scale)")
    for ax in panels:
        ax.set_ylim(bottom=0)
        style.plain_numbers(ax.xaxis)
        style.plain_numbers(ax.yaxis)
    for ax in above:
        style.few_ticks(ax.xaxis)
    results = next(iter(states.values()))
    price = results.scenario["price_per_kit"]
    above[0].set_ylabel("cases found a week")
    below[0].set_ylabel(f"dollars for a further case,\nat ${price} a kit")
    above[0].legend(loc="upper left")
    step = "A cost is that of the step to the next supply."
    style.caption(above[0], f"Simulated. {_ranges_mean(results)} {step} {SOURCE}")
    return above[0]


@style.styled()
def plot_list_order(runs: Runs) -> Axes:
    table = findings.study_table(runs).dropna(subset="epsilon")
    ax = style.axes(size=(style.WIDTH, 3.6))
    epsilon, reach = table["epsilon"], 2 * table["error"]
    ax.plot(epsilon, table["listed"], "o-", color=OTHER_COLOUR, label="ties to the first county")
    ax.plot(epsilon, table["fair"], "s--", color=OURS_COLOUR, label="ties at random")
    look = {"color": style.INK, "markerfacecolor": "white", "linewidth": 0.8}
    ax.errorbar(epsilon, table["published"], reach, fmt="D", label="published", **look)
    ax.set(title="Greedy's lead, with and without the help of list order")
    ax.set(xlabel="ε: the share of kits spread evenly (0 is greedy)", ylabel="the program's score")
    style.plain_numbers(ax.yaxis)
    ax.grid(axis="y")
    ax.legend()
    bars = f"Bars are two standard errors of a mean of {findings.PUBLISHED_RUNS} runs."
    style.caption(ax, f"Published: McCall and Zahuranec. {bars} Source: {runs.study.caption}")
    return ax


@style.styled()
def plot_concentration(runs: Runs) -> Axes:
    states = runs.by_state("concentration")
    gains = findings.ranges(states, "positives")[["gain", "gain_low", "gain_high"]]
    flat = findings.gains(runs.by_state("unsaturated"), "positives")
    panels = style.panels(1, len(states), (style.WIDTH, 4.2), sharey=True)
    for ax, state in zip(panels, states, strict=True):
        never = "One county, if returns never diminished"
        ax.plot(flat.loc[state, "one-county"], ":", color=OTHER_COLOUR, label=never)
        _draw_band(ax, gains.loc[state, "one-county"], OTHER_COLOUR, "One county")
        _draw_band(ax, gains.loc[state, "public-data"], OURS_COLOUR, "Spread by positivity")
        ax.axhline(0, color=style.INK, linewidth=0.8)
        ax.set(title=state, xlabel="kits a day", xscale="log")
        style.plain_numbers(ax.xaxis)
        style.percentages(ax.yaxis, signed=True)
    panels[0].set_ylabel("cases found, change from\nsharing by population")
    handles = panels[0].get_legend_handles_labels()
    panels[0].figure.legend(*handles, loc="outside upper left", ncols=3)
    style.caption(panels[0], f"Simulated. {_ranges_mean(states[state])} {SOURCE}")
    return panels[0]


def _draw_band(ax: Axes, curve: pd.DataFrame, colour: str, label: str = "") -> None:
    """A curve whose three columns are its middle, and the two ends of its range."""
    middle, low, high = curve.to_numpy().T
    ax.plot(curve.index, middle, "o-", color=colour, markersize=3, label=label)
    ax.fill_between(curve.index, low, high, color=colour, alpha=0.15, linewidth=0)
    ax.grid(True, axis="y")


def _headline(ax: Axes, text: str) -> None:
    ax.figure.suptitle(text, x=0.01, ha="left", fontsize=12, fontweight="bold")


def _ranges_mean(results: ta.Results) -> str:
    low, high = results.scenario["uncertainty"]["saturation"]
    return f"Ranges are 90%, over how fast returns diminish (saturation {low} to {high})."
