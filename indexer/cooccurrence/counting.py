"""Counting the pairs of words within a window of each other, in memory that does not grow with the corpus.

A pair's *cell* is its first word's number times the size of the vocabulary, plus its second word's number.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, repeat

import numpy as np

from indexer.batching import batched
from indexer.tallies.packing import Integers
from indexer.tallies.tallying import Counted, tally
from indexer.text.passages import PASSAGE_WORDS, Passage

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
    chunks = batched(passages, 1 + CELLS_HELD // (2 * window * PASSAGE_WORDS))
    blocks = tally((_cells(chunk, numbers, size, window) for chunk in chunks), edges * size, CELLS_HELD)
    for (cells, totals), (first, last) in zip(blocks, pairwise(edges), strict=True):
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
