"""The ledger in Postgres, which decides what a corpus holds.

A file's content is a *version*: loading, then committed, then retired when no path holds it any more.
A version is written in *parts*, each of which is flushed at a checkpoint or else abandoned. Queries see
the flushed parts of committed versions, and nothing else that the search server may hold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import zstandard

from indexer.corpus import passage_index
from indexer.corpus.agreement import KEPT, checked_parts, count_passages
from indexer.corpus.corpora import Corpus, readers_lock
from indexer.corpus.pair_filter import PairFilter
from indexer.errors import StoreError
from indexer.formats.records import Skipped
from indexer.stores.postgres import Connection, copy_rows, locked, value
from indexer.stores.search import SearchServer
from indexer.text.word_arrays import Packed, WordCounts

# Bounds the memory that adding up word counts takes.
_MAX_WORDS_HELD = 1_500_000


@dataclass
class Part:
    """A stretch of one version, on its way to the search server."""

    id: int
    version: int
    sections: int = 0
    passages: int = 0
    words: int = 0
    word_counts: bytes = b""
    documents: list[tuple[Any, ...]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def keep_counts(self, packed: Packed) -> None:
        """They are kept so that they can be subtracted when the version is retired."""
        words, counts = packed
        self.words = int(counts.sum())
        self.word_counts = zstandard.compress(words + b"\n" + counts.astype("<i8").tobytes())


@dataclass(frozen=True)
class FileAtPath:
    path: str
    signature: str  # changes whenever the file may have
    version: int


class Ledger:
    """One corpus's entries, for the process that holds its writers' lock."""

    def __init__(self, db: Connection, search: SearchServer, corpus: Corpus) -> None:
        self._db, self._search, self._corpus = db, search, corpus

    def at_path(self, path: str) -> FileAtPath | None:
        query = "SELECT path, signature, version_id FROM file_path WHERE corpus_id = %s AND path = %s"
        row = self._db.execute(query, [self._corpus.id, path]).fetchone()
        return FileAtPath(*row) if row else None

    def committed(self, digest: str) -> int | None:
        query = "SELECT id FROM file_version WHERE corpus_id = %s AND digest = %s AND status = 'committed'"
        return value(self._db, query, [self._corpus.id, digest])

    def options(self, version: int) -> str:
        return value(self._db, "SELECT options FROM file_version WHERE id = %s", [version])

    def begin(self, path: str, digest: str, options: str) -> tuple[int, int]:
        """The version to load this content as, and how many of its sections an earlier attempt flushed."""
        resumed = self._db.execute(
            """SELECT id, (SELECT coalesce(sum(sections), 0)::bigint FROM part WHERE version_id = v.id AND flushed)
               FROM file_version v WHERE corpus_id = %s AND digest = %s AND options = %s AND status = 'loading'""",
            [self._corpus.id, digest, options],
        ).fetchone()
        query = "INSERT INTO file_version (corpus_id, path, digest, options) VALUES (%s, %s, %s, %s) RETURNING id"
        return resumed or (value(self._db, query, [self._corpus.id, path, digest, options]), 0)

    def open_part(self, version: int) -> Part:
        return Part(value(self._db, "INSERT INTO part (version_id) VALUES (%s) RETURNING id", [version]), version)

    def give_up(self, version: int) -> None:
        self._db.execute("UPDATE file_version SET status = 'retired' WHERE id = %s", [version])

    def checkpoint(self, parts: Sequence[Part], pairs: PairFilter) -> None:
        """Make these parts durable in both stores, so that no rerun has to write them again."""
        self._search.flush(self._corpus.search_index)
        sent = sum(part.passages for part in parts)
        found = count_passages(self._search, self._corpus, passage_index.in_parts([part.id for part in parts]))
        if found != sent:
            raise StoreError(
                f"The search server kept {found:,} of the last {sent:,} passages; it may have restarted. "
                "Run the same command again to finish."
            )
        with self._db.transaction(), self._db.cursor() as cursor:
            cursor.executemany(
                """UPDATE part SET flushed = true, sections = %s, documents = %s, passages = %s, words = %s,
                                   word_counts = %b WHERE id = %s""",
                [(p.sections, len(p.documents), p.passages, p.words, p.word_counts, p.id) for p in parts],
            )
            cursor.executemany(
                "INSERT INTO skipped_record VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
                [(part.version, record.position, record.reason) for part in parts for record in part.skipped],
            )
            documents = ((part.version, *document) for part in parts for document in part.documents)
            copy_rows(self._db, "document (version_id, number, id, title, url, fields)", documents)
            pairs.merge_into(self._db, self._corpus.id)
        self._db.execute("VACUUM pair_filter")  # each checkpoint rewrites all of it

    def commit(self, files: Sequence[FileAtPath], *, prune: bool) -> int:
        """In one step, show these flushed files to queries, and hide what their paths held before.

        `prune` also hides the files that are no longer on disk. Returns how many those were.
        """
        db, corpus = self._db, self._corpus.id
        checked_parts(db, self._search, self._corpus, KEPT)
        with db.transaction():
            self._record_paths(files)
            pruned = self._forget_missing("corpus_id = %s", corpus) if prune else 0
            added = self._change_status("loading", "committed", "id = ANY(%s)", [file.version for file in files])
            self._change_status("loading", "retired", "path = ANY(%s)", [file.path for file in files])
            unheld = "NOT EXISTS (SELECT FROM file_path WHERE version_id = v.id)"
            removed = self._change_status("committed", "retired", unheld)
            if added or removed:
                self._add(added, 1)
                self._add(removed, -1)
                db.execute("UPDATE corpus SET state = state + 1 WHERE id = %s", [corpus])
                db.execute("DELETE FROM phrase_count WHERE corpus_id = %s", [corpus])
                db.execute("DELETE FROM perturbation_count WHERE corpus_id = %s", [corpus])
                db.execute("DELETE FROM cooccurrence WHERE corpus_id = %s", [corpus])
        return pruned

    def totals(self, versions: Sequence[int]) -> tuple[int, int, int]:
        """The documents, words and skipped records of these versions."""
        row = self._db.execute(
            """SELECT coalesce(sum(documents), 0)::bigint, coalesce(sum(words), 0)::bigint,
                      (SELECT count(*) FROM skipped_record WHERE version_id = ANY(%(versions)s))
               FROM part WHERE flushed AND version_id = ANY(%(versions)s)""",
            {"versions": list(versions)},
        ).fetchone()
        assert row is not None
        return row

    def purge(self) -> None:
        """Delete the passages of abandoned parts and retired versions. No part may be open."""
        db, corpus = self._db, self._corpus
        dead = """FROM file_version v WHERE v.id = part.version_id AND v.corpus_id = %s
                  AND (v.status = 'retired' OR NOT part.flushed)"""
        parts = [part for (part,) in db.execute(f"SELECT id FROM part WHERE EXISTS (SELECT {dead})", [corpus.id])]
        if parts:
            with locked(db, readers_lock(corpus.name)):
                pass  # whoever starts to read after this sees the versions as retired
            with self._search.client() as client:
                client.indices.refresh(index=corpus.search_index)
                answer = client.delete_by_query(
                    index=corpus.search_index, query=passage_index.in_parts(parts), scroll_size=10_000
                )
            if answer["failures"] or answer["timed_out"]:
                raise StoreError("The search server could not delete replaced text. Run the same command again.")
            self._search.flush(corpus.search_index)
        with db.transaction():
            # A killed process's last request can still arrive, so its part stays on the books for a while.
            db.execute(
                f"DELETE FROM part WHERE EXISTS (SELECT {dead}) AND (flushed OR started_at < now() - interval '1 day')",
                [corpus.id],
            )
            retired = "FROM file_version v WHERE corpus_id = %s AND status = 'retired'"
            db.execute(f"DELETE FROM document WHERE version_id = ANY(ARRAY(SELECT id {retired}))", [corpus.id])
            db.execute(f"DELETE {retired} AND NOT EXISTS (SELECT FROM part WHERE version_id = v.id)", [corpus.id])

    def _forget_missing(self, condition: str, parameter: Any) -> int:
        paths = self._db.execute(f"SELECT path FROM file_path WHERE {condition}", [parameter])
        gone = [path for (path,) in paths if not Path(path).exists()]
        query = "DELETE FROM file_path WHERE corpus_id = %s AND path = ANY(%s)"
        return self._db.execute(query, [self._corpus.id, gone]).rowcount

    def _record_paths(self, files: Sequence[FileAtPath]) -> None:
        corpus = self._corpus.id
        # A file that moved must not stay in the corpus under its old path once it changes at its new one.
        self._forget_missing("version_id = ANY(%s)", [file.version for file in files])
        # Content that was read again, in another way, takes over every path that holds it.
        self._db.execute(
            """UPDATE file_path p SET version_id = new.id FROM file_version old, file_version new
               WHERE p.version_id = old.id AND new.id = ANY(%s) AND new.status = 'loading'
                 AND (old.corpus_id, old.digest) = (new.corpus_id, new.digest)""",
            [[file.version for file in files]],
        )
        self._db.cursor().executemany(
            """INSERT INTO file_path VALUES (%s, %s, %s, %s) ON CONFLICT (corpus_id, path)
               DO UPDATE SET signature = excluded.signature, version_id = excluded.version_id""",
            [(corpus, file.path, file.signature, file.version) for file in files],
        )
        self._db.execute(
            """UPDATE file_version v SET path = p.path FROM file_path p
               WHERE p.version_id = v.id AND v.corpus_id = %s
                 AND NOT EXISTS (SELECT FROM file_path WHERE version_id = v.id AND path = v.path)""",
            [corpus],
        )

    def _change_status(self, old: str, new: str, condition: str, *parameters: Any) -> list[int]:
        query = f"""UPDATE file_version v SET status = %s, changed_at = now()
                    WHERE corpus_id = %s AND status = %s AND {condition} RETURNING id"""
        return [version for (version,) in self._db.execute(query, [new, self._corpus.id, old, *parameters])]

    def _add(self, versions: list[int], sign: int) -> None:
        documents, words, _ = self.totals(versions)
        self._db.execute(
            "UPDATE corpus SET documents = documents + %s, words = words + %s WHERE id = %s",
            [sign * documents, sign * words, self._corpus.id],
        )
        total = WordCounts()
        with self._db.cursor("counts", binary=True) as cursor:
            cursor.itersize = 4
            cursor.execute("SELECT word_counts FROM part WHERE words > 0 AND version_id = ANY(%s)", [versions])
            for (kept,) in cursor:
                listing, counts = zstandard.decompress(kept).split(b"\n", 1)
                total.add((listing, np.frombuffer(counts, "<i8")), sign)
                if len(total) > _MAX_WORDS_HELD:
                    self._add_word_counts(total.packed())
                    total = WordCounts()
        self._add_word_counts(total.packed())

    def _add_word_counts(self, gains: Packed) -> None:
        words, counts = gains
        self._db.execute(
            """MERGE INTO word_count w
               USING (SELECT * FROM unnest(string_to_array(%(words)s, ' '), %(counts)s::bigint[]) AS n (word, gain)
                      WHERE gain <> 0 ORDER BY word COLLATE "C") n
               ON w.corpus_id = %(corpus)s AND w.word = n.word
               WHEN MATCHED AND frequency + gain = 0 THEN DELETE
               WHEN MATCHED THEN UPDATE SET frequency = frequency + gain
               WHEN NOT MATCHED THEN INSERT VALUES (%(corpus)s, n.word, gain)""",
            {
                "corpus": self._corpus.id,
                "words": words.decode(),
                "counts": f"{{{str(counts.tolist())[1:-1]}}}",
            },
        )
