"""Working in batches, with the servers and this process busy at once."""

import gc
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_OBJECTS_A_COLLECTION = 100_000
_thresholds: list[tuple[int, int, int]] = []  # one for each block under way; the first is the program's own
_changing = threading.Lock()


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Python 3.12 has this in itertools."""
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def overlapped(work: Callable[[Item], Answer], items: Iterable[Item], at_once: int) -> Iterator[Answer]:
    """Like `map`, lazy and in order, but with this many calls under way in threads."""
    threads = ThreadPoolExecutor(at_once)
    under_way: deque[Future[Answer]] = deque()
    try:
        for item in items:
            under_way.append(threads.submit(work, item))
            if len(under_way) == at_once:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A batch holds many objects and makes few cycles, so Python's collector would waste a seventh of its time."""
    with _changing:
        _thresholds.append(own := gc.get_threshold())
        gc.set_threshold(own[0] and max(own[0], _OBJECTS_A_COLLECTION))  # 0 is never
    try:
        yield
    finally:
        with _changing:
            gc.set_threshold(*_thresholds.pop())
