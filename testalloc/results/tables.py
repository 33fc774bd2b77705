"""What one case measured, as tables."""

from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.model.uncertainty import Draws
from testalloc.results.case import Case


def estimate(values: Floats, draws: Draws | None = None) -> dict[str, Floats]:
    """The mean of each row, with a 95% interval that covers simulation error only.

    Args:
        values: With replications along the last axis.
        draws: The assumptions that they were played under. What those add to the spread is no
            error of the simulation, so the interval leaves it out.

    >>> estimate(np.array([1.0, 2.0, 3.0]))["ci_high"].round(2).item()
    4.48
    """
    from scipy.special import stdtrit

    mean, count = values.mean(axis=-1), values.shape[-1]
    luck = sd = values.std(axis=-1, ddof=1) if count > 1 else np.full_like(mean, np.nan)
    freedom = max(count - 1, 1)
    if draws:
        luck, freedom = draws.error(values)
    reach = stdtrit(freedom, 0.975) * luck / np.sqrt(count)
    return {"mean": mean, "sd": sd, "ci_low": mean - reach, "ci_high": mean + reach}


def summary(case: Case) -> pd.DataFrame:
    """`Results.summary` for one case."""
    parts = []
    for agent, tally in case.tallies.items():
        measured = estimate(tally.each["scores"], case.draws) | tally.details
        parts.append(pd.DataFrame({"agent": agent, "score": list(case.scores), **measured}))
    table = pd.concat(parts, ignore_index=True)
    table["sees"] = table["agent"].map(case.sees)
    for name, by_agent in varied_parameters(case).items():
        taken = name in table or name in case.settings
        table[f"agent.{name}" if taken else name] = table["agent"].map(by_agent)
    return table


def varied_parameters(case: Case) -> dict[str, dict[str, Any]]:
    """The parameters in which agents of one kind differ, each with its value by agent."""
    varied: dict[str, dict[str, Any]] = {}
    for label, info in case.about.items():
        twins = [other for other in case.about.values() if other.name == info.name]
        for name, value in info.parameters.items():
            if any(twin.parameters.get(name) != value for twin in twins):
                varied.setdefault(name, {})[label] = value
    return varied


def replications(case: Case) -> pd.DataFrame:
    """`Results.replications` for one case."""
    index = _product(agent=case.agents, score=list(case.scores), replication=case.replications)
    values = np.array([tally.each["scores"] for tally in case.tallies.values()])
    return index.assign(value=values.ravel())


def daily(case: Case) -> pd.DataFrame:
    """`Results.daily` for one case."""
    return _product(agent=case.agents, date=case.dates, county=case.names).assign(
        kits=np.ravel([case.kits(agent) for agent in case.agents]),
        positives=np.ravel([case.positives(agent) for agent in case.agents]),
    )


def counties(case: Case) -> pd.DataFrame:
    """`Results.counties` for one case."""
    table = _product(agent=case.agents, county=case.names).assign(
        population=pd.array([c.population for c in case.counties] * len(case.agents), "Int64"),
        kits=np.ravel([_total(case, agent, "kits") for agent in case.agents]),
        positives=np.ravel([_total(case, agent, "positives") for agent in case.agents]),
    )
    by_score = np.hstack([tally.mean("scores") for tally in case.tallies.values()])
    for score, values in zip(case.scores, by_score, strict=True):
        if np.isfinite(values).all() and not (
            score in table and np.allclose(values, table.positives)
        ):
            table[f"{score} (score)" if score in table else score] = values
    return table


def _total(case: Case, agent: str, key: str) -> Floats:
    return case.tallies[agent].sums[key].sum(axis=0) / case.replications


def _product(**levels: object) -> pd.DataFrame:
    values = [range(level) if isinstance(level, int) else level for level in levels.values()]
    return pd.MultiIndex.from_product(values, names=list(levels)).to_frame(index=False)
