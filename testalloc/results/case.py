"""One combination of settings, and what each agent did under it."""

import datetime
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require_choice
from testalloc.datasets.provenance import Provenance
from testalloc.engine.tally import Tally
from testalloc.model.today import Sees
from testalloc.model.uncertainty import Draws
from testalloc.places.county import County, labels
from testalloc.results.about import AgentInfo, ScoreInfo


def cell(value: Any) -> Any:
    """A swept value as tables show it.

    >>> cell(0.5), cell(["Lee", "Bay"]), cell(None)
    (0.5, 'Lee, Bay', 'None')
    """
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    if isinstance(value, pd.Series):
        return str(value.name or f"{value.sum():,} in all")
    return np.asarray(value).item() if isinstance(value, Real) else str(value)


@dataclass(frozen=True, eq=False)
class Case:
    """One combination of settings, with every agent's results as arrays.

    Arrays are shaped (days, counties) unless said otherwise.
    """

    settings: dict[str, Any]  # the swept keys and their values here
    counties: tuple[County, ...]
    start: datetime.date
    supply: Counts  # kits for each day
    rates: Floats  # the true positive rates, before any feedback
    reported: Floats | None  # the positives in the data
    assumptions: dict[str, Any]  # the world, shipping, feedback and seed
    provenance: Provenance
    sees: dict[str, str]  # by agent: "own results", "public data" or "true rates"
    scores: dict[str, ScoreInfo]
    tallies: dict[str, Tally]  # by agent
    about: dict[str, AgentInfo] = field(default_factory=dict)  # by agent
    draws: Draws | None = None  # the uncertain settings that each replication was played under
    basis: np.ndarray | None = None  # whether rates are measured, as places in `BASES`

    @property
    def uncertainty(self) -> dict[str, tuple[float, float]]:
        """The range of each uncertain setting."""
        return self.draws.ranges if self.draws else {}

    @property
    def agents(self) -> list[str]:
        """Their labels, in the order given."""
        return list(self.tallies)

    @property
    def contenders(self) -> list[str]:
        """The agents that a planner could use: all but the clairvoyant, unless it is alone."""
        return [
            agent for agent, sees in self.sees.items() if sees != Sees.TRUE_RATES
        ] or self.agents

    @property
    def dates(self) -> pd.DatetimeIndex:
        """The days of the run."""
        return pd.date_range(self.start, periods=len(self.supply), name="date")

    @property
    def names(self) -> list[str]:
        """The counties' names, with the state where a name is shared."""
        return labels(self.counties)

    @property
    def replications(self) -> int:
        """The runs of each agent."""
        return next(iter(self.tallies.values())).replications

    def values(self, score: str) -> Floats:
        """A score, shaped (agents, replications)."""
        require_choice("score", score, self.scores)
        row = list(self.scores).index(score)
        return np.array([tally.each["scores"][row] for tally in self.tallies.values()])

    def kits(self, agent: str) -> Floats:
        """The kits that an agent's counties used, as means over replications."""
        return self._tally(agent).mean("kits")

    def positives(self, agent: str) -> Floats:
        """The positives that an agent found, as means over replications."""
        return self._tally(agent).mean("positives")

    def _tally(self, agent: str) -> Tally:
        require_choice("agent", agent, self.tallies)
        return self.tallies[agent]
