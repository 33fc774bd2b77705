"""What a run's agents and scores are, in the terms that tables, figures and pages need."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import testalloc
from testalloc.model.parts import kind_of


@cache
def built_in(kind: str) -> dict[str, type]:
    """The package's own classes of one kind by name: those that are public and have a `name`.

    Args:
        kind: How their classes' names end, such as "Agent" or "Score".

    >>> built_in("Agent")["ucb1"].__name__
    'UCBAgent'
    """
    classes = (getattr(testalloc, name) for name in testalloc.__all__ if name.endswith(kind))  # type: ignore[attr-defined]
    return {found.name: found for found in classes if getattr(found, "name", "")}


@dataclass(frozen=True)
class AgentInfo:
    """An agent, as its class describes it. `colour` and `marker` are None if it sets none."""

    name: str
    title: str = ""
    description: str = "A rule written for this run."
    colour: str | None = None
    marker: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, agent: Any, parameters: dict[str, Any]) -> Self:
        """From an agent or its class."""
        name, title, description = _words(agent, parameters)
        look = agent.colour, agent.marker
        return cls(name, title, description or cls.description, *look, _plain(parameters))


@dataclass(frozen=True)
class ScoreInfo:
    """A score, as its class describes it. `goal` completes "For …, this policy did best"."""

    unit: str
    higher_is_better: bool
    name: str = ""
    title: str = ""
    goal: str = ""
    description: str = "A score written for this run."
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, score: Any, parameters: dict[str, Any]) -> Self:
        """From a score or its class."""
        name, title, description = _words(score, parameters)
        words = name, title, score.goal, description or cls.description
        return cls(score.unit, score.higher_is_better, *words, _plain(parameters))

    @property
    def sign(self) -> int:
        """Multiplies the score so that more is better."""
        return 1 if self.higher_is_better else -1


def _words(part: Any, parameters: dict[str, Any]) -> tuple[str, str, str]:
    title, description = part.in_words(parameters)
    return kind_of(part), title or part.title, description or part.description


def _plain(parameters: dict[str, Any]) -> dict[str, Any]:
    """Only the parameters that a table's cell can hold."""
    return {key: value for key, value in parameters.items() if isinstance(value, int | float | str)}
