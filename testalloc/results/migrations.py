"""Bringing the record of a saved run up to today's format."""

from dataclasses import asdict
from typing import Any

from testalloc.results.about import AgentInfo, ScoreInfo, built_in

Record = dict[str, Any]

_PLAINER_UNITS = {  # format 1's words, and today's for the same measure
    "Gini of kits per head": "inequality from 0 to 1",
    "error in the positive rate": "error in positivity",
}


def migrated(record: Record) -> Record:
    """The contents of a `run.json` of any released format, in the latest."""
    return _from_format_1(record) if record["format_version"] == 1 else record


def _from_format_1(record: Record) -> Record:
    """Format 1 held no descriptions of agents and scores, so they come from today's classes."""
    scenario = record["scenario"] or {}
    for case in record["cases"]:
        case["about"], case["uncertainty"] = {}, {}
        for label in case["agents"]:
            name, parameters = _name_and_parameters(label, scenario.get("agents", []))
            known = built_in("Agent").get(name)
            info = AgentInfo.of(known, parameters) if known else AgentInfo(name)
            case["about"][label] = asdict(info)
        for label, saved in case["scores"].items():
            name, parameters = _name_and_parameters(label, scenario.get("scores", []))
            known = built_in("Score").get(name)
            words = asdict(ScoreInfo.of(known, parameters)) if known else {"name": name}
            for old, plain in _PLAINER_UNITS.items():
                saved["unit"] = saved["unit"].replace(old, plain)
            case["scores"][label] = words | saved
    return record | {"lead_score": "", "price_per_kit": None}


def _name_and_parameters(label: str, parts: list[Record]) -> tuple[str, Record]:
    """Only a scenario recorded them. Without one, a label starts with the name by default."""
    parameters = next((dict(part) for part in parts if part.get("label") == label), {})
    parameters.pop("label", None)
    return parameters.pop("name", label.partition("(")[0]), parameters
