"""A web page's text, with or without its boilerplate, and an HTML file as one document."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from indexer.errors import InputError
from indexer.formats.corpus.fields import chunks_of, count_words
from indexer.formats.records import Document, Dropped, storable
from indexer.formats.source import Source, is_binary

OPENING = r"(?i:(<\?xml[^>]*>\s*)?(?>(<!--(?s:.*?)-->\s*)*)<(!doctype html|html|head|body)[\s>])"
MAX_PAGE_BYTES = 20_000_000
MAX_TAGS = 500_000
# Finding the main text takes time in proportion to the square of the depth.
MAX_DEPTH = 1000

_TOO_DEEP = ">".join("*" * MAX_DEPTH)
_SHALLOW_LISTS = "body > ul, body > * > ul, body > * > * > ul"
_MAX_LISTS_SPARED = 100
_CLOSES_SENTENCE = re.compile(r"""[.!?…。！？।؟]["'’”»)\]]*(\[\w+\])*$""")
_NOTICE = re.compile(r"©|all rights reserved|uses? cookies|enable javascript|privacy policy", re.IGNORECASE)
_SENTENCE_WORDS = 8
_SENTENCE_CHARACTERS = 80  # for scripts without spaces
_NOTICE_CHARACTERS = 250


def read_documents(source: Source, whole_pages: bool) -> Iterator[Document | Dropped]:
    body = source.stream.read(MAX_PAGE_BYTES + 1)
    named = None if source.encoding == "utf-8-sig" else source.encoding
    try:
        yield from_html(Document(source.name, None, None, {}, ()), decode(body, named), whole_pages)
    except ValueError as error:
        raise InputError(f"{source.path} cannot be read as a web page: {error}. Convert it to plain text.") from None


def decode(body: bytes, declared: str | None) -> str:
    """Valid UTF-8 is taken as such, since servers often declare their default whatever the page is in."""
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding, map_encoding_to_html5

    if len(body) > MAX_PAGE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_PAGE_BYTES:,} bytes")
    try:
        text = body.decode("utf-8-sig")
    except UnicodeError:
        encoding = map_encoding_to_html5(declared or "", False) or detect_encoding(body, from_html_meta=True)
        text = bytes_to_str(body, encoding or "cp1252", "replace", fallback_encodings=())
    if is_binary(text):
        raise ValueError("its content is binary")
    return text


def from_html(page: Document, markup: str, whole_pages: bool) -> Document | Dropped:
    """`page`, given the title and text of this markup. Raises ValueError if that is past a limit."""
    from resiliparse.parse.html import HTMLTree

    if markup.count("<") > MAX_TAGS:
        raise ValueError(f"it has over {MAX_TAGS:,} tags")
    tree: Any = HTMLTree.parse(markup)
    if tree.document.query_selector(_TOO_DEEP):
        raise ValueError(f"its tags nest over {MAX_DEPTH:,} deep")
    page = replace(page, title=storable(" ".join((tree.title or "").split())) or None)
    whole = _paragraphs(tree, main_content=False)
    if whole_pages:
        return _with_text(page, whole, whole)
    _spare_lists(tree)
    return _with_text(page, _paragraphs(tree, main_content=True), whole)


def from_extracted_text(page: Document, text: str, whole_pages: bool) -> Document | Dropped:
    """`page`, given a text that has a line for each block, menus and all. Its title may be the first."""
    lines = _lines(text)
    if len(lines) > 1 and len(lines[0]) < _NOTICE_CHARACTERS and not _CLOSES_SENTENCE.search(lines[0]):
        page = replace(page, title=storable(lines[0]))
    return _with_text(page, lines if whole_pages else list(filter(_is_prose, lines)), lines)


def _paragraphs(tree: Any, *, main_content: bool) -> list[str]:
    from resiliparse.extract.html2text import extract_plain_text

    text = extract_plain_text(tree, main_content=main_content, list_bullets=False, alt_texts=False)
    return _lines(text.replace("\t\t", "\n"))  # two tabs part the cells of a table


def _spare_lists(tree: Any) -> None:
    """Resiliparse takes any <ul> near the top of the tree for a menu. Put deeper, each is judged by its links."""
    for _ in range(_MAX_LISTS_SPARED):
        if (items := tree.document.query_selector(_SHALLOW_LISTS)) is None:
            return
        for _ in range(3):
            wrapper = tree.create_element("section")
            items.parent.replace_child(wrapper, items)
            wrapper.append_child(items)


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))


def _is_prose(line: str) -> bool:
    if len(line) < _NOTICE_CHARACTERS and (line.count(" | ") > 1 or _NOTICE.search(line)):
        return False
    if (spaces := line.count(" ")) >= _SENTENCE_WORDS - 1 or len(line) >= _SENTENCE_CHARACTERS:
        return True
    return bool(_CLOSES_SENTENCE.search(line)) and (spaces > 0 or not line.isascii())


def _with_text(page: Document, kept: list[str], whole: list[str]) -> Document | Dropped:
    text = "\n".join(kept)
    page = replace(page, boilerplate_words=max(0, count_words("\n".join(whole)) - count_words(text)))
    return replace(page, text=chunks_of(text)) if text else Dropped(page, "no text")
