"""The ordinary agents, set up as the textbook has them."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

from testalloc.agents.base import Agent
from testalloc.base.errors import InputError, require, require_between, require_choice
from testalloc.engine.loop import play
from testalloc.engine.setup import Setup
from testalloc.model.parts import describe, labelled
from testalloc.scenario.catalog import AGENTS, parameters

Algorithm = str | Agent

USUAL_ALGORITHMS = ("round-robin", "epsilon-greedy", "ucb1", "kl-ucb", "thompson")
ALIASES = {"rr": "round-robin", "UCB": "ucb1", "KL-UCB": "kl-ucb", "Thompson-Sampling": "thompson"}
USUAL_EPSILON = 0.2  # as in the reference runs that our regret is checked against

# The agents' own defaults suit drifting rates, and these undo that wherever an agent has them.
_PLAIN = {"discount": 1.0, "prior_tests": 0.0}
_RULES: dict[str, dict[str, Any]] = {
    "epsilon-greedy": {"epsilon": USUAL_EPSILON, "leader": "mean", "ties": "random"},
    "decaying-epsilon": {"leader": "mean", "ties": "random"},
}
_NEED_COUNTIES = ("population", "density", "test-volume", "public-data")


def textbook_agent(algorithm: str, epsilon: float | None = None) -> Agent:
    """The agent of this name or import path, with forgetting off. Settings go in brackets.

    Args:
        algorithm: Such as "kl-ucb", "softmax(temperature=0.1)" or "module:Class".
        epsilon: For agents that have one; the rest ignore it.

    >>> agent = textbook_agent("softmax(temperature=0.1)")
    >>> agent.temperature, agent.discount, textbook_agent("UCB").label
    (0.1, 1.0, 'ucb1')
    """
    name, given = _parse(algorithm)
    known = parameters(AGENTS.find(name))
    settings = _PLAIN | _RULES.get(name, {})
    if epsilon is not None:
        require_between("epsilon", epsilon, 0, 1)
        settings["epsilon"] = epsilon
    if "window" in given:
        del settings["discount"]
    agent = AGENTS.build(name, {key: settings[key] for key in settings.keys() & known} | given)
    agent.label = describe(name, given)
    return agent


def textbook_agents(
    algorithms: Algorithm | Sequence[Algorithm], epsilon: float | None = None
) -> dict[str, Agent]:
    """Agents by label.

    Args:
        algorithms: Names, as `textbook_agent` takes them, or agents, which keep their settings.
        epsilon: For the named algorithms that have one.
    """
    algorithms = [algorithms] if isinstance(algorithms, str | Agent) else algorithms
    require(algorithms, "Name at least one algorithm.")
    agents = [a if isinstance(a, Agent) else textbook_agent(a, epsilon) for a in algorithms]
    names = [agent.label for agent in agents if agent.label]
    for name in names:
        require(names.count(name) == 1, f"The algorithm {name} is named twice.")
    return labelled(agents, "algorithm")


def check_before_running(setup: Setup, label: str, agent: Agent) -> None:
    """Make one pull, so that an agent is compiled, or refused, before anyone waits on it.

    Args:
        setup: The arms.
        label: The agent's name in messages.
        agent: A copy of it makes the pull.
    """
    try:
        next(play(*setup.begin(agent, setup.briefing_for(0, label))))
    except InputError as error:
        raise InputError(f"{label} cannot play on arms alone. {error}") from None


def _parse(algorithm: str) -> tuple[str, dict[str, Any]]:
    require(isinstance(algorithm, str), f"{algorithm!r} is neither a name nor an Agent object.")
    bracketed = re.fullmatch(r"(.+?)\((.*)\)", algorithm.strip())
    name, settings = bracketed.groups() if bracketed else (algorithm.strip(), "")
    name = ALIASES.get(name, name)
    require(name not in _NEED_COUNTIES, f"{name} needs facts about counties, and arms have none.")
    if not {":", "."} & set(name):
        usable = [known for known in AGENTS.classes if known not in _NEED_COUNTIES]
        require_choice("algorithm", name, [*ALIASES, *usable])
    try:
        return name, tomllib.loads(f"settings = {{{settings}}}")["settings"]
    except tomllib.TOMLDecodeError:
        example = 'softmax(temperature=0.1) or epsilon-greedy(epsilon=0.1, ties="first")'
        raise InputError(f"Cannot read the settings of {algorithm}; write {example}.") from None
