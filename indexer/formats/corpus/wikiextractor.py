"""WikiExtractor's output: <doc> tags around paragraphs or, with its --json, an article a line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from indexer.formats import json_lines
from indexer.formats.corpus import json_records
from indexer.formats.corpus.fields import MAX_RECORD_BYTES, chunks_of
from indexer.formats.corpus.streamed import Event, documents_of
from indexer.formats.corpus.tags import attributes, unescape
from indexer.formats.files import damaged
from indexer.formats.records import Document, Skipped, unless_mostly_bad
from indexer.formats.source import Source

OPENING = r'<doc id=|\{(?:"\w+": ?"(?>(?:[^"\\]++|\\.)*)", ?)*?"url": ?"[^"]*\?curid='

# Its --links and --html options leave these.
_MARKUP = re.compile(r"</?(?:a|b|i|h[1-6]|[uod]l|li|d[td]|br|ref|nowiki|templatestyles)\b[^<>\n]*>")
_REPAIR = "WikiExtractor puts each article between a <doc ...> line and a </doc> line."


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    if re.match(json_lines.OPENING, source.head().lstrip()):
        return _json_articles(source)
    return documents_of(unless_mostly_bad(_events(source), source.path, _REPAIR), source.name)


def _json_articles(source: Source) -> Iterator[Document | Skipped]:
    for record in json_records.read_documents(source):
        if isinstance(record, Skipped):
            yield record
        # Redirects are written as articles with no text.
        elif text := _clean(f"{''.join(record.text)}\n".removeprefix(f"{record.title}\n")).strip():
            yield replace(record, text=chunks_of(text))


def _events(source: Source) -> Iterator[Event]:
    inside, title = False, None
    for record in source.numbered_lines(MAX_RECORD_BYTES):
        if isinstance(record, Skipped):
            yield record
            continue
        number, line = record
        if line.startswith("<doc "):
            fields = attributes(line)
            inside, title = True, fields.get("title")
            yield fields
        elif line.startswith("</doc>"):
            inside = False
        elif line.isspace():
            continue
        elif inside:
            # The first line repeats the title.
            if (text := _clean(line)).strip() != title:
                yield from chunks_of(text)
            title = None
        else:
            yield Skipped(number, "it lies outside every <doc>")
    if inside:
        raise damaged(source.path, "its last <doc> is never closed")


def _clean(text: str) -> str:
    return _MARKUP.sub("", unescape(text))
