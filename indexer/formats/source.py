"""An open file, with the user's choices about how to read it as text."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from indexer.errors import InputError
from indexer.formats.files import open_binary

_HEAD_BYTES = 8192


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    stream: io.BufferedReader
    encoding: str
    text_field: str | None

    def head(self) -> str:
        """How the file starts, to tell its format by. Nothing is consumed."""
        return self.stream.peek()[:_HEAD_BYTES].decode(self.encoding, "replace").removeprefix("\ufeff")

    def lines(self, limit: int) -> Iterator[str]:
        """The lines, with any line end as "\\n". One of over `limit` characters comes in several pieces."""
        with io.TextIOWrapper(self.stream, self.encoding) as text:
            try:
                yield from iter(partial(text.readline, limit), "")
            except UnicodeError as error:
                raise InputError(
                    f"{self.path} does not decode as {self.encoding.removesuffix('-sig')} ({error}). "
                    "Name its encoding, as in --encoding cp1252 or --encoding utf-16."
                ) from error


@contextmanager
def open_source(
    path: Path,
    encoding: str | None,
    text_field: str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Source]:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16, cp1252 or latin-1.") from None
    if encoding is None or encoding.lower() in {"utf-8", "utf8", "utf_8"}:
        encoding = "utf-8-sig"
    with open_binary(path, on_progress) as stream:
        yield Source(path, stream, encoding, text_field)
