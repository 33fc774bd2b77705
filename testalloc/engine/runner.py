"""Running every block of every agent's run, and gathering them in order."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from testalloc.base.errors import require
from testalloc.engine.execution import map_in_order
from testalloc.engine.loop import AgentRun
from testalloc.engine.tally import Tally
from testalloc.model.consumers import ResultConsumer

Progress = Callable[[int, int], None]  # blocks done, and blocks in all

_SAVE_SECONDS = 1.0  # the work that a kill may lose
_MOST_TIME_SAVING = 0.05  # as a share of the run; on a slow disk, saves come further apart


def run_all(
    runs: Sequence[AgentRun],
    workers: int | None = None,
    client: Any = None,
    checkpoints: Path | None = None,
    progress: Progress | None = None,
) -> list[Tally]:
    """Play every replication of these runs, and return a tally for each.

    Args:
        runs: Each is one agent in one case.
        workers: The most local cores to use; by default all.
        client: A Dask client or a scheduler's address, to use in place of local cores.
        checkpoints: A folder in which finished blocks are saved, and looked for.
        progress: Called before each block with the blocks done and the blocks in all.
    """
    consumers = [consumer for run in runs for consumer in run.consumers]
    if not all(consumer.merges for consumer in consumers):
        require(client is None, "On a cluster, every consumer needs a merge method.")
        workers = 1
    # What consumers gathered is not saved, so a run that has any starts from the beginning.
    totals = _Totals(runs, None if consumers else checkpoints)
    tasks = [
        (number, block)
        for number, run in enumerate(runs)
        for block in range(totals.blocks_done(number), run.setup.blocks)
    ]
    in_all = sum(run.setup.blocks for run in runs)
    for run in runs:
        for consumer in (c for c in run.consumers if c.merges):
            briefing = run.setup.briefing
            consumer.join(briefing, run.setup.stream(briefing, "others"))
    work = partial(_run_block, [run.detached() for run in runs])
    with closing(totals), closing(map_in_order(work, tasks, workers, client)) as blocks:
        for done, (number, _) in enumerate(tasks, start=in_all - len(tasks)):
            if progress:
                progress(done, in_all)
            tally, copies = next(blocks)
            totals.add(number, tally)
            for consumer, copy in zip(runs[number].consumers, copies, strict=True):
                if consumer.merges:
                    consumer.merge(copy)
    return [totals.tallies[number] for number in range(len(runs))]


def _run_block(
    runs: Sequence[AgentRun], task: tuple[int, int]
) -> tuple[Tally, list[ResultConsumer]]:
    number, block = task
    return runs[number].run_block(block)


class _Totals:
    """Each run's tally so far, saved every second or so if there is a folder for it."""

    def __init__(self, runs: Sequence[AgentRun], folder: Path | None) -> None:
        self.tallies: dict[int, Tally] = {}
        self._runs, self._store = runs, None
        self._unsaved: set[int] = set()
        self._due = time.monotonic() + _SAVE_SECONDS
        if folder:
            from testalloc.engine.checkpoints import Checkpoints

            self._store = Checkpoints(folder)
            saved = enumerate(map(self._store.load, runs))
            self.tallies = {number: tally for number, tally in saved if tally}

    def blocks_done(self, number: int) -> int:
        done = self.tallies[number].replications if number in self.tallies else 0
        return self._runs[number].setup.blocks_done(done)

    def add(self, number: int, block: Tally) -> None:
        room = self._runs[number].setup.briefing.replications
        self.tallies[number] = (self.tallies.get(number) or block.with_room(room)).absorb(block)
        self._unsaved.add(number)
        if time.monotonic() > self._due:
            self._save()

    def close(self) -> None:
        self._save()

    def _save(self) -> None:
        began = time.monotonic()
        while self._store and self._unsaved:
            number = self._unsaved.pop()
            self._store.save(self._runs[number], self.tallies[number])
        self._due = began + max(_SAVE_SECONDS, (time.monotonic() - began) / _MOST_TIME_SAVING)
