"""What one case measured, as tables."""

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.results.case import Case


def estimate(values: Floats) -> dict[str, Floats]:
    """The mean of each row, with a 95% interval that covers simulation error only."""
    from scipy.special import stdtrit

    mean, count = values.mean(axis=-1), values.shape[-1]
    sd = values.std(axis=-1, ddof=1) if count > 1 else np.full_like(mean, np.nan)
    reach = stdtrit(max(count - 1, 1), 0.975) * sd / np.sqrt(count)
    return {"mean": mean, "sd": sd, "ci_low": mean - reach, "ci_high": mean + reach}


def summary(case: Case) -> pd.DataFrame:
    parts = []
    for agent, tally in case.tallies.items():
        measured = estimate(tally.each["scores"]) | tally.details
        parts.append(pd.DataFrame({"agent": agent, "score": list(case.scores), **measured}))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(sees=table["agent"].map(case.sees))


def replications(case: Case) -> pd.DataFrame:
    index = _product(agent=case.agents, score=list(case.scores), replication=case.replications)
    values = np.array([tally.each["scores"] for tally in case.tallies.values()])
    return index.assign(value=values.ravel())


def daily(case: Case) -> pd.DataFrame:
    return _product(agent=case.agents, date=case.dates, county=case.names).assign(
        kits=np.ravel([case.kits(agent) for agent in case.agents]),
        positives=np.ravel([case.positives(agent) for agent in case.agents]),
    )


def counties(case: Case) -> pd.DataFrame:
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
