"""From runs to the numbers that the paper quotes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from experiments import Runs

import testalloc as ta
from testalloc.datasets.rates import modelled_rates
from testalloc.model.today import Sees
from testalloc.places.county import populations
from testalloc.reporting import standings
from testalloc.results.tables import estimate

PUBLISHED_RUNS = 5  # behind each of the study's means

ByState = Mapping[str, ta.Results]


def means(results: ta.Results, score: str, **settings: Any) -> pd.Series:
    """Each agent's mean in the one case with these settings."""
    case = results.select(**settings).case
    return pd.Series(case.values(score).mean(axis=1), case.agents)


def gains(results: ta.Results, score: str = "positives", **settings: Any) -> pd.Series:
    """Each agent's mean as a change from the baseline's."""
    scores = means(results, score, **settings)
    return scores / scores[results.baseline] - 1


def each_case(states: ByState, measure: Callable[[ta.Results], Any]) -> pd.DataFrame:
    """A row of measures for each case, indexed by its state and then its swept values."""
    rows = {
        (state, *case.settings.values()): measure(replace(results, cases=[case]))
        for state, results in states.items()
        for case in results.cases
    }
    swept = (key.removesuffix("_per_day") for key in next(iter(states.values())).swept)
    index = pd.MultiIndex.from_tuples(rows, names=["state", *swept])
    return pd.DataFrame(list(rows.values()), index).sort_index()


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


def values_never_matter(states: ByState) -> bool:
    """Whether, in every case, each V_p > V_n picks the agent that found most positives."""

    def holds(results: ta.Results) -> bool:
        winners = results.value_grid().query("v_p > v_n")["winner"]
        return (winners == means(results, "positives").idxmax()).all()

    return bool(each_case(states, holds).all(axis=None))


def leaders(states: ByState) -> pd.DataFrame:
    """For each case and score, the winner and then the agents tied with it."""
    return each_case(states, lambda r: {s: standings.best(r, r.case, s) for s in r.scores})


def most_often(best: pd.Series) -> pd.Series:
    """The wins, ties included, of the agents that have most."""
    wins = best.explode().value_counts()
    return wins[wins == wins.max()]


def duel(results: ta.Results) -> dict[str, Any]:
    """`forecast`'s regret against that of the best other agent that sees only its own results."""
    case, regret = results.case, means(results, "regret")
    rivals = [a for a, sees in case.sees.items() if sees == Sees.OWN_RESULTS and a != "forecast"]
    rival = regret[rivals].idxmin()
    ratio = regret["forecast"] / regret[rival]
    values = dict(zip(case.agents, case.values("regret"), strict=True))
    # The delta method, on replications that share their luck.
    reach = estimate(values["forecast"] - ratio * values[rival])["ci_high"] / regret[rival]
    return {
        "rival": rival,
        "rivals": len(rivals),
        "ratio": ratio,
        "reach": float(reach),
        "positivity": float(np.average(case.rates.mean(axis=0), weights=_people(results))),
    }


def widest_interval(results: ta.Results) -> float:
    """Half the widest interval of regret, as a share of its mean."""
    table = results.summary.query("score == 'regret' and mean > 1")
    return (table["ci_high"] / table["mean"] - 1).max()


def averted(results: ta.Results) -> dict[str, Any]:
    """`forecast`'s modelled infections averted, their range, and some to set them against."""
    case, score = results.case, "infections-averted"
    low, high = standings.model_range(case, score, "forecast")
    infections = np.nansum(case.reported) / case.assumptions["ascertainment"]
    scores = means(results, score)
    return {**scores, "low": low, "high": high, "share": scores["forecast"] / infections}


def testing(audit: ta.Audit, results: ta.Results) -> pd.Series:
    """A state's real testing: the audit's row, its daily volume, and the cases-only rate's bias."""
    row, case, people = audit.summary.iloc[0], results.cases[0], _people(results)
    modelled = modelled_rates(np.nan_to_num(case.reported), people)
    more = {
        "daily": row["tests"] / row["trials"],
        "per_thousand": 1000 * row["tests"] / row["trials"] / people.sum(),
        "positivity": row["positives"] / row["tests"],
        "modelled_share": np.median(modelled / case.rates),
        "counties": len(people),
    }
    return pd.concat([row, pd.Series(more)])


def regret_table(bandit: ta.BanditResults, horizons: int = 3) -> pd.DataFrame:
    """Agents by the last few powers of ten."""
    table = bandit.regret.pivot(index="agent", columns="pulls", values="mean")
    return table.loc[list(bandit.agents)].iloc[:, -horizons:]


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def _people(results: ta.Results) -> np.ndarray:
    return populations(results.cases[0].counties, "The report")


def gather(runs: Runs) -> dict[str, Any]:
    """The names that the paper's template uses."""
    years, compare = runs.by_state("agents"), runs.by_state("compare")
    regret = each_case(years, lambda r: means(r, "regret"))
    order = regret.div(regret["population"], axis=0).mean().sort_values().index
    return {
        "runs": runs,
        "means": means,
        "most_often": most_often,
        "geometric_mean": geometric_mean,
        "published_runs": PUBLISHED_RUNS,
        "study": study_table(runs),
        "values_never_matter": values_never_matter(compare),
        "leaders": leaders(compare),
        "concentration": each_case(runs.by_state("concentration"), gains),
        "regret": regret[order],
        "found": each_case(years, gains),
        "precision": max(map(widest_interval, years.values())),
        "duels": each_case(years, duel),
        "seasons": each_case(runs.by_state("seasons"), duel),
        "averted": each_case(compare, averted),
        "testing": {name: testing(s.audit, s.agents) for name, s in runs.states.items()},
        "bandits": {len(bandit.means): regret_table(bandit) for bandit in runs.bandits},
    }
