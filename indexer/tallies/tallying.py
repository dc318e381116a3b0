"""Counting more different numbers, or *cells*, than memory holds."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from os import SEEK_END
from tempfile import TemporaryFile, gettempdir
from typing import IO

import numpy as np

from indexer.errors import StoreError
from indexer.tallies.packing import Integers, pack, unpack

Counted = tuple[Integers, Integers]  # rising cells or columns, and the count at each


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    try:
        with TemporaryFile() as file:  # it has no name, so a kill leaves nothing behind
            yield file
    except OSError as error:
        raise StoreError(
            f"Counting needs a temporary file in {gettempdir()}: {error.strerror}. "
            "Make room there, or name another folder in TMPDIR."
        ) from None


def tally(chunks: Iterable[Integers], edges: Integers, most_held: int) -> Iterator[Counted]:
    """The counts of the cells between each edge and the next. There must be a chunk."""
    with scratch_file() as file:
        blocks = _Blocks(file)
        for chunk in chunks:
            cells, counts = np.unique(chunk, return_counts=True)
            for block, (start, end) in enumerate(pairwise(cells.searchsorted(edges))):
                blocks.add(block, pack(cells[start:end], counts[start:end]))
        for block in range(len(edges) - 1):
            yield _summed(map(unpack, blocks.pieces(block)), most_held)


def _summed(pieces: Iterable[Counted], most_held: int) -> Counted:
    held: list[Counted] = []
    waiting = 0
    for piece in pieces:
        held.append(piece)
        if (waiting := waiting + len(piece[0])) > most_held:
            held, waiting = [_merged(held)], 0
    return _merged(held)


def _merged(pieces: Sequence[Counted]) -> Counted:
    cells, counts = map(np.concatenate, zip(*pieces, strict=True))
    order = cells.argsort(kind="stable")  # which merges sorted runs
    return totalled(cells[order], counts[order])


def totalled(cells: Integers, counts: Integers) -> Counted:
    """One count for each run of equal cells."""
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    return cells[starts], np.add.reduceat(counts, starts)


class _Blocks:
    """The pieces of many blocks in one file. Each piece tells where its block's previous one lies."""

    _LINK = struct.Struct("qq")

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._latest: dict[int, int] = {}

    def add(self, block: int, piece: bytes) -> None:
        previous, self._latest[block] = self._latest.get(block, -1), self._file.seek(0, SEEK_END)
        self._file.write(self._LINK.pack(previous, len(piece)) + piece)

    def pieces(self, block: int) -> Iterator[bytes]:
        at = self._latest[block]
        while at >= 0:
            self._file.seek(at)
            at, length = self._LINK.unpack(self._file.read(self._LINK.size))
            yield self._file.read(length)
