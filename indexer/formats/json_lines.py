"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from indexer.formats.files import damaged
from indexer.formats.records import Skipped, oversized, storable
from indexer.formats.source import Source

MAX_LINE_BYTES = 100_000_000
OPENING = r'\{[ \t]*"'
DOCUMENT_OPENING = r'[\[{][\s\[{]*"[^"\n]*"\s*[:,\]]'  # an array, or an indented object
REPAIR = "JSON Lines has one object a line; `jq -c '.[]'` makes that from a JSON array."


def read_objects(source: Source) -> Iterator[tuple[int, dict[str, Any]] | Skipped]:
    """Each line's number and object. Blank lines are passed over."""
    lines = source.utf8_lines(MAX_LINE_BYTES)
    for number, line in enumerate(lines, 1):
        if len(line) >= MAX_LINE_BYTES and not line.endswith(b"\n"):
            next((rest for rest in lines if rest.endswith(b"\n")), None)
            yield oversized(number, MAX_LINE_BYTES)
        elif not line.isspace():
            try:
                yield number, parse_object(line)
            except UnicodeError as error:
                raise source.undecodable(error) from error
            except ValueError as error:
                if line.startswith(b"{") and not line.endswith((b"\n", b"}")):
                    raise damaged(source.path, f"it ends in the middle of line {number}") from None
                yield Skipped(number, str(error))


def parse_object(line: bytes) -> dict[str, Any]:
    """The object on a line, free of lone surrogates, or a ValueError that says what is wrong."""
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        # Python's own json writes NaN and half emoji, which strict parsers refuse.
        text = line.decode("utf-8-sig")
        try:
            value = storable(json.loads(text, strict=False))
        except (ValueError, RecursionError):
            raise ValueError(f"it is not valid JSON ({error.msg})") from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def find_key(record: dict[str, Any], names: Iterable[str]) -> str | None:
    """The record's key for the first of `names` that it has, in any letter case."""
    for name in names:
        if name in record:
            return name
        for key in record:
            if key.strip().lower() == name.lower():
                return key
    return None


def list_keys(record: dict[str, Any]) -> str:
    return str(storable(", ".join(record)[:300])) or "none"
