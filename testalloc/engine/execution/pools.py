"""The two places where tasks run."""

import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, Protocol

from testalloc.base.errors import InputError
from testalloc.engine.execution.packing import pack, unpack

Work = Callable[[Any], Any]

_PATIENCE = 0.5  # seconds of work after which the pace can be judged
_WORTHWHILE = 2.0  # seconds of work left for which further processes are worth starting
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_IDLE_SECONDS = 30  # after which a process whose parent was killed gives up


class Pool(Protocol):
    slots: int

    def offer(self, task: Any) -> Future | None:
        """Start the task if there is room."""

    def close(self) -> None: ...


class LocalPool:
    """A thread of this process, joined by further processes if the work lasts.

    A process gets tasks only once it has started up, so a short run never waits for one.
    """

    def __init__(self, work: Work, workers: int | None, tasks: int) -> None:
        from joblib import cpu_count

        self.slots = min(workers or cpu_count(), tasks)
        self._work, self._began = work, time.monotonic()
        self._tasks, self._begun = tasks, 0
        self._here: Future | None = None
        self._there: list[Future] = []
        self._processes: Any = None

    def offer(self, task: Any) -> Future | None:
        if self._here is None or self._here.done():
            self._here, self._begun = _in_thread(self._work, task), self._begun + 1
            return self._here
        if not self._there and self.slots > 1 and self._will_last():
            self._start_processes()
        for slot, last in enumerate(self._there):
            if last.done():
                self._there[slot] = self._processes.submit(_run_installed, task)
                return self._there[slot]
        return None

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=True)

    def _will_last(self) -> bool:
        spent = time.monotonic() - self._began
        return spent > _PATIENCE and spent * (self._tasks / self._begun - 1) > _WORTHWHILE

    def _start_processes(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._processes = ProcessPoolExecutor(
            self.slots - 1,
            timeout=_IDLE_SECONDS,
            initializer=_install,
            initargs=(pack(self._work),),
            env=dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
        )
        self._there = [self._processes.submit(int) for _ in range(self.slots - 1)]


class ClusterPool:
    """Dask's workers. The scheduler repeats the tasks of any that is lost."""

    def __init__(self, work: Work, client: Any) -> None:
        self._own_client = isinstance(client, str)
        self._client = _connect(client) if self._own_client else client
        self._executor = self._client.get_executor(pure=False)
        with warnings.catch_warnings(action="ignore"):  # Dask would have us scatter large data
            # As a task's result it can be made again, even if every worker that holds it dies.
            self._packed = self._client.submit(bytes, pack(work), pure=False)
        self.slots = 2 * max(sum(self._client.nthreads().values()), 4)
        self._running: list[Future] = []

    def offer(self, task: Any) -> Future | None:
        self._running = [future for future in self._running if not future.done()]
        if len(self._running) >= self.slots:
            return None
        self._running.append(self._executor.submit(_run_packed, self._packed, task))
        return self._running[-1]

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._packed.release()
        if self._own_client:
            self._client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'testalloc[cluster]'.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(f"No worker has joined; start one: dask worker {address}") from None
    return client


def _in_thread(work: Work, task: Any) -> Future:
    """A daemon thread, so that Ctrl-C does not wait for its task."""
    future: Future = Future()

    def run() -> None:
        try:
            future.set_result(work(task))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


_installed: list[Work] = []
_unpack_once = lru_cache(maxsize=2)(unpack)


def _install(packed: bytes) -> None:
    _installed.append(unpack(packed))


def _run_installed(task: Any) -> Any:
    return _installed[-1](task)


def _run_packed(packed: bytes, task: Any) -> Any:
    return _unpack_once(packed)(task)
