"""Running every block of every entry, and gathering them in order."""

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

_SAVE_SECONDS = 1.0


def run_all(
    entries: Sequence[AgentRun],
    workers: int | None = None,
    client: Any = None,
    checkpoints: Path | None = None,
    progress: Progress | None = None,
) -> list[Tally]:
    consumers = {id(c): c for entry in entries for c in entry.consumers}.values()
    if not all(consumer.merges for consumer in consumers):
        require(client is None, "On a cluster, every consumer needs a merge method.")
        workers = 1
    # What consumers gathered is not saved, so a run that has any starts from the beginning.
    ledger = _Ledger(entries, None if consumers else checkpoints)
    tasks = [(n, b) for n, e in enumerate(entries) for b in range(ledger.blocks(n), e.setup.blocks)]
    total = sum(entry.setup.blocks for entry in entries)
    for entry in entries:
        for consumer in (c for c in entry.consumers if c.merges):
            briefing = entry.setup.briefing
            consumer.join(briefing, entry.setup.stream(briefing, "others"))
    work = partial(_run_block, [entry.detached() for entry in entries])
    with closing(ledger), closing(map_in_order(work, tasks, workers, client)) as blocks:
        for done, (number, _) in enumerate(tasks, start=total - len(tasks)):
            if progress:
                progress(done, total)
            tally, copies = next(blocks)
            ledger.add(number, tally)
            for consumer, copy in zip(entries[number].consumers, copies, strict=True):
                if consumer.merges:
                    consumer.merge(copy)
    return [ledger.tallies[number] for number in range(len(entries))]


def _run_block(
    entries: Sequence[AgentRun], task: tuple[int, int]
) -> tuple[Tally, list[ResultConsumer]]:
    return entries[task[0]].run_block(task[1])


class _Ledger:
    """Each entry's tally so far, saved every second or so if there is a folder for it."""

    def __init__(self, entries: Sequence[AgentRun], folder: Path | None) -> None:
        self.tallies: dict[int, Tally] = {}
        self._entries, self._store = entries, None
        self._unsaved: set[int] = set()
        self._due = time.monotonic() + _SAVE_SECONDS
        if folder:
            from testalloc.engine.checkpoints import Checkpoints

            self._store = Checkpoints(folder)
            saved = enumerate(map(self._store.load, entries))
            self.tallies = {number: tally for number, tally in saved if tally}

    def blocks(self, number: int) -> int:
        done = self.tallies[number].replications if number in self.tallies else 0
        return self._entries[number].setup.blocks_done(done)

    def add(self, number: int, block: Tally) -> None:
        room = self._entries[number].setup.briefing.replications
        self.tallies[number] = (self.tallies.get(number) or block.with_room(room)).absorb(block)
        self._unsaved.add(number)
        if time.monotonic() > self._due:
            self.close()

    def close(self) -> None:
        began = time.monotonic()
        while self._store and self._unsaved:
            number = self._unsaved.pop()
            self._store.save(self._entries[number], self.tallies[number])
        # On a slow disk, saving must stay a small part of the run.
        self._due = began + max(_SAVE_SECONDS, 20 * (time.monotonic() - began))
