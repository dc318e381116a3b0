"""A text in stretches that keep every character in its place, so that offsets into them are offsets into it."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from indexer.formats.corpus.recognition import format_of, read_documents
from indexer.formats.plain_text import unwrap
from indexer.formats.read_options import ReadOptions
from indexer.formats.records import Document, Skipped
from indexer.formats.skips import SkipCounter
from indexer.formats.source import open_source

STRETCH_CHARACTERS = 60_000
# The best place to end a stretch: after a paragraph, a sentence or a word.
_ENDINGS = tuple(re.compile(f".*{ending}", re.DOTALL) for ending in ("\n", r"[.!?]\s(?=[A-Z])", r"\s"))
_URL = re.compile(r"https?://\S*[\w/]")
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Stretch:
    written: str
    flowed: str  # as long as `written`, with a newline only where a paragraph ends, and URLs blanked out
    document: str | None  # its id, if the file is not plain text
    start: int  # in the file or the document, as are the next two
    line: int  # from 1
    column: int  # from 0

    def line_and_column(self, at: int) -> tuple[int, int]:
        passed = bisect_right(self._line_starts, at)
        return self.line + passed, at - self._line_starts[passed - 1] if passed else self.column + at

    @cached_property
    def _line_starts(self) -> list[int]:
        return [end.end() for end in _LINE_END.finditer(self.written)]


def file_stretches(path: Path, reading: ReadOptions, *, lines: bool) -> Iterator[Stretch]:
    """Plain text as it is written. Any other corpus format gives the text of its documents."""
    with open_source(path, reading.encoding, reading.text_field) as source:
        known = format_of(source, reading.format)
        if known.name == "text":
            with io.TextIOWrapper(source.stream, source.encoding, newline="") as text:
                try:
                    yield from _of_lines(text, lines=lines)
                except UnicodeError as error:
                    raise source.undecodable(error) from error
            return
        skips = SkipCounter(path)
        for record in read_documents(source, known):
            if isinstance(record, Skipped):
                skips.note(record)
            elif isinstance(record, Document):
                yield from _cut(((chunk, chunk) for chunk in record.text), record.id)


def text_stretches(text: str, *, lines: bool) -> Iterator[Stretch]:
    return _of_lines(io.StringIO(text, newline=""), lines=lines)


def _of_lines(text: io.TextIOBase, *, lines: bool) -> Iterator[Stretch]:
    return _cut(_flow(iter(partial(text.readline, STRETCH_CHARACTERS), ""), lines=lines), None)


def _flow(pieces: Iterator[str], *, lines: bool) -> Iterator[tuple[str, str]]:
    """Each line, and the same with spaces for its end if that is only a hard wrap."""
    piece = next(pieces, "")
    while piece:
        following, own = next(pieces, ""), piece.rstrip("\r\n")
        apart = lines or own.startswith("#") or following.startswith("#")  # a heading
        wrapped = not apart and [*unwrap([f"{own}\n", f"{following.rstrip()}\n"])][1:2] == [" "]
        words = own.replace("\t", "\n") if lines else own  # a log's other fields are no context
        yield piece, words + (" " if wrapped else "\n") * (len(piece) - len(own))
        piece = following


def _cut(pieces: Iterable[tuple[str, str]], document: str | None) -> Iterator[Stretch]:
    written, flowed, start, line, column = "", "", 0, 1, 0
    for piece in pieces:
        written, flowed = written + piece[0], flowed + _URL.sub(lambda url: "=" * len(url[0]), piece[1])
        while len(written) > STRETCH_CHARACTERS:
            endings = (ending.match(flowed, 0, STRETCH_CHARACTERS) for ending in _ENDINGS)
            end = next((found.end() for found in endings if found), STRETCH_CHARACTERS)
            end += written[end - 1 : end + 1] == "\r\n"
            yield (stretch := Stretch(written[:end], flowed[:end], document, start, line, column))
            line, column = stretch.line_and_column(end)
            written, flowed, start = written[end:], flowed[end:], start + end
    if written:
        yield Stretch(written, flowed, document, start, line, column)
