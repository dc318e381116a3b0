"""Texts as arrays of word numbers, so that the arithmetic on many of them is one sparse product."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from indexer.snapshot import Snapshot
from scorer.arithmetic import Floats

Numbers = NDArray[np.int32]


@dataclass(frozen=True)
class Bags:
    """Several texts: text i is `words[ends[i]:ends[i + 1]]`."""

    words: Numbers
    ends: Numbers

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __add__(self, other: "Bags") -> "Bags":
        return Bags(
            np.concatenate([self.words, other.words]),
            np.concatenate([self.ends, self.ends[-1] + other.ends[1:]]),
        )

    def shares(self, counted: NDArray[np.bool_]) -> csr_array:
        """A row a text, holding each word's share of those of its words that count."""
        kept = counted[self.words]
        ends = np.concatenate([[0], np.cumsum(kept)])[self.ends]
        lengths = np.diff(ends)
        shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
        return csr_array((shares, self.words[kept], ends.astype(np.int32)), shape=(len(self), len(counted)))


class Vocabulary:
    """Numbers the words of one batch, and fetches what the stores know of them when that is asked for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._vectors: Floats = np.empty((0, 0), np.float32)
        self._has_vector = np.empty(0, np.bool_)
        self._rarity: Floats = np.empty(0)

    def bags(self, texts: Iterable[Sequence[str]]) -> Bags:
        words: list[str] = []
        ends = [0]
        for text in texts:
            words += text
            ends.append(len(words))
        return Bags(np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words)), np.array(ends, np.int32))

    def embeddings(self, bags: Bags) -> Floats:
        """For each text, the mean of its words' vectors. Words without one are left out."""
        if (new := self._after(len(self._vectors))) or not self._vectors.size:
            vectors = self._snapshot.vectors(new)
            self._vectors = np.concatenate([self._vectors, vectors]) if self._vectors.size else vectors
            self._has_vector = np.concatenate([self._has_vector, vectors.any(axis=1)])
        return (bags.shares(self._has_vector) @ self._vectors).astype(np.float64)

    def tf_idf(self, bags: Bags) -> csr_array:
        """For each text, each word's share of it times the word's rarity in the corpus."""
        if new := self._after(len(self._rarity)):
            self._rarity = np.concatenate([self._rarity, [*self._snapshot.reader.rarity(new).values()]])
        lengths = np.diff(bags.ends)
        weights = self._rarity[bags.words] / np.repeat(lengths, lengths)
        columns, positions = np.unique(bags.words, return_inverse=True)
        rows = csr_array((weights, positions, bags.ends.copy()), shape=(len(bags), len(columns)))
        rows.sum_duplicates()
        return rows

    def _after(self, known: int) -> list[str]:
        return list(islice(self._numbers, known, None)) if known < len(self._numbers) else []
