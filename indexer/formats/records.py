"""The plain records that every file reader yields."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from indexer.errors import InputError

Scalar = str | int | float | bool | None
Record = TypeVar("Record")

# A dump may open with a run of bad records, so no file is given up before this many are seen.
_FAIR_TRIAL = 1000


@dataclass(frozen=True, slots=True)
class Document:
    """One text of a corpus.

    `text` is consecutive chunks, cut anywhere, to be consumed before the next record is asked for.
    A newline in it always means a paragraph break.
    """

    id: str
    title: str | None
    url: str | None
    fields: dict[str, Scalar]
    text: Iterable[str]


@dataclass(frozen=True, slots=True)
class Sense:
    """One meaning that a knowledge base gives for a phrase."""

    phrase: str
    text: str
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that could not be read. `position` is its line or, in a binary file, its number."""

    position: int
    reason: str


def _without_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def storable(value: Any) -> Any:
    """A JSON value without what Postgres refuses: NULs, lone surrogates, NaN and infinity."""
    if isinstance(value, str):
        return (value if value.isascii() else _without_surrogates(value)).replace("\0", " ")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return value


def unless_mostly_bad(records: Iterable[Record], path: Path, repair: str) -> Iterator[Record]:
    """Pass `records` on, and refuse the file once more than half of them were skipped."""
    first: Skipped | None = None
    seen = bad = 0
    for seen, record in enumerate(records, 1):
        if isinstance(record, Skipped):
            first = first or record
            bad += 1
            if seen >= _FAIR_TRIAL and 2 * bad > seen:
                break
        yield record
    if first and 2 * bad > seen:
        raise InputError(
            f"{path}: {bad} of {seen} records cannot be read. "
            f"The first is line {first.position}: {first.reason}. {repair}"
        )
