"""Sets of word vectors in pgvector."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.errors import InputError
from indexer.formats.files import stem
from indexer.formats.fingerprints import ledger_path
from indexer.formats.records import Skipped
from indexer.formats.skips import SkipCounter
from indexer.formats.vectors import WordVector, read_vectors
from indexer.lexical.copying import Target, background_copy, batches
from indexer.lexical.locks import loading
from indexer.names import checked_name, choose, unknown
from indexer.progress import say
from indexer.stores.postgres import WORDS, Connection, require_writing, value, word_lines
from indexer.text.tokens import fold

BUILT_IN = "en_core_web_lg"

_MAX_WORDS_CACHED = 400_000
# A binary COPY names no types, so a vector goes as the bytes that pgvector reads.
_WORD_VECTORS = Target("word_vector", {"set_id": "int8", "word": "text", "rank": "int4", "vector": "bytea"})

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class VectorSet:
    id: int
    name: str
    words: int
    dimensions: int
    created_at: datetime  # A store that is restored from a backup gives out its later ids again.


@dataclass(frozen=True)
class VectorsSummary:
    vectors: str
    words: int
    dimensions: int
    skipped_records: int
    skipped_at: list[str]  # the first few, as FILE:LINE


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
    with loading(db):
        if not choose_vectors(db, name):
            from indexer.starter.vectors import default_vectors

            say("Loading the default word vectors into Postgres, once.")
            _load(db, BUILT_IN, default_vectors(data_folder), Path(BUILT_IN))


def load_file(db: Connection, path: Path, name: str | None, *, format: str | None) -> VectorsSummary:
    return _load(db, checked_name(name or stem(path), "vector set"), read_vectors(path, format=format), path)


def _load(db: Connection, name: str, entries: Iterable[WordVector | Skipped], path: Path) -> VectorsSummary:
    """Load a set whole or not at all, in place of any of that name."""
    skips = SkipCounter(path)
    with loading(db):
        with db.transaction():
            replaced = _delete(db, name)
            query = "INSERT INTO vector_set (name, path) VALUES (%s, %s) RETURNING id"
            set_id = value(db, query, [name, ledger_path(path)])
            words, dimensions = _copy(db, set_id, entries, skips)
            if not words:
                raise InputError(f"{path} holds no vectors. Each line needs a word and its numbers.")
            db.execute("UPDATE vector_set SET words = %s, dimensions = %s WHERE id = %s", [words, dimensions, set_id])
            db.execute("ANALYZE word_vector (set_id, word)")
        _drop_indexes(db, replaced)
    return VectorsSummary(name, words, dimensions, skips.count, skips.first)


def _copy(db: Connection, set_id: int, entries: Iterable[WordVector | Skipped], skips: SkipCounter) -> tuple[int, int]:
    """Words are case-folded, like all text. Of "Apple" and "apple" the latter wins, and otherwise the first."""
    kept: dict[str, int] = {}  # a word's rank, negative while a lower-case entry may still replace it
    replaced, rank, dimensions = [], 0, 0
    with background_copy(db) as copy:
        for batch in batches(entries, lambda entry: entry[1].nbytes, copy, skips, ("set_id", set_id)):
            rows = []
            for written, vector in batch:
                rank, dimensions = rank + 1, len(vector)
                word = folded(written)
                if word in kept:
                    if kept[word] > 0 or word != written:
                        continue
                    replaced.append(-kept[word])
                kept[word] = rank if word == written else -rank
                rows.append((set_id, word, rank, _pack(vector)))
            copy(_WORD_VECTORS, rows)
    if replaced:
        query = "DELETE FROM word_vector WHERE set_id = %s AND rank IN (SELECT unnest(%b::integer[]))"
        db.execute(query, [set_id, replaced])
    return len(kept), dimensions


def folded(word: str) -> str:
    return fold(word).replace("’", "'")


def drop_vectors(db: Connection, name: str) -> None:
    with loading(db):
        with db.transaction():
            if not (dropped := _delete(db, name)):
                raise unknown(name, "vector set", [name for (name,) in db.execute("SELECT name FROM vector_set")])
        _drop_indexes(db, dropped)


def _delete(db: Connection, name: str) -> int | None:
    set_id: int | None = value(db, "DELETE FROM vector_set WHERE name = %s RETURNING id", [name])
    if set_id:
        db.execute("DELETE FROM word_vector WHERE set_id = %s", [set_id])
        db.execute("DELETE FROM candidate_vector WHERE set_id = %s", [set_id])
    return set_id


def _drop_indexes(db: Connection, set_id: int | None) -> None:
    """After the commit and concurrently, because a plain drop would lock out everyone who scores."""
    for kind in ("word", "candidate") if set_id else ():
        db.execute(f"DROP INDEX CONCURRENTLY IF EXISTS hnsw_{kind}_{set_id}")


def _pack(vector: Vector) -> bytes:
    return struct.pack(">HH", len(vector), 0) + vector.astype(">f4").tobytes()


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
            rows: dict[str, bytes] = dict(
                db.execute(query, [word_lines(missing), vector_set.id], binary=True).fetchall()
            )
            fetched = dict.fromkeys(missing, np.zeros(vector_set.dimensions, np.float32))
            if rows:
                fetched.update(zip(rows, unpack(b"".join(rows.values()), len(rows)), strict=True))
            known.update(fetched)
        return np.array([known[word] for word in words], np.float32).reshape(len(words), vector_set.dimensions)
