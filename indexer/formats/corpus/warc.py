"""WARC and WET files as a corpus: one document a page."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from indexer.formats import plain_text
from indexer.formats.corpus import web_page
from indexer.formats.corpus.fields import chunks_of, described
from indexer.formats.corpus.warc_records import Record, read_records
from indexer.formats.records import Document, Dropped, Skipped, oversized, unless_mostly_bad
from indexer.formats.source import Source

OPENING = r"WARC/\d"
WET_OPENING = r"WARC/\d(?s:.*?)\nWARC-Type: conversion"

_WITH_CONTENT = {"response", "resource", "conversion", "revisit"}
_WITHOUT_CONTENT = {"warcinfo", "request", "metadata", "continuation"}
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_PLAIN_TYPE = "text/plain"
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"[\da-fA-F]+[ ;][^\n]*\n|[\da-fA-F]+\r?\n")
_ROBOTS = "/robots.txt"
_REPAIR = "Check it with `fastwarc check`, or download it again."


def read_documents(source: Source, whole_pages: bool) -> Iterator[Document | Dropped | Skipped]:
    pages = (
        record if isinstance(record, Skipped) else _page(record, whole_pages)
        for record in read_records(source, web_page.MAX_PAGE_BYTES)
        if isinstance(record, Skipped) or record.headers.get("warc-type") not in _WITHOUT_CONTENT
    )
    return unless_mostly_bad(pages, source.path, _REPAIR)


def _page(record: Record, whole_pages: bool) -> Document | Dropped | Skipped:
    headers = record.headers
    if headers.get("warc-type") not in _WITH_CONTENT:
        return Skipped(record.number, "it has no known WARC-Type", "record")
    identifier = headers.get("warc-trec-id") or headers.get("warc-record-id", "").strip("<>")
    fields = {"id": identifier, "url": headers.get("warc-target-uri", "").strip("<>"), "date": headers.get("warc-date")}
    page = described(fields, str(record.number), ())
    if headers["warc-type"] == "revisit":
        return Dropped(page, "repeat")
    # Crawlers keep their own logs and DNS answers as records too.
    if page.url and (page.url.endswith(_ROBOTS) or page.url.startswith(("dns:", "metadata:"))):
        return Dropped(page, "no text")
    try:
        return _with_content(page, record, whole_pages)
    except (ValueError, OSError) as error:
        return Skipped(record.number, str(error), "record")


def _with_content(page: Document, record: Record, whole_pages: bool) -> Document | Dropped | Skipped:
    content_type = record.headers.get("content-type", "")
    is_http = record.headers["warc-type"] == "response" and record.block[:20].lstrip().startswith(b"HTTP/")
    if is_http:
        response = _response(record.block, "none")
        if not 200 <= (response.http_headers.status_code or 200) < 300:
            return Dropped(page, "no text")
        content_type = response.http_headers.get("Content-Type", "")
    kind = content_type.partition(";")[0].strip().lower()
    if kind not in {*_HTML_TYPES, _PLAIN_TYPE, "", "application/http"}:
        return Dropped(page, "no text")
    if record.length > len(record.block):
        return oversized(record.number, web_page.MAX_PAGE_BYTES, "record")
    charset = _CHARSET.search(content_type)
    text = web_page.decode(_body(record.block) if is_http else record.block, charset[1] if charset else None)
    if kind in _HTML_TYPES or re.match(web_page.OPENING, text[:2000].lstrip()):
        return web_page.from_html(page, text, whole_pages)
    if record.headers["warc-type"] == "conversion":
        return web_page.from_extracted_text(page, text, whole_pages)
    text = "".join(plain_text.unwrap(f"{line}\n" for line in text.splitlines())) if kind == _PLAIN_TYPE else ""
    return replace(page, text=chunks_of(text)) if text else Dropped(page, "no text")


def _response(block: bytes, decoding: Any) -> Any:
    from fastwarc.warc import WarcRecord

    # Read from a stream, a body is decompressed only as far as it is asked for.
    block = block.lstrip()
    response = WarcRecord.from_reader(io.BytesIO(b"WARC/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(block), block)))
    response.is_http = True
    response.parse_http(auto_decode=decoding, quirks_mode=True)
    return response


def _body(block: bytes) -> bytes:
    """Some crawlers undo the chunking, or the compression too, and keep the headers that announce them."""
    response = _response(block, "none")
    stored: bytes = response.reader.read()
    chunked = "chunked" in response.http_headers.get("Transfer-Encoding", "").lower() and _CHUNK_SIZE.match(stored)
    if not chunked and "Content-Encoding" not in response.http_headers:
        return stored
    try:
        return _response(block, "all" if chunked else "content").reader.read(web_page.MAX_PAGE_BYTES + 1)
    except OSError as error:
        if chunked or not stored.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise ValueError(f"its HTTP body cannot be decoded ({error})") from None
        return stored
