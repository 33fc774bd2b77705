"""The settings of a comparison, and the scenario that they make."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w
from shiny import Inputs, ui

from testalloc.app import rules, views
from testalloc.app.fields import Choice, Day, Number, Percent, Ticks, values
from testalloc.app.table import Table
from testalloc.app.work import SCENARIO_FILE
from testalloc.base.errors import require
from testalloc.model.shipping import LONGEST_WAIT
from testalloc.model.world import World
from testalloc.scenario.catalog import AGENTS, SCORES, parameters
from testalloc.scoring.counts import LinearScore
from testalloc.simulation.single import MOST_REPLICATIONS

_BASELINES = ("population", "test-volume", "naive")  # the first chosen is the baseline
_MAIN_AGENTS = (*_BASELINES, "cases", "thompson", "forecast")
_MAIN_SCORES = ("positives", "detection-delay", "equity", "linear")
_SCORES = [*_MAIN_SCORES, *(s for s in SCORES.classes if s not in (*_MAIN_SCORES, "blend"))]
_SATURATIONS = [0.25, 0.8]  # as in the built-in scenarios


def _words(part: Any) -> list[str]:
    """An agent's or a score's title and description, worded to suit any table's places."""
    return [re.sub("count(y|ie)", "place", text) for text in part.in_words({})]


def _described(classes: Mapping[str, Any], names: Iterable[str]) -> dict[str, ui.Tag]:
    """Choices, marked so that the page can hide those that a table rules out."""
    return {
        name: ui.span(
            views.explained(*_words(classes[name])),
            class_="needs-populations" if classes[name].needs_populations else None,
        )
        for name in names
    }


DATES = (
    Day("start", "First day", "If empty, the data's first."),
    Day("end", "Last day", "If empty, the data's last."),
)
KITS = Number("kits_per_shipment", "Kits in each delivery", value=10_000, low=1)
EVERY = Number("every", "Days between deliveries", value=7, low=1, high=LONGEST_WAIT)
DELIVERIES = (
    rules.BOX_SIZE,
    Number("transit", "Days on the road", value=0, high=LONGEST_WAIT),
    replace(rules.GUARANTEE, value=0),
    replace(rules.CAP, value=None),
    *rules.LIMITS,
)
TESTS = (
    Number("result_delay", "Days until a result", value=World.result_delay, high=LONGEST_WAIT),
    *rules.ACCURACY,
)
USE = (
    Percent("uptake", "Kits that get used (%)", "The rest count as wasted.", value=100),
    Percent("reported", "Results that get reported (%)", "A policy learns from these.", value=100),
)
CHANCE = (
    Number(
        "replications",
        "Runs of each policy",
        "More take longer, and give surer figures.",
        value=40,
        low=1,
        high=MOST_REPLICATIONS,
    ),
    Number("seed", "Seed", "The same seed gives the same results.", value=0),
)
POLICIES = Ticks(
    "agents",
    "Ways to share the kits",
    choices=_described(AGENTS.classes, _MAIN_AGENTS),
    ticked=_MAIN_AGENTS,
)
MORE_POLICIES = Ticks(
    "more_agents",
    "Other ways to share them",
    choices=_described(AGENTS.classes, (a for a in AGENTS.classes if a not in _MAIN_AGENTS)),
)
LEADING_SCORE = Choice(
    "lead", "Name the winner by", choices={name: _words(SCORES.find(name))[0] for name in _SCORES}
)
MAIN_SCORES = Ticks(
    "scores",
    "Report these scores",
    choices=_described(SCORES.classes, _MAIN_SCORES),
    ticked=_MAIN_SCORES[:3],
)
MORE_SCORES = Ticks(
    "more_scores", "Other scores", choices=_described(SCORES.classes, _SCORES[len(_MAIN_SCORES) :])
)
POINTS = tuple(
    Number(
        key,
        f"Points for a {key} (V_{key[0]})",
        value=getattr(LinearScore, key),
        low=-1e9,
        high=1e9,
        whole=False,
    )
    for key in ("positive", "negative")
)


def files(table: Table) -> list[Path]:
    """The uploads that a table's scenario names, and must have beside it.

    Args:
        table: The data.
    """
    found = [value for value in table.arguments.values() if isinstance(value, Path)]
    names = {SCENARIO_FILE, *(file.name.casefold() for file in found)}
    require(len(names) > len(found), f"Give each file its own name, other than {SCENARIO_FILE}.")
    return found


def written(table: Table, input: Inputs) -> str:
    """The scenario as TOML.

    Args:
        table: The data.
        input: Shiny's, with a value for each of this module's fields.
    """
    agents = [*POLICIES.read(input), *MORE_POLICIES.read(input)]
    lead, points = LEADING_SCORE.read(input), values(input, POINTS)
    scores = [lead, *MAIN_SCORES.read(input), *MORE_SCORES.read(input)]
    agents, scores = (
        _possible(table, AGENTS.classes, agents),
        _possible(table, SCORES.classes, scores),
    )
    require(agents, "Tick at least one policy.")
    require(
        lead in scores,
        f"“{LEADING_SCORE.choices[lead]}” needs every place's population. Add them under Data.",
    )
    baseline = [name for name in _BASELINES if name in agents]
    scenario = {
        "title": f"Test kit allocation: {table.file.name if table.file else 'synthetic sample'}",
        **({"baseline": baseline[0]} if baseline else {}),
        **values(input, [*DATES, KITS, *CHANCE]),
        "agents": [{"name": name} for name in agents],
        "scores": [
            {"name": name} | {k: v for k, v in points.items() if k in parameters(SCORES.find(name))}
            for name in scores
        ],
        # Without "./", a file called "nyt" would be taken for the source to download.
        "data": {
            k: f"./{v.name}" if isinstance(v, Path) else v for k, v in table.arguments.items()
        },
        "shipping": values(input, [EVERY, *DELIVERIES]),
        "stock": values(input, USE),
        "world": values(input, TESTS),
        "uncertainty": {"saturation": _SATURATIONS},
    }
    return tomli_w.dumps(scenario)


def _possible(table: Table, classes: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    known = table.panel.has_populations
    return [name for name in dict.fromkeys(names) if known or not classes[name].needs_populations]
