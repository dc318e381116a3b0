"""The plain records that every file reader yields."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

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
    boilerplate_words: int = 0  # of a web page, left out of `text`


@dataclass(frozen=True, slots=True)
class Dropped:
    """A document that was read, and is left out on purpose."""

    document: Document  # without its text
    reason: Literal["repeat", "language", "no text"]
    words: int = 0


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
    unit: str = "line"  # what `position` counts


def oversized(position: int, limit: int, unit: str = "line") -> Skipped:
    return Skipped(position, f"it is over the limit of {limit:,} bytes", unit)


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


def unless_mostly_bad(records: Iterable[Record], path: Path | str, repair: str) -> Iterator[Record]:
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
            f"The first is {first.unit} {first.position}: {first.reason}. {repair}"
        )
