"""The JSON objects of a KB file, each turned into entries."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from indexer.formats.json_lines import parse_object
from indexer.formats.line_batches import MAX_LINE_BYTES, MalformedError, parse_lines
from indexer.formats.records import Skipped
from indexer.formats.source import Source

Record = TypeVar("Record")


def parse_objects(source: Source, entries: Callable[[dict[str, Any]], Iterable[Record]]) -> Iterator[Record | Skipped]:
    """`entries` raises ValueError to say what an object lacks."""

    def parse(line: bytes) -> Iterator[Record]:
        try:
            record = parse_object(line)
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise MalformedError("it ends inside a character") from None
            raise source.undecodable(error) from error
        except ValueError as error:
            raise MalformedError(error) from None
        try:
            yield from entries(record)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None

    return parse_lines(source.path, source.utf8_lines(MAX_LINE_BYTES), parse)
