"""The app's one page, and what each browser tab keeps for itself."""

from shiny import Inputs, Outputs, Session, render, ui

from testalloc.app import compare, data, plan, uploads, views

# The browser itself then refuses to fetch anything from elsewhere, or to run a script in a table.
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"


def layout() -> ui.Tag:
    """The page as it is before any data has been read."""
    return ui.page_fluid(
        ui.head_content(
            ui.tags.meta({"http-equiv": "Content-Security-Policy"}, content=_POLICY),
            ui.tags.link(rel="icon", href="data:,"),
            ui.tags.style(views.filled("parts.css")),
            ui.tags.link(rel="stylesheet", href="app.css"),
            ui.tags.script(src="app.js"),
        ),
        ui.tags.header(
            ui.h1("testalloc"), ui.p("Where should scarce test kits go?", class_="note")
        ),
        ui.tags.main(
            ui.navset_underline(
                ui.nav_panel("Data", data.layout("data")),
                ui.nav_panel("Compare", compare.layout("compare")),
                ui.nav_panel("Plan", plan.layout("plan")),
                header=ui.output_ui("in_use"),
            )
        ),
        title="testalloc",
        lang="en",
    )


def server(input: Inputs, output: Outputs, session: Session) -> None:
    """Runs once for each tab, so all that it makes is that tab's own.

    Args:
        input, output, session: Shiny's.
    """
    inbox = uploads.Inbox(session)
    table = data.server("data", inbox)
    compare.server("compare", table)
    plan.server("plan", inbox, table)

    @render.ui
    def in_use() -> ui.HTML:
        return views.filled("in_use.html", table=table())
