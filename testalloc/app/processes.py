"""Long work in a process of its own, so that it can be stopped at once and holds up no tab."""

import _thread
import asyncio
import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from testalloc.base.errors import InputError
from testalloc.engine.runner import Progress

Work = Callable[[Progress], Any]

_POLL_SECONDS = 0.05  # too short a wait for anyone to notice


async def run_apart(work: Work, progress: Progress) -> Any:
    """What some work returns. Cancelling this stops it, as does the end of this process.

    Args:
        work: Can be pickled. It is called with a function to report its progress to.
        progress: Is told that progress.
    """
    ours, theirs = multiprocessing.Pipe()
    # A fork would copy the server's threads' locks, and its sockets.
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=[theirs])
    with ours, suppress(EOFError, ConnectionError):
        with theirs:
            process.start()
        await asyncio.to_thread(ours.send, work)
        while True:
            while not ours.poll():
                await asyncio.sleep(_POLL_SECONDS)
            match ours.recv():
                case "progress", steps:
                    progress(*steps)
                case "refused", message:
                    raise InputError(message)
                case "done", result:
                    return result
    raise InputError("The work ended before it was done. The app's terminal may say why.")


def _serve(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # under nohup it would be ignored
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        work = parent.recv()
        threading.Thread(target=_interrupt_when_closed, args=[parent], daemon=True).start()
        try:
            outcome = "done", work(lambda *steps: parent.send(("progress", steps)))
        except InputError as error:
            outcome = "refused", str(error)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # there is nothing left to stop
            _end_workers()
        parent.send(outcome)


def _end_workers() -> None:
    """A run ends its own, but for one that it was just starting when it was interrupted."""
    for worker in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            worker.terminate()


def _interrupt_when_closed(parent: Connection) -> None:
    """Stop as Ctrl-C does. Killing this process would leave a run's workers running."""
    with suppress(EOFError, ConnectionError):
        parent.recv()
    _thread.interrupt_main()
