"""Keeping one copy of each crawled page in a corpus, whichever files and calls the copies come in.

Postgres has a row for each page of a crawl, with the digest of its text and whether it is a repeat, so memory
stays flat and a rerun repeats the decisions of a killed run. A repeat of a page in *another* file also keeps its
text. When that other file leaves the corpus, the repeat is an *orphan*, and is indexed in the same commit.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from uuid import UUID

import zstandard
from xxhash import xxh3_128_digest

from indexer.formats.corpus.fields import chunks_of, count_words
from indexer.formats.records import Document, Dropped, Skipped
from indexer.stores.postgres import Connection, copy_rows, value

Numbered = tuple[int, Document | Dropped | Skipped]

_BATCH_RECORDS = 500
_BATCH_CHARACTERS = 4_000_000

# Whether the page `p` is of a version that the corpus holds, or is about to. It is no join, since statistics lag
# behind an ingest, and the planner would then read all the pages of a version in search of one digest.
_STAYS = """(SELECT corpus_id = %(corpus)s AND (id = ANY(%(added)s) OR status = 'committed') AND id <> ALL(%(removed)s)
             FROM file_version WHERE id = p.version_id)"""
# The version that keeps the page `d`, if any.
_KEEPER = f"(SELECT version_id FROM page p WHERE p.digest = d.digest AND NOT p.repeat AND {_STAYS} LIMIT 1)"
# A repeat can be an orphan only if it is new, or if the page that it repeats is going.
_ORPHANS = f"""
    SELECT DISTINCT ON (digest) version_id, number
    FROM (SELECT version_id, number, digest FROM page WHERE version_id = ANY(%(added)s) AND text IS NOT NULL
          UNION ALL
          SELECT p.version_id, p.number, digest FROM page kept JOIN page p USING (digest)
          WHERE kept.version_id = ANY(%(removed)s) AND NOT kept.repeat AND p.text IS NOT NULL AND {_STAYS}) d
    WHERE {_KEEPER} IS NULL
    ORDER BY digest, version_id DESC"""


class Repeats:
    """One corpus's pages, for the process that holds its writers' lock."""

    def __init__(self, db: Connection, corpus: int) -> None:
        self._db, self._corpus = db, corpus

    def sift(
        self, records: Iterable[Numbered], version: int, loaded: Collection[int], *, keep: bool
    ) -> Iterator[Numbered]:
        """Turn the pages that this version, a committed one or a `loaded` one already has into `Dropped`s.

        With `keep` none is dropped, but later files still find these.
        """
        for batch in _batches(records):
            pages = {number: record for number, record in batch if isinstance(record, Document)}
            texts = {number: "".join(page.text) for number, page in pages.items()}
            repeats = self._decide(texts, version, loaded, keep) if texts else set()
            for number, record in batch:
                if number in repeats and isinstance(record, Document):
                    yield number, Dropped(replace(record, text=()), "repeat", count_words(texts[number]))
                else:
                    yield number, record

    def overtaken(self, version: int, loaded: Collection[int]) -> bool:
        """Whether a page that an interrupted version kept has since come in with another file."""
        query = f"SELECT 1 FROM page d WHERE version_id = %(version)s AND NOT repeat AND {_KEEPER} > 0 LIMIT 1"
        return bool(self._db.execute(query, self._change(loaded, ()) | {"version": version}).fetchone())

    def may_have_orphans(self) -> bool:
        query = """SELECT 1 FROM page p JOIN file_version v ON v.id = p.version_id
                   WHERE p.text IS NOT NULL AND v.corpus_id = %s LIMIT 1"""
        return bool(value(self._db, query, [self._corpus]))

    def orphans(self, added: Collection[int], removed: Collection[int]) -> Iterator[tuple[int, int, list[str]]]:
        """The version, number and text of each page that this change would leave only as a repeat."""
        query = (
            f"SELECT version_id, number, text FROM ({_ORPHANS}) o JOIN page USING (version_id, number) ORDER BY 1, 2"
        )
        with self._db.cursor("orphans", binary=True, withhold=True) as cursor:
            cursor.itersize = 20
            cursor.execute(query, self._change(added, removed))
            for version, number, text in cursor:
                yield version, number, chunks_of(zstandard.decompress(text).decode())

    def adopt_orphans(self, added: Collection[int], removed: Collection[int]) -> int:
        """List those same pages as documents, and return how many they are."""
        query = f"""
            WITH adopted AS (UPDATE page SET repeat = false, text = NULL WHERE (version_id, number) IN ({_ORPHANS})
                             RETURNING version_id, number),
                 listed AS (DELETE FROM dropped_document WHERE (version_id, number) IN (TABLE adopted)
                            RETURNING version_id, number, id, title, url, fields)
            INSERT INTO document (version_id, number, id, title, url, fields) TABLE listed"""
        return self._db.execute(query, self._change(added, removed), prepare=False).rowcount

    def _change(self, added: Collection[int], removed: Collection[int]) -> dict[str, object]:
        return {"corpus": self._corpus, "added": list(added), "removed": list(removed)}

    def _decide(self, texts: dict[int, str], version: int, loaded: Collection[int], keep: bool) -> set[int]:
        """Record these pages, and return the numbers of the repeats."""
        query = "SELECT number, repeat FROM page WHERE version_id = %s AND number BETWEEN %s AND %s"
        decided = dict(self._db.execute(query, [version, min(texts), max(texts)]).fetchall())
        digests = {number: _digest(text) for number, text in texts.items() if number not in decided}
        here, kept = self._known(list(digests.values()), version, loaded)
        rows = []
        for number, digest in digests.items():
            decided[number] = not keep and (digest in here or digest in kept)
            # A later copy in the same file stands or falls with the first, so its text is not needed.
            text = zstandard.compress(texts[number].encode()) if decided[number] and digest not in here else None
            rows.append((version, number, digest, decided[number], text))
            here.add(digest)
        copy_rows(self._db, "page (version_id, number, digest, repeat, text)", rows)
        return {number for number, repeat in decided.items() if repeat}

    def _known(self, digests: list[UUID], version: int, loaded: Collection[int]) -> tuple[set[UUID], set[UUID]]:
        """Those that this version has met, and those that any has kept."""
        # Written as a range, which only the index of digests can answer, and in one step however many copies there are.
        query = f"""
            SELECT digest, {_KEEPER},
                   (SELECT p.version_id = %(version)s FROM page p
                    WHERE (p.digest, p.repeat, p.version_id) >= (d.digest, true, %(version)s) AND p.digest = d.digest
                    ORDER BY p.digest, p.repeat, p.version_id LIMIT 1)
            FROM unnest(%(digests)s::uuid[]) d (digest)"""
        parameters = self._change([*loaded, version], ()) | {"version": version, "digests": digests}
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
