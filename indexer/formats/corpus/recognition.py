"""Telling a corpus file's format, and reading it as documents."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from indexer.errors import InputError
from indexer.formats import json_lines, mediawiki_pages, plain_text
from indexer.formats.corpus import (
    conllu,
    json_records,
    mediawiki,
    parquet,
    table,
    vertical,
    warc,
    web_page,
    wikiextractor,
)
from indexer.formats.files import extension
from indexer.formats.records import Document, Dropped, Skipped
from indexer.formats.source import Source, is_binary

Records = Iterator[Document | Dropped | Skipped]

_TRIPLES = r"(?>(#.*\n)*)<\w+:[^\s>]+>[ \t]*<\w+:[^\s>]+>"
# word2vec's header and a first word, or else two rows of GloVe's.
_VECTOR = r"\S+( -?\d+(\.\d+)?([eE][-+]?\d+)?){3}"
_VECTORS = rf"\d+ \d+ *\r?\n{_VECTOR}|({_VECTOR}[ \d.eE+-]{{30,}}+(\r?\n|\Z)){{2}}"


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    opening: str | Callable[[Source], bool]  # a regular expression for how such a file starts, or a test
    read: Callable[..., Records] | None = None
    pages: bool = False  # of the web: its reader is also told whether to keep them whole
    crawl: bool = False  # repeated pages are dropped
    binary: bool = False
    repair: str = "Convert it to plain text or JSON Lines."


# The first row that fits wins. Formats with no reader are listed so that they are never indexed as prose.
FORMATS = (
    Format("wet", ("wet",), warc.WET_OPENING, warc.read_documents, pages=True, crawl=True, binary=True),
    Format("warc", ("warc",), warc.OPENING, warc.read_documents, pages=True, crawl=True, binary=True),
    Format("parquet", ("parquet",), parquet.OPENING, parquet.read_documents, binary=True),
    Format("a PDF", ("pdf",), r"%PDF-"),
    Format("an office document", ("doc", "docx", "odt", "rtf", "xls", "xlsx", "epub"), r"\{\\rtf"),
    Format("an archive", ("zip", "tar", "tgz"), r"PK\x03\x04", repair="Unpack it and ingest the folder."),
    Format("mediawiki", (), mediawiki_pages.OPENING, mediawiki.read_documents),
    Format("html", ("html", "htm", "xhtml"), web_page.OPENING, web_page.read_documents, pages=True, binary=True),
    Format("conllu", ("conllu", "conllup", "conll"), conllu.OPENING, conllu.read_documents),
    Format("tsv", ("tsv", "tab"), table.is_tsv, table.read_tsv),
    Format("csv", ("csv",), table.is_csv, table.read_csv),
    Format("vertical", ("vert", "vrt"), vertical.is_vertical, vertical.read_documents),
    Format("wikiextractor", (), wikiextractor.OPENING, wikiextractor.read_documents),
    Format("jsonl", ("jsonl", "ndjson"), json_lines.OPENING, json_records.read_documents),
    Format("a JSON document", ("json",), json_lines.DOCUMENT_OPENING, repair=json_lines.REPAIR),
    Format("XML of an unknown kind", ("xml",), r"<\?xml|<(?i:!doctype|text|corpus|doc|tei)[\s>]"),
    Format("a file of RDF triples", ("nt", "nq", "ttl", "tql"), _TRIPLES, repair="Load it with `literality load-kb`."),
    Format("a file of word vectors", ("vec",), _VECTORS, repair="Load it with `literality load-vectors`."),
    Format("text", (), r"", plain_text.read_documents),
)
READABLE = {known.name: known for known in FORMATS if known.read}


def format_named(name: str) -> Format:
    if name not in READABLE:
        raise InputError(f"Unknown format {name!r}. Give one of these: {', '.join(sorted(READABLE))}.")
    return READABLE[name]


def format_of(source: Source, name: str | None = None) -> Format:
    """The format named, or else the one that the file's start or extension shows."""
    head = source.head().lstrip()
    known = format_named(name) if name else next(each for each in FORMATS if _fits(each, source, head))
    if known.read is None:
        raise InputError(
            f"{source.path} is {known.name}, which cannot be ingested. {known.repair} If it is not, pass --format."
        )
    if not known.binary and is_binary(head):
        raise InputError(
            f"{source.path} is binary, not text. Convert it to plain text or JSON Lines; "
            "if it is UTF-16 text, pass --encoding utf-16."
        )
    return known


def read_documents(source: Source, known: Format, *, whole_pages: bool = False) -> Records:
    assert known.read is not None
    return known.read(source, whole_pages) if known.pages else known.read(source)


def _fits(known: Format, source: Source, head: str) -> bool:
    if extension(source.path) in known.extensions:
        return True
    return known.opening(source) if callable(known.opening) else bool(re.match(known.opening, head))
