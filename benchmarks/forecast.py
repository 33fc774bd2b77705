"""The forecast agent's regret against its rivals', and a backtest of `recommend`'s intervals.

TESTALLOC_DATA=FOLDER python benchmarks/forecast.py
"""

import itertools

import numpy as np
import pandas as pd
from regions import NEW_YORK, all_states, held_out_sets, load, tuning_sets

import testalloc as ta
from testalloc.scenario.catalog import AGENTS

REPLICATIONS = 50
TARGET_REGIONS = ["Florida", "New York", "All states"]


def rivals(region: str) -> list[ta.Agent]:
    """Every other agent that sees only its own results. `neural` trains on another region."""
    elsewhere = held_out_sets()["Florida"] if region == "New York" else load(NEW_YORK)
    if region == "The remaining states":
        elsewhere = tuning_sets()["Every other state"]
    elif region == "All states":  # every real table overlaps these, so it has its default
        elsewhere = None
    kinds = [AGENTS.find(name) for name in AGENTS.classes if name not in ("forecast", "neural")]
    agents = [kind() for kind in kinds if kind.sees == ta.Sees.OWN_RESULTS]
    return [*agents, ta.ThompsonAgent(discount=0.9), ta.NeuralAgent(elsewhere)]


def ratios(regions: dict[str, ta.Panel], saturation: float) -> pd.DataFrame:
    rows = {}
    for region, panel in regions.items():
        agents, world = [ta.ForecastAgent(), *rivals(region)], ta.World(saturation=saturation)
        year = ta.Simulation(
            panel, agents, [ta.RegretScore()], replications=REPLICATIONS, world=world
        )
        for kits, summary in (
            year.sweep(kits_per_day=[500, 5000]).run().summary.groupby("kits_per_day")
        ):
            regret = summary.set_index("agent")["mean"]
            ours, neural = regret.pop("forecast"), regret.pop("neural")
            rows[region, kits] = {
                "best published rule": regret.idxmin(),
                "÷ that rule": ours / regret.min(),
                "÷ neural": ours / neural,
                "÷ best of all": ours / min(regret.min(), neural),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def coverage(panel: ta.Panel) -> float:
    """The share of counties' next weeks that fall within the interval, planning every 2 weeks."""
    inside = []
    for end in panel.dates[panel.lead_in : -7 : 14]:
        plan = ta.recommend(panel, 1000, end=end).table
        week = panel.between(end + pd.Timedelta(days=1), end + pd.Timedelta(days=7))
        tests = np.nansum(week.tests, axis=0)
        seen = np.where(np.isnan(week.tests), 0, week.positives).sum(axis=0) / tests.clip(1)
        inside.append(((plan["rate_low"] <= seen) & (seen <= plan["rate_high"]))[tests > 0])
    return np.mean(list(itertools.chain(*inside)))


if __name__ == "__main__":
    years = held_out_sets() | {"All states": all_states()}
    for n in (0.5, 0):
        table = ratios(years, n)
        print(f"\nThe forecast agent's regret, at saturation {n}")
        print(table.to_string(float_format="{:.2f}".format))
        means = np.exp(np.log(table.loc[TARGET_REGIONS].iloc[:, 1:]).mean()).round(3).to_dict()
        print(f"Geometric mean over {', '.join(TARGET_REGIONS)}: {means}")
    for name in TARGET_REGIONS:
        print(f"90% intervals cover {coverage(years[name]):.1%} in {name} (target 85% to 95%)")
