"""Consumers that keep or print every result of the first few replications."""

import datetime
from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from testalloc.base.errors import require
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.places.county import labels


class PandasResultConsumer(ResultConsumer):
    """Keeps every result of the first few replications, as the DataFrame `frame`.

    Args:
        replications: How many to follow.

    >>> import testalloc as ta
    >>> kept, rates = PandasResultConsumer(), ta.RandomTestKitEvaluator({"Bay": 0.0, "Lee": 1.0})
    >>> days = {"start": "2021-01-01", "end": "2021-01-01", "kits_per_day": 100}
    >>> _ = ta.Simulation(rates, [ta.NaiveAgent()], consumers=[kept], **days).run()
    >>> kept.frame[["county", "kits", "positives"]].to_numpy().tolist()
    [['Bay', 50, 0], ['Lee', 50, 50]]
    """

    def __init__(self, replications: int = 1) -> None:
        require(
            replications >= 1, f"A consumer follows 1 or more replications, not {replications}."
        )
        self.replications = replications
        self.start()

    def start(self) -> None:
        self._results: list[Result] = []
        self._frames: list[pd.DataFrame] = []

    def consume_result(self, result: Result) -> None:
        followed = self.replications - self.briefing.first_replication
        if followed > 0:
            kits, positives = result.kits[:followed].copy(), result.positives[:followed].copy()
            self._results.append(Result(result.day, kits, positives))

    def merge(self, other: Self) -> None:
        if other._results:
            self._keep(other._tabulate())

    @property
    def frame(self) -> pd.DataFrame:
        """Columns: agent, replication, date, county, kits, positives, and any swept keys."""
        require(self._frames, "This consumer has no results yet; run its simulation first.")
        return pd.concat(self._frames, ignore_index=True)

    def _keep(self, frame: pd.DataFrame) -> None:
        self._frames.append(frame)

    def _tabulate(self) -> pd.DataFrame:
        kits = np.stack([result.kits for result in self._results], axis=1)
        positives = np.stack([result.positives for result in self._results], axis=1)
        levels = {
            "agent": [self.briefing.agent],
            "replication": self.briefing.first_replication + np.arange(len(kits)),
            "date": pd.to_datetime([self.briefing.date(result.day) for result in self._results]),
            "county": labels(self.briefing.counties),
        }
        index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        counts = {"kits": kits.ravel(), "positives": positives.ravel()}
        return pd.DataFrame(counts, index=index).reset_index().assign(**self.briefing.settings)


class PrintResultConsumer(PandasResultConsumer):
    """Prints a line a day for the first few replications: positives/kits in each county tested.

    Args:
        replications: How many to follow.
    """

    name = "print"

    def _keep(self, frame: pd.DataFrame) -> None:
        super()._keep(frame)
        print(*self._lines(frame), sep="\n")

    @staticmethod
    def _lines(frame: pd.DataFrame) -> Iterator[str]:
        date: datetime.date
        for (agent, replication, date), day in frame.groupby(["agent", "replication", "date"]):
            tested = day[day.kits > 0].itertuples()
            counts = ", ".join(f"{row.county} {row.positives}/{row.kits}" for row in tested)
            yield f"{agent} #{replication} {date:%Y-%m-%d}: {counts or 'no kits'}"
