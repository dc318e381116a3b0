"""Keeping one copy of each crawled page in a corpus, whichever files and calls the copies come in.

Postgres has a row for each page of a crawl, with the digest of its text and whether it is a repeat, so memory
stays flat and a rerun repeats the decisions of a killed run. A repeat of a page in *another* file also keeps its
text. When that other file leaves the corpus, the repeat is an *orphan*, and is indexed in the same commit.

Files that are still loading keep pages too, or two workers would each keep one. A committed file whose repeat
is of such a page is *owing*, until that file is committed as well, or is given up and leaves the repeat an orphan.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from uuid import UUID

import zstandard
from xxhash import xxh3_128_digest

from indexer.formats.corpus.fields import chunks_of, count_words
from indexer.formats.records import Document, Dropped, Skipped
from indexer.ingesting.crew import with_another
from indexer.stores.postgres import Connection, copy_rows, locked, value

Numbered = tuple[int, Document | Dropped | Skipped]

_BATCH_RECORDS = 500
_BATCH_CHARACTERS = 4_000_000


def _of_version(condition: str) -> str:
    """Whether the version `v` of the page `p` is such.

    It is no join, since statistics lag behind an ingest, and the planner would then read all the pages of a version
    in search of one digest.
    """
    return f"(SELECT corpus_id = %(corpus)s AND {condition} FROM file_version v WHERE id = p.version_id)"


def _keeper(condition: str) -> str:
    """Such a version that keeps the page `d`, if any."""
    such = _of_version(condition)
    return f"(SELECT version_id FROM page p WHERE p.digest = d.digest AND NOT p.repeat AND {such} LIMIT 1)"


_IN_PLAY = "status <> 'retired'"
_STAYS = "(id = ANY(%(added)s) OR status = 'committed') AND id <> ALL(%(removed)s)"
# Until a run's last commit, an interrupted file may yet be taken up.
_AWAITED = f"status = 'loading' AND id <> ALL(%(removed)s) AND (NOT %(last)s OR {with_another('v')})"
# A repeat can lack its page only if it is new, if it did before, or if that page is going.
_LACKING = f"""
    WITH lacking AS MATERIALIZED (
        SELECT version_id, number, digest, {_keeper(_AWAITED)} IS NOT NULL AS awaited
        FROM (SELECT version_id, number, digest FROM page WHERE version_id = ANY(%(unsettled)s) AND text IS NOT NULL
              UNION ALL
              SELECT p.version_id, p.number, digest FROM page kept JOIN page p USING (digest)
              WHERE kept.version_id = ANY(%(removed)s) AND NOT kept.repeat AND p.text IS NOT NULL
                AND {_of_version(_STAYS)}) d
        WHERE {_keeper(_STAYS)} IS NULL)
    SELECT coalesce(array_agg(version_id), '{{}}'), coalesce(array_agg(number), '{{}}'),
           ARRAY(SELECT DISTINCT version_id FROM lacking WHERE awaited)
    FROM (SELECT DISTINCT ON (digest) version_id, number FROM lacking WHERE NOT awaited
          ORDER BY digest, version_id DESC) orphans"""
_ORPHANS = "SELECT * FROM unnest(%s::bigint[], %s::bigint[]) AS o (version_id, number)"


@dataclass(frozen=True)
class Lack:
    """What a commit would leave only as repeats."""

    versions: list[int]  # of the orphans
    numbers: list[int]
    owing: list[int]  # versions


class Repeats:
    """One corpus's pages, for one of its workers."""

    def __init__(self, db: Connection, corpus: int, worker: int) -> None:
        self._db, self._corpus = db, corpus
        self._ours = {"corpus": corpus, "me": worker}

    def deciding(self) -> AbstractContextManager[None]:
        """Held by the one worker that is choosing which copies to keep."""
        return locked(self._db, f"pages.{self._corpus}")

    def sift(self, records: Iterable[Numbered], version: int, *, keep: bool) -> Iterator[Numbered]:
        """Turn the pages that this version, or any that is committed or loading, already has into `Dropped`s.

        With `keep` none is dropped, but later files still find these.
        """
        for batch in _batches(records):
            pages = {number: record for number, record in batch if isinstance(record, Document)}
            texts = {number: "".join(page.text) for number, page in pages.items()}
            repeats = self._decide(texts, version, keep) if texts else set()
            for number, record in batch:
                if number in repeats and isinstance(record, Document):
                    yield number, Dropped(replace(record, text=()), "repeat", count_words(texts[number]))
                else:
                    yield number, record

    def overtaken(self, version: int) -> bool:
        """Whether a page that an interrupted version kept has since come in with another file."""
        other = _keeper("status = 'committed'")
        query = f"SELECT 1 FROM page d WHERE version_id = %(version)s AND NOT repeat AND {other} > 0 LIMIT 1"
        with self.deciding():
            return bool(self._db.execute(query, self._ours | {"version": version}).fetchone())

    def owing(self) -> set[int]:
        query = "SELECT id FROM file_version WHERE corpus_id = %s AND owing AND status = 'committed'"
        return {version for (version,) in self._db.execute(query, [self._corpus])}

    def may_have_orphans(self) -> bool:
        query = """SELECT 1 FROM page p JOIN file_version v ON v.id = p.version_id
                   WHERE p.text IS NOT NULL AND v.corpus_id = %s LIMIT 1"""
        return bool(value(self._db, query, [self._corpus]))

    def lack(self, added: Collection[int], removed: Collection[int], *, last: bool) -> Lack:
        """The caller is `deciding`, and stays so until any orphans are adopted."""
        unsettled = list(self.owing().union(added).difference(removed))
        change = {"added": list(added), "removed": list(removed), "unsettled": unsettled, "last": last}
        (row,) = self._db.execute(_LACKING, self._ours | change, prepare=False)
        return Lack(*row)

    def orphans(self, lack: Lack) -> Iterator[tuple[int, int, list[str]]]:
        """The version, number and text of each."""
        query = (
            f"SELECT version_id, number, text FROM ({_ORPHANS}) o JOIN page USING (version_id, number) ORDER BY 1, 2"
        )
        with self._db.cursor("orphans", binary=True, withhold=True) as cursor:
            cursor.itersize = 20
            cursor.execute(query, [lack.versions, lack.numbers])
            for version, number, text in cursor:
                yield version, number, chunks_of(zstandard.decompress(text).decode())

    def settle(self, lack: Lack) -> None:
        """List the orphans as documents, and mark the versions that are owing."""
        query = f"""
            WITH adopted AS (UPDATE page SET repeat = false, text = NULL WHERE (version_id, number) IN ({_ORPHANS})
                             RETURNING version_id, number),
                 listed AS (DELETE FROM dropped_document WHERE (version_id, number) IN (TABLE adopted)
                            RETURNING version_id, number, id, title, url, fields)
            INSERT INTO document (version_id, number, id, title, url, fields) TABLE listed"""
        self._db.execute(query, [lack.versions, lack.numbers], prepare=False)
        query = "UPDATE file_version SET owing = NOT owing WHERE corpus_id = %s AND owing <> (id = ANY(%s))"
        self._db.execute(query, [self._corpus, lack.owing])

    def _decide(self, texts: dict[int, str], version: int, keep: bool) -> set[int]:
        """Record these pages, and return the numbers of the repeats."""
        query = "SELECT number, repeat FROM page WHERE version_id = %s AND number BETWEEN %s AND %s"
        decided = dict(self._db.execute(query, [version, min(texts), max(texts)]).fetchall())
        digests = {number: _digest(text) for number, text in texts.items() if number not in decided}
        with self.deciding():
            here, kept = self._known(list(digests.values()), version)
            rows = []
            for number, digest in digests.items():
                decided[number] = not keep and (digest in here or digest in kept)
                # A later copy in the same file stands or falls with the first, so its text is not needed.
                text = zstandard.compress(texts[number].encode()) if decided[number] and digest not in here else None
                rows.append((version, number, digest, decided[number], text))
                here.add(digest)
            copy_rows(self._db, "page (version_id, number, digest, repeat, text)", rows)
        return {number for number, repeat in decided.items() if repeat}

    def _known(self, digests: list[UUID], version: int) -> tuple[set[UUID], set[UUID]]:
        """Those that this version has met, and those that any has kept."""
        # Written as a range, which only the index of digests can answer, and in one step however many copies there are.
        query = f"""
            SELECT digest, {_keeper(_IN_PLAY)},
                   (SELECT p.version_id = %(version)s FROM page p
                    WHERE (p.digest, p.repeat, p.version_id) >= (d.digest, true, %(version)s) AND p.digest = d.digest
                    ORDER BY p.digest, p.repeat, p.version_id LIMIT 1)
            FROM unnest(%(digests)s::uuid[]) d (digest)"""
        parameters = self._ours | {"version": version, "digests": digests}
        rows = self._db.execute(query, parameters, prepare=False).fetchall()
        here = {digest for digest, keeper, repeated_here in rows if keeper == version or repeated_here}
        return here, {digest for digest, keeper, _ in rows if keeper}


def _digest(text: str) -> UUID:
    """The same for texts that differ only in letter case and spacing."""
    return UUID(bytes=xxh3_128_digest(text.lower().encode().translate(None, b" \t\r\n")))


def _batches(records: Iterable[Numbered]) -> Iterator[list[Numbered]]:
    batch: list[Numbered] = []
    size = 0
    for number, record in records:
        if isinstance(record, Document):
            record = replace(record, text=list(record.text))
            size += sum(map(len, record.text))
        batch.append((number, record))
        if len(batch) == _BATCH_RECORDS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch
