"""Setting the agents of one case against each other."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require_between, require_choice
from testalloc.model.uncertainty import Draws
from testalloc.results.case import Case
from testalloc.results.tables import estimate
from testalloc.scoring.counts import linear

MARGIN = 0.01  # agents within this share of each other are a practical tie
RESULT_VALUES = (0, 1, 2, 5, 10)  # V_p and V_n to try: from nothing to the linear score's default
_PERIODS = 4  # quarters: enough to show a lead that comes from one wave
_ROUNDING = 1e-9  # a smaller gap is an error of floating point


def places(values: Floats, margin: float, draws: Draws | None = None) -> Counts:
    """Each row's rank, 1 for the highest mean. Every rank, winner and tie comes from here.

    Going down the means, a rank is shared from its leader to the last row that the leader does
    not clearly beat. So equal means share a rank, and a leader clearly beats all in lower ranks.

    Args:
        values: A score, shaped (agents, replications), with higher better.
        margin: The share of a mean that a clear lead must exceed.
        draws: The assumptions that the replications were played under, as in `estimate`.

    >>> places(np.array([[50.0, 50], [200, 200], [199, 199]]), 0.01).tolist()
    [3, 1, 1]
    """
    means = values.mean(axis=1)
    ranks = np.zeros(len(values), np.int64)
    for leader in np.argsort(-means, kind="stable"):
        if not ranks[leader]:
            close = (ranks == 0) & ~_beaten_by(values[leader], values, margin, draws)
            sharing = (ranks == 0) & (means >= means[close].min() - _ROUNDING)
            ranks[sharing] = np.count_nonzero(ranks) + 1
    return ranks


def _beaten_by(leader: Floats, values: Floats, margin: float, draws: Draws | None) -> np.ndarray:
    """Which rows trail the leader by more than both the margin and simulation error.

    Agents share their luck in each replication, so the error is that of paired differences. One
    replication has no interval (NaN), so there no lead is clear.
    """
    require_between("margin", margin, 0, 1)
    gap = estimate(leader - values, draws)
    size = np.maximum(abs(leader.mean()), np.abs(values.mean(axis=1)))
    return (gap["mean"] > margin * size + _ROUNDING) & (gap["ci_low"] > 0)


def ranks(case: Case, margin: float) -> pd.DataFrame:
    """The table of `Results.ranks` for one case."""
    table = pd.DataFrame([row for score in case.scores for row in ranked(case, score, margin)])
    return table.astype(dict.fromkeys(["rank", "best_rank", "worst_rank"], "Int64"))


def ranked(case: Case, score: str, margin: float) -> Iterator[dict[str, Any]]:
    """One score's rows of `ranks`, best first. A yardstick takes no place from the others."""
    values, sign = case.values(score), case.scores[score].sign
    usable = sign * values[np.isin(case.agents, case.contenders)]
    standings = dict(zip(case.contenders, _standings(usable, margin, case.draws), strict=True))
    found = estimate(values, case.draws)
    for n in np.argsort(-sign * found["mean"], kind="stable"):
        agent = case.agents[n]
        standing = standings.get(agent, (None, False, None, None))
        yield {
            "score": score,
            "agent": agent,
            **dict(zip(("rank", "tied", "best_rank", "worst_rank"), standing, strict=True)),
            **{key: found[key][n] for key in ("mean", "ci_low", "ci_high")},
            "sees": case.sees[agent],
        }


def _standings(
    values: Floats, margin: float, draws: Draws | None
) -> Iterator[tuple[int, bool, int, int]]:
    """Each row's rank, whether it is shared, and the best and worst that clear leads leave open."""
    rank = places(values, margin, draws)
    above = np.array([_beaten_by(row, values, margin, draws) for row in values])
    best, worst = np.minimum(1 + above.sum(axis=0), rank), len(values) - above.sum(axis=1)
    return zip(rank, np.bincount(rank)[rank] > 1, best, worst, strict=True)


def leaders(case: Case, score: str, margin: float, among: Sequence[str]) -> list[str]:
    """The agents in first place, best mean first.

    Args:
        case: Where they played.
        score: The score's label.
        margin: As in `places`.
        among: The agents to compare.
    """
    values = case.scores[score].sign * case.values(score)[[case.agents.index(a) for a in among]]
    return _first_place(case, values, margin, among)


