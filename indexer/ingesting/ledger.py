"""The ledger in Postgres, which decides what a corpus holds.

A file's content is a *version*: loading, then committed, then retired when no path holds it any more.
A version is written in *parts*, each of which is flushed at a checkpoint or else abandoned. Queries see
the flushed parts of committed versions, and nothing else that the search server may hold.

Several workers load at once, each the files that it has claimed, and they take turns to commit.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import zstandard

from indexer.corpus import passage_index
from indexer.corpus.agreement import KEPT, checked_parts, count_passages
from indexer.corpus.corpora import Corpus
from indexer.corpus.locks import outlast_readers, reading
from indexer.corpus.pair_filter import PairFilter
from indexer.errors import StoreError
from indexer.formats.records import Skipped
from indexer.ingesting.crew import Crew, with_another
from indexer.ingesting.file_paths import FileAtPath, FilePaths
from indexer.ingesting.repeats import Repeats
from indexer.stores.postgres import Connection, copy_rows, lock_to_commit, locked, value
from indexer.stores.search import SearchServer
from indexer.text.word_arrays import Packed, WordCounts

# Bounds the memory that adding up word counts takes.
_MAX_WORDS_HELD = 1_000_000
# Of a stream, until its end is reached.
UNKNOWN_DIGEST = ""
# A suspended worker can still send passages when it wakes, so its abandoned parts stay on the books, and hidden.
_ABANDONED_FOR = "30 days"
# A query hides the unwanted parts that the ledger lists, so no part may be flushed while one with a lower number is
# still on its way there. This lock is shared by those that are, and taken alone for a moment before a flush.
_NUMBERING = "hashtextextended('literality.parts', 0)"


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
    dropped: list[tuple[Any, ...]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    adopted: int = 0  # documents that were dropped as repeats, and whose rows are in Postgres already

    def keep_counts(self, packed: Packed) -> None:
        """They are kept so that they can be subtracted when the version is retired."""
        words, counts = packed
        self.words = int(counts.sum())
        self.word_counts = zstandard.compress(words + b"\n" + counts.astype("<i8").tobytes())


@dataclass(frozen=True)
class _Change:
    pruned: int  # files
    added: list[int]  # versions
    removed: list[int]
    given_up: list[int]  # versions that were loading


WriteOrphans = Callable[[Iterator[tuple[int, int, list[str]]]], list[Part]]


class Ledger:
    """One corpus's entries, for one of its workers."""

    def __init__(self, db: Connection, search: SearchServer, corpus: Corpus, crew: Crew) -> None:
        self._db, self._search, self._corpus, self.crew = db, search, corpus, crew
        self._ours = {"corpus": corpus.id, "me": crew.me}
        self.repeats = Repeats(db, corpus.id, crew.me)
        self.paths = FilePaths(db, corpus.id)

    def committed(self, digest: str) -> int | None:
        query = "SELECT id FROM file_version WHERE corpus_id = %s AND digest = %s AND status = 'committed'"
        return value(self._db, query, [self._corpus.id, digest])

    def options(self, version: int) -> str | None:
        """None if another worker has just deleted the version."""
        return value(self._db, "SELECT options FROM file_version WHERE id = %s", [version])

    def resume(self, digest: str, options: str) -> tuple[int, int] | None:
        """Take over an interrupted version of this content, which the caller has claimed, with its flushed sections."""
        return self._db.execute(
            """UPDATE file_version v SET worker_id = %s
               WHERE corpus_id = %s AND digest = %s AND options = %s AND status = 'loading'
               RETURNING id,
                         (SELECT coalesce(sum(sections), 0)::bigint FROM part WHERE version_id = v.id AND flushed)""",
            [self.crew.me, self._corpus.id, digest, options],
        ).fetchone()

    def begin(self, path: str, digest: str, options: str) -> int:
        # Its first part is written after it, and so waits for the disk on behalf of both.
        query = """INSERT INTO file_version (corpus_id, path, digest, options, worker_id) VALUES (%s, %s, %s, %s, %s)
                   RETURNING id, set_config('synchronous_commit', 'off', true)"""
        return value(self._db, query, [self._corpus.id, path, digest, options, self.crew.me])

    def open_part(self, version: int) -> Part:
        query = f"""INSERT INTO part (version_id, worker_id)
                    SELECT %s, %s FROM pg_advisory_xact_lock_shared({_NUMBERING}) RETURNING id"""
        return Part(value(self._db, query, [version, self.crew.me]), version)

    def give_up(self, version: int) -> None:
        self._db.execute("UPDATE file_version SET status = 'retired' WHERE id = %s", [version])

    def give_up_streams(self) -> None:
        """An interrupted stream cannot be resumed, since nothing shows that the next one is the same."""
        self._change_status("loading", "retired", f"path NOT LIKE '/%%' AND NOT {with_another('v')}")

    def set_digest(self, version: int, digest: str) -> None:
        self._db.execute("UPDATE file_version SET digest = %s WHERE id = %s", [digest, version])

    def set_boilerplate(self, version: int, words: int) -> None:
        self._db.execute("UPDATE file_version SET boilerplate_words = %s WHERE id = %s", [words, version])

    def checkpoint(self, parts: Sequence[Part], pairs: PairFilter) -> None:
        """Make these parts durable in both stores, so that no rerun has to write them again."""
        # Each store has seconds of work for one core. A failure of this refresh shows again in `_confirm`.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._search.refresh, self._corpus.search_index)
            with self._db.transaction():
                self._record_pairs(pairs)
            pairs.clear()
            self._db.execute("VACUUM (SKIP_LOCKED) pair_filter")  # each checkpoint rewrites all of it
        self._confirm(parts)
        with self._db.transaction():
            self._record_parts(parts)

    def commit(
        self, files: Sequence[FileAtPath], write_orphans: WriteOrphans, pairs: PairFilter, *, prune: bool, last: bool
    ) -> tuple[int, set[int]]:
        """In one step, show these flushed files, and hide what their paths held before.

        The repeats of pages that go are first indexed by `write_orphans`, and shown in the same step. `prune` also
        hides the files that are no longer on disk. Returns how many those were, and the versions among these files'
        that another worker has retired meanwhile, whose files are left out.
        """
        db, corpus = self._db, self._corpus.id
        with locked(db, f"commit.{corpus}"), ExitStack() as deciding:
            gone = self._gone([file.version for file in files])
            files = [file for file in files if file.version not in gone]
            planned, lack, adopted = None, None, []
            if self.repeats.may_have_orphans():
                with db.transaction(force_rollback=True):
                    planned = self._switch(files, prune)
                deciding.enter_context(self.repeats.deciding())
                lack = self.repeats.lack(planned.added, planned.removed + planned.given_up, last=last)
                if lack.versions:
                    self._confirm(adopted := write_orphans(self.repeats.orphans(lack)))
                else:
                    deciding.close()
            with reading(db, self._corpus.name):
                checked_parts(db, self._search, self._corpus, KEPT)
            with db.transaction():
                change = self._switch(files, prune)
                added, removed = change.added, change.removed
                if planned and set(planned.removed) != set(removed):
                    raise StoreError("A file of the corpus came or went during the commit. Run the same command again.")
                if adopted:
                    self._record_parts(adopted)
                    self._record_pairs(pairs)
                if lack:
                    self.repeats.settle(lack)
                if added or removed or adopted:
                    self._add(added, [part.id for part in adopted], 1)
                    self._add(removed, [], -1)
                    db.execute("UPDATE corpus SET state = state + 1 WHERE id = %s", [corpus])
                    for derived in ("phrase_count", "perturbation_count", "profile", "cooccurrence"):
                        db.execute(f"DELETE FROM {derived} WHERE corpus_id = %s", [corpus])
        return change.pruned, gone

    def totals(self, versions: Sequence[int]) -> dict[str, int]:
        """What these committed versions gave, and what went."""
        names = ("documents", "words", "skipped_records", "repeats", "filtered", "dropped_words")
        query = f"""SELECT {", ".join(f"coalesce(sum({name}), 0)::bigint" for name in names)} FROM corpus_files
                    WHERE corpus = %s AND file IN (SELECT path FROM file_version WHERE id = ANY(%s))"""
        (row,) = self._db.execute(query, [self._corpus.name, list(versions)])
        return dict(zip(names, row, strict=True))

    def purge(self, *, wait: bool) -> None:
        """Delete the passages of abandoned parts and retired versions. This worker may have no part open.

        If someone may still be reading them, they are left for a later purge, unless `wait`.
        """
        db, corpus = self._db, self._corpus
        retired = f"v.corpus_id = %(corpus)s AND v.status = 'retired' AND NOT {with_another('v')}"
        dead = f"""SELECT p.id, p.flushed FROM part p JOIN file_version v ON v.id = p.version_id
                   WHERE {retired} OR (v.corpus_id = %(corpus)s AND NOT p.flushed AND NOT {with_another("p")})"""
        parts: dict[int, bool] = dict(db.execute(dead, self._ours).fetchall())
        # Whoever starts to read after this sees the versions as retired.
        if any(parts.values()) and not outlast_readers(db, corpus.name, wait=wait):
            return
        with locked(db, f"purge.{corpus.id}"):
            if parts:
                self._search.delete_matching(corpus.search_index, passage_index.in_parts(list(parts)))
            with db.transaction():
                query = "DELETE FROM part WHERE id = ANY(%s) AND (flushed OR started_at < now() - %s::interval)"
                db.execute(query, [list(parts), _ABANDONED_FOR])
                versions = f"FROM file_version v WHERE {retired}"
                db.execute(f"DELETE FROM document WHERE version_id = ANY(ARRAY(SELECT id {versions}))", self._ours)
                db.execute(f"DELETE {versions} AND NOT EXISTS (SELECT FROM part WHERE version_id = v.id)", self._ours)

    def _gone(self, versions: list[int]) -> set[int]:
        query = "SELECT id FROM file_version WHERE id = ANY(%s) AND status <> 'retired'"
        return set(versions) - {version for (version,) in self._db.execute(query, [versions])}

    def _confirm(self, parts: Sequence[Part]) -> None:
        self._db.execute(f"SELECT pg_advisory_xact_lock({_NUMBERING})")
        self._search.flush(self._corpus.search_index)
        sent = sum(part.passages for part in parts)
        found = count_passages(self._search, self._corpus, passage_index.in_parts([part.id for part in parts]))
        if found != sent:
            raise StoreError(
                f"The search server kept {found:,} of the last {sent:,} passages; it may have restarted. "
                "Run the same command again to finish."
            )

    def _record_parts(self, parts: Sequence[Part]) -> None:
        with self._db.cursor() as cursor:
            cursor.executemany(
                """UPDATE part SET flushed = true, sections = %s, documents = %s, passages = %s, words = %s,
                                   word_counts = %b WHERE id = %s""",
                [(p.sections, len(p.documents) + p.adopted, p.passages, p.words, p.word_counts, p.id) for p in parts],
            )
            # A resumed version meets its skipped and dropped records again.
            cursor.executemany(
                "INSERT INTO skipped_record VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
                [(part.version, record.position, record.reason) for part in parts for record in part.skipped],
            )
            cursor.executemany(
                "DELETE FROM dropped_document WHERE version_id = %s AND number BETWEEN %s AND %s",
                [(part.version, part.dropped[0][0], part.dropped[-1][0]) for part in parts if part.dropped],
            )
        columns = "version_id, number, id, title, url, fields"
        copy_rows(self._db, f"document ({columns})", ((p.version, *row) for p in parts for row in p.documents))
        dropped = ((part.version, *row) for part in parts for row in part.dropped)
        copy_rows(self._db, f"dropped_document ({columns}, reason, words)", dropped)

    def _record_pairs(self, pairs: PairFilter) -> None:
        # Held to the end of the transaction, so that the next worker merges into what this one wrote.
        lock_to_commit(self._db, f"pairs.{self._corpus.id}")
        pairs.merge_into(self._db, self._corpus.id)

    def _switch(self, files: Sequence[FileAtPath], prune: bool) -> _Change:
        """Give these paths their versions."""
        self.paths.record(files)
        pruned, lost = (self.paths.prune(), self.paths.interrupted_and_gone()) if prune else (0, [])
        self.paths.rename_versions()
        versions, paths = [file.version for file in files], [file.path for file in files]
        added = self._change_status("loading", "committed", "id = ANY(%(versions)s)", versions=versions)
        overtaken = f"""(path = ANY(%(paths)s) OR digest IN (SELECT digest FROM file_version WHERE id = ANY(%(added)s)))
                        AND NOT {with_another("v")}"""
        given_up = self._change_status("loading", "retired", overtaken, paths=paths + lost, added=added)
        unheld = "NOT EXISTS (SELECT FROM file_path WHERE version_id = v.id)"
        return _Change(pruned, added, self._change_status("committed", "retired", unheld), given_up)

    def _change_status(self, old: str, new: str, condition: str, **parameters: Any) -> list[int]:
        query = f"""UPDATE file_version v SET status = %(new)s, worker_id = 0
                    WHERE corpus_id = %(corpus)s AND status = %(old)s AND {condition} RETURNING id"""
        rows = self._db.execute(query, self._ours | parameters | {"old": old, "new": new}, prepare=False)
        return [version for (version,) in rows]

    def _add(self, versions: list[int], parts: list[int], sign: int) -> None:
        chosen = "FROM part WHERE flushed AND (version_id = ANY(%s) OR id = ANY(%s))"
        totals = f"SELECT coalesce(sum(documents), 0)::bigint, coalesce(sum(words), 0)::bigint {chosen}"
        ((documents, words),) = self._db.execute(totals, [versions, parts])
        self._db.execute(
            "UPDATE corpus SET documents = documents + %s, words = words + %s WHERE id = %s",
            [sign * documents, sign * words, self._corpus.id],
        )
        total = WordCounts()
        with self._db.cursor("counts", binary=True) as cursor:
            cursor.itersize = 4
            cursor.execute(f"SELECT word_counts {chosen} AND words > 0", [versions, parts])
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
