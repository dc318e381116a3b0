"""JSON Lines: one object a line."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from indexer.formats.files import damaged
from indexer.formats.records import Skipped, storable
from indexer.formats.source import Source, whole_lines

OPENING = r'\{[ \t]*"'
DOCUMENT_OPENING = r'[\[{][\s\[{]*"[^"\n]*"\s*[:,\]]'  # an array, or an indented object
REPAIR = "JSON Lines has one object a line; `jq -c '.[]'` makes that from a JSON array."


def read_objects(source: Source, limit: int) -> Iterator[tuple[int, dict[str, Any]] | Skipped]:
    """Each line's number and object. Blank lines are passed over, and those of over `limit` bytes skipped."""
    for record in whole_lines(source.utf8_lines(limit), limit, b"\n"):
        if isinstance(record, Skipped):
            yield record
            continue
        number, line = record
        try:
            yield number, parse_object(line)
        except ValueError as error:
            if _is_cut_short(line):
                raise damaged(source.path, f"it ends inside line {number}") from None
            if isinstance(error, UnicodeError):
                raise source.undecodable(error) from error
            if line.removeprefix(BOM_UTF8).strip():
                yield Skipped(number, str(error))


def _is_cut_short(line: bytes) -> bool:
    """Whether this is the file's last line, and leaves an object open."""
    unclosed = not line.rstrip().endswith(b"}") or line.count(b"{") > line.count(b"}")
    return line.startswith(b"{") and not line.endswith(b"\n") and unclosed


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
