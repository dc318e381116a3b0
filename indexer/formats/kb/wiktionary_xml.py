"""The English Wiktionary's own dump: MediaWiki XML, with one page of wikitext a headword."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from indexer.errors import InputError
from indexer.formats.kb.entries import Entry, check_size
from indexer.formats.kb.wikitext import Line, read_line
from indexer.formats.kb.wiktionary import definition, is_multiword, redirect
from indexer.formats.mediawiki_pages import OPENING, Page, read_pages
from indexer.formats.records import Skipped
from indexer.formats.source import Source

SIGN = rf"\A{OPENING}"
REPAIR = "Load enwiktionary-*-pages-articles.xml.bz2, of which English multiword entries are read."

_OTHER_WIKI = re.compile(r"<dbname>(?!enwiktionary<)([^<]+)|<sitename>(?!Wiktionary<)([^<]+)")
_ENGLISH = re.compile(r"(?ms)^== *English *==[ \t]*$(.*?)(?=^==[^=]|\Z)")
_COMMENT = re.compile(r"(?s)<!--.*?(-->|\Z)")
_ITEM = re.compile(r"(#+)([:*]*)(.*)")
# Headings, with Wiktextract's name for each.
_PARTS_OF_SPEECH = {
    **{name: name for name in ("noun", "verb", "phrase", "proverb", "particle", "contraction", "symbol", "article")},
    **dict.fromkeys(("abbreviation", "acronym", "initialism"), "abbrev"),
    **dict.fromkeys(("numeral", "number"), "num"),
    "proper noun": "name",
    "adjective": "adj",
    "adverb": "adv",
    "idiom": "phrase",
    "interjection": "intj",
    "preposition": "prep",
    "prepositional phrase": "prep_phrase",
    "postposition": "postp",
    "conjunction": "conj",
    "pronoun": "pron",
    "determiner": "det",
}


@dataclass(frozen=True)
class _Definition:
    pos: str
    lines: list[Line]  # its parents', then its own
    tags: list[str]  # those of the headword
    examples: list[str] = field(default_factory=list)


def read_entries(source: Source) -> Iterator[Entry | Skipped | None]:
    """The senses and redirects of English multiword headwords, and None for any other page."""
    if other := _OTHER_WIKI.search(source.head()):
        raise InputError(f"{source.path} is a dump of {other[1] or other[2]}, not of the English Wiktionary. {REPAIR}")
    for page in read_pages(source):
        if isinstance(page, Skipped):
            yield page
            continue
        try:
            entries: list[Entry | None] = [*_wanted(page)]
            yield from entries or [None]
        except ValueError as error:
            yield Skipped(page.position, str(error))


def _wanted(page: Page) -> Iterator[Entry]:
    if page.namespace != 0 or not is_multiword(page.title):
        return
    if page.redirect:
        yield redirect(page.title, page.redirect)
    elif english := _ENGLISH.search(page.text):
        for each in _definitions(_COMMENT.sub("", english[1])):
            own = each.lines[-1]
            if re.search(r"\w", own.text):
                glosses = [line.text for line in each.lines if line.text]
                tags = [*each.tags, *(tag for line in each.lines for tag in line.tags)]
                yield definition(page.title, each.pos, glosses, tags, each.examples, own.form_of)


def _definitions(section: str) -> list[_Definition]:
    definitions: list[_Definition] = []
    pos, tags = None, []
    lines: list[Line] = []
    for row in _rows(section):
        if row.startswith("="):
            heading = row.strip("= \t0123456789").lower()
            pos, tags, lines = _PARTS_OF_SPEECH.get(heading), ["idiomatic"] * (heading == "idiom"), []
        elif pos and (item := _ITEM.match(row)):
            depth, marks, content = item.groups()
            check_size("", content)
            if not marks:
                lines = [*lines[: len(depth) - 1], read_line(content)]
                definitions.append(_Definition(pos, lines, tags))
            elif lines and (example := _example(marks, content)):
                definitions[-1].examples.append(example)
        elif pos and not lines and ("{{tlb" in row or "{{term-label" in row):
            tags += read_line(row).tags
    return definitions


def _rows(section: str) -> Iterator[str]:
    """The lines, with those that a template runs over joined. One that never closes ends at the next item."""
    pieces: list[str] = []
    unclosed = 0
    for line in section.split("\n"):
        if unclosed <= 0 or line.startswith(("#", "=")):
            yield " ".join(pieces)
            pieces, unclosed = [], 0
        pieces.append(line)
        unclosed += line.count("{{") - line.count("}}")
    yield " ".join(pieces)


def _example(marks: str, content: str) -> str:
    # Under "#*" stands a quotation's source, unless a template holds both it and the passage.
    if marks == "*" and not content.lstrip().startswith(("{{quote", "{{RQ:")):
        return ""
    return read_line(content).text
