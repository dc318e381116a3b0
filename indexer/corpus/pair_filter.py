"""A Bloom filter of the pairs of adjacent words in a corpus.

Nine perturbations in ten never occur, and the search server is slow to prove it. The filter rules nearly
all of those out first. It never rules out a pair that occurs, so it cannot change a count: text that was
replaced or never committed, and a corpus that outgrows it, only let more questions through.

It grows by layers of one size, so a writer's memory and the cost of a checkpoint do not grow with the corpus.
Pairs go into the newest layer until that is full, and a pair may occur if any layer has it.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import zstandard
from numpy.typing import NDArray

from indexer.stores.postgres import Connection, value
from indexer.text.word_arrays import Hashes, word_array

# A layer is 32 MB, in rows that are compressed and stored only once used.
_BLOCKS = 4096
_CELLS_A_BLOCK = 1024
# The share of its bits that are set when a layer is full. It then holds some 150 million words of English, and
# errs on 1 pair in 90.
_FULL = 0.2
# With more, the filter would cost more to read than it saves. It is then neither read nor written.
_MAX_LAYERS = 32
_BLOCKS_AT_ONCE = 512
# A batch of phrases reads nearly all of each layer. So a reader keeps this many, until the corpus changes.
_MOST_LAYERS_KEPT = 12


class PairFilter:
    """The pairs that a writer has seen and has yet to store."""

    def __init__(self) -> None:
        self._cells = np.zeros((_BLOCKS, _CELLS_A_BLOCK), np.uint64)

    def add(self, hashes: Hashes) -> None:
        known, (cells, bits) = self._cells.reshape(-1), _cells_and_bits(hashes)
        # A cell that is named twice takes only one of the writes, so the rest go again. ufunc.at is far slower.
        while (unset := np.flatnonzero(bits & ~known.take(cells))).size:
            cells, bits = cells[unset], bits[unset]
            known[cells] |= bits

    def merge_into(self, db: Connection, corpus: int) -> None:
        """The caller keeps other writers from merging meanwhile."""
        used = np.flatnonzero(self._cells.any(axis=1))
        if used.size and (layers := _layers(db, corpus)) <= _MAX_LAYERS:
            layer = layers - 1 if layers and not _is_full(db, corpus, layers - 1) else layers
            # One row is enough to show that the corpus has outgrown the filter.
            used = used if layer < _MAX_LAYERS else used[:1]
            for blocks in np.array_split(used, -(-len(used) // _BLOCKS_AT_ONCE)):
                rows = blocks + layer * _BLOCKS
                _write(db, corpus, rows, self._cells[blocks] | _read(db, corpus, rows))

    def clear(self) -> None:
        """Once a merge is committed, so that what one layer holds does not fill the next too."""
        self._cells.fill(0)


def may_occur(db: Connection, corpus: int, pairs: Sequence[tuple[str, str]]) -> list[bool]:
    if not pairs or (layers := _layers(db, corpus)) > _MAX_LAYERS:
        return [True] * len(pairs)
    cells, bits = _cells_and_bits(word_array(" ".join(map(" ".join, pairs))).pair_hashes()[::2])
    blocks, rows = np.unique(cells // _CELLS_A_BLOCK, return_inverse=True)
    found = np.zeros(len(pairs), np.bool_)
    ((index, state),) = db.execute("SELECT search_index, state FROM corpus WHERE id = %s", [corpus])
    kept = _kept_layers(index, state)
    for layer in range(layers):
        if layer not in kept and layer < _MOST_LAYERS_KEPT and len(blocks) > _BLOCKS // 2:
            kept[layer] = _read(db, corpus, np.arange(_BLOCKS) + layer * _BLOCKS)
        if layer in kept:
            found |= kept[layer].take(cells) & bits == bits
        else:
            found |= _read(db, corpus, blocks + layer * _BLOCKS)[rows, cells % _CELLS_A_BLOCK] & bits == bits
    answers: list[bool] = found.tolist()
    return answers


@lru_cache(2)
def _kept_layers(search_index: str, state: int) -> dict[int, Hashes]:
    """A corpus's index has a name that no other corpus, in any store, has or had. A commit raises its state."""
    return {}


def _cells_and_bits(hashes: Hashes) -> tuple[NDArray[np.intp], Hashes]:
    """Each pair sets three bits, all in one cell, so that it costs one visit to memory."""
    one, two, three = (np.uint64(1) << (hashes >> np.uint64(shift) & np.uint64(63)) for shift in (0, 6, 12))
    return (hashes // np.uint64(2**64 // (_BLOCKS * _CELLS_A_BLOCK))).astype(np.intp), one | two | three


def _layers(db: Connection, corpus: int) -> int:
    last: int | None = value(db, "SELECT max(block) FROM pair_filter WHERE corpus_id = %s", [corpus])
    return 0 if last is None else last // _BLOCKS + 1


def _is_full(db: Connection, corpus: int, layer: int) -> bool:
    """Pairs fall evenly, so one block stands for all."""
    cells = _read(db, corpus, np.array([layer * _BLOCKS]))
    return bool(np.unpackbits(cells.view(np.uint8)).mean() > _FULL)


def _write(db: Connection, corpus: int, blocks: NDArray[np.intp], cells: Hashes) -> None:
    compress = zstandard.ZstdCompressor(level=1).compress
    db.execute(
        """INSERT INTO pair_filter SELECT %s, * FROM unnest(%s::integer[], %b::bytea[])
           ON CONFLICT (corpus_id, block) DO UPDATE SET bits = excluded.bits""",
        [corpus, blocks.tolist(), [compress(bits.astype("<u8").tobytes()) for bits in cells]],
    )


def _read(db: Connection, corpus: int, blocks: NDArray[np.intp]) -> Hashes:
    cells = np.zeros((len(blocks), _CELLS_A_BLOCK), np.uint64)
    decompress = zstandard.ZstdDecompressor().decompress
    query = """SELECT place - 1, bits FROM unnest(%s::integer[]) WITH ORDINALITY AS wanted (block, place)
               JOIN pair_filter USING (block) WHERE corpus_id = %s"""
    for row, bits in db.execute(query, [blocks.tolist(), corpus], binary=True):
        cells[row] = np.frombuffer(decompress(bits), "<u8")
    return cells
