"""The forecast agent against its rivals, on the regions that nothing was tuned on.

    TESTALLOC_DATA=FOLDER python benchmarks/forecast.py

It prints regret against rivals, the share of the clairvoyant's gain with a weekly supply, and the
error in next week's positivity.
"""

import numpy as np
import pandas as pd
from calendars import from_stock, mondays
from next_week import error_ratio
from regions import held_out_sets
from tune_rivals import PUBLISHED, TUNED

import testalloc as ta
from testalloc.scenario.catalog import AGENTS

REPLICATIONS = 40
SUPPLIES, KITS_A_WEEK = (500, 5000), 20_000
SATURATIONS = (0.25, 0.5, 0.8)
OWN_RIVALS = ["plug-in", "neural"]


def published_rules(panel: ta.Panel) -> list[ta.Agent]:
    """Each at its defaults, and again as `tune_rivals.py` would set it."""
    agents = [AGENTS.find(name)() for name in PUBLISHED]
    agents += [AGENTS.find(name)(**best, label=f"{name}, tuned") for name, best in TUNED.items()]
    return agents + [ta.PopulationAgent()] * panel.has_populations


def means(
    panel: ta.Panel, agents: list[ta.Agent], saturation: float, **settings: object
) -> pd.Series:
    world = ta.World(saturation=saturation)
    simulation = ta.Simulation(panel, agents, world=world, replications=REPLICATIONS, **settings)
    return simulation.run().summary.set_index("agent")["mean"]


def regret_ratios(regions: dict[str, ta.Panel]) -> pd.DataFrame:
    """The forecast agent's regret over the best published rule's, and over our own rivals'."""
    rows, ours = {}, [ta.ForecastAgent(), ta.PlugInAgent(), ta.NeuralAgent()]
    for region, panel in regions.items():
        for kits in SUPPLIES:
            for saturation in SATURATIONS:
                agents, scores = [*ours, *published_rules(panel)], [ta.RegretScore()]
                regret = means(panel, agents, saturation, scores=scores, kits_per_day=kits)
                ratios = regret["forecast"] / regret.drop("forecast")
                best = {"best published rule": ratios.drop(OWN_RIVALS).max()}
                rows[region, kits, saturation] = best | ratios[OWN_RIVALS].to_dict()
    return pd.DataFrame(rows).T


def shares_of_gain(regions: dict[str, ta.Panel]) -> pd.DataFrame:
    """Of the clairvoyant's gain over the usual shares: by population, or else by routine tests."""
    rows = {}
    for region, panel in regions.items():
        usual = ta.PopulationAgent() if panel.has_populations else ta.TestVolumeAgent()
        informed = ta.ForecastAgent(public_data=True, label="with routine counts")
        agents = [ta.ForecastAgent(), informed, ta.PlugInAgent(), usual, ta.ClairvoyantAgent()]
        for calendar in mondays, from_stock:
            supply = calendar(KITS_A_WEEK, panel.dates[panel.lead_in :])
            for saturation in SATURATIONS:
                found = means(panel, agents, saturation, **supply)
                gains = found - found[usual.name]
                rows[region, calendar.__name__, saturation] = gains[:3] / gains["clairvoyant"]
    return pd.DataFrame(rows).T


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.2f}'.format)}", flush=True)


if __name__ == "__main__":
    held_out = held_out_sets()
    regret = regret_ratios(held_out)
    show("forecast's regret ÷ a rival's, by saturation (target: below 1)", regret.unstack())
    show("Geometric mean (target: 0.5 of the best published)", np.exp(np.log(regret).mean()))
    gains = shares_of_gain(held_out)
    show(f"Share of the clairvoyant's gain, with {KITS_A_WEEK:,} kits a week", gains.unstack())
    show("Mean (targets: 0.65 on Mondays, 0.55 from stock)", gains.groupby(level=1).mean())
    errors = {name: error_ratio(ta.ForecastAgent(), p).item() for name, p in held_out.items()}
    show("Error in next week's positivity ÷ repeating last week's (aim: 0.8)", pd.Series(errors))
