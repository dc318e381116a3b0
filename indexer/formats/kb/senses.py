"""Knowledge bases in JSON Lines: one sense a line, with a `phrase` and its `text`."""

from collections.abc import Iterator
from typing import Any

from indexer.formats import json_lines
from indexer.formats.kb.entries import check_size
from indexer.formats.kb.json_entries import parse_objects
from indexer.formats.records import Sense, Skipped, storable
from indexer.formats.source import Source

SIGN = r'(?i)"\s*phrase\s*"\s*:'
REPAIR = 'A KB file has one sense a line, as in {"phrase": "red tape", "text": "Needless rules."}.'


def read_senses(source: Source) -> Iterator[Sense | Skipped]:
    return parse_objects(source, _sense)


def _sense(record: dict[str, Any]) -> Iterator[Sense]:
    fields = storable(record)
    values = []
    for name in ("phrase", "text"):
        key = json_lines.find_key(fields, [name])
        if key is None:
            raise ValueError(f"it has no field {name!r} (its fields: {json_lines.list_keys(record)})")
        value = fields.pop(key)
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"its field {key!r} holds no text")
        values.append(value.strip())
    phrase, text = values
    check_size(phrase, text)
    yield Sense(phrase, text, fields)
