"""Running tasks on this machine's cores or on a cluster, with their results in order."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any, Protocol, TypeVar

from testalloc.base.errors import require_whole

Task = TypeVar("Task")
Returned = TypeVar("Returned")

_MOST_WORKERS = 1024  # more than any one machine has, so a larger number is a slip
_AHEAD = 4  # tasks for each slot that may finish before their turn, which bounds memory
_POLL_SECONDS = 0.1  # how soon a pool's new workers are noticed, while every task is still running


class Pool(Protocol):
    """A place where tasks run. `slots` is how many it takes at once."""

    slots: int

    def refresh(self) -> None:
        """Take on further workers, if it is time to."""

    def offer(self, task: Any) -> Future | None:
        """Start the task if there is room."""

    def result(self, future: Future) -> Any:
        """What a finished task returned."""

    def close(self) -> None:
        """Give up the tasks that have not finished."""


def map_in_order(
    work: Callable[[Task], Returned],
    tasks: Sequence[Task],
    workers: int | None = None,
    client: Any = None,
) -> Generator[Returned, None, None]:
    """`map(work, tasks)`, spread over cores or a cluster.

    Args:
        work: Goes to each worker once, with the data that it holds.
        tasks: Small values that say which part of the work to do.
        workers: The most local cores to use; by default all.
        client: A Dask client or a scheduler's address, to use in place of local cores.

    >>> list(map_in_order(abs, [-3, 2, -1], workers=2))
    [3, 2, 1]
    """
    if workers is not None:
        require_whole("workers", workers, 1, _MOST_WORKERS)
    if client is None and (workers == 1 or len(tasks) <= 1):
        yield from map(work, tasks)
        return
    from testalloc.engine.execution.cluster import ClusterPool
    from testalloc.engine.execution.local import LocalPool

    pool = LocalPool(work, workers, len(tasks)) if client is None else ClusterPool(work, client)
    with closing(pool):
        yield from _dispatch(pool, tasks)


def _dispatch(pool: Pool, tasks: Sequence[Any]) -> Iterator[Any]:
    """Keep the pool full, and yield each task's result when its turn comes."""
    started: dict[int, Future] = {}
    sent = 0
    for turn in range(len(tasks)):
        while True:
            pool.refresh()
            running = [future for future in started.values() if not future.done()]
            while sent < min(len(tasks), turn + _AHEAD * pool.slots):
                if (future := pool.offer(tasks[sent])) is None:
                    break
                started[sent], sent = future, sent + 1
                running.append(future)
            if turn in started and started[turn].done():
                break
            wait(running, timeout=_POLL_SECONDS, return_when=FIRST_COMPLETED)
        yield pool.result(started.pop(turn))
