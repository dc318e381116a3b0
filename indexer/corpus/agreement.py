"""Whether the search server holds what the ledger says it does. If not, no answer about the corpus is given."""

from collections.abc import Collection
from dataclasses import dataclass

from indexer.corpus import passage_index
from indexer.corpus.corpora import Corpus, corpus_names, find_corpus
from indexer.corpus.locks import reading
from indexer.errors import StoreError
from indexer.stores.postgres import Connection
from indexer.stores.search import Json, SearchServer, UnreadableIndexError

# The statuses of the file versions that queries see, and of those whose passages must not be lost.
VISIBLE = ("committed",)
KEPT = ("loading", "committed")


@dataclass(frozen=True)
class Parts:
    query: Json  # matches their passages, and no others
    passages: int
    checksum: int  # the sum of each passage's part, which tells when one file's loss is another's gain
    newest: int  # of all the corpus's parts, wanted or not


def ledger_parts(db: Connection, corpus: Corpus, statuses: Collection[str]) -> Parts:
    """The flushed parts of the versions that have these statuses."""
    ((last, others, *totals),) = db.execute(
        """SELECT coalesce(max(id) FILTER (WHERE wanted), 0), coalesce(array_agg(id) FILTER (WHERE NOT wanted), '{}'),
                  coalesce(sum(passages) FILTER (WHERE wanted), 0)::bigint,
                  coalesce(sum(passages * id) FILTER (WHERE wanted), 0)::bigint, coalesce(max(id), 0)
           FROM (SELECT p.id, p.passages, p.flushed AND v.status = ANY(%s) AS wanted
                 FROM part p JOIN file_version v ON v.id = p.version_id WHERE v.corpus_id = %s) parts""",
        [list(statuses), corpus.id],
    )
    return Parts(passage_index.parts_filter(last, others), *totals)


def checked_parts(db: Connection, search: SearchServer, corpus: Corpus, statuses: Collection[str]) -> Json:
    """A filter for the flushed parts of these versions, once the search server has shown that it has them all."""
    parts = ledger_parts(db, corpus, statuses)
    _check_census(corpus, parts, *_ask(search, corpus, passage_index.census(parts.query)))
    return parts.query


def check_corpus(db: Connection, search: SearchServer, corpus: Corpus, statuses: Collection[str] = VISIBLE) -> Json:
    """`checked_parts`, and that the index is not ahead of the ledger, as after an older Postgres is put back.

    The caller holds the readers' or the writers' lock, and is in no transaction that would hide a running ingest.
    """
    parts = ledger_parts(db, corpus, statuses)
    census, latest = _ask(search, corpus, passage_index.census(parts.query), passage_index.NEWEST_PART)
    _check_census(corpus, parts, census)
    # A part is on the books before its first passage is sent, and until its last is deleted. So the newest on
    # the server is in the ledger either before we ask or after.
    newest = latest["aggregations"]["newest"]["value"] or 0
    if newest > parts.newest and newest > ledger_parts(db, corpus, statuses).newest:
        raise corpus.out_of_step("it has passages that Postgres never recorded, so Postgres may be an older copy")
    return parts.query


def _check_census(corpus: Corpus, parts: Parts, answer: Json) -> None:
    if (found := answer["hits"]["total"]["value"]) != parts.passages:
        raise corpus.out_of_step(f"it has {found:,} passages, not {parts.passages:,}")
    if answer["aggregations"]["checksum"]["value"] != parts.checksum:
        raise corpus.out_of_step("it lacks some passages, and has others twice")


def corpus_faults(db: Connection, search: SearchServer) -> dict[str, str]:
    """Why each corpus that cannot be read cannot."""
    faults = {}
    for name in corpus_names(db):
        try:
            with reading(db, name):
                if corpus := find_corpus(db, name):
                    check_corpus(db, search, corpus)
        except StoreError as error:
            faults[name] = str(error)
    return faults


def count_passages(search: SearchServer, corpus: Corpus, parts: Json) -> int:
    return int(_ask(search, corpus, passage_index.census(parts))[0]["hits"]["total"]["value"])


def _ask(search: SearchServer, corpus: Corpus, *questions: Json) -> list[Json]:
    try:
        # Every batch asks the same, and the server forgets the answer whenever what it shows of the index changes.
        return search.search(corpus.search_index, questions, cached=True)
    except UnreadableIndexError as error:
        raise corpus.out_of_step(error.fault) from None
