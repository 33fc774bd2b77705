"""A list in place of a value means: try each."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from testalloc.base.errors import require
from testalloc.simulation import require_cases

_SECTIONS = ("data", "evaluator", "world", "shipping", "feedback", "windows")
_NOT_SWEPT = ("agents", "scores", "consumers", "title", "baseline", "margin", *_SECTIONS)
_LISTS = ("counties", "rates", "parts")  # one list is their value; a list of lists is a sweep


def is_sweep(key: str, value: object) -> bool:
    if not isinstance(value, list):
        return False
    return key not in _LISTS or (bool(value) and all(isinstance(item, list) for item in value))


def combinations(options: Mapping[str, list]) -> Iterator[dict[str, Any]]:
    require_cases(math.prod(map(len, options.values())))
    for key, values in options.items():
        require(len(set(map(repr, values))) == len(values), f"{key} lists a value twice.")
    return (dict(zip(options, row, strict=True)) for row in itertools.product(*options.values()))


def cases(raw: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each case's swept values, by the name of their column, and its whole scenario."""
    swept = {key: v for key, v in raw.items() if key not in _NOT_SWEPT and is_sweep(key, v)}
    for section in _SECTIONS:
        if isinstance(table := raw.get(section), Mapping):
            swept |= {f"{section}.{key}": v for key, v in table.items() if is_sweep(key, v)}
    short = {path: path.rpartition(".")[2] for path in swept}
    uses = Counter(short.values())
    for chosen in combinations(swept):
        shown = {
            short[path] if uses[short[path]] == 1 else path: value for path, value in chosen.items()
        }
        yield shown, with_values(raw, chosen)


def with_values(raw: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """
    >>> with_values({"seed": 1}, {"world.saturation": 0})
    {'seed': 1, 'world': {'saturation': 0}}
    """
    changed = deepcopy(dict(raw))
    for path, value in values.items():
        *sections, key = path.split(".", 2)
        table = changed
        for section in sections:
            table = table.setdefault(section, {})
            require(isinstance(table, dict), f"Cannot set {path}: {section} is not a table.")
        table[key] = value
    return changed
