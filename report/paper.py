"""Filling in the paper's template, and checking the claims that its sentences make."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from testalloc.reporting import words

TEMPLATE = Path(__file__).with_name("paper.md.j2")


def render(template: str, names: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The text, and each `{% do claim(holds, "what") %}` in it that does not hold."""
    broken: list[str] = []

    def claim(holds: object, what: str) -> None:
        if not holds:
            broken.append(what)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE.parent),
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = (at, number, words.rough, percent, change, change_range, more, span, listed)
    environment.filters |= {function.__name__: function for function in filters}
    return environment.from_string(template).render(names, claim=claim), broken


def at(table: pd.DataFrame | pd.Series, **levels: Any) -> Any:
    """The rows with these values in their index."""
    return table.xs(tuple(levels.values()), level=list(levels))


def number(value: float, places: int = 0) -> str:
    return words.number(value, places).replace("-", "−")


def percent(share: float, places: int = 0) -> str:
    return f"{number(100 * share, places)}%"


def change(share: float, places: int = 0) -> str:
    return f"{words.number(100 * share, places, signed=True).replace('-', '−')}%"


def change_range(row: pd.Series) -> str:
    """A row's `gain`, then its range unless both ends read the same."""
    ends = span(100 * row[["gain_low", "gain_high"]])
    return change(row["gain"]) + (f" ({ends})" if " to " in ends else "")


def more(share: float, places: int = 0) -> str:
    """A change in a count, worded to suit its sign."""
    return f"{percent(abs(share), places)} {'more' if share >= 0 else 'fewer'}"


def span(values: Iterable[float], style: str = "number", places: int = 0) -> str:
    """The least and the greatest, or one of them if they read the same."""
    show, ordered = {"number": number, "percent": percent}[style], sorted(values)
    return " to ".join(dict.fromkeys(show(end, places) for end in (ordered[0], ordered[-1])))


def listed(names: Iterable[str], pattern: str = "{}") -> str:
    return words.joined([pattern.format(name) for name in names])
