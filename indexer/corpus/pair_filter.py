"""A Bloom filter of the pairs of adjacent words in a corpus.

Nine perturbations in ten never occur, and the search server is slow to prove it. The filter rules nearly
all of those out first. It never rules out a pair that occurs, so it cannot change a count: text that was
replaced or never committed, and a corpus that outgrows it, only let more questions through.
"""

from collections.abc import Sequence

import numpy as np
import zstandard
from numpy.typing import NDArray

from indexer.stores.postgres import Connection
from indexer.text.word_arrays import Hashes, word_array

# 32 MB, in rows that are compressed and stored only once used. At 100 million words it errs on 1 pair in 170.
_BLOCKS = 4096
_CELLS_A_BLOCK = 1024


class PairFilter:
    """The pairs that a writer has seen."""

    def __init__(self) -> None:
        self._cells = np.zeros((_BLOCKS, _CELLS_A_BLOCK), np.uint64)

    def add(self, hashes: Hashes) -> None:
        known, (cells, bits) = self._cells.reshape(-1), _cells_and_bits(hashes)
        # A cell that is named twice takes only one of the writes, so the rest go again. ufunc.at is far slower.
        while (unset := np.flatnonzero(bits & ~known.take(cells))).size:
            cells, bits = cells[unset], bits[unset]
            known[cells] |= bits

    def merge_into(self, db: Connection, corpus: int) -> None:
        """The caller holds the corpus's writers' lock."""
        used = np.flatnonzero(self._cells.any(axis=1))
        merged = self._cells[used] | _read(db, corpus, used)
        compress = zstandard.ZstdCompressor(level=1).compress
        db.cursor().executemany(
            """INSERT INTO pair_filter VALUES (%s, %s, %b)
               ON CONFLICT (corpus_id, block) DO UPDATE SET bits = excluded.bits""",
            [
                (corpus, block, compress(bits.astype("<u8").tobytes()))
                for block, bits in zip(used.tolist(), merged, strict=True)
            ],
        )


def may_occur(db: Connection, corpus: int, pairs: Sequence[tuple[str, str]]) -> list[bool]:
    cells, bits = _cells_and_bits(word_array(" ".join(map(" ".join, pairs))).pair_hashes()[::2])
    blocks, rows = np.unique(cells // _CELLS_A_BLOCK, return_inverse=True)
    found: list[bool] = (_read(db, corpus, blocks)[rows, cells % _CELLS_A_BLOCK] & bits == bits).tolist()
    return found


def _cells_and_bits(hashes: Hashes) -> tuple[NDArray[np.intp], Hashes]:
    """Each pair sets three bits, all in one cell, so that it costs one visit to memory."""
    one, two, three = (np.uint64(1) << (hashes >> np.uint64(shift) & np.uint64(63)) for shift in (40, 46, 52))
    return (hashes & np.uint64(_BLOCKS * _CELLS_A_BLOCK - 1)).astype(np.intp), one | two | three


def _read(db: Connection, corpus: int, blocks: NDArray[np.intp]) -> Hashes:
    cells = np.zeros((len(blocks), _CELLS_A_BLOCK), np.uint64)
    decompress = zstandard.ZstdDecompressor().decompress
    query = """SELECT place - 1, bits FROM unnest(%s::integer[]) WITH ORDINALITY AS wanted (block, place)
               JOIN pair_filter USING (block) WHERE corpus_id = %s"""
    for row, bits in db.execute(query, [blocks.tolist(), corpus], binary=True):
        cells[row] = np.frombuffer(decompress(bits), "<u8")
    return cells
