"""A corpus given from Python: strings, or mappings with a text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import orjson

from indexer.errors import InputError
from indexer.formats.corpus.fields import document_of
from indexer.formats.records import Document, Skipped, storable, unless_mostly_bad

NAME = "The texts"
_REPAIR = "Give strings, or mappings with a text. Files go to Index.ingest."


def check_texts(texts: object) -> None:
    """Refuse what would iterate as something other than its texts: letters, keys or column names."""
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise InputError(
            f"ingest_texts takes an iterable of texts, not one {type(texts).__name__}. Put a single text in a list; "
            "of a data frame, give one column, or its rows as mappings. Files go to Index.ingest."
        )


def read_documents(
    texts: Iterable[Any], text_field: str | None, on_content: Callable[[bytes], None]
) -> Iterator[Document | Skipped]:
    """`on_content` gets bytes that stand for each document, to tell by whether they were all ingested before."""
    records = (_document(number, item, text_field) for number, item in enumerate(texts, 1))
    for record in unless_mostly_bad(records, NAME, _REPAIR):
        if isinstance(record, Document):
            record = replace(record, text=storable(record.text))
        on_content(orjson.dumps(record))
        yield record


def _document(number: int, item: Any, text_field: str | None) -> Document | Skipped:
    if isinstance(item, str):
        return document_of(number, {"text": item}, None)
    if isinstance(item, Mapping):
        return document_of(number, {str(name): value for name, value in item.items()}, text_field, "item")
    return Skipped(number, f"it is of type {type(item).__name__}, not a string or a mapping", "item")
