"""A list in place of a value means: try each."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from testalloc.base.errors import require, require_choice
from testalloc.scenario.schema import validated
from testalloc.simulation.changes import ALTERNATIVES
from testalloc.simulation.sweep import require_cases

_SECTIONS = ("data", "evaluator", "world", "shipping", "stock", "feedback", "windows")
_NOT_SWEPT = (
    "agents",
    "scores",
    "consumers",
    "title",
    "baseline",
    "margin",
    "price_per_kit",
    "uncertainty",
    *_SECTIONS,
)
_WINDOW_SIZES = ("windows.days", "windows.step")
_LISTS = ("counties", "rates", "parts")  # one list is their value; a list of lists is a sweep


def is_sweep(key: str, value: object) -> bool:
    """Whether a key's value is a list of values to try."""
    if not isinstance(value, list):
        return False
    return key not in _LISTS or (bool(value) and all(isinstance(item, list) for item in value))


def combinations(options: Mapping[str, list]) -> Iterator[dict[str, Any]]:
    """Every way to choose one value for each key."""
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
    # Any other list in [windows] is the first and last day of a named window.
    swept = {p: v for p, v in swept.items() if not p.startswith("windows.") or p in _WINDOW_SIZES}
    ranges = raw.get("uncertainty")
    for path in swept:
        key = path.rpartition(".")[2]
        require(
            not (isinstance(ranges, Mapping) and key in ranges),
            f"{key} is swept and also has a range in [uncertainty]; keep one of the two.",
        )
    short = {path: path.rpartition(".")[2] for path in swept}
    uses = Counter(short.values())
    for chosen in combinations(swept):
        shown = {
            short[path] if uses[short[path]] == 1 else path: value for path, value in chosen.items()
        }
        yield shown, with_values(raw, chosen)


def with_values(raw: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a scenario with values set by dotted key. Agents and scores go by their labels.

    >>> with_values({"seed": 1}, {"world.saturation": 0})
    {'seed': 1, 'world': {'saturation': 0}}
    >>> with_values({"agents": [{"name": "ucb1"}]}, {"agents.ucb1.window": 7})
    {'agents': [{'name': 'ucb1', 'window': 7}]}
    """
    changed = deepcopy(dict(raw))
    for path, value in values.items():
        # --kits is by day or by shipment, as the scenario has it. A table is always by day.
        if path == "kits":
            by_shipment = "kits_per_shipment" in changed and not isinstance(value, str)
            path = "kits_per_shipment" if by_shipment else "kits_per_day"
        if path in ALTERNATIVES and ALTERNATIVES[path] not in values:
            changed.pop(ALTERNATIVES[path], None)
        tables, key = _holders(changed, path)
        for table in tables:
            table[key] = deepcopy(value)
    return changed


def _holders(raw: dict[str, Any], path: str) -> tuple[list[dict[str, Any]], str]:
    """The tables that a dotted path leads to, made if need be, and its last key."""
    *sections, key = path.split(".", 2)
    if sections and sections[0] in ("agents", "scores"):
        kind, (label, _, key) = sections[0], path.partition(".")[2].rpartition(".")
        require(label, f"Name the one to change: {kind}.LABEL.{key}.")
        parts = raw.setdefault(kind, validated({}).model_dump(exclude_none=True)[kind])
        are_tables = isinstance(parts, list) and all(isinstance(part, dict) for part in parts)
        require(are_tables, f"Cannot set {path}: {kind} is not a list of tables.")
        labels = [str(part.get("label", part.get("name"))) for part in parts]
        require_choice(kind.removesuffix("s"), label, labels)
        return [part for part, own in zip(parts, labels, strict=True) if own == label], key
    table = raw
    for section in sections:
        table = table.setdefault(section, {})
        require(isinstance(table, dict), f"Cannot set {path}: {section} is not a table.")
    return [table], key
