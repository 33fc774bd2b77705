"""The one-page brief of a plan, and the page of a backtest."""

from typing import Any

import numpy as np
import pandas as pd

from testalloc.planning import findings
from testalloc.planning.backtesting import Backtest
from testalloc.planning.plan import Plan
from testalloc.reporting import drawing, shading, words
from testalloc.reporting.geography import atlas
from testalloc.reporting.rendering import render

BRIEF_MARK = 'id="testalloc-brief"'  # at the end of every brief, so that we know one of ours

# What fits on one sheet of Letter or A4 paper beside the rest. The workbook has everything.
_MOST_CHANGES, _MOST_BARS, _MOST_DOUBTS = 8, 6, 4
_LONGEST_SENTENCE, _LONGEST_NAME, _LINE = 260, 26, 105  # letters
_LINES, _POINTS = (17, 36), (9, 7.2)  # as its sentences take more lines, a brief's type shrinks
_COLOURS = {"plan": drawing.ACCENT, "cases": "#e69f00", "foresight": "#999999"}


def plan_brief(plan: Plan) -> str:
    """A plan's brief: one printed page of HTML that needs no other file.

    Args:
        plan: The plan.
    """
    doubts = [_cut(doubt, _LONGEST_SENTENCE) for doubt in plan.doubts[:_MOST_DOUBTS]]
    caption, sentences = _cut(plan.caption, _LONGEST_SENTENCE), findings.of_plan(plan)
    lines = sum(len(s) // _LINE + 1 for s in [caption, *sentences, *doubts, *plan.assumptions])
    return render(
        "brief.html",
        plan=plan,
        title=findings.title(plan),
        findings=sentences,
        caption=caption,
        points=round(np.interp(lines, _LINES, _POINTS), 1),
        maps=plan_maps(plan),
        largest=_largest(plan.table),
        changes=_changes(plan.table),
        doubts=doubts,
        more_doubts=len(plan.doubts) - len(doubts),
    )


def backtest_page(past: Backtest) -> str:
    """A backtest as a page of HTML that needs no other file.

    Args:
        past: The backtest.
    """
    titles, dates = findings.policy_titles(past), past.by_date.index.strftime("%Y-%m-%d")
    gains = past.by_date.div(past.by_date["usual"].replace(0, np.nan), axis=0) - 1
    misses = past.plans[["rate", "rate_before"]].sub(past.plans["rate_after"], axis=0).abs()
    errors = misses.dropna().groupby(past.plans["date"]).mean().reindex(past.by_date.index)
    gain_lines = [drawing.Line(titles[p], gains[p], _COLOURS[p]) for p in _COLOURS]
    error_lines = [
        drawing.Line("The forecast", errors["rate"]),
        drawing.Line("Repeating last week", errors["rate_before"], _COLOURS["foresight"]),
    ]
    return render(
        "backtest.html",
        past=past,
        title=findings.backtest_title(past),
        findings=findings.of_backtest(past),
        policies=findings.policy_rows(past),
        gains=drawing.chart(
            dates, gain_lines, "Date of the plan", "Gain over the usual shares", words.share
        ),
        errors=drawing.chart(
            dates, error_lines, "Date of the plan", "Mean error in positivity", words.share
        ),
    )


def plan_maps(plan: Plan) -> list[dict[str, Any]]:
    """Kits beside the forecast, for the `map` macro; none for places without outlines.

    Args:
        plan: The plan.
    """
    land, table = atlas(plan.sites), plan.table
    if land is None:
        return []
    names, per_head = table["county"].tolist(), table["kits_per_100k"].notna().any()
    kits = table["kits_per_100k" if per_head else "kits"]
    label = f"Kits per {shading.PEOPLE:,} people" if per_head else "Kits"
    rates = (table["rate"], "Forecast positivity", drawing.RATE_COLOURS)
    return [
        drawing.shaded_map(land, names, kits, label, gamma=shading.GAMMA),
        drawing.shaded_map(land, names, *rates, format=words.share),
    ]


def _largest(table: pd.DataFrame) -> list[list[Any]]:
    top = table.nlargest(_MOST_BARS, "kits")
    return [
        [_cut(row.county, _LONGEST_NAME), f"{row.kits:,}", bar, f"{row.rate:.1%}"]
        for row, bar in zip(top.itertuples(), drawing.bars(top["kits"]), strict=True)
    ]


def _changes(table: pd.DataFrame) -> dict[str, Any]:
    """The places that differ most from the previous plan; or without one, from the usual shares."""
    has_previous = table["previous"].notna().any()
    before = table["previous" if has_previous else "usual_kits"]
    change = (table["kits"] - before).astype(int)
    moved = change[change != 0].abs().nlargest(_MOST_CHANGES).index
    shown = table.assign(before=before, moved=change).loc[moved]
    return {
        "against": "the previous plan" if has_previous else "the usual shares",
        "others": int((change != 0).sum()) - len(shown),
        "columns": [
            "Place",
            "Kits",
            "Before" if has_previous else "Usual",
            "Change",
            "Forecast",
            "Why",
        ],
        "rows": [
            [
                _cut(row.county, _LONGEST_NAME),
                f"{row.kits:,}",
                f"{row.before:,}",
                f"{row.moved:+,}",
                f"{row.rate:.1%}",
                row.reason.partition(":")[0],
            ]
            for row in shown.sort_values("moved", ascending=False).itertuples()
        ],
    }


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
