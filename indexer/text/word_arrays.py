"""Counting and hashing millions of words, without making a Python object of each."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
# Words separated by spaces, and a count for each.
Packed = tuple[bytes, NDArray[np.int64]]

_FIRST_BYTES = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@dataclass(frozen=True)
class WordArray:
    text: bytes
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    heads: Hashes  # each word's first eight bytes
    tails: Hashes  # its last eight, or its head again if it has no more

    def counted(self) -> Packed:
        # Seven words in eight fit in their head, and sorting integers is far faster than hashing strings.
        long = self.ends - self.starts > 8
        short, counts = np.unique(self.heads[~long], return_counts=True)
        text = self.text
        others = Counter([text[a:b] for a, b in zip(self.starts[long].tolist(), self.ends[long].tolist(), strict=True)])
        words = b" ".join([*short.astype("<u8").view("S8").tolist(), *others])
        return words, np.concatenate([counts, np.fromiter(others.values(), np.int64, len(others))])

    def pair_hashes(self) -> Hashes:
        """A hash of each word with the next. Corpora store these, so a change here needs a new mapping version."""
        words = _mix(_mix(self.heads) + self.tails)
        return _mix(words[:-1] * _ODD[1] + words[1:])


def word_array(words: str) -> WordArray:
    """The tokeniser's words, separated by white space."""
    text = words.encode() + b" " * 8
    edges = np.flatnonzero(np.diff(np.frombuffer(text, np.uint8) > ord(" "), prepend=False))
    starts, ends = edges[::2], edges[1::2]
    eights = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    kept = _FIRST_BYTES[np.minimum(ends - starts, 8)]
    return WordArray(text, starts, ends, eights[starts] & kept, eights[np.maximum(starts, ends - 8)] & kept)


def _mix(values: Hashes) -> Hashes:
    values = (values ^ values >> np.uint64(32)) * _ODD[0]
    return values ^ values >> np.uint64(29)


class WordCounts:
    """A running total of packed counts."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)
        self._totals = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, packed: Packed, sign: int = 1) -> None:
        words, counts = packed
        numbers = np.fromiter(map(self._numbers.__getitem__, words.split()), np.intp, len(counts))
        if len(self) > len(self._totals):
            self._totals = np.pad(self._totals, (0, len(self)))
        self._totals[numbers] += sign * counts

    def packed(self) -> Packed:
        return b" ".join(self._numbers), self._totals[: len(self)]
