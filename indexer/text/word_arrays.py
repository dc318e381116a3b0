"""Counting and hashing millions of words, without making a Python object of each."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

Offsets = NDArray[np.intp]
Hashes = NDArray[np.uint64]
# Words separated by spaces, and a count for each.
Packed = tuple[bytes, NDArray[np.int64]]

# Lets eight bytes be read from wherever a word starts.
PADDING = 8

_FIRST_BYTES = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@dataclass(frozen=True)
class WordArray:
    text: bytes  # UTF-8, which ends in PADDING spaces
    starts: Offsets
    ends: Offsets

    @cached_property
    def heads(self) -> Hashes:
        return heads_of(self.text, self.starts, self.ends)

    @cached_property
    def tails(self) -> Hashes:
        """Each word's last eight bytes, or its head again if it has no more."""
        tails, long = self.heads.copy(), np.flatnonzero(self.ends - self.starts > 8)
        tails[long] = _eights(self.text)[self.ends[long] - 8]
        return tails

    @cached_property
    def hashes(self) -> Hashes:
        """What corpora store depends on these, so a change here or in `pair_hashes` needs a new mapping version."""
        return _mix(_mix(self.heads) + self.tails)

    def pair_hashes(self) -> Hashes:
        """A hash of each word with the next."""
        return _mix(self.hashes[:-1] * _ODD[1] + self.hashes[1:])


def word_array(words: str) -> WordArray:
    """The tokeniser's words, separated by white space."""
    text = words.encode() + b" " * PADDING
    edges = np.flatnonzero(np.diff(np.frombuffer(text, np.uint8) > ord(" "), prepend=False))
    return WordArray(text, edges[::2], edges[1::2])


def heads_of(text: bytes | memoryview, starts: Offsets, ends: Offsets) -> Hashes:
    """The first eight bytes of each of these stretches."""
    return _eights(text)[starts] & _FIRST_BYTES.take(ends - starts, mode="clip")


def spread(starts: Offsets, lengths: Offsets) -> Offsets:
    """Every offset within these stretches, one stretch after another."""
    offsets = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


def _eights(text: bytes | memoryview) -> Hashes:
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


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
