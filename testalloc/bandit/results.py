"""A textbook run's results, and the folder that holds them."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from testalloc.bandit.tables import BanditTables
from testalloc.base.csv_files import basis_column, write_csv
from testalloc.base.folders import replacing_outputs

FILES = (
    "regret.csv",
    "curves.csv",
    "epsilon.csv",
    "bandit.json",
    "figures/regret.png",
    "figures/reward.png",
    "figures/epsilon.png",
)


class BanditResults(BanditTables):
    """What `run_bandit` returns: the tables `regret`, `curves` and `epsilon`, ready to be saved.

    In each, `mean` and `sd` are those of expected regret, over the trials.

    Args:
        means: Each arm's chance of a reward.
        pulls, trials, seed: As given to `run_bandit`.
        agents: By label.
        curves: A row for each agent and number of pulls.
        epsilon: A row for each ε and number of pulls; empty without a sweep.
    """

    def save(self, folder: str | Path, figures: bool = True) -> None:
        """Write the tables and figures.

        Args:
            folder: An earlier bandit run there is replaced, and any other file is left alone.
            figures: Whether to draw them.
        """
        tables = {"regret": self.regret, "curves": self.curves, "epsilon": self.epsilon}
        with replacing_outputs(folder, FILES) as scratch:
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
