"""Reading stored co-occurrence counts.

The matrix is symmetric, with a row for each lemma. Lemmas are numbered from the most frequent, with the stop
words last, so the first n columns are the n most frequent context words, whatever n is.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from indexer.corpus.corpora import Corpus
from indexer.stores.postgres import WORDS, Connection, value, word_lines
from indexer.tallies.packing import Integers, unpack

_ROWS_A_FETCH = 250


@dataclass(frozen=True, slots=True)
class Row:
    """One lemma's counts. They stay packed until they are used, since a batch holds thousands of rows."""

    lemma: str
    packed: bytes

    def counts(self, context_words: int) -> tuple[Integers, Integers]:
        """The context words that it occurs with, by number, and how often."""
        columns, counts = unpack(self.packed)
        end = columns.searchsorted(context_words)
        return columns[:end], counts[:end]

    def counts_with(self, numbers: Integers) -> Integers:
        """How often it occurs with each of these lemmas, be they context words or not."""
        columns, counts = unpack(self.packed)
        at = columns.searchsorted(numbers)
        return np.where(np.append(columns, -1)[at] == numbers, np.append(counts, 0)[at], 0)


@dataclass(frozen=True)
class Contexts:
    """The context words, by number."""

    frequencies: Integers  # how often each occurs
    totals: Integers  # the sum of each one's column


@dataclass(frozen=True)
class Matrix:
    db: Connection
    id: int
    context_words: int

    @cached_property
    def contexts(self) -> Contexts:
        query = "SELECT substr(frequencies, 1, %(bytes)s), substr(totals, 1, %(bytes)s) FROM cooccurrence"
        parameters = {"bytes": 8 * self.context_words, "id": self.id}
        (row,) = self.db.execute(query + " WHERE id = %(id)s", parameters, binary=True)
        return Contexts(*(np.frombuffer(each, "<i8") for each in row))

    def numbers(self, lemmas: Iterable[str]) -> dict[str, int]:
        return dict(self._of(lemmas, "number"))

    def rows(self, lemmas: Iterable[str]) -> dict[str, Row]:
        return {lemma: Row(lemma, packed) for lemma, packed in self._of(lemmas, "counts")}

    def most_frequent(self, limit: int) -> Iterator[list[Row]]:
        """The rows of the most frequent lemmas that are not stop words, a few at a time."""
        limit = min(limit, value(self.db, "SELECT length(totals) / 8 FROM cooccurrence WHERE id = %s", [self.id]))
        query = """SELECT lemma, counts FROM cooccurrence_row
                   WHERE matrix_id = %s AND number >= %s AND number < %s ORDER BY number"""
        for start in range(0, limit, _ROWS_A_FETCH):
            span = [self.id, start, min(start + _ROWS_A_FETCH, limit)]
            yield [Row(*row) for row in self.db.execute(query, span, binary=True)]

    def _of(self, lemmas: Iterable[str], column: str) -> list[tuple[Any, ...]]:
        query = f"SELECT lemma, {column} FROM {WORDS} JOIN cooccurrence_row ON lemma = word WHERE matrix_id = %s"
        return self.db.execute(query, [word_lines(lemmas), self.id], binary=True).fetchall()


def find_matrix(db: Connection, corpus: Corpus, window: int) -> int | None:
    """The id of the counts for the corpus as it stands, if they are built."""
    query = "SELECT id FROM cooccurrence WHERE corpus_id = %s AND state = %s AND window_words = %s"
    return value(db, query, [corpus.id, corpus.state, window])


def open_matrix(db: Connection, corpus: Corpus, window: int, context_words: int) -> Matrix | None:
    found = find_matrix(db, corpus, window)
    return None if found is None else Matrix(db, found, context_words)
