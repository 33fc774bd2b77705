"""Data: upload a table, answer the reader's questions, and see what was read."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui
from shiny.types import SilentOperationInProgressException

from testalloc.app import fields, jobs, questions, summary, uploads, views
from testalloc.app.questions import Answers
from testalloc.app.table import Table
from testalloc.base.csv_files import write_csv
from testalloc.base.errors import InputError
from testalloc.base.questions import OpenQuestions
from testalloc.datasets import load_data
from testalloc.places.census import us_counties
from testalloc.tables.limits import MAX_BYTES

STATE = fields.Choice(
    "state",
    "Keep one US state",
    "Also helps to recognise its counties. The sample is Florida unless you choose another.",
    choices={"": "Keep every place"}
    | {state: state for state in sorted({str(county.state) for county in us_counties()})},
)


@dataclass(frozen=True, eq=False)
class Draft:
    """A source that the user is trying to read. The table in use changes only if that works.

    Args:
        file: An upload, or why it was refused; None for the synthetic sample.
        answers: Each question so far, with its answer.
    """

    file: Path | InputError | None = None
    answers: Answers = ()

    def read(self, **options: Any) -> Table | InputError:
        """The table, or what stands in its way.

        Args:
            **options: Further arguments of `load_data`.
        """
        if isinstance(self.file, InputError):
            return self.file
        for question, answer in self.answers:
            options = question.answered(options, answer)
        given = {key: value for key, value in {"source": self.file, **options}.items() if value}
        try:
            return Table(given, load_data(**given))
        except InputError as error:
            return error


@module.ui
def layout() -> ui.Tag:
    """The controls beside what was read."""
    return ui.div(
        ui.div(
            ui.h2("Your table"),
            ui.p(
                "It needs dates, places and positives, and tests if you have them. Most layouts "
                "are read as they are. Nothing leaves this computer."
            ),
            ui.div(
                uploads.button("sent", "Upload a table", "btn-primary"),
                ui.input_action_button("sample", "Use the sample"),
                class_="actions",
            ),
            ui.p(
                f"CSV, Excel, Parquet, JSON or zip, up to {MAX_BYTES // 2**20}\N{NBSP}MB.",
                class_="note formats",
            ),
            STATE.control(),
            uploads.layout(
                "populations",
                "Populations (optional)",
                "Columns county and population. Those of US counties and states are built in.",
            ),
            class_="settings",
        ),
        ui.div(ui.output_ui("reading", aria_live="polite"), ui.output_ui("contents")),
        class_="sides",
    )


@module.server
def server(
    input: Inputs, output: Outputs, session: Session, inbox: uploads.Inbox
) -> Callable[[], Table]:
    """The table in use, which is the last one that could be read.

    Args:
        input, output, session: Shiny's.
        inbox: The tab's files.
    """
    draft = reactive.value(Draft())
    accepted: reactive.Value[Draft] = reactive.value(Draft())
    table: reactive.Value[Table] = reactive.value()
    populations = uploads.server("populations", inbox)

    @jobs.in_background
    def attempt() -> Callable[[], Table | InputError]:
        return partial(draft().read, populations=populations(), state=STATE.read(input))

    @reactive.calc
    def outcome() -> Table | InputError | None:
        """None while the draft is being read."""
        try:
            return attempt()
        except SilentOperationInProgressException:
            return None
        except InputError as error:
            return error

    @reactive.calc
    def asked() -> Answers:
        """The questions that were answered, then any new ones with their likeliest answers."""
        found = outcome()
        new = found.questions if isinstance(found, OpenQuestions) else ()
        pairs = [*draft().answers, *((question, question.likeliest) for question in new)]
        return list({(q.setting, q.key): (q, answer) for q, answer in pairs}.values())

    @reactive.effect
    def accept() -> None:
        # An error in an effect would end the session. `reading` shows the same error instead.
        with suppress(Exception):
            if isinstance(found := outcome(), Table):
                table.set(found)
                accepted.set(draft())

    @reactive.effect
    @reactive.event(input.sent)
    def upload() -> None:
        draft.set(Draft(req(inbox.arrived.get(session.ns("sent")))))

    @reactive.effect
    @reactive.event(input.sample)
    def sample() -> None:
        draft.set(Draft())

    @reactive.effect
    @reactive.event(input.keep)
    def keep() -> None:
        draft.set(accepted())

    @reactive.effect
    @reactive.event(input.forget)
    def forget() -> None:
        draft.set(Draft(draft().file))

    @reactive.effect
    @reactive.event(input.answer)
    def answer() -> None:
        try:
            draft.set(replace(draft(), answers=questions.chosen(input, asked())))
        except InputError as error:
            ui.notification_show(str(error), type="warning")

    @render.ui
    def reading() -> ui.TagChild:
        found = outcome()
        if found is None:
            return ui.p("Reading the table…", class_="waiting")
        form = _form(asked(), bool(draft().answers)) if asked() else None
        if isinstance(found, Table):
            return form and views.folded("Your answers about this table", form)
        back = None
        if draft() is not accepted():
            back = ui.input_action_button("keep", "Keep the data that is in use")
        if isinstance(found, OpenQuestions):
            opening = "It can be read in more than one way. The likeliest answers are chosen."
            return ui.div(
                ui.h2("Questions about your table"), ui.p(opening), form, class_="questions"
            )
        return [views.problem(found, back), form]

    @render.ui
    def contents() -> ui.TagChild:
        # While a new table's questions are open, the old summary would be mistaken for its own.
        if isinstance(outcome(), OpenQuestions):
            return None
        return [summary.drawn(table()), ui.download_button("clean", "Download the clean table")]

    @render.download_button(filename="clean.csv")
    def clean() -> str:
        write_csv(table().panel.to_frame(), path := inbox.new_folder() / "clean.csv")
        return str(path)

    return table


def _form(asked: Answers, is_answered: bool) -> ui.TagList:
    return ui.TagList(
        questions.controls(asked),
        ui.div(
            ui.input_action_button("answer", "Read it this way", class_="btn-primary"),
            ui.input_action_button("forget", "Start again") if is_answered else None,
            class_="actions",
        ),
    )
