"""News of slow work. It goes to standard error, so that results can be piped."""

import sys
from typing import Any


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress_bar(description: str, *, total: int | None, unit: str) -> Any:
    """A tqdm bar, drawn only on a terminal and only once the work has lasted a second."""
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, unit_scale=True, disable=None, delay=1, leave=False)
