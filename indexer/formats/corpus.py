"""Telling a corpus file's format, and reading it as documents."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import InputError
from indexer.formats import json_corpus, json_lines, plain_text
from indexer.formats.files import extension
from indexer.formats.records import Document, Skipped
from indexer.formats.source import Source, is_binary, open_source


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    opening: str | None  # a regular expression for how such a file starts
    read: Callable[[Source], Iterator[Document | Skipped]] | None = None
    repair: str = "Convert it to plain text or JSON Lines."


# The first row that fits wins. Formats with no reader are listed so that they are never indexed as prose.
FORMATS = (
    Format("JSON Lines", ("jsonl", "ndjson"), json_lines.OPENING, json_corpus.read_documents),
    Format("a JSON document", ("json",), json_lines.DOCUMENT_OPENING, repair=json_lines.REPAIR),
    Format("CSV", ("csv",), None),
    Format("TSV", ("tsv",), None),
    Format("Parquet", ("parquet",), r"PAR1"),
    Format("WARC", ("warc", "wet"), r"WARC/\d"),
    Format("CoNLL-U", ("conllu", "conll"), r"# (newdoc|sent_id|global\.columns)\b"),
    Format("WikiExtractor output", (), r"<doc id="),
    Format("a vertical file", ("vert", "vrt"), r"<(text|corpus)[ >]"),
    Format("HTML", ("html", "htm", "xhtml"), r"(?i:<!doctype html|<html)"),
    Format("XML", ("xml",), r"<\?xml|<mediawiki"),
    Format("a PDF", ("pdf",), r"%PDF-"),
    Format("an office document", ("doc", "docx", "odt", "rtf", "xlsx", "epub"), r"\{\\rtf"),
    Format("an archive", ("zip", "tar", "tgz"), r"PK\x03\x04", repair="Unpack it and ingest the folder."),
)


def read_corpus(
    path: Path,
    *,
    encoding: str | None = None,
    text_field: str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Document | Skipped]:
    """The file's documents. `on_progress` gets the bytes on disk read since its last call."""
    with open_source(path, encoding, text_field, on_progress) as source:
        yield from _reader(source)(source)


def _reader(source: Source) -> Callable[[Source], Iterator[Document | Skipped]]:
    head = source.head().lstrip()
    for known in FORMATS:
        if extension(source.path) in known.extensions or (known.opening and re.match(known.opening, head)):
            if known.read is None:
                raise InputError(f"{source.path} is {known.name}, which cannot be ingested. {known.repair}")
            return known.read
    if is_binary(head):
        raise InputError(
            f"{source.path} is binary, not text. Convert it to plain text or JSON Lines; "
            "if it is UTF-16 text, pass --encoding utf-16."
        )
    return plain_text.read_documents
