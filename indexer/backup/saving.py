"""Writing a backup, from one moment of both stores, while others go on using them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import orjson

from indexer.backup.archive import DUMP, BackupSummary, new_backup, new_member, passages_member
from indexer.backup.homes import holds_anything, require_local
from indexer.corpus.agreement import KEPT, check_corpus, ledger_parts
from indexer.corpus.corpora import Corpus, corpora_with_text, corpus_names
from indexer.corpus.locks import reading
from indexer.errors import InputError
from indexer.local.postgres_dump import dump
from indexer.progress import say, with_progress
from indexer.settings import Settings
from indexer.stores.postgres import Connection, Postgres, value
from indexer.stores.search import SearchServer


def back_up(settings: Settings, postgres: Postgres, search: SearchServer, path: Path) -> BackupSummary:
    require_local(settings)
    with postgres.connection() as db, _one_moment(db, search) as corpora:
        # With a mistyped home, this would put an empty backup in the place of a good one.
        if not holds_anything(db):
            raise InputError(f"The home {settings.home} holds nothing to back up. Check LITERALITY_HOME.")
        summary = BackupSummary(
            made_at=datetime.now(UTC).isoformat(timespec="seconds"),
            corpora=corpus_names(db),
            words=sum(corpus.words for corpus in corpora),
            saved_scores=value(db, "SELECT count(*) FROM score"),
        )
        with new_backup(path, value(db, "SELECT version_num FROM alembic_version"), summary) as archive:
            say("Saving what Postgres holds.")
            with new_member(archive, DUMP) as member:
                dump(settings.home, value(db, "SELECT pg_export_snapshot()"), member)
            for corpus in corpora:
                with new_member(archive, passages_member(corpus.id)) as member:
                    _save_passages(db, search, corpus, member)
    return summary


@contextmanager
def _one_moment(db: Connection, search: SearchServer) -> Iterator[list[Corpus]]:
    """A transaction in which Postgres stands still, and no passage that its ledger lists can be deleted."""
    while True:
        with ExitStack() as locks:
            names = [corpus.name for corpus in corpora_with_text(db)]
            for name in names:
                locks.enter_context(reading(db, name))
            for corpus in corpora_with_text(db):
                if corpus.name in names:
                    check_corpus(db, search, corpus, KEPT)
            with db.transaction():
                db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                corpora = corpora_with_text(db)
                # Otherwise an ingest has just begun a corpus, whose lock we lack.
                if all(corpus.name in names for corpus in corpora):
                    yield corpora
                    return


def _save_passages(db: Connection, search: SearchServer, corpus: Corpus, member: IO[bytes]) -> None:
    """Those of an unfinished ingest too, since the ledger lets it resume from them."""
    parts, saved = ledger_parts(db, corpus, KEPT), 0
    passages = search.every_document(corpus.search_index, parts.query)
    for passage in with_progress(passages, f"Saving {corpus.name}", total=parts.passages):
        member.write(orjson.dumps(passage, option=orjson.OPT_APPEND_NEWLINE))
        saved += 1
    if saved != parts.passages:
        raise corpus.out_of_step(f"it gave {saved:,} passages, not {parts.passages:,}")
