"""The co-occurrence space: each lemma as a vector of weighted counts."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from indexer.cooccurrence.matrix import Matrix, Row
from indexer.tallies.packing import Integers
from scorer.arithmetic import Floats, unit
from scorer.cooccurrence.weightings import WEIGHTINGS, Margins

# Nearest neighbours are sought among this many of the most frequent lemmas.
CANDIDATES = 10_000
_CELLS_CACHED = 40_000_000


class Space:
    def __init__(self, matrix: Matrix, corpus_words: int, weighting: str) -> None:
        self._matrix, self._weigh = matrix, WEIGHTINGS[weighting]
        self._margins = Margins(matrix.contexts, corpus_words)
        self._dimensions = len(matrix.contexts.frequencies)
        self.rows: dict[str, Row] = {}
        self._vectors: dict[str, Floats] = {}  # the most recently used last

    def load(self, lemmas: Iterable[str]) -> None:
        """Add to `rows` those of these lemmas that the corpus has."""
        self.rows |= self._matrix.rows(set(lemmas) - self.rows.keys())

    def vector(self, lemma: str) -> Floats:
        """A loaded lemma's vector, at length 1."""
        if (vector := self._vectors.pop(lemma, None)) is None:
            columns, weights = self._weighted(self.rows[lemma])
            vector = np.zeros(self._dimensions, np.float32)
            vector[columns] = weights
        if len(self._vectors) * self._dimensions > _CELLS_CACHED:
            del self._vectors[next(iter(self._vectors))]
        self._vectors[lemma] = vector
        return vector

    def nearest(self, lemmas: Sequence[str], k: int) -> dict[str, list[tuple[str, float]]]:
        """For each loaded lemma, the k others with the highest cosines, and those cosines."""
        if not lemmas or not self._dimensions:
            return {lemma: [] for lemma in lemmas}
        wanted = np.column_stack([self.vector(lemma) for lemma in lemmas])
        candidates: list[str] = []
        cosines = []
        for rows in self._matrix.most_frequent(CANDIDATES):
            candidates += (row.lemma for row in rows)
            columns, weights = zip(*map(self._weighted, rows), strict=True)
            starts = np.cumsum([0, *map(len, columns)])
            block = csr_array((np.concatenate(weights), np.concatenate(columns), starts), (len(rows), len(wanted)))
            # A sparse product adds in one order whatever the batch holds. A dense one would not.
            # By columns, it reads `wanted` in order.
            cosines.append(block.tocsc() @ wanted)
        return {
            lemma: [
                (candidates[other], float(own[other]))
                for other in np.argsort(-own, kind="stable")[: k + 1]
                if own[other] > 0 and candidates[other] != lemma
            ][:k]
            for lemma, own in zip(lemmas, np.concatenate(cosines).T, strict=True)
        }

    def _weighted(self, row: Row) -> tuple[Integers, Floats]:
        columns, counts = row.counts(self._dimensions)
        weights = self._weigh(counts, columns, self._margins)
        return columns, unit(weights)
