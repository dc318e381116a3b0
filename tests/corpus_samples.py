"""Writing small corpus files, and reading them back."""

from dataclasses import replace
from pathlib import Path

import pytest
from xopen import xopen

from indexer.formats.corpus.recognition import format_of, read_documents
from indexer.formats.records import Document
from indexer.formats.source import open_source

SHARED = Path(__file__).parents[2] / "shared"
REAL = SHARED / "data/formats"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the shared data")


def save(path, content):
    with xopen(path, "wb", threads=0) as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return path


def read_corpus(path, *, format=None, encoding=None, text_field=None, on_progress=None, whole_pages=False):
    with open_source(path, encoding, text_field, on_progress) as source:
        yield from read_documents(source, format_of(source, format), whole_pages=whole_pages)


def records(path, **options):
    """With each document's text as one string."""
    return [replace(r, text="".join(r.text)) if isinstance(r, Document) else r for r in read_corpus(path, **options)]


def texts(path, **options):
    return [r.text if isinstance(r, Document) else r for r in records(path, **options)]


def warc_record(block, kind="response", url="http://example.org/", extra=b""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n".encode()
    return head + extra + b"Content-Length: %d\r\n\r\n%s\r\n\r\n" % (len(block), block)


def response(body, headers="Content-Type: text/html", status="200 OK", **options):
    body = body if isinstance(body, bytes) else body.encode()
    return warc_record(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body, **options)


def wet(*pages):
    return b"".join(
        warc_record(text.encode(), "conversion", f"http://example.org/{number}") for number, text in enumerate(pages, 1)
    )


def wiki_page(title, text, namespace=0, extra=""):
    head = f"<title>{title}</title><ns>{namespace}</ns><id>7</id>{extra}"
    return f"<page>{head}\n<revision><id>9</id><text>{text}</text></revision></page>\n"


def wiki_dump(*pages):
    return f"<mediawiki>\n<siteinfo><base>https://w.example/wiki/Main</base></siteinfo>\n{''.join(pages)}</mediawiki>\n"
