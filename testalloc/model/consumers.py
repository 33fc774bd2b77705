"""Results, and the things that receive them."""

from dataclasses import dataclass
from typing import Self

from testalloc.base.arrays import Counts
from testalloc.model.parts import Part


@dataclass(eq=False, slots=True)
class Result:
    """One day's tests. Counts are shaped (replications, counties).

    Args:
        day: When the kits were used, from 0.
        kits: The kits whose results these are.
        positives: Those that read positive.
        unreported: Further kits that were used, whose results never came back.
    """

    day: int
    kits: Counts
    positives: Counts
    unreported: Counts | None = None

    @property
    def negatives(self) -> Counts:
        """The kits that read negative."""
        return self.kits - self.positives

    @property
    def used(self) -> Counts:
        """All the kits used, reported or not. These set how far returns diminished."""
        return self.kits if self.unreported is None else self.kits + self.unreported


class ResultConsumer(Part):
    """Receives each day's results once the reporting delay has passed.

    Write `consume_result`. Replications are played in blocks. If you also write `merge`, each block
    gets its own copy of the consumer, so blocks can run on any core. If you do not, your one object
    sees every block, and the run stays in this process.

    >>> class Total(ResultConsumer):
    ...     positives = 0
    ...     def consume_result(self, result):
    ...         self.positives += int(result.positives.sum())
    >>> import testalloc as ta
    >>> total, certain = Total(), ta.RandomTestKitEvaluator([1.0])
    >>> days = {"start": "2021-01-01", "end": "2021-01-03", "kits_per_day": 10, "replications": 1}
    >>> _ = ta.Simulation(certain, [ta.NaiveAgent()], consumers=[total], **days).run()
    >>> total.positives
    30
    """

    def consume_result(self, result: Result) -> None:
        """Take in one day's results.

        Args:
            result: The kits used on that day and their positives, for the whole block.
        """

    def merge(self, other: Self) -> None:
        """Add what a block's copy gathered. Called in order of agent, then block.

        Args:
            other: The copy, after its last day.
        """
        raise NotImplementedError

    @property
    def merges(self) -> bool:
        """Whether this class has a `merge` of its own."""
        return type(self).merge is not ResultConsumer.merge
