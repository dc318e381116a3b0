"""Knowledge bases in JSON Lines: one sense a line, with a `phrase` and its `text`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from indexer.formats import json_lines
from indexer.formats.records import Sense, Skipped, storable, unless_mostly_bad
from indexer.formats.source import open_source

_REPAIR = 'A KB file has one sense a line, as in {"phrase": "red tape", "text": "Needless rules."}.'


def read_kb(path: Path, *, encoding: str | None = None) -> Iterator[Sense | Skipped]:
    with open_source(path, encoding) as source:
        lines = json_lines.read_objects(source)
        senses = (line if isinstance(line, Skipped) else _sense(*line) for line in lines)
        yield from unless_mostly_bad(senses, path, _REPAIR)


def _sense(number: int, record: dict[str, Any]) -> Sense | Skipped:
    fields = storable(record)
    values = []
    for name in ("phrase", "text"):
        key = json_lines.find_key(fields, [name])
        if key is None:
            return Skipped(number, f"it has no field {name!r} (its fields: {json_lines.list_keys(record)})")
        value = fields.pop(key)
        if not isinstance(value, str) or not value.strip():
            return Skipped(number, f"its field {key!r} holds no text")
        values.append(value.strip())
    phrase, text = values
    return Sense(phrase, text, fields)
