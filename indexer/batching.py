"""Working in batches, with the servers and this process busy at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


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
