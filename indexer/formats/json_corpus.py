"""A corpus in JSON Lines: one document a line."""

import re
from collections.abc import Iterator
from typing import Any

from indexer.formats import json_lines
from indexer.formats.plain_text import CHUNK_CHARACTERS, WIDEST_WRAP
from indexer.formats.records import Document, Skipped, storable, unless_mostly_bad
from indexer.formats.source import Source

_TEXT_FIELDS = ("text", "content", "contents", "body")
_NARROWEST_WRAP = 40
_NEWLINE_BEFORE_LOWER_CASE = re.compile(r"\n(?=[ \t]*[a-zß-öø-ÿ])")
_SENTENCE_END = re.compile(r"""[.!?:…]["'’”)\]]*\s*$""")


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    names = (source.text_field,) if source.text_field else _TEXT_FIELDS
    records = (
        line if isinstance(line, Skipped) else _document(*line, names) for line in json_lines.read_objects(source)
    )
    return unless_mostly_bad(records, source.path, json_lines.REPAIR)


def _document(number: int, record: dict[str, Any], text_fields: tuple[str, ...]) -> Document | Skipped:
    key = json_lines.find_key(record, text_fields)
    if key is None:
        return Skipped(
            number,
            f"it has no field {text_fields[0]!r}; name the one that holds the text with --text-field "
            f"(its fields: {json_lines.list_keys(record)})",
        )
    text = record.pop(key)
    if not isinstance(text, str):
        return Skipped(number, f"its field {key!r} is not a string")
    fields = storable({name: value for name, value in record.items() if not isinstance(value, list | dict)})
    identifier, title, url = (_pop_text(fields, name) for name in ("id", "title", "url"))
    return Document(identifier or str(number), title, url, fields, _chunks(_unwrap(text)))


def _pop_text(fields: dict[str, Any], name: str) -> str | None:
    key = json_lines.find_key(fields, [name])
    value = None if key is None else fields.pop(key)
    return None if value is None else str(value)


def _unwrap(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _NEWLINE_BEFORE_LOWER_CASE.sub(_space_if_wrap, text)


def _space_if_wrap(newline: re.Match[str]) -> str:
    end = newline.start()
    line = newline.string[max(0, end - WIDEST_WRAP - 1) : end].rpartition("\n")[2]
    wrapped = len(line.rstrip()) >= _NARROWEST_WRAP and len(line) <= WIDEST_WRAP
    return " " if wrapped and not _SENTENCE_END.search(line) else "\n"


def _chunks(text: str) -> list[str]:
    return [text[start : start + CHUNK_CHARACTERS] for start in range(0, len(text), CHUNK_CHARACTERS)]
