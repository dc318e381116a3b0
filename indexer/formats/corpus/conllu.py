"""CoNLL-U, its Plus form and CoNLL-X: a sentence a block, a word a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from indexer.formats.corpus.detokenise import detokenise
from indexer.formats.corpus.streamed import Event, documents_of
from indexer.formats.files import damaged
from indexer.formats.records import Document, Skipped, oversized, unless_mostly_bad
from indexer.formats.source import Source

OPENING = r"# (newdoc|sent_id|global\.columns)\b|(#.*\r?\n)*1(-\d+)?(\t[^\t\n]+){9}\n"
MAX_SENTENCE_BYTES = 10_000_000

_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
_DECLARED_COLUMNS = re.compile(r"# global\.columns\s*=(.*\bID\b.*\bFORM\b.*)")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:[ _]id\s*=(.*))?")
_DOCUMENT_FIELD = re.compile(r"#\s*(?:meta::|newdoc )(\w+)\s*=(.*)")
_ID = re.compile(r"\d{1,9}(?:-(\d{1,9})|\.\d+)")
_REPAIR = "CoNLL-U has ten columns, with tabs between. If the word is in the first column, pass --format vertical."


@dataclass(frozen=True, slots=True)
class _Layout:
    width: int
    id: int
    form: int
    misc: int


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    return documents_of(_events(source), source.name)


def _events(source: Source) -> Iterator[Event]:
    declared = _DECLARED_COLUMNS.search(source.head())
    names = (declared[1] if declared else _COLUMNS).split()
    layout = _Layout(len(names), names.index("ID"), names.index("FORM"), names.index("MISC") if "MISC" in names else 0)
    # A sentence is judged together with its document's start, so that starts never outvote bad sentences.
    fields: list[dict[str, str]] = []
    sentences = (_sentence(block, layout, fields) for block in _blocks(source, layout))
    for sentence in unless_mostly_bad(sentences, source.path, _REPAIR):
        yield from fields
        fields.clear()
        yield sentence


def _blocks(source: Source, layout: _Layout) -> Iterator[tuple[int, list[str]] | Skipped]:
    lines: list[str] = []
    first = size = 0
    for record in source.numbered_lines(MAX_SENTENCE_BYTES):
        if isinstance(record, Skipped):
            first, size = first or record.position, MAX_SENTENCE_BYTES
        elif not record[1].isspace():
            first, size = first or record[0], size + len(record[1])
            if size < MAX_SENTENCE_BYTES:
                lines.append(record[1])
        elif first:
            yield _block(first, lines, size)
            lines, first, size = [], 0, 0
    if lines and size < MAX_SENTENCE_BYTES and lines[-1][-1] != "\n" and lines[-1].count("\t") < layout.width - 1:
        raise damaged(source.path, f"it ends in the middle of the sentence at line {first}")
    if first:
        yield _block(first, lines, size)


def _block(first: int, lines: list[str], size: int) -> tuple[int, list[str]] | Skipped:
    return (first, lines) if size < MAX_SENTENCE_BYTES else oversized(first, MAX_SENTENCE_BYTES)


def _sentence(block: tuple[int, list[str]] | Skipped, layout: _Layout, started: list[dict[str, str]]) -> str | Skipped:
    """The sentence as it was written. The fields of a document that it starts are added to `started`."""
    if isinstance(block, Skipped):
        return block
    words: list[str] = []
    covered, spaced = 0, False
    for number, line in enumerate(block[1], block[0]):
        if line[0] == "#":
            _read_comment(line, started)
            continue
        cells = line.rstrip().split("\t")
        if len(cells) != layout.width:
            return Skipped(number, f"it has {len(cells)} columns, not {layout.width}")
        if (index := cells[layout.id]).isdecimal():
            if covered:  # by a range, such as "2-3 I'm", which has the written form
                covered -= 1
                continue
        elif not (other := _ID.fullmatch(index)):
            return Skipped(number, f"its ID is {index[:20]!r}, not a number")
        elif other[1]:
            covered = int(other[1]) - int(index.partition("-")[0]) + 1
        else:
            continue  # an empty node, which was never written
        if "SpaceAfter=No" in cells[layout.misc]:
            words.append(cells[layout.form])
            spaced = True
        else:
            words.append(cells[layout.form] + " ")
    text = "".join(words)
    return (text if spaced else detokenise(f" {text}")).rstrip() + "\n"


def _read_comment(line: str, started: list[dict[str, str]]) -> None:
    if started and (field := _DOCUMENT_FIELD.match(line)) and field[1] != "id":
        started[-1]["url" if field[1] == "sourceURL" else field[1]] = field[2].strip()
    elif new := _NEW_DOCUMENT.match(line):
        started[:] = [{"id": (new[1] or "").strip()}]
