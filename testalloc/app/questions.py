"""The reader's questions about a table, as controls."""

from collections.abc import Sequence
from typing import Any

from shiny import Inputs, ui

from testalloc.app import fields, views
from testalloc.base.errors import require
from testalloc.base.questions import Question
from testalloc.datasets.recognise.reading import EVERY

Answers = Sequence[tuple[Question, Any]]


def controls(answers: Answers) -> list[ui.Tag]:
    """A control for each question.

    Args:
        answers: Each question, with the answer to show as chosen.
    """
    return [_control(f"question_{n}", *pair) for n, pair in enumerate(answers)]


def chosen(input: Inputs, shown: Answers) -> Answers:
    """The same questions, with the answers that their controls now hold.

    Args:
        input: Shiny's.
        shown: What `controls` was given.
    """
    return [(q, _answer(q, input[f"question_{n}"]())) for n, (q, _) in enumerate(shown)]


def _control(id: str, question: Question, answer: Any) -> ui.Tag:
    if question.several:
        label = views.explained(question.wording, "If you tick several, they are added up.")
        return ui.input_checkbox_group(id, label, question.choices, selected=answer)
    return ui.input_radio_buttons(id, question.wording, question.choices, selected=answer)


def _answer(question: Question, sent: Any) -> str | list[str]:
    chosen = fields.among(question.choices, sent if question.several else [sent])
    require(chosen, f"Tick at least one answer to this: {question.wording}")
    return EVERY if EVERY in chosen else chosen if chosen[1:] else chosen[0]
