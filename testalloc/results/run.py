"""`Results`: every case of a run. Each table gains a column for each swept key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from testalloc.base.errors import listing, require, require_choice
from testalloc.results import comparison, curves, robustness, tables
from testalloc.results.case import Case, cell
from testalloc.results.comparison import MARGIN, RESULT_VALUES


@dataclass(eq=False, repr=False)
class Results:
    """What a run measured, as DataFrames. Each has a further column for each swept key.

    Intervals (`ci_low`, `ci_high`) are 95% and cover simulation error only. Ranges (`low`, `high`)
    are 90% and cover the assumptions that were given as uncertain.

    Args:
        cases: One for each combination of swept values.
        title: Heads the outputs.
        baseline: The label of the agent that the others are compared with; the first by default.
        margin: Agents within this share of each other are a practical tie.
        scenario: The scenario that was run, with every default filled in.
        command: The command that repeats the run.
        published: Means to show beside the first score, by agent.
        lead_score: The label of the score that leads the report; the first by default.
        price_per_kit: For the cost of each further case in `supply_curve`.

    >>> import testalloc as ta
    >>> coins = ta.RandomTestKitEvaluator({"Bay": 0.0, "Lee": 1.0})
    >>> results = ta.Simulation(coins, [ta.NaiveAgent(), ta.ThompsonAgent()]).run(workers=1)
    >>> results.winners()["winner"].tolist()
    ['thompson']
    """

    cases: list[Case]
    title: str = "Test kit allocation"
    baseline: str = ""
    margin: float = MARGIN
    scenario: dict[str, Any] | None = None
    command: str | None = None
    published: dict[str, float] = field(default_factory=dict)
    lead_score: str = ""
    price_per_kit: float | None = None

    def __post_init__(self) -> None:
        self.baseline = self.baseline or self.agents[0]
        self.lead_score = self.lead_score or self.scores[0]

    @property
    def agents(self) -> list[str]:
        """The labels of every case's agents."""
        return list(dict.fromkeys(agent for case in self.cases for agent in case.agents))

    @property
    def scores(self) -> list[str]:
        """The labels of every case's scores."""
        return list(dict.fromkeys(score for case in self.cases for score in case.scores))

    @property
    def swept(self) -> list[str]:
        """The swept keys."""
        return list(self.cases[0].settings)

    @property
    def caption(self) -> str:
        """The data's credit and what was modelled, to go with any table or figure."""
        sources = (f"{case.provenance.source.removesuffix('.')}." for case in self.cases)
        modelled = (line for case in self.cases for line in case.provenance.modelled)
        return " ".join(dict.fromkeys([*sources, *modelled]))

    @property
    def case(self) -> Case:
        """The only case."""
        require(
            len(self.cases) == 1,
            f"These results sweep {listing(self.swept)}; choose one case with select().",
        )
        return self.cases[0]

    def select(self, **settings: Any) -> Self:
        """Only the cases with these values.

        Args:
            settings: A value for each of some swept keys.
        """
        cases = self.cases
        for key, value in settings.items():
            require_choice("swept key", key, self.swept)
            values = dict.fromkeys(str(case.settings[key]) for case in cases)
            cases = [c for c in cases if cell(value) in (c.settings[key], str(c.settings[key]))]
            require(cases, f"No case has {key} = {value}; there are {listing(values, 25)}.")
        return replace(self, cases=cases)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """agent, score, mean, sd, ci_low, ci_high, any details, sees, and any parameters varied."""
        return self._each(tables.summary)

    @cached_property
    def replications(self) -> pd.DataFrame:
        """agent, score, replication, value."""
        return self._each(tables.replications)

    @cached_property
    def daily(self) -> pd.DataFrame:
        """agent, date, county, kits, positives: means over replications."""
        return self._each(tables.daily)

    @cached_property
    def counties(self) -> pd.DataFrame:
        """agent, county, population, kits, positives, and each score that adds up by county."""
        return self._each(tables.counties)

    @property
    def robustness(self) -> pd.DataFrame:
        """agent, score, low, high, chance_best, median, gain, gain_low, gain_high, matters_most.

        `low` and `high` are the 90% range of each score over the uncertain assumptions. `gain` is
        the change of its mean from the baseline's, as a fraction, with a range likewise.
        `chance_best` is the share of draws that the agent wins. `matters_most` is the assumption
        that moves the score most, and `matters_most_to_gain` the one that moves the gain most.
        """
        return self._over_draws(robustness.robustness)

    @property
    def by_draw(self) -> pd.DataFrame:
        """agent, score, draw, value, gain, and the value of each uncertain assumption."""
        return self._over_draws(robustness.by_draw)

    @property
    def influence(self) -> pd.DataFrame:
        """agent, score, assumption, share, gain_share: how much of the variance it explains."""
        return self._over_draws(robustness.influence)

    def curve(self, key: str, score: str | None = None) -> pd.DataFrame:
        """agent, mean, low, high, and `key`: a score along a swept number.

        `low` and `high` span the uncertain assumptions, or else simulation error.

        Args:
            key: A swept key, or a parameter in which agents of one kind differ.
            score: Its label; the lead score by default.
        """
        return self._each(curves.curve, key, score or self.lead_score)

    def supply_curve(self, price: float | None = None) -> pd.DataFrame:
        """agent, kits, found, per_10000_more, cost_per_further_case, and ranges: a swept supply.

        `kits` is the whole run's supply and `found` its true positives. The other two are for the
        step to the next supply that was tried, so the largest has none. The ranges are `found_`,
        `more_` and `cost_`, each with `low` and `high`.

        Args:
            price: Of one kit; `price_per_kit` by default.
        """
        table = curves.supply_curve(self.cases, self.price_per_kit if price is None else price)
        table.attrs["source"] = self.caption
        return table

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """agent, score, difference, ci_low, ci_high, relative: each agent less the baseline.

        Args:
            baseline: An agent's label; the run's baseline by default.
        """
        return self._each(comparison.differences, baseline or self.baseline)

    def periods(self, baseline: str | None = None) -> pd.DataFrame:
        """agent, first, last, positives, relative (to the baseline) in each quarter of the run.

        Args:
            baseline: An agent's label; the run's baseline by default.
        """
        return self._each(comparison.periods, baseline or self.baseline)

    def ranks(self, margin: float | None = None) -> pd.DataFrame:
        """score, agent, rank, tied, best_rank, worst_rank, mean, ci_low, ci_high, sees.

        Best first. An agent shares the rank above it unless its holder is clearly ahead, by more
        than the margin and than simulation error. `best_rank` and `worst_rank` span the places
        that such clear leads leave open.

        Args:
            margin: Agents within this share of each other tie; the run's margin by default.
        """
        return self._each(comparison.ranks, self._margin(margin))

    def winners(self, margin: float | None = None) -> pd.DataFrame:
        """score, winner, tied_with. The clairvoyant is a bound, so it cannot win.

        Args:
            margin: Agents within this share of each other tie; the run's margin by default.
        """
        return self._each(comparison.winners, self._margin(margin))

    def pareto(self, first: str, second: str) -> pd.DataFrame:
        """agent, both scores' means, on_frontier (no other agent is better on both), sees.

        The clairvoyant is kept off the frontier, as it would hide the choices that a planner has.

        Args:
            first, second: The labels of two scores.
        """
        return self._each(comparison.pareto, first, second)

    def value_grid(
        self, positive: Sequence[float] = RESULT_VALUES, negative: Sequence[float] = RESULT_VALUES
    ) -> pd.DataFrame:
        """v_p, v_n, winner, tied_with, linear: the linear score's winner, without simulating.

        Args:
            positive: The values of V_p to try, the points for a positive.
            negative: Those of V_n, the points for a negative.
        """
        return self._each(comparison.value_grid, positive, negative, self.margin)

    def across(self, key: str = "window") -> pd.DataFrame:
        """score, agent, mean, low, high, wins, cases: the spread over one swept key's values.

        Args:
            key: The swept key.
        """
        require_choice("swept key", key, self.swept)

        def means(case: Case) -> pd.DataFrame:
            best = {
                s: comparison.leaders(case, s, self.margin, case.contenders) for s in case.scores
            }
            table = tables.summary(case)[["score", "agent", "mean"]]
            return table.assign(won=[row.agent in best[row.score] for row in table.itertuples()])

        keys = [*(other for other in self.swept if other != key), "score", "agent"]
        spread = {"low": ("mean", "min"), "high": ("mean", "max"), "wins": ("won", "sum")}
        groups = self._each(means).groupby(keys, sort=False)
        return groups.agg(mean=("mean", "mean"), **spread, cases=("won", "size")).reset_index()

    def __repr__(self) -> str:
        return f"{self.summary.to_string(index=False)}\n{self.caption}"

    def _over_draws(self, table: Callable[[Case, str], pd.DataFrame]) -> pd.DataFrame:
        uncertain = [case for case in self.cases if case.draws]
        require(
            uncertain,
            "No assumption was uncertain in this run. Give `uncertainty` a range, such as "
            "saturation from 0.25 to 0.8, and two or more replications.",
        )
        require_choice("baseline", self.baseline, self.agents)
        return replace(self, cases=uncertain)._each(table, self.baseline)

    def _margin(self, margin: float | None) -> float:
        return self.margin if margin is None else margin

    def _each(self, table: Callable[..., pd.DataFrame], *arguments: Any) -> pd.DataFrame:
        parts = [table(case, *arguments).assign(**case.settings) for case in self.cases]
        joined = pd.concat(parts, ignore_index=True)
        joined.attrs["source"] = self.caption
        return joined
