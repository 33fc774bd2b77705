"""Setting the agents of one case against each other."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between, require_choice
from testalloc.results.case import Case
from testalloc.results.tables import estimate
from testalloc.scoring.counts import linear

MARGIN = 0.01  # agents within this share of each other are a practical tie
_PERIODS = 4


def beats(values: Floats, margin: float) -> np.ndarray:
    """[i, j]: whether row i is above row j by more than both the margin and simulation error.

    Agents share their luck in each replication, so the error is that of paired differences.
    """
    require_between("margin", margin, 0, 1)
    size = np.abs(values.mean(axis=1))
    gaps = [estimate(row - values) for row in values]
    lead, least = (np.array([gap[key] for gap in gaps]) for key in ("mean", "ci_low"))
    return (lead > margin * np.maximum.outer(size, size) + 1e-9) & ~(least <= 0)


def ranks(case: Case, margin: float) -> pd.DataFrame:
    parts = []
    for score, info in case.scores.items():
        values = case.values(score)
        above = beats(info.sign * values, margin)
        table = pd.DataFrame({"score": score, "agent": case.agents, **estimate(values)})
        order = np.argsort(-info.sign * values.mean(axis=1), kind="stable")
        table.insert(2, "rank", _shared_places(order, above))
        table.insert(3, "tied", table["rank"].duplicated(keep=False))
        table.insert(4, "best_rank", np.minimum(1 + above.sum(axis=0), table["rank"]))
        table.insert(5, "worst_rank", len(values) - above.sum(axis=1))
        parts.append(table.iloc[order])
    table = pd.concat(parts, ignore_index=True).drop(columns="sd")
    return table.assign(sees=table["agent"].map(case.sees))


def _shared_places(order: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Going down the order, agents share a place until its holder clearly beats one."""
    places, holder = np.empty_like(order), 0
    for position, agent in enumerate(order):
        holder = position if above[order[holder], agent] else holder
        places[agent] = holder + 1
    return places


def leaders(case: Case, score: str, margin: float, among: Sequence[str]) -> list[str]:
    """The best of these agents, then those that it does not clearly beat."""
    values = case.scores[score].sign * case.values(score)[[case.agents.index(a) for a in among]]
    order = np.argsort(-values.mean(axis=1), kind="stable")
    places = _shared_places(order, beats(values, margin))
    return [among[position] for position in order if places[position] == 1]


def winners(case: Case, margin: float) -> pd.DataFrame:
    best = {score: leaders(case, score, margin, case.contenders) for score in case.scores}
    rows = [(score, agents[0], ", ".join(agents[1:])) for score, agents in best.items()]
    return pd.DataFrame(rows, columns=["score", "winner", "tied_with"])


def differences(case: Case, baseline: str) -> pd.DataFrame:
    require_choice("baseline", baseline, case.agents)
    parts = []
    for score in case.scores:
        values = case.values(score)
        base = values[case.agents.index(baseline)]
        gap = estimate(values - base)
        columns = {"difference": gap["mean"], "ci_low": gap["ci_low"], "ci_high": gap["ci_high"]}
        relative = gap["mean"] / (abs(base.mean()) if abs(base.mean()) > 1e-9 else np.nan)
        parts.append(
            pd.DataFrame({"agent": case.agents, "score": score, **columns, "relative": relative})
        )
    return pd.concat(parts, ignore_index=True)


def periods(case: Case, baseline: str) -> pd.DataFrame:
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
    means = np.array([case.values(score).mean(axis=1) for score in (first, second)]).T
    good = means * [case.scores[first].sign, case.scores[second].sign]
    usable = np.isin(case.agents, case.contenders)
    beaten = [((good >= own).all(axis=1) & (good > own).any(axis=1) & usable).any() for own in good]
    table = pd.DataFrame({"agent": case.agents, first: means[:, 0], second: means[:, 1]})
    return table.assign(on_frontier=usable & ~np.array(beaten), sees=list(case.sees.values()))


def value_grid(
    case: Case, positive: Sequence[float], negative: Sequence[float], margin: float
) -> pd.DataFrame:
    agents = case.contenders
    found, kits = (
        np.array([case.tallies[agent].each[key] for agent in agents])
        for key in ("positives", "kits")
    )
    # Every agent ships the same kits, so ties are judged on the part that they can change.
    above = {sign: beats(sign * found, margin) for sign in (-1, 0, 1)}
    rows = []
    for v_p, v_n in itertools.product(positive, negative):
        scores = linear(found.mean(axis=1), kits.mean(axis=1), v_p, v_n)
        best = int(scores.argmax())
        level = np.compress(~above[int(np.sign(v_p - v_n))][best], agents)
        winner = agents[best] if v_p != v_n else "all tie"
        tied = ", ".join(a for a in level if a != winner) if v_p != v_n else ""
        rows.append((v_p, v_n, winner, tied, scores[best]))
    return pd.DataFrame(rows, columns=["v_p", "v_n", "winner", "tied_with", "linear"])
