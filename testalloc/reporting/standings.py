"""Who leads, in the forms that sentences, tables and figures share."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from testalloc.base.errors import require_choice
from testalloc.results import Case, Results
from testalloc.results.case import OWN_RESULTS
from testalloc.results.comparison import leaders, pareto


def alone(results: Results, case: Case) -> Results:
    """One case of a sweep as results of its own, whose tables have no swept columns."""
    baseline = results.baseline if results.baseline in case.tallies else ""
    return replace(results, cases=[replace(case, settings={})], baseline=baseline)


def chosen_score(results: Results, score: str | None) -> str:
    """The first score by default."""
    score = results.scores[0] if score is None else score
    require_choice("score", score, results.scores)
    return score


def chosen_agent(results: Results, agent: str | None) -> str:
    """By default, the best under the first score."""
    agent = best(results, results.case, results.scores[0])[0] if agent is None else agent
    require_choice("agent", agent, results.agents)
    return agent


def cases_with(results: Results, score: str) -> list[Case]:
    return [case for case in results.cases if score in case.scores]


def best(results: Results, case: Case, score: str) -> list[str]:
    """The winner, then those tied with it. None for a score that this case lacks."""
    return leaders(case, score, results.margin, case.contenders) if score in case.scores else []


def best_unaided(results: Results, case: Case, score: str) -> list[str]:
    """The best of the agents that see only their own results, if none of them won outright."""
    plain = [agent for agent in case.contenders if case.sees[agent] == OWN_RESULTS]
    outdone = len(plain) > 1 and not set(best(results, case, score)) & set(plain)
    return leaders(case, score, results.margin, plain) if outdone else []


def most_wins(results: Results, score: str) -> tuple[list[str], list[list[str]]]:
    """The agents that were best most often, ties included; and the best in each case."""
    led = [best(results, case, score) for case in cases_with(results, score)]
    wins = Counter(agent for agents in led for agent in agents)
    return [agent for agent in wins if wins[agent] == max(wins.values())], led


def all_tie(case: Case, leading: Sequence[str]) -> bool:
    return len(leading) == len(case.contenders) > 1


def model_range(case: Case, score: str, agent: str) -> tuple[float, float] | None:
    """A modelled score's range over its model's assumptions."""
    details, row = case.tallies[agent].details, list(case.scores).index(score)
    if "range_low" not in details or math.isnan(details["range_low"][row]):
        return None
    return details["range_low"][row], details["range_high"][row]


def value_leaders(results: Results, gap: float) -> list[str]:
    """The linear score's winner, then those tied with it, when V_p − V_n is this gap."""
    agents = results.case.contenders
    cell = alone(results, results.case).value_grid([gap], [0]).iloc[0]
    if gap == 0:
        return agents
    # Labels can hold commas, so the list of ties is searched and not split.
    return [cell.winner, *(agent for agent in agents if f", {agent}, " in f", {cell.tied_with}, ")]


def frontier(case: Case, first: str, second: str) -> list[str]:
    """The agents that no other beats on both scores, in rising order of the first."""
    on_frontier = pareto(case, first, second)["on_frontier"]
    order = case.values(first).mean(axis=1).argsort(kind="stable")
    return [case.agents[row] for row in order if on_frontier[row]]
