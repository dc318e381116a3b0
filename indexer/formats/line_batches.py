"""Files of one record a line, read a batch at a time so that a parser can take many lines in one call."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from indexer.errors import InputError
from indexer.formats.records import Skipped, oversized

Record = TypeVar("Record")

MAX_LINE_BYTES = 16_000_000
_BATCH_BYTES = 200_000


class MalformedError(ValueError):
    """A line's syntax is broken. If it is the last and has no line end, the file was cut short."""


def parse_lines(
    path: Path,
    pieces: Iterable[bytes],
    parse_line: Callable[[bytes], Iterable[Record]],
    parse_batch: Callable[[list[bytes]], list[Record]],
    *,
    first_line: int = 1,
) -> Iterator[Record | Skipped]:
    """The records of lines that were read in pieces of at most MAX_LINE_BYTES.

    A parser raises ValueError to say what is wrong. A batch that `parse_batch` refuses is parsed again line by line,
    so a bad line costs none of its neighbours.
    """
    for batch in _batches(iter(pieces), first_line):
        if isinstance(batch, Skipped):
            yield batch
            continue
        first, lines = batch
        try:
            records = parse_batch(lines)
        except ValueError:
            records = None
        yield from _one_by_one(path, first, lines, parse_line) if records is None else records


def _batches(pieces: Iterator[bytes], first: int) -> Iterator[tuple[int, list[bytes]] | Skipped]:
    lines: list[bytes] = []
    size = 0
    for line in pieces:
        lines.append(line)
        if (size := size + len(line)) < _BATCH_BYTES:
            continue
        too_long = len(line) >= MAX_LINE_BYTES and not line.endswith(b"\n")
        yield first, lines[:-1] if too_long else lines
        first, lines, size = first + len(lines), [], 0
        if too_long:
            next((rest for rest in pieces if rest.endswith(b"\n")), None)
            yield oversized(first - 1, MAX_LINE_BYTES)
    yield first, lines


def _one_by_one(
    path: Path, first: int, lines: list[bytes], parse_line: Callable[[bytes], Iterable[Record]]
) -> Iterator[Record | Skipped]:
    for number, line in enumerate(lines, first):
        if not (content := line.removeprefix(BOM_UTF8).strip()):
            continue
        try:
            yield from list(parse_line(content))
        except ValueError as error:
            if isinstance(error, MalformedError) and number > 1 and not line.endswith(b"\n"):
                raise InputError(
                    f"{path} is truncated: it ends inside line {number:,}. Download or copy it again."
                ) from None
            yield Skipped(number, str(error))
