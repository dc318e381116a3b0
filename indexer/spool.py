"""Rows kept on disk, for work whose size the user chooses."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any, Generic, TypeVar

from indexer.errors import StoreError

Row = TypeVar("Row")

_BYTES_IN_MEMORY = 4 << 20


class Spool:
    """A temporary file, which goes when the last reference to it or its rows does."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._end = 0
        weakref.finalize(self, self._file.close)

    def keep(self, rows: Iterable[Row]) -> "Kept[Row]":
        start, count = self._end, 0
        for row in rows:
            try:
                self._file.seek(self._end)
                self._end += self._file.write(pickle.dumps(row))
            except OSError as error:
                raise StoreError(
                    f"Cannot keep results in {gettempdir()}: {error.strerror}. Make room, or set TMPDIR elsewhere."
                ) from error
            count += 1
        return Kept(self, start, count)

    def read(self, start: int, count: int) -> Iterator[Any]:
        for _ in range(count):
            self._file.seek(start)
            row, start = pickle.load(self._file), self._file.tell()
            yield row


@dataclass(frozen=True)
class Kept(Generic[Row]):
    """Rows that can be read any number of times."""

    spool: Spool
    start: int
    count: int

    def __iter__(self) -> Iterator[Row]:
        return self.spool.read(self.start, self.count)

    def __len__(self) -> int:
        return self.count