def value_leaders(case: Case, v_p: float, v_n: float, margin: float) -> list[str]:
    """The agents that would be in first place under a linear score, best mean first.

    Args:
        case: Where they played.
        v_p: The value of a positive result.
        v_n: The value of a negative one.
        margin: As in `places`.
    """
    return _first_place(case, _linear_values(case, v_p, v_n), margin, case.contenders)


def _first_place(case: Case, values: Floats, margin: float, agents: Sequence[str]) -> list[str]:
    rank = places(values, margin, case.draws)
    return [agents[n] for n in np.argsort(-values.mean(axis=1), kind="stable") if rank[n] == 1]


def _linear_values(case: Case, v_p: float, v_n: float) -> Floats:
    totals = [case.tallies[agent].each for agent in case.contenders]
    return np.array([linear(each["positives"], each["kits"], v_p, v_n) for each in totals])


def _named(case: Case, best: Sequence[str]) -> tuple[str | None, str]:
    """The columns `winner` and `tied_with`. Without intervals, rivals have no winner."""
    if case.replications == 1 and len(best) > 1:
        return None, ", ".join(best)
    return best[0], ", ".join(best[1:])


def winners(case: Case, margin: float) -> pd.DataFrame:
    """The table of `Results.winners` for one case."""
    rows = [(s, *_named(case, leaders(case, s, margin, case.contenders))) for s in case.scores]
    return pd.DataFrame(rows, columns=["score", "winner", "tied_with"])


def differences(case: Case, baseline: str) -> pd.DataFrame:
    """The table of `Results.differences` for one case."""
    require_choice("baseline", baseline, case.agents)
    parts = ({"agent": case.agents, "score": s} | gaps(case, s, baseline) for s in case.scores)
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def gaps(case: Case, score: str, baseline: str) -> dict[str, Floats]:
    """One score's columns of `differences`."""
    values = case.values(score)
    base = values[case.agents.index(baseline)]
    gap = estimate(values - base, case.draws)
    relative = gap["mean"] / (abs(base.mean()) if abs(base.mean()) > _ROUNDING else np.nan)
    ends = {end: gap[end] for end in ("ci_low", "ci_high")}
    return {"difference": gap["mean"], **ends, "relative": relative}


def periods(case: Case, baseline: str) -> pd.DataFrame:
    """The table of `Results.periods` for one case."""
    require_choice("baseline", baseline, case.agents)
    spans = np.array_split(np.arange(len(case.dates)), min(_PERIODS, len(case.dates)))
    by_day = {agent: case.positives(agent).sum(axis=1) for agent in case.agents}
    rows = []
    for agent, days in itertools.product(case.agents, spans):
        found, base = by_day[agent][days].sum(), by_day[baseline][days].sum()
        relative = found / base - 1 if base else np.nan
        rows.append((agent, *case.dates[days[[0, -1]]], found, relative))
    return pd.DataFrame(rows, columns=["agent", "first", "last", "positives", "relative"])


def pareto(case: Case, first: str, second: str) -> pd.DataFrame:
    """The table of `Results.pareto` for one case."""
    means = np.array([case.values(score).mean(axis=1) for score in (first, second)]).T
    good = means * [case.scores[first].sign, case.scores[second].sign]
    usable = np.isin(case.agents, case.contenders)
    beaten = [((good >= own).all(axis=1) & (good > own).any(axis=1) & usable).any() for own in good]
    table = pd.DataFrame({"agent": case.agents, first: means[:, 0], second: means[:, 1]})
    return table.assign(on_frontier=usable & ~np.array(beaten), sees=list(case.sees.values()))


def value_grid(
    case: Case, positive: Sequence[float], negative: Sequence[float], margin: float
) -> pd.DataFrame:
    """The table of `Results.value_grid` for one case."""
    rows = []
    for v_p, v_n in itertools.product(positive, negative):
        means = _linear_values(case, v_p, v_n).mean(axis=1)
        best = value_leaders(case, v_p, v_n, margin)
        level = len(best) > 1 and np.ptp(means) <= _ROUNDING
        rows.append((v_p, v_n, *(("all tie", "") if level else _named(case, best)), means.max()))
    return pd.DataFrame(rows, columns=["v_p", "v_n", "winner", "tied_with", "linear"])
