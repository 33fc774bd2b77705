"""One case's figures, gathered once for all the sentences and tables that quote them."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.reporting import standings, words
from testalloc.results import Case, Results, comparison, robustness

_ENDS = ("", "_low", "_high")  # after a figure's name: the figure, and the ends of its range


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
        self.uncertain = bool(self.case.draws)
        self.range_name = "90% range" if self.uncertain else "95% interval"
        # Sentences and tables ask for the same few figures hundreds of times.
        self._rows = cache(self._gather)

    def __getitem__(self, score: str) -> pd.DataFrame:
        """Every agent's `row`, best first."""
        return pd.DataFrame.from_dict(self._rows(score), orient="index").rename_axis("agent")

    def row(self, score: str, agent: str) -> dict[str, Any]:
        """An agent's figures under a score.

        They are rank, tied, mean, low, high; difference from the baseline, with difference_low
        and difference_high; the same as a fraction of it: gain, gain_low and gain_high; and, if
        uncertain, the other columns of `Results.robustness`.
        """
        return self._rows(score)[agent]

    def agents(self, score: str) -> list[str]:
        """Every agent, best mean first."""
        return list(self._rows(score))

    def best(self, score: str) -> list[str]:
        """The agents in first place under a score, best mean first."""
        return [agent for agent, row in self._rows(score).items() if row["rank"] == 1]

    def details(self, score: str) -> dict[str, dict[str, float]]:
        """The further figures that come with a score, by name and then by agent."""
        row, found = list(self.case.scores).index(score), defaultdict[str, dict[str, float]](dict)
        for agent, tally in self.case.tallies.items():
            for name, values in tally.details.items():
                if not np.isnan(values[row]):
                    found[name][agent] = values[row]
        return dict(found)

    def places(self, score: str, agent: str) -> int:
        """The decimal places to show of an agent's score."""
        row, usual = self.row(score, agent), self._decimals(score)
        supported = words.supported(row["mean"], row["low"], row["high"])
        return min(usual, supported) if self.uncertain else usual

    def value(self, score: str, agent: str) -> str:
        """An agent's mean score, to the digits that its range supports."""
        return words.number(self.row(score, agent)["mean"], self.places(score, agent))

    def value_range(self, score: str, agent: str) -> str:
        """The range of an agent's score; empty if it has none, or if its ends read the same."""
        row, places = self.row(score, agent), self.places(score, agent)
        low, high = (words.number(row[end], places) for end in ("low", "high"))
        return "" if low == high else f"{low} to {high}"

    def gain(self, score: str, agent: str, most_places: int = 1) -> tuple[str, str]:
        """An agent's change from the baseline, and its range, as percentages.

        Where the baseline scores next to nothing, they are plain differences. Percentages
        have no more decimal places than `most_places`, nor than the range supports; with
        uncertain assumptions, only a small change with a narrow range has any.
        """
        row = self.row(score, agent)
        ends = np.array([row[f"gain{end}"] for end in _ENDS])
        if all(words.percent(end) for end in ends[~np.isnan(ends)]) and not np.isnan(ends[0]):
            rough = self.uncertain and (abs(ends[0]) >= 0.1 or ends[2] - ends[1] >= 0.01)
            places = min(0 if rough else most_places, words.supported(*100 * ends))
            gain, low, high = (words.percent(end, places) for end in ends)
        else:
            ends = np.array([row[f"difference{end}"] for end in _ENDS])
            places = min(self._decimals(score), words.supported(*ends))
            gain, low, high = (words.number(end, places, signed=True) for end in ends)
        return gain, "" if low == high else f"{low} to {high}"

    def _decimals(self, score: str) -> int:
        return words.decimals(row["mean"] for row in self._rows(score).values())

    def _gather(self, score: str) -> dict[str, dict[str, Any]]:
        case, columns, rows = self.case, self._changes(score), {}
        if case.draws:
            columns |= robustness.ranges(case, score, self.baseline)
        for row in comparison.ranked(case, score, self.results.margin):
            at = case.agents.index(row["agent"])
            own = {key: row[key] for key in ("rank", "tied", "mean")}
            own |= {"low": row["ci_low"], "high": row["ci_high"]}
            rows[row["agent"]] = own | {key: values[at] for key, values in columns.items()}
        return rows

    def _changes(self, score: str) -> dict[str, Floats]:
        """Each agent's difference from the baseline and its gain, with their ranges."""
        case, values = self.case, self.case.values(score)
        base = values[case.agents.index(self.baseline)]
        gaps = comparison.gaps(case, score, self.baseline)
        low, high = gaps["ci_low"], gaps["ci_high"]
        if case.draws:
            low, _, high = robustness.middle_range(
                robustness.without_luck(case.draws, values - base)
            )
        differences = dict(zip(_ENDS, (gaps["difference"], low, high), strict=True))
        size = abs(base.mean()) or np.nan
        return {f"difference{end}": gap for end, gap in differences.items()} | {
            f"gain{end}": gap / size for end, gap in differences.items()
        }
