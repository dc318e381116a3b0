"""News of slow work. It goes to standard error, so that results can be piped."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

Row = TypeVar("Row")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress_bar(description: str, *, total: int | None, unit: str) -> Any:
    """A tqdm bar, drawn only on a terminal and only once the work has lasted a second."""
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, unit_scale=True, disable=None, delay=1, leave=False)


def with_progress(rows: Iterable[Row], description: str, *, total: int) -> Iterator[Row]:
    with progress_bar(description, total=total, unit=" rows") as bar:
        for row in rows:
            bar.update()
            yield row
