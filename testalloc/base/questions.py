"""What the reader asks when a table can be read in more than one way."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from testalloc.base.errors import InputError, listing

_SINGULAR = {"counties": "county", "columns": "column", "places": "place"}
_CHOICES_SHOWN = 12


@dataclass(frozen=True)
class Question:
    """One doubt about a table, and the values of a `load_data` argument that settle it.

    Args:
        wording: The question, as a sentence or two.
        setting: The argument of `load_data` that answers it.
        choices: Each value that it may take, with a label to show. The likeliest comes first.
        key: For an argument that is a mapping, such as `columns`, the entry to set.
        several: Whether the answer may be a list of choices.

    >>> question = Question("Which pathogen?", "where", {"RSV": "RSV"}, key="pathogen")
    >>> question.answered({"state": "Ohio"}, "RSV")
    {'state': 'Ohio', 'where': {'pathogen': 'RSV'}}
    """

    wording: str
    setting: str
    choices: Mapping[str, str]
    key: str | None = None
    several: bool = False

    @property
    def likeliest(self) -> str:
        """The first choice."""
        return next(iter(self.choices))

    def answered(self, settings: Mapping[str, Any], value: str | Sequence[str]) -> dict[str, Any]:
        """A copy of some `load_data` arguments, with this question answered.

        Args:
            settings: The arguments so far.
            value: The choice made.
        """
        entries = {**(settings.get(self.setting) or {}), self.key: value} if self.key else None
        return {**settings, self.setting: entries or value}

    def flag(self) -> list[str]:
        """The words that give the likeliest answer on the command line."""
        value = f"{self.key}={self.likeliest}" if self.key else self.likeliest
        return [flag_for(self.setting), value]

    def __str__(self) -> str:
        first, *others = (
            "" if label == value else f" ({label})" for value, label in self.choices.items()
        )
        rest = [
            shlex.quote(v) + label for v, label in zip(list(self.choices)[1:], others, strict=True)
        ]
        instead = f", or else {listing(rest, _CHOICES_SHOWN)}" if rest else ""
        repeat = " Repeat the flag to add up several." * (self.several and bool(rest))
        return f"{self.wording} Say {shlex.join(self.flag())}{first}{instead}.{repeat}"


class OpenQuestions(InputError):
    """A table cannot be read until these are answered. An app can show each as a control.

    Args:
        message: The text to show.
        questions: Each `Question` in it.
    """

    def __init__(self, message: str, questions: Iterable[Question] = ()) -> None:
        super().__init__(message)
        self.questions = tuple(questions)

    def with_command(self, command: Sequence[str]) -> str:
        """The message, ending with a command that gives each question its likeliest answer.

        Args:
            command: The words of the command that raised this error.
        """
        flags = [word for question in self.questions for word in question.flag()]
        above = str(self).rpartition("\n")[0]
        return f"{above}\n  {shlex.join([*command, *flags])}" if flags else str(self)


def asking(*questions: Question) -> OpenQuestions:
    """The error that asks these questions. Its last line answers them in Python.

    Args:
        questions: At least one.
    """
    settings: dict[str, Any] = {}
    for question in questions:
        settings = question.answered(settings, question.likeliest)
    lines = [
        "The table can be read in more than one way.",
        *(f"{number}. {question}" for number, question in enumerate(questions, 1)),
        "This takes the first choice each time. Change any that is wrong, and run it:",
        f"  load_data(..., {', '.join(f'{key}={value!r}' for key, value in settings.items())})",
    ]
    return OpenQuestions("\n".join(lines), questions)


def as_choices(values: Iterable[object]) -> dict[str, str]:
    """Choices that are their own labels.

    Args:
        values: The choices, likeliest first.
    """
    return {str(value): str(value) for value in values}


def flag_for(setting: str) -> str:
    """The command-line flag for an argument of `load_data`.

    Args:
        setting: The argument's name.
    """
    return "--" + _SINGULAR.get(setting, setting).replace("_", "-")
