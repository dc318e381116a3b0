"""The ledger in Postgres, which decides what a corpus holds.

A file's content is a *version*: loading, then committed, then retired when no path holds it any more.
A version is written in *parts*, each of which is flushed at a checkpoint or else abandoned. Queries see
the flushed parts of committed versions, and nothing else that the search server may hold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import zstandard

from indexer.corpus import passage_index
from indexer.corpus.agreement import KEPT, checked_parts, count_passages
from indexer.corpus.corpora import Corpus, readers_lock
from indexer.corpus.pair_filter import PairFilter
from indexer.corpus.repeats import Repeats
from indexer.errors import StoreError
from indexer.formats.records import Skipped
from indexer.stores.postgres import Connection, copy_rows, locked, value
from indexer.stores.search import SearchServer
from indexer.text.word_arrays import Packed, WordCounts

# Bounds the memory that adding up word counts takes.
_MAX_WORDS_HELD = 1_500_000
# Of a stream, until its end is reached.
UNKNOWN_DIGEST = ""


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
class FileAtPath:
    path: str  # absolute; or, for what has no file, "stdin:" or "texts:" and a name
    signature: str  # changes whenever the file may have
    version: int


class Ledger:
    """One corpus's entries, for the process that holds its writers' lock."""

    def __init__(self, db: Connection, search: SearchServer, corpus: Corpus) -> None:
        self._db, self._search, self._corpus = db, search, corpus
        self.repeats = Repeats(db, corpus.id)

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

    def give_up_streams(self) -> None:
        """An interrupted stream cannot be resumed, since nothing shows that the next one is the same."""
        self._change_status("loading", "retired", "path NOT LIKE '/%%'")

    def set_digest(self, version: int, digest: str) -> None:
        self._db.execute("UPDATE file_version SET digest = %s WHERE id = %s", [digest, version])

    def set_boilerplate(self, version: int, words: int) -> None:
        self._db.execute("UPDATE file_version SET boilerplate_words = %s WHERE id = %s", [words, version])

    def checkpoint(self, parts: Sequence[Part], pairs: PairFilter) -> None:
        """Make these parts durable in both stores, so that no rerun has to write them again."""
        self._confirm(parts)
        with self._db.transaction():
            self._record_parts(parts, pairs)
        self._db.execute("VACUUM pair_filter")  # each checkpoint rewrites all of it

    def orphans(self, files: Sequence[FileAtPath], *, prune: bool) -> Iterator[tuple[int, int, list[str]]]:
        """The repeats that must be indexed before these files are committed, since the pages they repeat will go."""
        if self.repeats.may_have_orphans():
            with self._db.transaction(force_rollback=True):
                _, added, removed = self._switch(files, prune)
            yield from self.repeats.orphans(added, removed)

    def commit(self, files: Sequence[FileAtPath], adopted: Sequence[Part], pairs: PairFilter, *, prune: bool) -> int:
        """In one step, show these flushed files and the parts of `orphans`, and hide what their paths held before.

        `prune` also hides the files that are no longer on disk. Returns how many those were.
        """
        db, corpus = self._db, self._corpus.id
        if adopted:
            self._confirm(adopted)
        checked_parts(db, self._search, self._corpus, KEPT)
        with db.transaction():
            pruned, added, removed = self._switch(files, prune)
            if adopted:
                self._record_parts(adopted, pairs)
            if self.repeats.adopt_orphans(added, removed) != sum(part.adopted for part in adopted):
                raise StoreError("A file of the corpus came or went during the commit. Run the same command again.")
            if added or removed:
                self._add(added, [part.id for part in adopted], 1)
                self._add(removed, [], -1)
                db.execute("UPDATE corpus SET state = state + 1 WHERE id = %s", [corpus])
                for derived in ("phrase_count", "perturbation_count", "profile", "cooccurrence"):
                    db.execute(f"DELETE FROM {derived} WHERE corpus_id = %s", [corpus])
        return pruned

    def totals(self, versions: Sequence[int]) -> dict[str, int]:
        """What these committed versions gave, and what went."""
        names = ("documents", "words", "skipped_records", "repeats", "filtered", "dropped_words")
        query = f"""SELECT {", ".join(f"coalesce(sum({name}), 0)::bigint" for name in names)} FROM corpus_files
                    WHERE corpus = %s AND file IN (SELECT path FROM file_version WHERE id = ANY(%s))"""
        (row,) = self._db.execute(query, [self._corpus.name, list(versions)])
        return dict(zip(names, row, strict=True))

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

    def _confirm(self, parts: Sequence[Part]) -> None:
        self._search.flush(self._corpus.search_index)
        sent = sum(part.passages for part in parts)
        found = count_passages(self._search, self._corpus, passage_index.in_parts([part.id for part in parts]))
        if found != sent:
            raise StoreError(
                f"The search server kept {found:,} of the last {sent:,} passages; it may have restarted. "
                "Run the same command again to finish."
            )

    def _record_parts(self, parts: Sequence[Part], pairs: PairFilter) -> None:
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
        pairs.merge_into(self._db, self._corpus.id)

    def _switch(self, files: Sequence[FileAtPath], prune: bool) -> tuple[int, list[int], list[int]]:
        """Give these paths their versions. Returns the count of files pruned, and the versions that came and went."""
        self._record_paths(files)
        pruned = self._forget_missing("corpus_id = %s", self._corpus.id) if prune else 0
        added = self._change_status("loading", "committed", "id = ANY(%s)", [file.version for file in files])
        self._change_status("loading", "retired", "path = ANY(%s)", [file.path for file in files])
        unheld = "NOT EXISTS (SELECT FROM file_path WHERE version_id = v.id)"
        return pruned, added, self._change_status("committed", "retired", unheld)

    def _forget_missing(self, condition: str, parameter: Any) -> int:
        paths = self._db.execute(f"SELECT path FROM file_path WHERE path LIKE '/%%' AND {condition}", [parameter])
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
