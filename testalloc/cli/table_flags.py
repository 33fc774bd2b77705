"""The flags that say how to read a table, declared once for every command that reads one."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Annotated, Any

from typer import Option

from testalloc.base.errors import InputError
from testalloc.base.questions import OpenQuestions, flag_for

_LISTS = ("counties", "columns", "where", "places")
_FLAGS = {  # `load_data` argument: what follows its flag, and the help
    "state": ("NAME", "Keep one state's counties."),
    "counties": ("NAME", "Keep this county."),
    "populations": ("FILE", "A table of county,population."),
    "columns": ("ROLE=HEADER", "Name the column for date, county, positives, tests or the like."),
    "where": ("HEADER=VALUE", "Keep only such rows, or with != leave them out."),
    "places": ("NAME=COUNTY|keep|drop", "Say what a name in the table stands for."),
    "counts": ("daily|cumulative", "New counts or running totals."),
    "test_counts": ("daily|cumulative", "The same for tests, if they differ."),
    "repeats": ("add|last", "What to do with several rows for one place and day."),
    "date_order": ("dmy|mdy", "How to read a date like 3/4/2021."),
    "periods": ("iso-weeks|mmwr-weeks|months", "How to read a date like 202109."),
    "decimal": (".|,", "The decimal mark."),
    "encoding": ("NAME", "Of a text file that is not Unicode, such as cp1250."),
    "sheet": ("NAME", "The sheet of a workbook."),
}
_SETTING = re.compile(r"(.*?)\s*(!=|<>|==?)(.*)", re.DOTALL)


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the table flags in place of its `reading` parameter.

    Args:
        command: Receives the flags that were given as `reading`, a dict of `load_data` arguments.
    """

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        reading = _as_arguments({setting: arguments.pop(setting) for setting in _FLAGS})
        try:
            command(**arguments, reading=reading)
        except OpenQuestions as error:
            raise InputError(error.with_command(["testalloc", *sys.argv[1:]])) from None

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters = [*own, *map(_parameter, _FLAGS)]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _parameter(setting: str) -> inspect.Parameter:
    metavar, text = _FLAGS[setting]
    repeatable = setting in _LISTS
    option = Option(flag_for(setting), metavar=metavar, help=text + " Repeatable." * repeatable)
    kind = list[str] | None if repeatable else str | None
    return inspect.Parameter(
        setting, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def _as_arguments(flags: Mapping[str, Any]) -> dict[str, Any]:
    named = {
        "counties": list(flags["counties"] or ()),
        "columns": _grouped(flags["columns"], "columns"),
        "where": _grouped(flags["where"], "where"),
        "exclude": _grouped(flags["where"], "where", negated=True),
        "places": _grouped(flags["places"], "places"),
    }
    return {setting: value for setting, value in {**flags, **named}.items() if value}


def _grouped(texts: Sequence[str] | None, setting: str, negated: bool = False) -> dict[str, Any]:
    """The value given for each name, or a list of them if it is given several.

    >>> _grouped(["age=0-17", "age=18+", "sex=F", "lab!=X"], "where")
    {'age': ['0-17', '18+'], 'sex': 'F'}
    """
    values: dict[str, list[str]] = {}
    for text in texts or ():
        parts = _SETTING.fullmatch(text)
        if not parts or (parts[2][0] != "=" and setting != "where"):
            raise InputError(f"{flag_for(setting)} takes NAME=VALUE, not {text!r}.")
        if (parts[2][0] != "=") == negated:
            values.setdefault(parts[1].strip(), []).append(parts[3].strip())
    return {name: given if given[1:] else given[0] for name, given in values.items()}
