"""Running tasks on this machine's cores."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from testalloc.engine.execution.packing import pack, unpack

_PATIENCE = 0.5  # seconds of work after which the pace can be judged
_WORTHWHILE = 2.0  # seconds of work left; a new process takes about half of that to start
_IDLE_SECONDS = 30  # after which a process whose parent was killed gives up


class LocalPool:
    """A thread of this process, joined by joblib's processes if the work lasts.

    A process gets tasks only once it has started up, so a short run never waits for one.
    With `joblib.Parallel`, the demo at 10 replications takes 2.4 times the CPU time and 3 times the
    memory; long runs take about the same.

    Args:
        work: Called with each task.
        workers: The most cores to use, or None for all.
        tasks: How many tasks there will be.
    """

    def __init__(self, work: Callable[[Any], Any], workers: int | None, tasks: int) -> None:
        from joblib import cpu_count

        self.slots = min(workers or cpu_count(), tasks)
        self._work, self._began = work, time.monotonic()
        self._tasks, self._begun_here = tasks, 0
        self._in_thread: Future | None = None
        self._in_processes: list[Future] = []
        self._processes: Any = None

    def refresh(self) -> None:
        """Start the other processes, once it is clear that they will be of use."""
        if not self._processes and self.slots > 1 and self._begun_here and self._will_last():
            self._start_processes()

    def offer(self, task: Any) -> Future | None:
        """Start the task in this process if it is free, or else in another that is."""
        if self._in_thread is None or self._in_thread.done():
            self._in_thread = _start_thread(self._work, task)
            self._begun_here += 1
            return self._in_thread
        for slot, last in enumerate(self._in_processes):
            if last.done():
                self._in_processes[slot] = self._processes.submit(_run_installed, task)
                return self._in_processes[slot]
        return None

    def result(self, future: Future) -> Any:
        """What a finished task returned."""
        return future.result()

    def close(self) -> None:
        """Stop the other processes, without waiting for their tasks."""
        if self._processes:
            self._processes.shutdown(kill_workers=True)

    def _will_last(self) -> bool:
        spent = time.monotonic() - self._began
        return spent > _PATIENCE and spent * (self._tasks / self._begun_here - 1) > _WORTHWHILE

    def _start_processes(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._processes = ProcessPoolExecutor(
            self.slots - 1,
            timeout=_IDLE_SECONDS,
            initializer=_install,
            initargs=(pack(self._work),),
            env=dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
        )
        # An empty task for each process, which finishes when that process is ready.
        self._in_processes = [self._processes.submit(int) for _ in range(self.slots - 1)]


def _start_thread(work: Callable[[Any], Any], task: Any) -> Future:
    """A daemon thread, so that Ctrl-C does not wait for its task."""
    future: Future = Future()

    def run() -> None:
        try:
            future.set_result(work(task))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


_installed: list[Callable[[Any], Any]] = []  # in another process: the work, sent to it once


def _install(packed: bytes) -> None:
    _installed.append(unpack(packed))


def _run_installed(task: Any) -> Any:
    return _installed[-1](task)
