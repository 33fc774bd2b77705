"""What an audit found: its tables, and the words that go with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

COLUMNS = ("subject", "regret", "win_probability", "beta", "beta_low", "beta_high")

_ROWS_SHOWN = 30  # about a screen


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The part of an `Audit` that its figures are drawn from.

    Args:
        kind: Which audit made it.
        summary: A row for each subject.
        trials: A row for each subject's trial or day.
        caption: Credits the data, and says so if it is synthetic or modelled.
        notes: How to read the measures.
        caveat: A warning that is printed wherever the measures are.
    """

    kind: Literal["escape", "allocation"]
    summary: pd.DataFrame
    trials: pd.DataFrame
    caption: str
    notes: Sequence[str]
    caveat: str = ""

    def __post_init__(self) -> None:
        for table in (self.summary, self.trials):
            table.attrs["source"] = self.caption

    def __repr__(self) -> str:
        table = self.summary.to_string(index=False, max_rows=_ROWS_SHOWN)
        return f"{table}\n{self.caption} {self.caveat}".rstrip()


def summary_row(
    subject: str, regret: float, winning: float, beta: float, interval: tuple[float, float]
) -> Mapping[str, object]:
    """The columns that every audit's summary starts with.

    Args:
        subject: Whose choices these are.
        regret: The expected reward given up against the ideal player.
        winning: The chance that the subject's total beats that player's.
        beta: The fitted rationality.
        interval: Its lower and upper bounds.
    """
    return dict(zip(COLUMNS, (subject, regret, winning, beta, *interval), strict=True))
