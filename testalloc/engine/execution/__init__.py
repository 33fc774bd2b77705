"""Running tasks on this machine's cores or on a cluster, with their results in order."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any, TypeVar

from testalloc.base.errors import require_whole
from testalloc.engine.execution.pools import ClusterPool, LocalPool, Pool

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_MOST_WORKERS = 1024
_AHEAD = 4  # tasks for each slot that may finish before their turn, which bounds memory


def map_in_order(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    workers: int | None = None,
    client: Any = None,
) -> Generator[Outcome, None, None]:
    """`map(work, tasks)`, on `workers` cores (default: all) or a Dask client or address.

    `work`, with the data that it holds, goes to each worker once.
    """
    if workers is not None:
        require_whole("workers", workers, 1, _MOST_WORKERS)
    if client is None and (workers == 1 or len(tasks) <= 1):
        yield from map(work, tasks)
        return
    pool = LocalPool(work, workers, len(tasks)) if client is None else ClusterPool(work, client)
    with closing(pool):
        yield from _dispatch(pool, tasks)


def _dispatch(pool: Pool, tasks: Sequence[Any]) -> Iterator[Any]:
    started: dict[int, Future] = {}
    sent = 0
    for turn in range(len(tasks)):
        while True:
            running = [future for future in started.values() if not future.done()]
            while sent < min(len(tasks), turn + _AHEAD * pool.slots):
                if (future := pool.offer(tasks[sent])) is None:
                    break
                started[sent], sent = future, sent + 1
                running.append(future)
            if turn in started and started[turn].done():
                break
            wait(running, timeout=0.1, return_when=FIRST_COMPLETED)
        yield started.pop(turn).result()
