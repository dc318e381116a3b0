"""Samples of the windows of very many n-grams, from one reading of the coded text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from indexer.ngrams.coding import OPENS_DOCUMENT, OPENS_SENTENCE, CodedText, Codes
from indexer.ngrams.counts import LONGEST, PLACE_VALUES, Lemmas, runs
from indexer.tallies.packing import Integers

SIDE = 8  # so an n-gram starts at this column of its window
WIDTH = 2 * SIDE + LONGEST

_SLOT_BITS = 24
_CERTAIN = 255


@dataclass(frozen=True)
class Samples:
    """A row for each window, with those of one n-gram together."""

    owners: Integers  # the n-gram's place among those that were asked for
    windows: Codes
    documents: Integers
    ngrams: int

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.owners, minlength=self.ngrams)

    @cached_property
    def starts(self) -> Integers:
        return self.sizes.cumsum() - self.sizes

    def mean(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """For each n-gram, from a value for each window."""
        return np.bincount(self.owners, values, self.ngrams) / self.sizes.clip(1)

    def first(self, ngrams: int) -> "Samples":
        end = self.owners.searchsorted(ngrams)
        return Samples(self.owners[:end], self.windows[:end], self.documents[:end], ngrams)

    def of(self, ngram: int) -> Codes:
        return self.windows[self.starts[ngram] :][: self.sizes[ngram]]


def sample_windows(text: CodedText, lemma_of: Lemmas, keys: Integers, chances: NDArray[np.float64]) -> Samples:
    """Each occurrence of each of the `keys` is taken with that key's chance."""
    # A small hash table rules out most occurrences before the search among the keys, which is slow.
    likeliest = np.zeros(1 << _SLOT_BITS, np.uint8)
    np.maximum.at(likeliest, _slots(keys), np.ceil(chances.clip(max=1) * _CERTAIN).astype(np.uint8))
    rising = keys.argsort()
    ordered = keys[rising]
    random, found, documents_before = np.random.default_rng(0), [], 0
    for codes in text.chunks():
        windows = sliding_window_view(np.pad(codes, (SIDE, WIDTH), constant_values=OPENS_SENTENCE), WIDTH)
        documents = documents_before + np.cumsum(codes & OPENS_DOCUMENT > 0, dtype=np.int32)
        documents_before = documents.max(initial=documents_before)
        draws = random.random(len(codes), np.float32)
        rough_draws = (draws * _CERTAIN).astype(np.uint8)
        ngrams = np.zeros(len(codes), np.int64)
        for column, value in zip(runs(codes, lemma_of), PLACE_VALUES, strict=True):
            ngrams += column * value
            at = np.flatnonzero((rough_draws < likeliest.take(_slots(ngrams))) & (column > 0))
            owners = rising[ordered.searchsorted(ngrams[at]).clip(max=len(keys) - 1)]
            taken = (keys[owners] == ngrams[at]) & (draws[at] < chances[owners])
            found.append((owners[taken].astype(np.int32), windows[at[taken]], documents[at[taken]]))
    return _gathered(found, len(keys))


def _gathered(found: Sequence[tuple[Integers, Codes, Integers]], ngrams: int) -> Samples:
    owners, documents = (np.concatenate([piece[part] for piece in found]) for part in (0, 2))
    order = owners.argsort(kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    # Piece by piece, since the windows are most of what `discover` holds, and joining them first would copy them all.
    windows, start = np.empty((len(order), WIDTH), np.uint32), 0
    for _, piece, _ in found:
        windows[places[start : start + len(piece)]] = piece
        start += len(piece)
    return Samples(owners[order], windows, documents[order], ngrams)


def _slots(keys: Integers) -> Integers:
    return (keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
