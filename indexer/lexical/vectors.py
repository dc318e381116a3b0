"""Sets of word vectors in pgvector, and the candidates' vectors that are derived from each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.errors import InputError
from indexer.names import checked_name, choose, unknown
from indexer.progress import progress_bar, say
from indexer.stores.postgres import WORDS, Connection, listed, locked, require_writing, value
from indexer.text.tokens import fold

BUILT_IN = "en_core_web_lg"
# Loads of KBs and of vectors take turns, so that every candidate has its vector in every set.
LOADING_LOCK = "lexical"

_MAX_DIMENSIONS = 16_000  # pgvector's
_MAX_WORD_CHARACTERS = 500
_MAX_WORDS_CACHED = 400_000

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class VectorSet:
    id: int
    name: str
    words: int
    dimensions: int
    created_at: datetime  # after a restore, the id alone can be another set's


def choose_vectors(db: Connection, name: str | None) -> VectorSet | None:
    """None stands for the built-in set, when that is wanted and not yet installed."""
    rows = db.execute("SELECT id, name, words, dimensions, created_at FROM vector_set")
    sets = {row[1]: VectorSet(*row) for row in rows}
    names = sorted({*sets, BUILT_IN})
    return sets.get(choose(name, "vector set", names, built_in=BUILT_IN, option="--vectors") or "")


def ensure_vectors(db: Connection, name: str | None, data_folder: Path) -> None:
    if choose_vectors(db, name):
        return
    require_writing(db, "The default word vectors")
    with locked(db, LOADING_LOCK):
        if not choose_vectors(db, name):
            from indexer.starter.vectors import default_vectors

            say("Loading the default word vectors into Postgres, once.")
            load_vectors(db, BUILT_IN, default_vectors(data_folder))


def load_vectors(db: Connection, name: str, entries: Iterable[tuple[str, Vector]]) -> VectorSet:
    """Load a set whole or not at all, in place of any of that name."""
    with locked(db, LOADING_LOCK), db.transaction():
        _delete(db, checked_name(name, "vector set"))
        set_id = value(db, "INSERT INTO vector_set (name) VALUES (%s) RETURNING id", [name])
        words, dimensions = _copy(db, set_id, entries)
        if not words:
            raise InputError("The file holds no vectors. Each line needs a word and its numbers.")
        db.execute("UPDATE vector_set SET words = %s, dimensions = %s WHERE id = %s", [words, dimensions, set_id])
        db.execute("ANALYZE word_vector")
        embed_candidates(db, vector_set=set_id)
        return VectorSet(set_id, name, words, dimensions, value(db, "SELECT now()"))


def _copy(db: Connection, set_id: int, entries: Iterable[tuple[str, Vector]]) -> tuple[int, int]:
    """Words are case-folded, like all text. Of "Apple" and "apple" the latter wins, and otherwise the first."""
    from pgvector.psycopg import register_vector

    register_vector(db)
    kept: dict[str, int] = {}  # a word's rank, negative while a lower-case entry may still replace it
    replaced, dimensions = [], 0
    with (
        progress_bar("Loading vectors", total=None, unit=" words") as bar,
        db.cursor().copy("COPY word_vector (set_id, word, rank, vector) FROM STDIN (FORMAT binary)") as copy,
    ):
        copy.set_types(["bigint", "text", "integer", "vector"])
        for rank, (written, vector) in enumerate(entries, 1):
            bar.update()
            if (dimensions := len(vector)) > _MAX_DIMENSIONS:
                raise InputError(f"A vector has at most {_MAX_DIMENSIONS:,} dimensions; these have {dimensions:,}.")
            word = fold(written).replace("’", "'")
            if len(word) > _MAX_WORD_CHARACTERS or "\0" in word:
                continue
            if word in kept:
                if kept[word] > 0 or word != written:
                    continue
                replaced.append(-kept[word])
            kept[word] = rank if word == written else -rank
            copy.write_row((set_id, word, rank, vector))
    if replaced:
        db.execute("DELETE FROM word_vector WHERE set_id = %s AND rank = ANY(%s::integer[])", [set_id, replaced])
    return len(kept), dimensions


def embed_candidates(db: Connection, *, file: int | None = None, vector_set: int | None = None) -> None:
    """Give the candidates of a new KB file, or all candidates in a new set, the mean of their words' vectors."""
    db.execute(
        """INSERT INTO candidate_vector (candidate_id, set_id, vector)
           SELECT c.id, s.id, mean FROM candidate c, vector_set s,
                LATERAL (SELECT avg(vector) AS mean
                         FROM unnest(string_to_array(c.words, ' ')) AS own (word)
                         JOIN word_vector w ON w.set_id = s.id AND w.word = own.word) means
           WHERE c.file_id = coalesce(%s, c.file_id) AND s.id = coalesce(%s, s.id) AND mean IS NOT NULL""",
        [file, vector_set],
        prepare=False,
    )


def drop_vectors(db: Connection, name: str) -> None:
    with locked(db, LOADING_LOCK), db.transaction():
        if not _delete(db, name):
            raise unknown(name, "vector set", [name for (name,) in db.execute("SELECT name FROM vector_set")])


def _delete(db: Connection, name: str) -> bool:
    if set_id := value(db, "DELETE FROM vector_set WHERE name = %s RETURNING id", [name]):
        db.execute("DELETE FROM word_vector WHERE set_id = %s", [set_id])
        db.execute("DELETE FROM candidate_vector WHERE set_id = %s", [set_id])
    return bool(set_id)


def unpack(packed: bytes, rows: int) -> Vector:
    """Rows of `vector_send`: four bytes of header, then big-endian floats."""
    return np.frombuffer(packed, ">f4").reshape(rows, -1)[:, 1:].astype(np.float32)


class VectorCache:
    """The vectors that this process has fetched. A set never changes: loading it again makes another."""

    def __init__(self) -> None:
        self._sets: dict[VectorSet, dict[str, Vector]] = {}

    def matrix(self, db: Connection, vector_set: VectorSet, words: Sequence[str]) -> Vector:
        """A row a word, of zeros if the set lacks it."""
        if sum(map(len, list(self._sets.values()))) > _MAX_WORDS_CACHED:
            self._sets = {}
        known = self._sets.setdefault(vector_set, {})
        if missing := [word for word in words if word not in known]:
            query = f"SELECT word, vector_send(vector) FROM {WORDS} JOIN word_vector USING (word) WHERE set_id = %s"
            rows: dict[str, bytes] = dict(db.execute(query, [listed(missing), vector_set.id], binary=True).fetchall())
            fetched = dict.fromkeys(missing, np.zeros(vector_set.dimensions, np.float32))
            if rows:
                fetched.update(zip(rows, unpack(b"".join(rows.values()), len(rows)), strict=True))
            known.update(fetched)
        return np.array([known[word] for word in words], np.float32).reshape(len(words), vector_set.dimensions)
