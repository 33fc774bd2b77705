"""What agents, evaluators, consumers and scores have in common."""

import copy
import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, ClassVar, Self

import numpy as np

from testalloc.base.errors import require
from testalloc.places.county import County


@dataclass(frozen=True, eq=False)
class Briefing:
    """What is known before the first day of a block of replications."""

    counties: tuple[County, ...]
    start: datetime.date
    days: int
    replications: int = 1
    result_delay: int = 0
    sensitivity: float = 1.0
    specificity: float = 1.0
    first_replication: int = 0  # of this block, within the whole run
    agent: str = ""  # the label of the agent that is playing
    routine_results: bool = False  # whether routine tests' results will come too, as in a plan
    settings: dict[str, Any] = field(default_factory=dict)  # of this case, in a sweep

    @property
    def shape(self) -> tuple[int, int]:
        return self.replications, len(self.counties)

    def date(self, day: int) -> datetime.date:
        return self.start + datetime.timedelta(days=day)


class Part:
    """A piece of a simulation. Each block works on its own copy, made by `fresh`."""

    briefing: Briefing
    rng: np.random.Generator

    def start(self) -> None:
        """Set up for a new block. `self.briefing` and `self.rng` are ready."""

    def join(self, briefing: Briefing, rng: np.random.Generator) -> Self:
        self.briefing, self.rng = briefing, rng
        self.start()
        return self

    def fresh(self, briefing: Briefing, rng: np.random.Generator) -> Self:
        return copy.deepcopy(self).join(briefing, rng)


@dataclass(eq=False)
class Named(Part):
    """A part that has a row in the results."""

    name: ClassVar[str] = ""
    label: str | None = field(default=None, kw_only=True, repr=False)

    @property
    def parameters(self) -> dict[str, Any]:
        declared = {f.name for f in fields(self)} if is_dataclass(self) else set()
        names = sorted((declared | vars(self).keys()) - {"label"})
        return {name: getattr(self, name) for name in names if not name.startswith("_")}


def describe(name: str, parameters: dict[str, Any]) -> str:
    """
    >>> describe("epsilon-greedy", {"epsilon": 0.5})
    'epsilon-greedy(epsilon=0.5)'
    """
    settings = ", ".join(f"{key}={value}" for key, value in parameters.items())
    return f"{name}({settings})" if settings else name


def labelled(parts: Sequence[Named], kind: str) -> dict[str, Any]:
    """Parts by label. Unlabelled parts that share a name are told apart by their parameters."""
    by_label: dict[str, Named] = {}
    for part in parts:
        twins = [other for other in parts if type(other) is type(part) and not other.label]
        differing = {
            key: value
            for key, value in part.parameters.items()
            if any(repr(twin.parameters.get(key)) != repr(value) for twin in twins)
        }
        label = part.label or describe(part.name or type(part).__name__, differing)
        require(label not in by_label, f"Two {kind}s are called {label!r}; give each a label.")
        by_label[label] = part
    return by_label
