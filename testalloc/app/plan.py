"""Plan: share out the next shipment, with a reason for each place."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from testalloc.app import backtest, jobs, rules, uploads, views
from testalloc.app.fields import Day, Number, controls, values
from testalloc.app.table import Table
from testalloc.base.spelling import simplify
from testalloc.datasets.sources.publishers import check_range
from testalloc.model.shipping import MOST_KITS, Shipping
from testalloc.planning import Plan, Planner, findings, plan_brief, plan_workbook
from testalloc.planning.pages import plan_maps
from testalloc.planning.planner import MOST_DAYS
from testalloc.reporting import drawing, words

KITS = Number("kits", "Kits to send", "The whole shipment.", value=10_000, high=MOST_KITS)
DAYS = Number("days", "Days that they are to last", value=7, low=1, high=MOST_DAYS)
RAILS = (rules.GUARANTEE, rules.CAP)
CAPACITY = Number("capacity", "Most kits that a place can use in a day", optional=True)
AS_OF = Day("end", "Ignore results after", "To see what the plan would have been.")
# Each goes to the argument of the same name, in place of any number typed for all places.
LIMIT_FILES = {
    "minimum": ("Fewest kits, by place", "Columns county and minimum."),
    "maximum": ("Most kits, by place", "Columns county and maximum."),
    "capacity": ("Kits that each can use in a day", "Columns county and capacity."),
}
LATEST_FILES = {
    "previous": ("The previous plan", "Its workbook. Kits then move only for a clear gain."),
    "stock": ("Unused kits", "Columns county and stock, and perhaps on_the_road."),
}
LEARNING_FILES = {
    "weights": (
        "Priority of each place",
        "Columns county and weight, or CDC's vulnerability file.",
    ),
    "log": ("Results of your own kits", "Columns date, county, kits and positives."),
}

_FIRST_ROWS = 12  # about a screen
_MOST_ROWS = 300  # any state's counties; the search and the workbook reach the rest


@module.ui
def layout() -> ui.Tag:
    """The settings beside the plan, which redraws as they change."""
    settings = ui.div(
        views.group("The shipment", controls([KITS, DAYS, rules.BOX_SIZE])),
        views.group("Guard rails", controls(RAILS)),
        views.folded(
            "Your own limits",
            controls([*rules.LIMITS, CAPACITY]),
            ui.p("Or give each place its own. A file replaces the number above.", class_="note"),
            _uploads(LIMIT_FILES),
        ),
        views.folded("Previous plan and stock", _uploads(LATEST_FILES)),
        views.folded("Priorities and your own results", _uploads(LEARNING_FILES)),
        views.folded("The kits' accuracy", controls(rules.ACCURACY)),
        views.folded("Plan as of an earlier day", AS_OF.control()),
        class_="settings",
    )
    shipment = ui.nav_panel(
        "The next shipment",
        ui.output_ui("overview"),
        ui.div(
            ui.h3("Every place, and why"),
            ui.input_text("search", "Find a place"),
            ui.output_ui("places"),
            ui.input_checkbox("all", "Show more places"),
            class_="places",
        ),
        ui.output_ui("grounds"),
    )
    past = ui.nav_panel("Backtest", backtest.layout("backtest"))
    return ui.div(settings, ui.div(ui.navset_pill(shipment, past)), class_="sides")


@module.server
def server(
    input: Inputs,
    output: Outputs,
    session: Session,
    inbox: uploads.Inbox,
    table: Callable[[], Table],
) -> None:
    """Learn from the data once, and plan afresh at each change of the supply or a limit.

    Args:
        input, output, session: Shiny's.
        inbox: The tab's files.
        table: The data in use.
    """
    files = {
        key: uploads.server(f"{key}_file", inbox)
        for key in (*LIMIT_FILES, *LATEST_FILES, *LEARNING_FILES)
    }

    def given(*keys: str) -> dict[str, Any]:
        return {key: files[key]() for key in keys if files[key]()}

    def learning() -> dict[str, Any]:
        """The arguments of `Planner` that a backtest shares."""
        log, panel = files["log"](), table().panel
        tables = {"results": log, "routine": panel} if log else {"results": panel}
        return tables | values(input, [DAYS, *rules.ACCURACY]) | given("weights")

    def sharing() -> dict[str, Any]:
        """The arguments of `Planner.plan` that a backtest shares."""
        shipping: dict[str, Any] = {"share_cap": math.inf} | values(input, [rules.BOX_SIZE, *RAILS])
        typed = values(input, [KITS, *rules.LIMITS, CAPACITY])
        return {"shipping": Shipping(**shipping)} | typed | given(*LIMIT_FILES)

    @jobs.in_background
    def planner() -> Callable[[], Planner]:
        first, last = table().panel.dates[[0, -1]]
        if end := AS_OF.read(input):
            check_range(first, pd.Timestamp(end), first, last)
        return partial(Planner, **learning(), end=end)

    @reactive.calc
    def plan() -> Plan:
        return planner().plan(**sharing(), **given(*LATEST_FILES))

    backtest.server("backtest", lambda: learning() | sharing())

    @render.ui
    @views.or_problem
    def overview() -> ui.TagChild:
        made = plan()
        return ui.TagList(
            ui.h2([[ui.span(word), " "] for word in findings.title(made).split()]),
            views.filled("findings.html", findings=findings.of_plan(made)),
            ui.div(
                ui.download_button("workbook", "Download the workbook", class_="btn-primary"),
                ui.download_button("brief", "Download the one-page brief"),
                class_="actions",
            ),
            views.filled("maps.html", maps=plan_maps(made), doubts=made.doubts),
        )

    @render.ui
    @views.or_problem
    def places() -> ui.TagChild:
        return views.filled(
            "places.html", **_places(plan(), str(input.search()), bool(input.all()))
        )

    @render.ui
    @views.or_problem
    def grounds() -> ui.TagChild:
        return views.filled("grounds.html", plan=plan())

    @render.download_button(filename="plan.xlsx")
    def workbook() -> Iterator[bytes]:
        yield plan_workbook(plan())

    @render.download_button(filename="plan.html")
    def brief() -> Iterator[str]:
        yield plan_brief(plan())


def _uploads(files: dict[str, tuple[str, str]]) -> list[ui.Tag]:
    return [uploads.layout(f"{key}_file", *text) for key, text in files.items()]


def _places(plan: Plan, search: str, in_full: bool) -> dict[str, Any]:
    """The rows whose names hold some text, the largest shipment first."""
    table = plan.table.sort_values(["kits", "rate"], ascending=False, kind="stable")
    found = table[[simplify(search) in simplify(name) for name in table["county"]]]
    shown, has_previous = (
        found[: _MOST_ROWS if in_full else _FIRST_ROWS],
        table["previous"].notna().any(),
    )
    before = shown["previous" if has_previous else "usual_kits"]
    return {
        "columns": ["Place", "Kits", "Before" if has_previous else "Usual", "Forecast", "Why"],
        "rows": [
            [
                row.county,
                f"{row.kits:,}",
                f"{kits_before:,}",
                drawing.Cell(f"{row.rate:.1%}", f"{row.rate_low:.1%} to {row.rate_high:.1%}"),
                drawing.Cell(*(words.capital(part) for part in row.reason.split(": ", 1))),
            ]
            for row, kits_before in zip(shown.itertuples(), before, strict=True)
        ],
        "found": len(found),
        "plan": plan,
        "has_previous": has_previous,
    }
