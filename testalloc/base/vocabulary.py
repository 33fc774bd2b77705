"""The words that the table reader knows, from `vocabulary.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from testalloc.base.spelling import phrase

_EXPRESSION = re.compile(r"^[ -~]*$|[\[|\\]")  # any other entry is a word as it is spelled


@cache
def section(name: str) -> Any:
    """One top-level table of the file.

    Args:
        name: Such as "headers".
    """
    return _whole_file()[name]


@cache
def pattern(expression: str) -> re.Pattern[str]:
    """A regular expression in which <name> stands for any word of that list.

    Args:
        expression: The expression.

    >>> bool(pattern("<total>|<unknown>").fullmatch("unbekannt"))
    True
    """
    return re.compile(re.sub(r"<([a-z_]+)>", lambda name: _any_of(name[1]), expression))


def _any_of(name: str) -> str:
    entries = section("words")[name]
    spelled = (entry if _EXPRESSION.search(entry) else phrase(entry) for entry in entries)
    return f"(?:{pattern('|'.join(spelled)).pattern})"


@cache
def _whole_file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
