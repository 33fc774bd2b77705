"""What agents, evaluators, consumers and scores have in common."""

import copy
import datetime
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, is_dataclass
from typing import Any, ClassVar, Self

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import require
from testalloc.model.world import World
from testalloc.places.county import County


@dataclass(frozen=True, eq=False)
class Briefing:
    """What is known before the first day of a block of replications.

    Where a setting is uncertain, this holds its stated value and not the one that was drawn.

    Args:
        counties: The places, in the order of every array's last axis.
        start: The date of day 0.
        days: The length of the run.
        replications: How many are played at once.
        result_delay, sensitivity, specificity: As in `World`.
        can_saturate: False if the evaluator rules out diminishing returns, as a replay does.
        every, transit: As in `Shipping`.
        uptake, reported, shelf_life: As in `Stock`.
        capacity: The most kits that each county can use in a day, if there is a limit.
        weights: What a positive in each county is worth, with a mean of 1; None if all are equal.
        first_replication: The number of this block's first, within the whole run.
        agent: The label of the agent that is playing.
        settings: The swept keys and their values in this case.
    """

    counties: tuple[County, ...]
    start: datetime.date
    days: int
    replications: int = 1
    _: KW_ONLY
    result_delay: int = 0
    sensitivity: float = 1.0
    specificity: float = 1.0
    can_saturate: bool = True
    every: int = 1
    transit: int = 0
    uptake: float = 1.0
    reported: float = 1.0
    shelf_life: int | None = None
    capacity: Floats | None = None
    weights: Floats | None = None
    first_replication: int = 0
    agent: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        """(replications, counties): the shape of a day's counts."""
        return self.replications, len(self.counties)

    @property
    def holds_stock(self) -> bool:
        """Whether any kit may go unused on the day that it ships."""
        waits = self.every > 1 or self.transit > 0 or self.capacity is not None
        return waits or bool(np.any(self.uptake < 1))

    @property
    def test(self) -> World:
        """A world with the stated accuracy of the kits, for reading their results."""
        return World(sensitivity=self.sensitivity, specificity=self.specificity)

    def date(self, day: int) -> datetime.date:
        """The date of a day of the run."""
        return self.start + datetime.timedelta(days=day)


class Part:
    """A piece of a simulation. Each block works on its own copy, made by `fresh`."""

    briefing: Briefing
    rng: np.random.Generator

    def start(self) -> None:
        """Set up for a new block. `self.briefing` and `self.rng` are ready."""

    def join(self, briefing: Briefing, rng: np.random.Generator) -> Self:
        """Start this very object on a block.

        Args:
            briefing: What is known before the block's first day.
            rng: The stream for its random numbers.
        """
        self.briefing, self.rng = briefing, rng
        self.start()
        return self

    def fresh(self, briefing: Briefing, rng: np.random.Generator) -> Self:
        """Start a copy on a block, and leave this object as it is.

        Args:
            briefing: What is known before the block's first day.
            rng: The stream for its random numbers.
        """
        return copy.deepcopy(self).join(briefing, rng)


@dataclass(eq=False)
class Named(Part):
    """An agent or a score: a part that has rows in the results.

    Args:
        label: Names its rows. The default is its `name`.

    Attributes:
        name: What a scenario calls it.
        title: What a reader who knows no code names would call it.
        description: A sentence or two for that reader.
        needs_populations: Whether it works only where every county's population is known.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    description: ClassVar[str] = ""
    needs_populations: ClassVar[bool] = False
    label: str | None = field(default=None, kw_only=True, repr=False)

    def __init_subclass__(cls) -> None:
        """A subclass is another rule, so it does not go by its parent's name or description."""
        for key in {"name", "title", "description"} - vars(cls).keys():
            setattr(cls, key, "")

    @classmethod
    def in_words(cls, parameters: dict[str, Any]) -> tuple[str, str]:
        """The title and description. Override it where they depend on the parameters.

        Args:
            parameters: Its settings by name.
        """
        return cls.title, cls.description

    @property
    def parameters(self) -> dict[str, Any]:
        """Its settings by name: its fields and public attributes."""
        declared = {f.name for f in fields(self)} if is_dataclass(self) else set()
        names = sorted((declared | vars(self).keys()) - {"label"})
        return {name: getattr(self, name) for name in names if not name.startswith("_")}


def describe(name: str, parameters: dict[str, Any]) -> str:
    """A label that shows these parameters.

    >>> describe("epsilon-greedy", {"epsilon": 0.5})
    'epsilon-greedy(epsilon=0.5)'
    """
    settings = ", ".join(f"{key}={value}" for key, value in parameters.items())
    return f"{name}({settings})" if settings else name


def kind_of(part: Named) -> str:
    """The name of an agent or score, whatever its label.

    Args:
        part: The agent or score.
    """
    return part.name or type(part).__name__


def labelled(parts: Sequence[Named], kind: str) -> dict[str, Any]:
    """Parts by label. Unlabelled parts that share a name are told apart by their parameters."""
    by_label: dict[str, Named] = {}
    for part in parts:
        twins = [other for other in parts if kind_of(other) == kind_of(part) and not other.label]
        differing = {
            key: value
            for key, value in part.parameters.items()
            if any(repr(twin.parameters.get(key)) != repr(value) for twin in twins)
        }
        label = part.label or describe(kind_of(part), differing)
        require(label not in by_label, f"Two {kind}s are called {label!r}; give each a label.")
        by_label[label] = part
    return by_label
