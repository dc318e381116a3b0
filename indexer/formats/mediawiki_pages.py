"""The pages of a MediaWiki XML dump, with their markup as written.

Each page is parsed apart from the rest. So a damaged one costs only itself, and no DTD is ever read, which
rules out entity expansion.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from xml.etree import ElementTree

from indexer.errors import InputError
from indexer.formats.records import Skipped
from indexer.formats.source import Source

OPENING = r"(<\?xml[^>]*>\s*)?(<!--(?s:.*?)-->\s*)?<mediawiki[\s>]"
# MediaWiki refuses to save a revision of over 2 MB.
MAX_PAGE_BYTES = 20_000_000

_BLOCK_BYTES = 1 << 20
_START, _END, _DUMP_END = b"<page>", b"</page>", b"</mediawiki>"


@dataclass(frozen=True, slots=True)
class Page:
    position: int  # the line that it starts on
    id: str
    title: str
    namespace: int
    redirect: str | None  # the title that it leads to
    text: str  # of its last revision


def read_pages(source: Source) -> Iterator[Page | Skipped]:
    for line, element in _elements(source):
        if len(element) > MAX_PAGE_BYTES:
            yield Skipped(line, f"it is over the limit of {MAX_PAGE_BYTES:,} bytes")
        else:
            yield _page(line, element.partition(_END)[0])


def _elements(source: Source) -> Iterator[tuple[int, bytes]]:
    """What follows each <page>, up to the next one, and its line. One over the limit loses its middle."""
    held, line, lines_lost, in_page = b"", 1, 0, False
    for block in iter(partial(source.stream.read, _BLOCK_BYTES), b""):
        *whole, held = (held + block).split(_START)
        for element in whole:
            if in_page:
                yield line, element
            line, lines_lost, in_page = line + lines_lost + element.count(b"\n"), 0, True
        if len(held) > MAX_PAGE_BYTES + _BLOCK_BYTES:
            lines_lost += held.count(b"\n", MAX_PAGE_BYTES, -_BLOCK_BYTES)
            held = held[:MAX_PAGE_BYTES] + held[-_BLOCK_BYTES:]
    if _DUMP_END not in held:
        raise InputError(
            f"{source.path} is truncated, or not a MediaWiki dump: it does not end with </mediawiki>. "
            "Download or copy it again."
        )
    if in_page:
        yield line, held


def _page(line: int, content: bytes) -> Page | Skipped:
    try:
        page = ElementTree.fromstring(_START + content + _END)
    except ElementTree.ParseError as error:
        return Skipped(line, f"it is not well-formed XML ({str(error).partition(':')[0]})")
    title, namespace = page.findtext("title"), page.findtext("ns", "").strip()
    revisions, redirect = page.findall("revision"), page.find("redirect")
    if not title or not revisions or not namespace.removeprefix("-").isdecimal():
        return Skipped(line, "it lacks a <title>, an <ns> or a <revision>")
    return Page(
        line,
        page.findtext("id") or title,
        title,
        int(namespace),
        None if redirect is None else redirect.get("title", ""),
        revisions[-1].findtext("text", ""),
    )
