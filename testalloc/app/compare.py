"""Compare: run policies on the data, and read the report."""

from collections.abc import Callable, Iterator

from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from testalloc.app import jobs, scenario, views
from testalloc.app.fields import controls
from testalloc.app.table import Table
from testalloc.app.work import SCENARIO_FILE, Comparison
from testalloc.reporting import words


@module.ui
def layout() -> ui.TagList:
    """The settings in three columns, above the report."""
    return ui.TagList(
        ui.h2("Which way of sharing kits would have done best?"),
        ui.p("Each policy shares the same kits over the same days of your data, in a simulation."),
        ui.div(
            views.group(
                "Supply and dates",
                controls([scenario.KITS, scenario.EVERY, *scenario.DATES]),
                views.folded("Boxes, transit and limits", controls(scenario.DELIVERIES)),
                views.folded(
                    "Results, accuracy and waste", controls([*scenario.TESTS, *scenario.USE])
                ),
                views.folded("Runs and seed", controls(scenario.CHANCE)),
            ),
            views.group(
                "Policies",
                scenario.POLICIES.control(),
                views.folded("More policies", scenario.MORE_POLICIES.control()),
            ),
            views.group(
                "Scores",
                controls([scenario.LEADING_SCORE, scenario.MAIN_SCORES]),
                ui.div(controls(scenario.POINTS), class_="points"),
                views.folded("More scores", scenario.MORE_SCORES.control()),
            ),
            class_="columns settings",
        ),
        ui.p(
            "Some policies and scores need populations, so they are not offered for this table. "
            "You can add populations under Data.",
            class_="note without-populations",
        ),
        jobs.layout("run", "Run the comparison"),
    )


@module.server
def server(input: Inputs, output: Outputs, session: Session, table: Callable[[], Table]) -> None:
    """Run the scenario that the settings make.

    Args:
        input, output, session: Shiny's.
        table: The data in use.
    """

    @reactive.calc
    def comparison() -> Comparison:
        return Comparison(scenario.written(table(), input), scenario.files(table()))

    def repeating() -> ui.TagChild:
        beside = [file.name for file in shown().files]
        where = f" in one folder with {words.joined(beside)}" if beside else ""
        return [
            ui.download_button(session.ns("toml"), "Download the scenario"),
            ui.span(
                f"To repeat the run, save it{where} and type ",
                ui.code(f"testalloc run {SCENARIO_FILE}"),
                class_="note",
            ),
        ]

    shown = jobs.server("run", comparison, "report", repeating)

    @render.download_button(filename=SCENARIO_FILE)
    def toml() -> Iterator[str]:
        yield shown().scenario
