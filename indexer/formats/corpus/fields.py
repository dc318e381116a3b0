"""Making a document of named fields: a line of JSON, a table's row, or a mapping from Python."""

import datetime
import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from uuid import UUID

from indexer.formats import json_lines
from indexer.formats.plain_text import CHUNK_CHARACTERS, WIDEST_WRAP
from indexer.formats.records import Document, Scalar, Skipped, storable

MAX_RECORD_BYTES = 100_000_000

_TEXT_FIELDS = ("text", "content", "contents", "body")
_NARROWEST_WRAP = 40
_NEWLINE_BEFORE_LOWER_CASE = re.compile(r"\n(?=[ \t]*[a-zß-öø-ÿ])")
_SENTENCE_END = re.compile(r"""[.!?:…]["'’”)\]]*\s*$""")


def text_key(record: dict[str, Any], text_field: str | None) -> str | None:
    return json_lines.find_key(record, [text_field] if text_field else _TEXT_FIELDS)


def no_text_field(record: dict[str, Any], text_field: str | None) -> str:
    return (
        f"it has no field {text_field or _TEXT_FIELDS[0]!r}; name the one that holds the text with --text-field "
        f"(its fields: {json_lines.list_keys(record)})"
    )


def document_of(
    position: int, record: dict[str, Any], text_field: str | None, unit: str = "line"
) -> Document | Skipped:
    key = text_key(record, text_field)
    if key is None:
        return Skipped(position, no_text_field(record, text_field), unit)
    text = record.pop(key)
    if not isinstance(text, str):
        return Skipped(position, f"its field {key!r} is not a string", unit)
    return described(record, str(position), chunks_of(_unwrap(text)))


def described(record: dict[str, Any], default_id: str, text: Iterable[str]) -> Document:
    """A document with the id, title, URL and other plain fields of this record."""
    fields = {storable(name): _plain(value) for name, value in record.items() if _is_plain(value)}
    identifier = title = url = None
    if fields:
        by_name = {name.strip().lower(): name for name in reversed(fields)}
        identifier, title, url = [
            _text_or_none(fields.pop(by_name[name])) if name in by_name else None for name in ("id", "title", "url")
        ]
    return Document(identifier or default_id, title, url, fields, text)


def chunks_of(text: str) -> list[str]:
    return [text[start : start + CHUNK_CHARACTERS] for start in range(0, len(text), CHUNK_CHARACTERS)]


def count_words(text: str) -> int:
    """About how many, by white space: enough to say how much was dropped, without tokenising it."""
    return sum(len(chunk.split()) for chunk in chunks_of(text))


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, str | int | numbers.Real | Decimal | UUID | datetime.date | datetime.time)


def _plain(value: Any) -> Scalar:
    if value is None or isinstance(value, str | bool):
        return storable(value)
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**63 else str(value)
    if isinstance(value, numbers.Real):
        return storable(float(value))
    return str(value)


def _text_or_none(value: Scalar) -> str | None:
    return None if value is None else str(value).strip() or None


def _unwrap(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _NEWLINE_BEFORE_LOWER_CASE.sub(_space_if_wrap, text)


def _space_if_wrap(newline: re.Match[str]) -> str:
    end = newline.start()
    line = newline.string[max(0, end - WIDEST_WRAP - 1) : end].rpartition("\n")[2]
    wrapped = len(line.rstrip()) >= _NARROWEST_WRAP and len(line) <= WIDEST_WRAP
    return " " if wrapped and not _SENTENCE_END.search(line) else "\n"
