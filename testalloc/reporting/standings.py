"""Who leads, in the forms that sentences, tables and figures share.

Throughout, `results` is a run or a sweep, `case` one of its cases, and agents and scores go by
their labels. Ties follow `comparison.places`.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from testalloc.base.errors import require_choice
from testalloc.model.today import Sees
from testalloc.results import Case, Results, comparison, robustness

_SURE = 0.9  # the share of draws that a winner must take for the advice to count as safe


def alone(results: Results, case: Case) -> Results:
    """One case of a sweep as results of its own, whose tables have no swept columns."""
    baseline = results.baseline if results.baseline in case.tallies else ""
    score = results.lead_score if results.lead_score in case.scores else ""
    return replace(results, cases=[replace(case, settings={})], baseline=baseline, lead_score=score)


def scores_in_order(results: Results) -> list[str]:
    """The lead score, then the others."""
    return list(dict.fromkeys([results.lead_score, *results.scores]))


def chosen_score(results: Results, score: str | None) -> str:
    """The score asked for, once checked; by default the one that leads."""
    score = results.lead_score if score is None else score
    require_choice("score", score, results.scores)
    return score


def chosen_agent(results: Results, agent: str | None) -> str:
    """The agent asked for, once checked; by default the best under the lead score."""
    agent = best(results, results.case, results.lead_score)[0] if agent is None else agent
    require_choice("agent", agent, results.agents)
    return agent


def cases_with(results: Results, score: str) -> list[Case]:
    """The cases that have a score, as a sweep may change its scores."""
    return [case for case in results.cases if score in case.scores]


def case_of(results: Results, agent: str) -> Case:
    """The first case in which an agent played, as a sweep may change its agents."""
    return next(case for case in results.cases if agent in case.tallies)


def best(results: Results, case: Case, score: str) -> list[str]:
    """The winner, then those tied with it. Empty for a score that this case lacks."""
    if score not in case.scores:
        return []
    return comparison.leaders(case, score, results.margin, case.contenders)


def best_unaided(results: Results, case: Case, score: str) -> list[str]:
    """The best of the agents that see only their own results, if none of them is in first place."""
    plain = [agent for agent in case.contenders if case.sees[agent] == Sees.OWN_RESULTS]
    outdone = len(plain) > 1 and not set(best(results, case, score)) & set(plain)
    return comparison.leaders(case, score, results.margin, plain) if outdone else []


def most_wins(results: Results, score: str) -> tuple[list[str], list[list[str]]]:
    """The agents that were best most often, ties included; and the best in each case."""
    led = [best(results, case, score) for case in cases_with(results, score)]
    wins = Counter(agent for agents in led for agent in agents)
    return [agent for agent in wins if wins[agent] == max(wins.values())], led


def chance(case: Case, score: str, agents: Sequence[str]) -> float:
    """The share of an uncertain case's draws that one of these agents wins."""
    chances = dict(zip(case.agents, robustness.chance_best(case, score), strict=True))
    return sum(chances[agent] for agent in agents)


def in_doubt(results: Results, case: Case, score: str) -> bool:
    """Whether who is in first place depends on the uncertain assumptions."""
    return bool(case.draws) and bool(
        round(chance(case, score, best(results, case, score)), 9) < _SURE
    )


def all_tie(case: Case, leading: Sequence[str]) -> bool:
    """Whether the agents in first place are all of several."""
    return len(leading) == len(case.contenders) > 1


def no_winner(case: Case) -> bool:
    """Whether there are rivals, but no intervals by which to tell them apart."""
    return case.replications == 1 and len(case.contenders) > 1


def model_range(case: Case, score: str, agent: str) -> tuple[float, float] | None:
    """A modelled score's range over its model's assumptions, if it has one."""
    details, row = case.tallies[agent].details, list(case.scores).index(score)
    if "range_low" not in details or math.isnan(details["range_low"][row]):
        return None
    return details["range_low"][row], details["range_high"][row]


def value_leaders(results: Results, v_p: float, v_n: float = 0) -> list[str]:
    """The linear score's winner, then those tied with it.

    Args:
        results: A single case.
        v_p: The value of a positive result.
        v_n: The value of a negative one.
    """
    return comparison.value_leaders(results.case, v_p, v_n, results.margin)


def frontier(case: Case, first: str, second: str) -> list[str]:
    """The agents that no other beats on both scores, in rising order of the first."""
    on_frontier = comparison.pareto(case, first, second)["on_frontier"]
    order = case.values(first).mean(axis=1).argsort(kind="stable")
    return [case.agents[row] for row in order if on_frontier[row]]


def means(cases: Sequence[Case], score: str) -> pd.DataFrame:
    """A row for each case, and a column for each agent.

    Args:
        cases: Each must have the score.
        score: Its label.
    """
    rows = [dict(zip(c.agents, c.values(score).mean(axis=1), strict=True)) for c in cases]
    return pd.DataFrame(rows)
