"""A corpus in JSON Lines: one document a line."""

from collections.abc import Iterator

from indexer.formats import json_lines
from indexer.formats.corpus.fields import MAX_RECORD_BYTES, document_of
from indexer.formats.records import Document, Skipped, unless_mostly_bad
from indexer.formats.source import Source


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    lines = json_lines.read_objects(source, MAX_RECORD_BYTES)
    records = (line if isinstance(line, Skipped) else document_of(*line, source.text_field) for line in lines)
    return unless_mostly_bad(records, source.path, json_lines.REPAIR)
