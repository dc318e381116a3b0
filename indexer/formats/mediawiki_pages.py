"""The pages of a MediaWiki XML dump, with their markup as written.

Each page is parsed apart from the rest. So a damaged one costs only itself, and no DTD is ever read, which
rules out entity expansion.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from xml.etree import ElementTree

from indexer.formats.files import damaged
from indexer.formats.records import Skipped, oversized
from indexer.formats.source import Source

OPENING = r"(<\?xml[^>]*>\s*)?(<!--(?s:.*?)-->\s*)?<mediawiki[\s>]"
# MediaWiki refuses to save a revision of over 2 MB.
MAX_PAGE_BYTES = 20_000_000

_BLOCK_BYTES = 1 << 20
_TAIL_BYTES = 256  # kept of what is passed over, for a tag that the next block completes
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
            yield oversized(line, MAX_PAGE_BYTES)
        else:
            yield _page(line, element.partition(_END)[0])


def _elements(source: Source) -> Iterator[tuple[int, bytes]]:
    """What follows each <page>, up to the next one, and its line. One that passes the limit comes at once, cut."""
    held, line, in_page = b"", 1, False
    for block in iter(partial(source.stream.read, _BLOCK_BYTES), b""):
        *whole, held = (held + block).split(_START)
        for element in whole:
            if in_page:
                yield line, element
            line, in_page = line + element.count(b"\n"), True
        if len(held) > (MAX_PAGE_BYTES if in_page else 0) + _TAIL_BYTES:
            if in_page:
                yield line, held
            held, line, in_page = held[-_TAIL_BYTES:], line + held.count(b"\n", 0, -_TAIL_BYTES), False
    if _DUMP_END not in held:
        raise damaged(source.path, "it does not end with </mediawiki>, as a MediaWiki dump does")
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
