"""From runs to the numbers that the paper quotes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from experiments import GOALS, STATES, Runs
from policies import OURS, POLICIES

import testalloc as ta
from testalloc.reporting import standings
from testalloc.results.curves import SUPPLY_COLUMNS

PUBLISHED_RUNS = 5  # behind each of the study's means
FOUND = "true-positives"

ByState = Mapping[str, ta.Results]


def stacked(states: ByState, table: Callable[[ta.Results], pd.DataFrame]) -> pd.DataFrame:
    """Each state's table, indexed by state, then agent, then any swept key."""
    tables = {state: table(r).set_index(["agent", *r.swept]) for state, r in states.items()}
    return pd.concat(tables, names=["state"]).sort_index()


def ranges(states: ByState, score: str = FOUND) -> pd.DataFrame:
    """Each agent's gain over the baseline, with its range over the uncertain assumptions."""
    return stacked(states, lambda r: r.robustness.loc[lambda table: table["score"] == score])


def gains(states: ByState, score: str = FOUND) -> pd.Series:
    """Each agent's gain over the baseline, in runs where nothing is uncertain."""
    table = stacked(states, lambda r: r.differences())
    return table.loc[table["score"] == score, "relative"]


def means(results: ta.Results, score: str) -> pd.Series:
    return pd.Series(results.case.values(score).mean(axis=1), results.agents)


def supply_curve(results: ta.Results) -> pd.DataFrame:
    """`Results.supply_curve` at the scenario's price, with the true positives of a mean week."""
    table = results.supply_curve(results.scenario["price_per_kit"])
    weeks = len(results.cases[0].dates) / 7
    return table.assign(**table[SUPPLY_COLUMNS["found"]].div(weeks))


def study_table(runs: Runs) -> pd.DataFrame:
    """The published means beside ours, with ties to the first county and at random."""
    study, fair = runs.study, runs.fair_study
    table = pd.DataFrame(
        {
            "published": study.published,
            "listed": means(study, "running-total"),
            "fair": means(fair, "running-total"),
            "linear_listed": means(study, "linear"),
            "linear_fair": means(fair, "linear"),
        }
    ).loc[study.agents]
    error = study.case.values("running-total").std(axis=1, ddof=1) / np.sqrt(PUBLISHED_RUNS)
    epsilons = [agent.get("epsilon") for agent in study.scenario["agents"]]
    distance = (table["published"] - table["listed"]).abs() / error
    return table.assign(error=error, distance=distance, epsilon=epsilons)


def values_never_matter(results: ta.Results) -> bool:
    """Whether each V_p > V_n picks the agent that found most positives."""
    winners = results.value_grid().query("v_p > v_n")["winner"]
    found = {agent: results.case.positives(agent).sum() for agent in results.case.contenders}
    return bool((winners == max(found, key=found.get)).all())


def routine_testing(results: ta.Results) -> dict[str, float]:
    """A state's real testing over the days of a run."""
    dates = results.case.dates
    data = ta.load_data(results.scenario["data"]["source"]).between(dates[0], dates[-1])
    totals = data.totals().sum(numeric_only=True)
    return {
        "daily": totals["tests"] / len(dates),
        "positivity": totals["positives"] / totals["tests"],
    }


def gather(runs: Runs) -> dict[str, Any]:
    """The names that the paper's template uses."""
    programme = runs.by_state("programme")
    return {
        "runs": runs,
        "states": list(STATES),
        "policies": POLICIES,
        "ours": OURS,
        "programme": programme,
        "routine": {state: routine_testing(results) for state, results in programme.items()},
        "gain": ranges(programme),
        "scores": stacked(programme, lambda r: r.summary).set_index("score", append=True),
        "leaders": {
            goal: {state: standings.best(r, r.case, goal) for state, r in programme.items()}
            for goal in GOALS
        },
        "replayed": gains(runs.by_state("replay")),
        "unguarded": ranges(runs.by_state("unguarded")),
        "seasons": ranges(runs.by_state("seasons")),
        "averted": ranges(runs.by_state("feedback"), "infections-averted"),
        "supply": stacked(runs.by_state("supply"), supply_curve),
        "gain_by_supply": ranges(runs.by_state("supply")),
        "concentration": ranges(runs.by_state("concentration"), "positives"),
        "unsaturated": gains(runs.by_state("unsaturated"), "positives"),
        "study": study_table(runs),
        "published_runs": PUBLISHED_RUNS,
        "values_never_matter": all(map(values_never_matter, programme.values())),
    }
