"""Whether a case's results survive its uncertain assumptions."""

from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.model.uncertainty import Draws
from testalloc.results.case import Case
from testalloc.results.comparison import gaps


def middle_range(by_draw: Floats) -> Floats:
    """The 5%, 50% and 95% points along the last axis.

    Each draw stands for an equal slice of the range and lies in its middle, as Hazen's rule takes
    it to. Ten draws or fewer are placed so that the outermost are themselves at 5% and 95%.

    >>> middle_range(np.arange(20) * 5 + 2.5).tolist()
    [5.0, 50.0, 95.0]
    """
    return np.quantile(by_draw, [0.05, 0.5, 0.95], axis=-1, method="hazen")


def without_luck(draws: Draws, values: Floats) -> Floats:
    """Each row's mean under each draw, less the spread that comes from having few replications.

    A draw's mean departs from smooth curves through all the draws by luck, and by whatever the
    curves miss. Luck shows within draws too, so its share of those departures can be taken out.

    Args:
        draws: The assumptions.
        values: Shaped (rows, replications).
    """
    means, replications = draws.means(values), values.shape[1]
    if replications == draws.count:
        return means
    smooth = means.mean(axis=1, keepdims=True) + draws.effects(means).sum(axis=0)
    luck = draws.luck(values) ** 2 * draws.count / replications
    departure = (means - smooth).var(axis=1)
    real = np.sqrt((departure - luck).clip(0) / np.where(departure > 0, departure, 1))
    return smooth + real[:, None] * (means - smooth)


def robustness(case: Case, baseline: str) -> pd.DataFrame:
    """`Results.robustness` for one case."""
    parts = ({"agent": case.agents, "score": s} | ranges(case, s, baseline) for s in case.scores)
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def ranges(case: Case, score: str, baseline: str) -> dict[str, Any]:
    """One score's columns of `robustness`."""
    draws, (values, gains) = _draws(case), _by_replication(case, score, baseline)
    low, median, high = middle_range(without_luck(draws, values))
    gain_low, _, gain_high = middle_range(without_luck(draws, gains))
    return {
        "low": low,
        "high": high,
        "chance_best": chance_best(case, score),
        "median": median,
        "gain": gaps(case, score, baseline)["relative"],
        "gain_low": gain_low,
        "gain_high": gain_high,
        "matters_most": _matters_most(draws, values),
        "matters_most_to_gain": _matters_most(draws, gains),
    }


def _matters_most(draws: Draws, values: Floats) -> list[str | None]:
    shares = _shares(draws, draws.means(values)).T
    return [list(draws.values)[row.argmax()] if row.any() else None for row in shares]


def by_draw(case: Case, baseline: str) -> pd.DataFrame:
    """`Results.by_draw` for one case."""
    draws, agents, parts = _draws(case), len(case.agents), []
    drawn = {key: np.tile(values, agents) for key, values in draws.values.items()}
    for score in case.scores:
        value, gain = (each.ravel() for each in _by_draw(case, score, baseline))
        own = {"agent": np.repeat(case.agents, draws.count), "score": score}
        own["draw"] = np.tile(np.arange(draws.count), agents)
        parts.append(pd.DataFrame(own | {"value": value, "gain": gain} | drawn))
    return pd.concat(parts, ignore_index=True)


def influence(case: Case, baseline: str) -> pd.DataFrame:
    """`Results.influence` for one case."""
    draws, parts = _draws(case), []
    for score in case.scores:
        share, gain_share = (_shares(draws, each) for each in _by_draw(case, score, baseline))
        for row, assumption in enumerate(draws.values):
            own = {"agent": case.agents, "score": score, "assumption": assumption}
            parts.append(pd.DataFrame(own | {"share": share[row], "gain_share": gain_share[row]}))
    return pd.concat(parts, ignore_index=True)


def _draws(case: Case) -> Draws:
    assert case.draws
    return case.draws


def _by_replication(case: Case, score: str, baseline: str) -> tuple[Floats, Floats]:
    """Each agent's score, and its lead over the baseline as a fraction of that draw's mean."""
    draws, values = _draws(case), case.values(score)
    base = values[case.agents.index(baseline)]
    size = np.abs(draws.means(base))[draws.of_replication]
    return values, (values - base) / np.where(size > 1e-9, size, np.nan)


def _by_draw(case: Case, score: str, baseline: str) -> list[Floats]:
    return [_draws(case).means(each) for each in _by_replication(case, score, baseline)]


def chance_best(case: Case, score: str) -> Floats:
    """The share of draws that each agent wins, with exact ties shared. A yardstick wins none."""
    can_win, values = np.isin(case.agents, case.contenders), case.values(score)
    leads = without_luck(_draws(case), values - values[can_win].mean(axis=0))
    good = np.where(can_win[:, None], case.scores[score].sign * leads, -np.inf)
    best = np.isclose(good, good.max(axis=0), rtol=1e-9, atol=1e-12)
    return (best / best.sum(axis=0)).mean(axis=1)


def _shares(draws: Draws, values: Floats) -> Floats:
    """The share of each row's variance that each assumption explains, shaped (assumptions, rows).

    What they leave is luck, and how the assumptions interact.
    """
    explained = draws.effects(values).var(axis=-1)
    total = np.nan_to_num(values).var(axis=1)
    return explained / np.maximum(total, explained.sum(axis=0)).clip(1e-18)
