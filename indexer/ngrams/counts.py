"""How often each run of up to four lemmas occurs, with no punctuation inside it.

An n-gram's *key* has its lemmas' numbers for digits, and zeros after them if it is shorter than four.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from indexer.ngrams.coding import MARK_BITS, PARTED, CodedText, Codes
from indexer.tallies.packing import Integers
from indexer.tallies.tallying import Counted, tally, totalled

LONGEST = 4
LEMMAS = 55_000  # so that a key fits in 63 bits
PLACE_VALUES = LEMMAS ** np.arange(LONGEST - 1, -1, -1, dtype=np.int64)

# About how many keys are sorted at once. It decides the peak of memory.
KEYS_HELD = 8_000_000

Lemmas = NDArray[np.uint16]  # by number, in which 0 is no lemma, or one too rare to count


def keys_of(rows: Integers) -> Integers:
    return rows.astype(np.int64) @ PLACE_VALUES[: rows.shape[-1]]


def lemmas_in(keys: Integers) -> Lemmas:
    """A row of four for each key."""
    return np.stack([(keys // value % LEMMAS).astype(np.uint16) for value in PLACE_VALUES], axis=-1)


@dataclass(frozen=True)
class Ngrams:
    keys: Integers  # rising
    counts: Integers
    words: int
    fewest: int  # occurrences of any that has more than one word

    def count(self, rows: Integers) -> Integers:
        """Of each row of lemmas. One that was too rare to keep gets 0."""
        keys = keys_of(rows)
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.counts[at], 0)


def runs(codes: Codes, lemma_of: Lemmas) -> list[Lemmas]:
    """Four columns, whose rows are the longest n-gram that starts at each word."""
    lemmas = lemma_of.take(codes >> MARK_BITS)
    continuing = np.pad(lemmas * (codes & PARTED == 0), (0, LONGEST))
    columns = [lemmas]
    for offset in range(1, LONGEST):
        columns.append(continuing[offset : offset + len(lemmas)] * (columns[-1] > 0))
    return columns


def count_ngrams(text: CodedText, lemma_of: Lemmas, fewest: int) -> Ngrams:
    """Every lemma, and the longer n-grams that occur at least `fewest` times. `lemma_of` is by form."""

    def longest(codes: Codes) -> Integers:
        return reduce(lambda keys, column: keys * LEMMAS + column, runs(codes, lemma_of), np.zeros(1, np.int64))

    # Blocks are about equal if the rest of the corpus is like its start. None parts the n-grams of one pair.
    (start,) = islice(text.chunks(), 1)
    ordered = np.sort(longest(start))
    cuts = ordered[:: max(len(ordered) * KEYS_HELD // text.words, 1)] // PLACE_VALUES[1] * PLACE_VALUES[1]
    edges = np.unique([0, *cuts, LEMMAS**LONGEST])

    frequencies = np.bincount(lemma_of, text.frequencies).astype(np.int64)
    kept: list[Counted] = [(np.arange(1, len(frequencies)) * PLACE_VALUES[0], frequencies[1:])]
    for keys, counts in tally(map(longest, text.chunks()), edges, KEYS_HELD):
        for value in PLACE_VALUES[:0:-1]:
            digits, counts = totalled(keys // value, counts)
            keys = digits * value
            frequent = np.flatnonzero(counts >= fewest)
            frequent = frequent[digits[frequent] % LEMMAS > 0]
            kept.append((keys[frequent], counts[frequent]))
    keys, counts = map(np.concatenate, zip(*kept, strict=True))
    order = keys.argsort(kind="stable")
    return Ngrams(keys[order], counts[order], text.words, fewest)
