"""Finding a setting by its bare name, to sweep it or to give it a range."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from inspect import signature
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.errors import naming, require, require_between, require_choice
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.feedback import Feedback, FeedbackTestKitEvaluator
from testalloc.model.parts import labelled
from testalloc.model.stock import Stock
from testalloc.model.uncertainty import Ranges
from testalloc.model.world import World

if TYPE_CHECKING:
    from testalloc.simulation.single import Simulation

# Two ways to say one thing: setting either clears the other.
ALTERNATIVES = {"kits_per_day": "kits_per_shipment", "kits_per_shipment": "kits_per_day"}
_WAYS_TO_FORGET = {"discount": "window", "window": "discount"}


def changed(simulation: "Simulation", settings: Mapping[str, Any]) -> "Simulation":
    """A copy with these settings. One that was uncertain is no longer so.

    Args:
        simulation: The original.
        settings: By name. Its own arguments are set first, so that a `saturation` given with a
            `world` changes that world.
    """
    own = {key: value for key, value in settings.items() if key in _names(simulation)}
    own = {ALTERNATIVES[key]: None for key in own.keys() & ALTERNATIVES} | own
    simulation = replace(simulation, **own) if own else simulation
    setup = simulation.setup()
    parts = _parts(setup.world, setup.stock, setup.evaluator) | {"shipping": setup.shipping}
    rest = {key: value for key, value in settings.items() if key not in own}
    new: dict[str, Any] = {}
    for name, part in parts.items():
        if given := {key: rest.pop(key) for key in _names(part) if key in rest}:
            new[name] = replace(part, **given)
    if "feedback" in new:
        new["evaluator"] = FeedbackTestKitEvaluator(
            setup.evaluator.without_kits(), new.pop("feedback")
        )
    if rest:
        others = [*_names(simulation), *(key for part in parts.values() for key in _names(part))]
        new["agents"] = _changed_agents(simulation.agents, rest, others)
    ranges = (simulation.uncertainty or {}).items()
    return replace(simulation, **new, uncertainty={k: v for k, v in ranges if k not in settings})


def checked_ranges(
    given: Ranges, world: World, stock: Stock, evaluator: TestKitEvaluator
) -> dict[str, tuple[float, float]]:
    """The ranges as pairs, refused unless every setting is valid at both of their ends."""
    require(
        isinstance(given, Mapping), "uncertainty must be ranges by name: {'uptake': (0.6, 0.9)}."
    )
    parts = _parts(world, stock, evaluator).values()
    known = ["routine_tests_per_head", *(key for part in parts for key in _names(part))]
    for key, ends in given.items():
        _require_setting("uncertain setting", key, known)
        is_pair = np.iterable(ends) and len(ends) == 2 and all(isinstance(x, Real) for x in ends)
        require(
            is_pair and ends[0] <= ends[1],
            f"The range of {key} must be two numbers, the lowest and then the highest, not {ends}.",
        )
    with naming("uncertainty"):
        require(
            not ("capacity" in given and isinstance(stock.capacity, Mapping)),
            "a range of capacity is for all counties, so it cannot go with capacities by county.",
        )
        for end in (0, 1):
            values = {key: ends[end] for key, ends in given.items()}
            require_between("routine_tests_per_head", values.get(known[0], 1), 1e-9, 1)
            for part in parts:
                at_end = replace(
                    part, **{key: values[key] for key in _names(part) if key in values}
                )
                if part is world:
                    evaluator.check_world(at_end)
    return {key: (low, high) for key, (low, high) in given.items()}


def _require_setting(kind: str, key: str, known: Sequence[str]) -> None:
    require(
        key in known or key not in _names(Feedback),
        f"{key} belongs to feedback, which is off. Add a [feedback] section, or in Python use a "
        "FeedbackTestKitEvaluator.",
    )
    require_choice(kind, key, known)


def _parts(world: World, stock: Stock, evaluator: TestKitEvaluator) -> dict[str, Any]:
    feedback = (
        {"feedback": evaluator.feedback} if isinstance(evaluator, FeedbackTestKitEvaluator) else {}
    )
    return {"world": world, "stock": stock, **feedback}


def _names(part: Any) -> list[str]:
    return [field.name for field in fields(part)]


def _changed_agents(
    agents: Sequence[Agent], settings: Mapping[str, Any], other_settings: Sequence[str]
) -> list[Agent]:
    """A bare parameter changes every agent that has it, and "label.parameter" just that one."""
    by_label = labelled(agents, "agent")
    taken = {label: _arguments(agent) for label, agent in by_label.items()}
    known = [*other_settings, *(key for arguments in taken.values() for key in arguments)]
    known += [f"{label}.{key}" for label, arguments in taken.items() for key in arguments]
    for key in settings:
        _require_setting("setting", key, known)
    for label, arguments in taken.items():
        given = {key: settings[key] for key in arguments if key in settings}
        given |= {
            key: settings[f"{label}.{key}"] for key in arguments if f"{label}.{key}" in settings
        }
        for key in given:
            require(
                by_label[label].label or f"{key}=" not in label,
                f"Sweeping {key} would leave an agent called {label!r} with another {key}. Give "
                "it a label, or list that agent only once.",
            )
        if given:
            cleared = {_WAYS_TO_FORGET.get(key) for key in given}
            kept = {key: value for key, value in arguments.items() if key not in cleared}
            by_label[label] = type(by_label[label])(**kept | given)
        # Pin the label. One made from parameters would otherwise change with each swept value.
        if given or label != by_label[label].name:
            by_label[label] = copy.copy(by_label[label])
            by_label[label].label = label
    return list(by_label.values())


def _arguments(agent: Agent) -> dict[str, Any]:
    """What would make this agent again: its constructor's arguments, as it has kept them."""
    names = signature(type(agent)).parameters
    return {
        name: getattr(agent, name) for name in names if name != "label" and hasattr(agent, name)
    }
