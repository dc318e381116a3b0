"""The JSON objects of a KB file, each turned into entries."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from indexer.formats.json_lines import read_objects
from indexer.formats.line_batches import MAX_LINE_BYTES
from indexer.formats.records import Skipped
from indexer.formats.source import Source

Record = TypeVar("Record")


def parse_objects(source: Source, entries: Callable[[dict[str, Any]], Iterable[Record]]) -> Iterator[Record | Skipped]:
    """`entries` raises ValueError to say what an object lacks."""
    for record in read_objects(source, MAX_LINE_BYTES):
        if isinstance(record, Skipped):
            yield record
            continue
        number, fields = record
        try:
            yield from list(entries(fields))
        except ValueError as error:
            yield Skipped(number, str(error))
        except RecursionError:
            yield Skipped(number, "it is nested too deeply")
