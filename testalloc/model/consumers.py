"""Results, and the things that receive them."""

from dataclasses import dataclass
from typing import Self

from testalloc.base.arrays import Counts
from testalloc.model.parts import Part


@dataclass(eq=False, slots=True)
class Result:
    """One day's tests, shaped (replications, counties). `day` is when the kits were used."""

    day: int
    kits: Counts
    positives: Counts

    @property
    def negatives(self) -> Counts:
        return self.kits - self.positives


class ResultConsumer(Part):
    """Receives each day's results once the reporting delay has passed.

    A consumer that defines `merge` is copied for each block, so blocks can run anywhere. One that
    does not sees every block itself, and keeps the run in this process.
    """

    def consume_result(self, result: Result) -> None:
        """Take in one day's results."""

    def merge(self, other: Self) -> None:
        """Add what a block's copy gathered. Called in order of agent, then block."""
        raise NotImplementedError

    @property
    def merges(self) -> bool:
        return type(self).merge is not ResultConsumer.merge
