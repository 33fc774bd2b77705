"""What an audit found, and saving it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from testalloc.base.files import basis_column, protect_folder, replacing_outputs, write_csv

FILES = ("audit.csv", "trials.csv", "notes.txt", "choices.png", "rationality.png")
COLUMNS = ("subject", "regret", "win_probability", "beta", "beta_low", "beta_high")


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`summary` has a row for each subject, and `trials` one for each trial or day."""

    kind: Literal["escape", "allocation"]
    summary: pd.DataFrame
    trials: pd.DataFrame
    caption: str  # the data's credit; says so if it is synthetic or modelled
    notes: Sequence[str]  # how to read the figures
    caveat: str = ""  # goes wherever the figures go

    def __post_init__(self) -> None:
        for table in (self.summary, self.trials):
            table.attrs["source"] = self.caption

    def save(self, folder: str | Path, figures: bool = True) -> None:
        """Write the tables, notes and figures, replacing an earlier audit in the folder."""
        protect_folder(Path(folder), FILES)
        with replacing_outputs(Path(folder)) as scratch:
            write_csv(self.summary.assign(data=self.caption), scratch / "audit.csv")
            write_csv(self.trials.assign(**basis_column(self.caption)), scratch / "trials.csv")
            text = "".join(f"{line}\n" for line in (self.caption, self.caveat, *self.notes) if line)
            (scratch / "notes.txt").write_text(text, encoding="utf-8")
            if figures:
                from testalloc.audit.figures import write_figures

                write_figures(self, scratch)

    def __repr__(self) -> str:
        table = self.summary.to_string(index=False, max_rows=30)
        return f"{table}\n{self.caption} {self.caveat}".rstrip()


def summary_row(
    subject: str, regret: float, winning: float, beta: float, interval: tuple[float, float]
) -> Mapping[str, object]:
    return dict(zip(COLUMNS, (subject, regret, winning, beta, *interval), strict=True))
