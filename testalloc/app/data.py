"""Data: upload a table, answer the reader's questions, and see what was read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui
from shiny.types import SilentOperationInProgressException

from testalloc.app import fields, jobs, uploads, views
from testalloc.app.table import Table
from testalloc.base.errors import InputError, require
from testalloc.base.files import write_csv
from testalloc.base.questions import OpenQuestions, Question
from testalloc.datasets import Panel
from testalloc.datasets.rates import trailing_mean, trailing_sum
from testalloc.places.census import us_counties
from testalloc.reporting import drawing, words
from testalloc.tables.limits import MAX_BYTES

STATE = fields.Choice(
    "state",
    "Keep one US state",
    "Also helps to recognise its counties. The sample is Florida unless you choose another.",
    choices={"": "Keep every place"}
    | {state: state for state in sorted({str(county.state) for county in us_counties()})},
)
_MOST_PLACES = 10


@dataclass(frozen=True, eq=False)
class Draft:
    """A source that the user is trying to read. The table in use changes only if that works.

    Args:
        file: An upload, or why it was refused; None for the synthetic sample.
        answers: Each question so far, with its answer.
    """

    file: Path | InputError | None = None
    answers: tuple[tuple[Question, Any], ...] = ()

    def read(self, **options: Any) -> Table | InputError:
        """The table, or what stands in its way.

        Args:
            **options: Further arguments of `load_data`.
        """
        if isinstance(self.file, InputError):
            return self.file
        for question, answer in self.answers:
            options = question.answered(options, answer)
        try:
            return Table.read({k: v for k, v in {"source": self.file, **options}.items() if v})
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
        ui.div(ui.output_ui("reading", aria_live="polite"), ui.output_ui("summary")),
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
    def questions() -> list[tuple[Question, Any]]:
        """Those that were answered, then any new ones with their likeliest answers."""
        found = outcome()
        new = found.questions if isinstance(found, OpenQuestions) else ()
        asked = [*draft().answers, *((question, question.likeliest) for question in new)]
        return list({(q.setting, q.key): (q, answer) for q, answer in asked}.values())

    @reactive.effect
    def accept() -> None:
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
        asked = [question for question, _ in questions()]
        try:
            answers = [_answer(q, input[f"question_{n}"]()) for n, q in enumerate(asked)]
        except InputError as error:
            ui.notification_show(str(error), type="warning")
        else:
            draft.set(replace(draft(), answers=tuple(zip(asked, answers, strict=True))))

    @render.ui
    def reading() -> ui.TagChild:
        found = outcome()
        if found is None:
            return ui.p("Reading the table…", class_="waiting")
        form = _form(questions())
        if isinstance(found, Table):
            return form and views.folded("Your answers about this table", form)
        back = None
        if draft() is not accepted():
            back = ui.input_action_button("keep", "Keep the data that is in use")
        if isinstance(found, OpenQuestions):
            opening = "This table can be read in more than one way. Check each answer."
            return ui.div(ui.h2("Before it can be read"), ui.p(opening), form, class_="questions")
        return [views.problem(found, back), form]

    @render.ui
    def summary() -> ui.TagChild:
        if isinstance(outcome(), OpenQuestions):  # it would be taken for the new table's
            return None
        panel, clean = table().panel, ui.download_button("clean", "Download the clean table")
        return [
            views.filled("data.html", panel=panel, file=table().file, **_figures(panel)),
            clean if table().file else None,
        ]

    @render.download_button(filename="clean.csv")
    def clean() -> str:
        write_csv(table().panel.to_frame(), path := inbox.new_folder() / "clean.csv")
        return str(path)

    return table


def _form(questions: list[tuple[Question, Any]]) -> ui.TagChild:
    if not questions:
        return None
    return ui.TagList(
        [_control(f"question_{n}", q, answer) for n, (q, answer) in enumerate(questions)],
        ui.div(
            ui.input_action_button("answer", "Read it this way", class_="btn-primary"),
            ui.input_action_button("forget", "Start again"),
            class_="actions",
        ),
    )


def _control(id: str, question: Question, answer: Any) -> ui.Tag:
    choices = {
        value: views.explained(words.capital(label), value if label != value else "")
        for value, label in question.choices.items()
    }
    if question.several:
        label = views.explained(question.wording, "If you tick several, they are added up.")
        return ui.input_checkbox_group(id, label, choices, selected=answer)
    return ui.input_radio_buttons(id, question.wording, choices, selected=answer)


def _answer(question: Question, sent: Any) -> str | list[str]:
    chosen = fields.among(question.choices, sent if question.several else [sent])
    require(chosen, f"Tick at least one answer to this: {question.wording}")
    return chosen if chosen[1:] else chosen[0]


def _figures(panel: Panel) -> dict[str, Any]:
    """The totals, the charts and the places with most positives."""
    days, totals = list(panel.dates.date), panel.totals()
    positives, counted = np.nansum(panel.positives, axis=1), np.isfinite(panel.tests)
    lines = {"Positives a day, as a mean of 7 days": (trailing_mean(positives), words.exact)}
    if counted.any():
        found, tests = (
            trailing_sum(np.where(counted, counts, 0).sum(axis=1))
            for counts in (panel.positives, panel.tests)
        )
        lines["Positivity over 7 days"] = found / np.where(tests > 0, tests, np.nan), words.share
    top = totals.nlargest(_MOST_PLACES, "positives")[["positives", "tests", "population"]]
    top = top.dropna(axis=1, how="all")
    return {
        "totals": totals.sum(min_count=1),
        "charts": [
            drawing.chart(days, [drawing.Line("", line)], "", label, form)
            for label, (line, form) in lines.items()
        ],
        "columns": [words.capital(c) for c in (panel.provenance.place_noun_singular, *top)],
        "rows": [[name, *map(words.number, row)] for name, *row in top.itertuples()],
    }
