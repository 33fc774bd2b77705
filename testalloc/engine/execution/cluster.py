"""Running tasks on a Dask cluster."""

import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any

from testalloc.base.errors import InputError
from testalloc.engine.execution.code import digests, imported_later, library_versions, users_modules
from testalloc.engine.execution.packing import pack, unpack

_CONNECT_SECONDS = 10  # long enough for a scheduler that was started just before
_COUNT_SECONDS = 2  # between counts of the workers, who may come and go
_QUIET_SECONDS = 10  # without any worker, after which the user is told why nothing happens
_LEAST_SLOTS = 8  # waiting tasks are what makes an adaptive cluster start its workers
_REFUSED = "a worker's copy of testalloc"  # marks the error of a worker that has other code

unpack_once = lru_cache(maxsize=2)(unpack)  # on a worker: the work of the latest two runs


class ClusterPool:
    """Dask's workers. The scheduler repeats the tasks of any that is lost.

    Args:
        work: Called with each task.
        client: A `distributed.Client`, or a scheduler's address.
    """

    def __init__(self, work: Callable[[Any], Any], client: Any) -> None:
        packed, self._run = pack(work), _checked_runner()
        self._own_client = isinstance(client, str)
        self._client = _connect(client) if self._own_client else client
        self._executor = self._client.get_executor(pure=False)
        with warnings.catch_warnings(action="ignore"):  # Dask would have us scatter large data
            # As a task's result it can be made again, even if every worker that holds it dies.
            self._packed = self._client.submit(bytes, packed, pure=False)
        self.slots = _LEAST_SLOTS
        self._running: list[Future] = []
        self._next_count, self._warn_at = 0.0, time.monotonic() + _QUIET_SECONDS

    def offer(self, task: Any) -> Future | None:
        """Send the task to the scheduler, unless every worker has enough waiting."""
        self._running = [future for future in self._running if not future.done()]
        if len(self._running) >= self.slots:
            return None
        self._running.append(self._executor.submit(self._run, self._packed, task))
        return self._running[-1]

    def refresh(self) -> None:
        """Keep two tasks waiting for each thread that the cluster now has."""
        if (now := time.monotonic()) < self._next_count:
            return
        threads = sum(self._client.nthreads().values())
        self.slots, self._next_count = max(2 * threads, _LEAST_SLOTS), now + _COUNT_SECONDS
        if threads:
            self._warn_at = now + _QUIET_SECONDS
        elif now > self._warn_at:  # there is no time limit, as a job queue may take hours
            self._warn_at = float("inf")
            logging.getLogger("testalloc").warning(
                "Waiting for a worker. Unless the cluster starts its own, run: dask worker %s",
                self._client.scheduler.address,
            )

    def result(self, future: Future) -> Any:
        """What a finished task returned."""
        try:
            return future.result()
        except ImportError as error:
            raise InputError(str(error)) if error.name == _REFUSED else error from None

    def close(self) -> None:
        """Cancel what is still waiting, and disconnect if we connected."""
        self._executor.shutdown(wait=False)
        self._packed.release()
        if self._own_client:
            self._client.close()


def _checked_runner() -> Callable[[bytes, Any], Any]:
    """What a worker calls for each task. Checking there covers workers that join late too.

    A nested function is sent with its code, so it runs on a worker with any testalloc, or none.
    """
    libraries, modules = library_versions(), digests(imported_later(users_modules()))

    def run_block(packed: bytes, task: Any) -> Any:
        from distributed import get_worker

        try:
            from testalloc.engine.execution.cluster import unpack_once
            from testalloc.engine.execution.code import differences

            different = differences(libraries, modules)
        except ImportError:
            different = ["testalloc"]
        if different:
            worker = get_worker()
            name = "" if worker.name == worker.address else f" {worker.name}"
            raise ImportError(
                f"The Dask worker{name} at {worker.address} does not have the same "
                f"{' and '.join(different)} as this machine, so its results could differ. "
                "Install the same there, and restart it.",
                name=_REFUSED,
            )
        return unpack_once(packed)(task)

    return run_block


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'testalloc[cluster]'.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
