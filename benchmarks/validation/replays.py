"""Agents replayed on the real tests of Greece's borders, Florida and New York."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import testalloc as ta
from testalloc.base.arrays import Floats

from .estimate import Estimate, resampled_ratio

GREEK_COUNTS = {
    "arrivals": "numSchedArrivals",
    "tests": "numTestsPerformed",
    "positives": "numPositivesFound",
}
GREEK_SUMMER = 28  # the periods of August and September
KITS = 5000  # a day, in Florida and New York


@dataclass(frozen=True)
class Replay:
    """The agents' positives on each day, as means over replications. The baseline comes first."""

    positives: pd.DataFrame
    share_at_cap: pd.Series | None
    block: int  # days that are resampled together

    @classmethod
    def of(cls, simulation: ta.Simulation, block: int) -> "Replay":
        results = simulation.run(workers=1)
        daily = results.daily.pivot_table("positives", "date", "agent", aggfunc="sum")
        summary = results.summary.set_index("agent")
        return cls(daily[results.agents], summary.get("share_at_cap"), block)

    def ratio(self, agent: str, against: str | None = None) -> Estimate:
        """An agent's positives over another's, by default the baseline's."""
        pair = self.positives[[agent, against or self.positives.columns[0]]]
        return resampled_ratio(*pair.to_numpy().T, self.block)


class ByArrivals(ta.Agent):
    """Tests travellers at random: each country's share is its share of the period's arrivals."""

    name = "arrivals"

    def __init__(self, arrivals: Floats) -> None:
        self._arrivals = arrivals

    def distribute_test_kits(self, today: ta.Today) -> Floats:
        return self._arrivals[today.day]


def rivals() -> list[ta.Agent]:
    published = [ta.NaiveAgent(), ta.ThompsonAgent(), ta.KLUCBAgent(), ta.EvaAgent()]
    return [*published, ta.PlugInAgent(), ta.ForecastAgent()]


def greek_counts(data: Path) -> dict[str, pd.DataFrame]:
    """Arrivals, tests and positives, each by two-day period and country.

    Every count in the file is even, so each seems to be doubled, and is halved here.
    """
    rows = pd.read_csv(data / "evidence/greece-border-tests.csv", keep_default_na=False)
    return {
        name: rows.pivot_table(header, "epoch", "country", aggfunc="sum", fill_value=0) / 2
        for name, header in GREEK_COUNTS.items()
    }


def greece_itself(counts: dict[str, pd.DataFrame]) -> dict[str, Estimate | float]:
    """The positives of Greece's real tests, over those of testing travellers at random."""
    arrivals, tests, positives = (counts[name] for name in GREEK_COUNTS)
    arrivals = arrivals.where(tests > 0)  # nothing is known of a country that was not tested
    infected = (arrivals * positives / tests).sum(axis=1)
    at_random = (tests.sum(axis=1) * infected / arrivals.sum(axis=1)).to_numpy()
    found = positives.sum(axis=1).to_numpy()
    prevalence = infected.sum() / arrivals.sum(axis=None)
    return {
        "pooled": found.sum() / tests.sum(axis=None) / prevalence,
        "by_period": resampled_ratio(found, at_random, 4),
        "summer": found[:GREEK_SUMMER].sum() / at_random[:GREEK_SUMMER].sum(),
        "autumn": found[GREEK_SUMMER:].sum() / at_random[GREEK_SUMMER:].sum(),
    }


def greece(
    counts: dict[str, pd.DataFrame], agents: list[ta.Agent], replications: int = 200
) -> Replay:
    """Each period is one day of the run, with a tenth of its tests, and results a period late."""
    arrivals, tests, positives = (counts[name].to_numpy(float) for name in GREEK_COUNTS)
    countries = tuple(map(ta.County, counts["tests"].columns))
    dates = pd.date_range("2020-08-06", periods=len(tests))
    panel = ta.Panel(countries, dates, positives, tests, "Bastani et al., Nature 2021")
    simulation = ta.Simulation(
        ta.ReplayTestKitEvaluator(panel),
        [ByArrivals(arrivals), *agents],
        kits_per_day=(tests.sum(axis=1) // 10).astype(np.int64),
        world=ta.World(result_delay=1, saturation=0),
        replications=replications,
    )
    return Replay.of(simulation, block=4)


def counties(evaluator: ta.TestKitEvaluator, replications: int = 50) -> Replay:
    """A state's counties, against sharing by population."""
    agents = [ta.PopulationAgent(), *rivals()]
    simulation = ta.Simulation(evaluator, agents, kits_per_day=KITS, replications=replications)
    return Replay.of(simulation, block=28)
