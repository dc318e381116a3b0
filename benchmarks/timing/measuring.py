"""Each job runs in a process of its own, so that its memory is its own and it inherits no cache."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import loky
import psutil

from literality import Index

Call = Callable[[Index], Any]

_LOOK_SECONDS = 0.05
_LOOKS_A_SEARCH = 20  # finding a process's children is slow enough to disturb the timing


@dataclass
class Measure:
    seconds: float = 0
    megabytes: int = 0  # the peak of our Python processes together; the servers are not counted
    figures: list[float] | None = None  # what a Python job returned, if it was a list of numbers


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def command(*arguments: object) -> Measure:
    """From the start of the interpreter to its exit."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "literality", *map(str, arguments)]
    process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with _watched(process.pid) as measure:
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, f"literality {arguments[0]}")
        measure.seconds = time.perf_counter() - start
    return measure


def python(call: Call, after: Call | None = None) -> Measure:
    """The call alone, in a process that has imported the scorer, connected, and done `after`."""
    with loky.ProcessPoolExecutor(1) as child, _watched(child.submit(os.getpid).result()) as measure:
        measure.seconds, measure.figures = child.submit(_timed, call, after).result()
    return measure


def _timed(call: Call, after: Call | None) -> tuple[float, list[float] | None]:
    from literality import Scorer  # noqa: F401

    with Index() as index:
        index.list("corpus")
        if after:
            after(index)
        start = time.perf_counter()
        answer = call(index)
        taken = time.perf_counter() - start
    return taken, answer if isinstance(answer, list) and answer and isinstance(answer[0], float) else None


@contextmanager
def _watched(pid: int) -> Iterator[Measure]:
    measure, ended = Measure(), threading.Event()

    def watch(process: psutil.Process) -> None:
        ours = [process]
        for look in count(1):
            with suppress(psutil.Error):
                if look % _LOOKS_A_SEARCH == 0:
                    ours = [process, *(child for child in process.children() if "python" in child.name())]
                measure.megabytes = max(measure.megabytes, sum(each.memory_info().rss for each in ours) // 10**6)
            if ended.wait(_LOOK_SECONDS):
                return

    watcher = threading.Thread(target=watch, args=[psutil.Process(pid)])
    watcher.start()
    try:
        yield measure
    finally:
        ended.set()
        watcher.join()
