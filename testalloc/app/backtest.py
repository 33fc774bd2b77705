"""Within Plan: whether such plans would have helped in the past."""

from collections.abc import Callable
from typing import Any

from shiny import Inputs, Outputs, Session, module, reactive, ui

from testalloc.app import jobs
from testalloc.app.fields import Day, controls, values
from testalloc.app.work import Backtesting

DATES = (
    Day("start", "First plan", "If empty, four weeks into the data."),
    Day("end", "Last plan", "If empty, as late as the data allows."),
)


@module.ui
def layout() -> ui.TagList:
    """The dates, above the backtest's page."""
    return ui.TagList(
        ui.h2("Try these settings on the past"),
        ui.p(
            "Each plan is made from the results up to its date, and scored on the tests that "
            "followed. Today's stock and previous plan play no part."
        ),
        ui.div(controls(DATES), class_="columns"),
        jobs.layout("run", "Run the backtest"),
    )


@module.server
def server(
    input: Inputs, output: Outputs, session: Session, settings: Callable[[], dict[str, Any]]
) -> None:
    """Run the backtest that the plan's settings make.

    Args:
        input, output, session: Shiny's.
        settings: Returns the arguments of `testalloc.backtest`, but for its dates.
    """

    @reactive.calc
    def backtesting() -> Backtesting:
        return Backtesting(settings() | values(input, DATES))

    jobs.server("run", backtesting, "backtest")
