"""One case's figures, gathered once for all the sentences and tables that quote them."""

from functools import cached_property

import numpy as np
import pandas as pd

from testalloc.reporting import standings, words
from testalloc.results import Case, Results
from testalloc.results.robustness import middle_range, without_luck


class Scoreboard:
    """Every agent's rank, score and gain over the baseline in one case, each with a range.

    Where the case has uncertain assumptions, ranges are 90% and cover them. Otherwise they are
    95% intervals of simulation error.

    Args:
        results: A run or a sweep.
        case: One of its cases; the first by default.
    """

    def __init__(self, results: Results, case: Case | None = None) -> None:
        self.case = case or results.cases[0]
        self.results = standings.alone(results, self.case)
        self.scores = standings.scores_in_order(self.results)
        self.case_noun = words.case_noun(results)
        self.baseline = self.results.baseline
        self.uncertain = bool(self.case.uncertainty) and self.case.replications > 1
        self.range_name = "90% range" if self.uncertain else "95% interval"

    def __getitem__(self, score: str) -> pd.DataFrame:
        """A row for each agent, best first.

        The columns are rank, tied, mean, low, high; difference from the baseline, with
        difference_low and difference_high; the same as a fraction of it: gain, gain_low and
        gain_high; and, if uncertain, chance_best and matters_most.
        """
        return self._tables[score]

    def best(self, score: str) -> list[str]:
        """The agents in first place under a score, best mean first."""
        return standings.best(self.results, self.case, score)

    def details(self, score: str) -> pd.DataFrame:
        """The further figures that come with a score, by agent."""
        row, tallies = list(self.case.scores).index(score), self.case.tallies
        found = {a: {name: v[row] for name, v in t.details.items()} for a, t in tallies.items()}
        return pd.DataFrame(list(found.values()), list(found)).dropna(axis=1)

    def places(self, score: str, agent: str) -> int:
        """The decimal places to show of an agent's score."""
        table = self[score]
        usual = words.decimals(table["mean"])
        if not self.uncertain:
            return usual
        return min(usual, words.supported(*table.loc[agent, ["mean", "low", "high"]]))

    def value(self, score: str, agent: str) -> str:
        """An agent's mean score, to the digits that its range supports."""
        return words.number(self[score].at[agent, "mean"], self.places(score, agent))

    def value_range(self, score: str, agent: str) -> str:
        """The range of an agent's score; empty if it has none, or if its ends read the same."""
        low, high = self[score].loc[agent, ["low", "high"]]
        places = self.places(score, agent)
        same = words.number(low, places) == words.number(high, places)
        return "" if same else words.span(low, high, places)

    def gain(self, score: str, agent: str, most_places: int = 1) -> tuple[str, str]:
        """An agent's change from the baseline, and its range, as percentages.

        Where the baseline scores next to nothing, they are plain differences. Percentages
        have no more decimal places than `most_places`, nor than the range supports.
        """
        row = self[score].loc[agent]
        ends = row[["gain", "gain_low", "gain_high"]].to_numpy(float)
        if all(words.percent(end) for end in ends[~np.isnan(ends)]) and not np.isnan(ends[0]):
            places = min(most_places, words.supported(*100 * ends))
            gain, low, high = (words.percent(end, places) for end in ends)
        else:
            ends = row[["difference", "difference_low", "difference_high"]].to_numpy(float)
            places = min(words.decimals(self[score]["mean"]), words.supported(*ends))
            gain, low, high = (words.number(end, places, signed=True) for end in ends)
        return gain, "" if low == high else f"{low} to {high}"

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        keys = ["score", "agent"]
        table = self.results.ranks().set_index(keys)[["rank", "tied", "mean", "ci_low", "ci_high"]]
        table = table.rename(columns={"ci_low": "low", "ci_high": "high"})
        table = table.join(self.results.differences().set_index(keys))
        table = table.rename(columns={"ci_low": "difference_low", "ci_high": "difference_high"})
        base = table["mean"].xs(self.baseline, level="agent").abs().replace(0, np.nan)
        for end in ("", "_low", "_high"):
            table[f"gain{end}"] = table[f"difference{end}"].div(base, level="score")
        if self.uncertain:
            table = table.assign(**self.results.robustness.set_index(keys))
        tables = {score: table.xs(score, level="score") for score in self.case.scores}
        return {score: part.assign(**self._differences(score)) for score, part in tables.items()}

    def _differences(self, score: str) -> dict[str, pd.Series]:
        """The 90% range of each agent's score less the baseline's, where there are such ranges."""
        if not (self.uncertain and self.case.draws):
            return {}
        values, agents = self.case.values(score), self.case.agents
        gaps = without_luck(self.case.draws, values - values[agents.index(self.baseline)])
        low, _, high = (pd.Series(end, agents) for end in middle_range(gaps))
        return {"difference_low": low, "difference_high": high}
