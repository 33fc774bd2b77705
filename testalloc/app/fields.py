"""Controls that draw themselves and check their own values.

A browser can send anything for any control. The library reads text as a path and a list as a
sweep, so only a number, a date or one of the choices that were offered may get past here.
"""

import datetime
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shiny import Inputs, module, ui

from testalloc.app.views import explained
from testalloc.base.errors import require, require_between, require_whole
from testalloc.datasets.load import parse_day


@dataclass(frozen=True)
class Field:
    """One setting.

    Args:
        key: The library's name for it, such as "box_size", and the name of its input.
        label: What the page and its messages call it.
        hint: A sentence about it.
    """

    key: str
    label: str
    hint: str = ""

    def control(self) -> ui.Tag:
        """What the page shows."""
        raise NotImplementedError

    def checked(self, sent: Any) -> Any:
        """The value as the library takes it; None if it was left empty.

        Args:
            sent: What the browser sent.
        """
        raise NotImplementedError

    def read(self, input: Inputs) -> Any:
        """Its checked value.

        Args:
            input: Shiny's.
        """
        return self.checked(input[self.key]())

    def _box(self, **attributes: Any) -> ui.Tag:
        """A labelled input of the browser's own. `app.js` sends False for what it cannot read."""
        id = module.resolve_id(self.key)
        return ui.div(
            ui.tags.label(explained(self.label, self.hint), for_=id, class_="control-label"),
            ui.tags.input(id=id, class_="form-control", **attributes),
            class_="form-group",
        )


@dataclass(frozen=True, kw_only=True)
class Number(Field):
    """A number in a range.

    Args:
        key, label, hint: As for `Field`.
        value: What it starts as.
        low, high: Its range.
        whole: Whether it is a count.
        optional: Whether it may be empty, which the page shows as "No limit".

    >>> Number("kits", "Kits", value=5).checked("kits.csv")
    Traceback (most recent call last):
    testalloc.base.errors.InputError: “Kits” needs a number.
    """

    value: float | None = None
    low: float = 0
    high: float = math.inf
    whole: bool = True
    optional: bool = False

    def control(self) -> ui.Tag:
        low, high = (end if math.isfinite(end) else None for end in (self.low, self.high))
        return self._box(
            type="number",
            value=None if self.value is None else f"{self.value:g}",
            min=low,
            max=high,
            step=1 if self.whole else "any",
            placeholder="No limit" if self.optional else None,
        )

    def checked(self, sent: Any) -> Any:
        if sent is None and self.optional:
            return None
        require(type(sent) in (int, float), f"“{self.label}” needs a number.")
        in_range = require_whole if self.whole else require_between
        in_range(f"“{self.label}”", sent, self.low, self.high)
        return sent


@dataclass(frozen=True, kw_only=True)
class Percent(Number):
    """A share that people type from 0 to 100, and the library takes from 0 to 1.

    Args:
        key, label, hint, value, low, high, whole, optional: As for `Number`.

    >>> Percent("specificity", "Specificity").checked(99.7)
    0.997
    """

    high: float = 100
    whole: bool = False

    def checked(self, sent: Any) -> float:
        return round(super().checked(sent) / 100, 12)


@dataclass(frozen=True)
class Day(Field):
    """A date, which may be left empty.

    Args:
        key, label, hint: As for `Field`.
    """

    def control(self) -> ui.Tag:
        return self._box(type="date")

    def checked(self, sent: Any) -> datetime.date | None:
        require(sent is not False, f"“{self.label}” needs a whole date, or none.")
        day = parse_day(sent, f"“{self.label}”")
        return day and day.date()


@dataclass(frozen=True, kw_only=True)
class Choice(Field):
    """One of a list.

    Args:
        key, label, hint: As for `Field`.
        choices: What the page shows for each value. The first is chosen at the start.
    """

    choices: Mapping[str, str]

    def control(self) -> ui.Tag:
        return ui.input_select(self.key, explained(self.label, self.hint), self.choices)

    def checked(self, sent: Any) -> str | None:
        return among(self.choices, (sent,))[0] or None


@dataclass(frozen=True, kw_only=True)
class Ticks(Field):
    """Any of a list.

    Args:
        key, label, hint: As for `Field`.
        choices: What the page shows for each value.
        ticked: Those that are chosen at the start.
    """

    choices: Mapping[str, ui.TagChild]
    ticked: Sequence[str] = ()

    def control(self) -> ui.Tag:
        label = explained(self.label, self.hint)
        return ui.input_checkbox_group(self.key, label, self.choices, selected=list(self.ticked))

    def checked(self, sent: Any) -> list[str]:
        return among(self.choices, sent)


def among(choices: Collection[str], sent: Any) -> list[str]:
    """The values that a browser sent, if each is a choice that it was offered.

    Args:
        choices: What it was offered.
        sent: What it sent: a list, or None if nothing is ticked.
    """
    sent = () if sent is None else sent
    offered = isinstance(sent, list | tuple) and all(value in list(choices) for value in sent)
    require(offered, "That is not one of the choices.")
    return list(sent)


def controls(fields: Iterable[Field]) -> list[ui.Tag]:
    """What the page shows for some fields.

    Args:
        fields: In order.
    """
    return [field.control() for field in fields]


def values(input: Inputs, fields: Iterable[Field]) -> dict[str, Any]:
    """The checked values of some fields by key, without those that are empty.

    Args:
        input: Shiny's.
        fields: Those to read.
    """
    checked = {field.key: field.read(input) for field in fields}
    return {key: value for key, value in checked.items() if value is not None}
