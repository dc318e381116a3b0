"""Telling a KB file's format, and reading it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import InputError
from indexer.formats import json_lines
from indexer.formats.kb import dbpedia, senses, wiktextract, wiktionary_xml
from indexer.formats.kb.entries import Entry
from indexer.formats.records import Skipped, unless_mostly_bad
from indexer.formats.source import Source, is_binary, open_source
from indexer.names import unknown


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    sign: str  # a regular expression for what the head of such a file holds
    read: Callable[[Source, str], Iterator[Entry | Skipped | None]]  # None is a sound record that is not wanted
    repair: str
    kb: str | None = None  # the KB that it goes to by default, if that is not named after the file


_SENSES = Format("jsonl", senses.SIGN, lambda source, _: senses.read_senses(source), senses.REPAIR)
# The first row that fits wins.
FORMATS = (
    Format(
        "wiktionary-xml",
        wiktionary_xml.SIGN,
        lambda source, _: wiktionary_xml.read_entries(source),
        wiktionary_xml.REPAIR,
        "wiktionary",
    ),
    Format("dbpedia", dbpedia.SIGN, dbpedia.read_facts, dbpedia.REPAIR, "dbpedia"),
    _SENSES,
    Format(
        "wiktextract",
        wiktextract.SIGN,
        lambda source, _: wiktextract.read_entries(source),
        wiktextract.REPAIR,
        "wiktionary",
    ),
)
_KINDS = "A KB is read from JSON Lines, DBpedia's N-Triples or N-Quads, Wiktextract's output or a Wiktionary XML dump."


def kb_format(path: Path, name: str | None = None, encoding: str | None = None) -> Format:
    """The format of this name, or else the one that the file's head shows."""
    if name is not None:
        if found := next((each for each in FORMATS if each.name == name), None):
            return found
        raise unknown(name, "KB format", sorted(each.name for each in FORMATS))
    with open_source(path, encoding) as source:
        head = source.head().lstrip()
    if not head:
        raise InputError(f"{path} is empty. {_KINDS}")
    if is_binary(head):
        raise InputError(f"{path} is binary, not text. {_KINDS} Unpack an archive; for UTF-16, pass --encoding utf-16.")
    if not re.match(json_lines.OPENING, head) and re.match(json_lines.DOCUMENT_OPENING, head):
        raise InputError(f"{path} is a JSON document. {json_lines.REPAIR}")
    if re.search(r"(?mi)^(@prefix|prefix) +\w*: *<", head):
        raise InputError(f"{path} is Turtle with prefixes. Convert it to N-Triples, as `rapper -i turtle` does.")
    if found := next((each for each in FORMATS if re.search(each.sign, head)), None):
        return found
    if head.startswith("{"):
        return _SENSES  # whose reader tells which fields it misses
    raise InputError(f"Cannot tell the format of {path}. {_KINDS} If it is one of these, name it with --format.")


def read_kb(
    path: Path,
    *,
    format: str | None = None,
    encoding: str | None = None,
    language: str = "en",
    on_content: Callable[[memoryview], None] | None = None,
) -> Iterator[Entry | Skipped]:
    """The file's senses or facts. `language` chooses among DBpedia's. `on_content` sees the decompressed bytes."""
    chosen = kb_format(path, format, encoding)
    with open_source(path, encoding, on_content=on_content) as source:
        yield from filter(None, unless_mostly_bad(chosen.read(source, language), path, chosen.repair))
