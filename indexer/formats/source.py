"""An open file, with the user's choices about how to read it as text."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import AnyStr

from indexer.errors import InputError
from indexer.formats.files import is_stream, open_binary
from indexer.formats.records import Skipped, oversized, storable

_HEAD_BYTES = 8192
_BLOCK_CHARACTERS = 1 << 18
_UTF8 = "utf-8-sig"


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    stream: io.BufferedReader
    encoding: str
    text_field: str | None

    @property
    def name(self) -> str:
        """The id of a document that is the whole file."""
        return "stdin" if is_stream(self.path) else str(storable(self.path.name))

    def head(self, size: int = _HEAD_BYTES) -> str:
        """How the file starts, to tell its format by. Nothing is consumed."""
        return self.stream.peek()[:size].decode(self.encoding, "replace").removeprefix("\ufeff")

    def lines(self, limit: int) -> Iterator[str]:
        """The lines, with any line end as "\\n". One of over `limit` characters comes in several pieces."""
        with self._text() as text:
            yield from iter(partial(text.readline, limit), "")

    def line_blocks(self, limit: int) -> Iterator[str | Skipped]:
        """Many whole lines at a time, each with its "\\n". One of over `limit` characters is skipped."""
        number = 1
        with self._text() as text:
            while block := text.read(min(limit, _BLOCK_CHARACTERS)):
                start = block.rfind("\n") + 1
                last = block[start:] + text.readline(limit)
                number += block.count("\n") + 1
                if len(last) < limit:
                    yield block[:start] + (last and last.removesuffix("\n") + "\n")
                    continue
                while last and last[-1] != "\n":
                    last = text.readline(limit)
                yield block[:start]
                yield oversized(number - 1, limit)

    def numbered_lines(self, limit: int) -> Iterator[tuple[int, str] | Skipped]:
        """Whole lines, with their numbers. One of over `limit` characters is skipped."""
        return whole_lines(self.lines(limit), limit, "\n")

    def utf8_lines(self, limit: int) -> Iterator[bytes]:
        """As `lines`, for parsers that read and check UTF-8 themselves, which is a third faster."""
        if self.encoding == _UTF8 and "\r" not in self.head():
            return iter(partial(self.stream.readline, limit), b"")
        return (line.encode() for line in self.lines(limit))

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        with io.TextIOWrapper(self.stream, self.encoding) as text:
            try:
                yield text
            except UnicodeError as error:
                raise self.undecodable(error) from error

    def undecodable(self, error: UnicodeError) -> InputError:
        return InputError(
            f"{self.path} does not decode as {self.encoding.removesuffix('-sig')} ({error}). "
            "Name its encoding, as in --encoding cp1252 or --encoding utf-16."
        )


def whole_lines(pieces: Iterator[AnyStr], limit: int, newline: AnyStr) -> Iterator[tuple[int, AnyStr] | Skipped]:
    """The numbered lines of a file that is read in pieces of at most `limit`. A longer line is skipped."""
    for number, line in enumerate(pieces, 1):
        if len(line) < limit or line.endswith(newline):
            yield number, line
        else:
            next((rest for rest in pieces if rest.endswith(newline)), None)
            yield oversized(number, limit)


def is_binary(text: str) -> bool:
    """Text may hold a stray NUL or two. In binary data, a tenth of the bytes are control characters."""
    head = text[:_HEAD_BYTES]
    return len(re.findall(r"[\x00-\x08\x0e-\x1a]", head)) > max(4, len(head) // 50)


@contextmanager
def open_source(
    path: Path,
    encoding: str | None,
    text_field: str | None = None,
    on_progress: Callable[[int], None] | None = None,
    on_content: Callable[[memoryview], None] | None = None,
) -> Iterator[Source]:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16, cp1252 or latin-1.") from None
    if encoding is None or encoding.lower() in {"utf-8", "utf8", "utf_8"}:
        encoding = _UTF8
    with open_binary(path, on_progress, on_content) as stream:
        yield Source(path, stream, encoding, text_field)
