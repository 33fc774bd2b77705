"""Timing a call or a whole process, and printing a figure beside its target."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the peak resident memory of a process and all its workers, added up


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several calls, which also leaves out compiling."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def python(
    *arguments: object, repeats: int = 1, program: str = sys.executable, **options: Any
) -> Cost:
    """The median cost of a new Python process, imports included."""
    runs = [_watch([program, *map(str, arguments)], options) for _ in range(repeats)]
    return Cost(*np.median(runs, axis=0))


def command(*arguments: object, **options: Any) -> Cost:
    return python("-m", "testalloc", *arguments, **options)


def show(label: str, value: float, unit: str, under: float = np.inf, over: float = -np.inf) -> bool:
    met = over <= value < under
    target = f"under {under:,g}" if under < np.inf else f"{over:g} or more" if over > 0 else ""
    verdict = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{label:<62}{value:9,.2f} {unit:<3} {verdict}", flush=True)
    return met


def _watch(arguments: Sequence[str], options: dict[str, Any]) -> Cost:
    began, peak, cpu = time.perf_counter(), 0, {}
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # one of them ended between the listing and the reading
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            time.sleep(min(0.01 + (time.perf_counter() - began) / 200, 0.2))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return Cost(time.perf_counter() - began, sum(cpu.values()), peak / 1e6)
