"""The tables of a textbook run, and the folder that holds them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd

from testalloc.agents.base import Agent
from testalloc.bandit.arms import lai_robbins
from testalloc.bandit.curves import table_points
from testalloc.base.arrays import Floats
from testalloc.base.files import basis_column, replacing_outputs, write_csv
from testalloc.engine.loop import Setup

FILES = (
    "regret.csv",
    "curves.csv",
    "epsilon.csv",
    "bandit.json",
    "figures/regret.png",
    "figures/reward.png",
    "figures/epsilon.png",
)
_REGRET = ["pulls", "mean", "sd"]


@dataclass(frozen=True, eq=False)
class BanditResults:
    """`mean` and `sd` are those of expected regret, over the trials."""

    means: Floats
    pulls: int
    trials: int
    seed: int
    agents: Mapping[str, Agent]
    curves: pd.DataFrame  # agent, pulls, mean, sd, realised, reward
    epsilon: pd.DataFrame  # epsilon, pulls, mean, sd; empty without a sweep

    @classmethod
    def gather(
        cls,
        means: Floats,
        setup: Setup,
        agents: Mapping[str, Agent],
        curves: Sequence[pd.DataFrame],
        by_epsilon: Mapping[float, pd.DataFrame],
    ) -> Self:
        columns = ["epsilon", *_REGRET]
        rows = [_tabled(curve).assign(epsilon=e)[columns] for e, curve in by_epsilon.items()]
        sweep = pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(columns=columns)
        pulls, trials, seed = map(int, (setup.briefing.days, setup.briefing.shape[0], setup.seed))
        return cls(means, pulls, trials, seed, agents, pd.concat(curves, ignore_index=True), sweep)

    @property
    def regret(self) -> pd.DataFrame:
        """Columns agent, pulls, mean and sd, at each power of ten and at the horizon."""
        return _tabled(self.curves)[["agent", *_REGRET]].reset_index(drop=True)

    @property
    def lai_robbins(self) -> float:
        """The multiple of ln(pulls) that bounds regret from below, in the limit."""
        return lai_robbins(self.means)

    @property
    def caption(self) -> str:
        """The line that goes under every table and figure."""
        return (
            f"Synthetic Bernoulli arms, not real results. Arms: {len(self.means):,}; best mean: "
            f"{self.means.max():g}; trials: {self.trials:,}; seed: {self.seed}."
        )

    def save(self, folder: str | Path, figures: bool = True) -> None:
        """Replace, as a set, the files that testalloc last wrote in the folder."""
        tables = {"regret": self.regret, "curves": self.curves, "epsilon": self.epsilon}
        with replacing_outputs(Path(folder)) as scratch:
            for name, table in tables.items():
                if len(table):
                    write_csv(
                        table.round(9).assign(**basis_column(self.caption)), scratch / f"{name}.csv"
                    )
            (scratch / "bandit.json").write_text(json.dumps(self._record(), indent=2, default=repr))
            if figures:
                from testalloc.bandit.figures import write_figures

                write_figures(self, scratch / "figures")

    def _record(self) -> dict[str, Any]:
        return {
            "source": self.caption,
            "means": self.means.tolist(),
            "pulls": self.pulls,
            "trials": self.trials,
            "seed": self.seed,
            "agents": {label: agent.parameters for label, agent in self.agents.items()},
            "lai_robbins": self.lai_robbins,
            "version": version("testalloc"),
        }


def _tabled(curves: pd.DataFrame) -> pd.DataFrame:
    return curves[curves["pulls"].isin(table_points(int(curves["pulls"].max())))]
