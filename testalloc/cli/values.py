"""Values as people type them after a flag."""

import re
import tomllib
from contextlib import suppress
from typing import Any

from testalloc.cli.data import pairs


def whole_number(text: str) -> int:
    """A whole number, with or without commas between its thousands.

    >>> whole_number("12,000")
    12000
    """
    return int(text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", text) else text)


def toml_values(settings: list[str] | None) -> dict[str, Any]:
    """The values given with --set, by key."""
    return {key: toml_value(value) for key, value in pairs(settings, "--set").items()}


def toml_value(text: str) -> Any:
    """A value as a scenario would hold it. Text needs no quotes."""
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return text
