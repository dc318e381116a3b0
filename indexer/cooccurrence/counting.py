"""Counting the pairs of words within a window of each other, in memory that does not grow with the corpus.

A pair's *cell* is its first word's number times the size of the vocabulary, plus its second word's number.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, repeat
from os import SEEK_END
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from indexer.cooccurrence.packing import Integers, pack, unpack
from indexer.text.passages import PASSAGE_WORDS, Passage

Counted = tuple[Integers, Integers]  # rising cells or columns, and the count at each

# About how many cells are sorted at once. It decides the peak of memory.
CELLS_HELD = 12_000_000
_UNKNOWN = -1


def count_rows(
    passages: Iterator[Passage], numbers: Mapping[str, int], frequencies: Integers, window: int
) -> Iterator[Counted]:
    """For each lemma in turn, the lemmas near it and how often. `numbers` gives each written form's lemma."""
    size = len(frequencies)
    # A block of rows ends where it could outgrow what may be held.
    most_cells = np.minimum(2 * window * frequencies, size).cumsum()
    edges = np.array([*np.flatnonzero(np.diff(most_cells // CELLS_HELD, prepend=-1)), size])
    with TemporaryFile() as file:  # it has no name, so a kill leaves nothing behind
        spool = _Spool(file)
        while chunk := list(islice(passages, 1 + CELLS_HELD // (2 * window * PASSAGE_WORDS))):
            cells, counts = np.unique(_cells(chunk, numbers, size, window), return_counts=True)
            for block, (start, end) in enumerate(pairwise(cells.searchsorted(edges * size))):
                spool.add(block, pack(cells[start:end], counts[start:end]))
        for block, (first, last) in enumerate(pairwise(edges)):
            cells, totals = _summed(map(unpack, spool.pieces(block)))
            for start, end in pairwise(cells.searchsorted(np.arange(first, last + 1) * size)):
                yield cells[start:end] % size, totals[start:end]


def _cells(passages: Sequence[Passage], numbers: Mapping[str, int], size: int, window: int) -> Integers:
    """A cell for each time that two words of one sentence are near, in both orders."""
    found: list[int] = []
    lengths: list[int] = []
    run_on: list[int] = []
    for passage in passages:
        start = len(found)
        for words in map(str.split, passage["sentences"]):
            found += map(numbers.get, words, repeat(_UNKNOWN))
            lengths.append(len(words))
        if "words" in passage:
            run_on += range(start + passage["words"], len(found))
    lemmas, sentences = np.array(found, np.int64), np.arange(len(lengths)).repeat(lengths)
    known = lemmas != _UNKNOWN
    # A pair belongs to the passage that owns its first word. The next passage owns those that run on.
    opens_pairs = known.copy()
    opens_pairs[run_on] = False
    cells = []
    for gap in range(1, window + 1):
        paired = opens_pairs[:-gap] & known[gap:] & (sentences[:-gap] == sentences[gap:])
        left, right = lemmas[:-gap][paired], lemmas[gap:][paired]
        cells += [left * size + right, right * size + left]
    return np.concatenate(cells)


def _summed(pieces: Iterable[Counted]) -> Counted:
    held: list[Counted] = []
    waiting = 0
    for piece in pieces:
        held.append(piece)
        if (waiting := waiting + len(piece[0])) > CELLS_HELD:
            held, waiting = [_merged(held)], 0
    return _merged(held)


def _merged(pieces: Sequence[Counted]) -> Counted:
    cells, counts = map(np.concatenate, zip(*pieces, strict=True))
    order = cells.argsort(kind="stable")  # which merges sorted runs
    cells = cells[order]
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    return cells[starts], np.add.reduceat(counts[order], starts)


class _Spool:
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
