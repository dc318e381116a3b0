"""Restoring a backup beside what a home holds, and then exchanging the two in one transaction.

The dump goes into the database UNPACKED. There it still names the indexes of the home that it came from, which
may be this one. Given new names, it becomes SPARE: a database that is not in use, and whose indexes are its alone.
After the exchange, SPARE is what the home held before. So wherever a restore stops, the home is wholly old or
wholly new, and to clear up is always to drop these two databases and the indexes of SPARE.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from psycopg import errors

from indexer import local
from indexer.backup.archive import DUMP, BackupSummary, open_backup, open_member, passages_member
from indexer.backup.homes import holds_anything, require_local
from indexer.batching import overlapped
from indexer.corpus.agreement import KEPT, check_corpus, ledger_parts
from indexer.corpus.corpora import Corpus, corpora_with_text, create_index, new_index_name
from indexer.errors import InputError, StoreError
from indexer.local.postgres_dump import load
from indexer.local.postgres_server import DATABASE
from indexer.progress import progress_bar, say
from indexer.settings import Settings
from indexer.stores.migrate import migrate_to
from indexer.stores.postgres import SCHEMA, Connection, Postgres, connect, explained, locked, use_our_schema, value
from indexer.stores.search import SearchServer

UNPACKED = "restore_unpacked"
SPARE = "restore_spare"

_BULK_BYTES = 4 << 20
_BULKS_IN_FLIGHT = 3
_EXCHANGE_ATTEMPTS = 6


def restore(
    settings: Settings, postgres: Postgres, search: SearchServer, path: Path, *, replace: bool
) -> BackupSummary:
    require_local(settings)
    home = settings.home
    with open_backup(path) as (archive, summary), explained():
        local.up(home)
        with (
            connect(local.postgres(home, "postgres")) as cluster,
            locked(cluster, "restore", on_wait=lambda: say("Waiting for another restore to end.")),
        ):
            _clear_up(home, cluster, search)
            _require_empty(home, unless=replace)
            try:
                _build_spare(home, cluster, search, archive)
                _require_empty(home, unless=replace)  # something may have been loaded meanwhile
                postgres.close()
                _exchange(cluster)
            except BaseException:
                with suppress(StoreError, errors.Error):  # what a failed server prevents, the next restore does
                    _clear_up(home, cluster, search)
                raise
            _clear_up(home, cluster, search)
    return summary


def _require_empty(home: Path, *, unless: bool) -> None:
    if not unless:
        with connect(local.postgres(home)) as db:
            if holds_anything(db):
                raise InputError(
                    f"The home {home} is not empty, and was left as it is. Set LITERALITY_HOME to a new folder, "
                    "or add --replace to delete all that this one holds."
                )


def _build_spare(home: Path, cluster: Connection, search: SearchServer, archive: ZipFile) -> None:
    say("Restoring what Postgres held.")
    cluster.execute(f"CREATE DATABASE {UNPACKED} TEMPLATE template0")
    with open_member(archive, DUMP) as member:
        load(home, UNPACKED, member)
    migrate_to(url := local.postgres(home, UNPACKED))
    with connect(url) as db:
        for (corpus_id,) in db.execute(f"SELECT id FROM {SCHEMA}.corpus").fetchall():
            db.execute(f"UPDATE {SCHEMA}.corpus SET search_index = %s WHERE id = %s", [new_index_name(), corpus_id])
        db.execute("ANALYZE")
    _rename(cluster, UNPACKED, SPARE)
    with connect(local.postgres(home, SPARE)) as db:
        use_our_schema(db)
        for corpus in corpora_with_text(db):
            _index_passages(search, corpus, archive, ledger_parts(db, corpus, KEPT).passages)
            check_corpus(db, search, corpus, KEPT)


def _index_passages(search: SearchServer, corpus: Corpus, archive: ZipFile, total: int) -> None:
    def send(lines: list[bytes]) -> int:
        search.bulk(corpus.search_index, [line.rstrip() for line in lines])
        return len(lines)

    create_index(search, corpus)
    with (
        open_member(archive, passages_member(corpus.id)) as member,
        progress_bar(f"Restoring {corpus.name}", total=total, unit=" passages") as bar,
    ):
        for sent in overlapped(send, iter(partial(member.readlines, _BULK_BYTES), []), _BULKS_IN_FLIGHT):
            bar.update(sent)
    search.flush(corpus.search_index)


def _exchange(cluster: Connection) -> None:
    for _ in range(_EXCHANGE_ATTEMPTS):
        # A command can connect again between the end of its session and the renaming.
        with suppress(errors.ObjectInUse), cluster.transaction():
            _rename(cluster, SPARE, UNPACKED)
            _rename(cluster, DATABASE, SPARE)
            _rename(cluster, UNPACKED, DATABASE)
            return
    raise StoreError("Other programs keep connecting to this home, so it was left as it is. Stop them and try again.")


def _rename(cluster: Connection, old: str, new: str) -> None:
    cluster.execute("SELECT pg_stat_clear_snapshot()")  # a transaction would go on seeing its first list of sessions
    cluster.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [old])
    cluster.execute(f"ALTER DATABASE {old} RENAME TO {new}")


def _clear_up(home: Path, cluster: Connection, search: SearchServer) -> None:
    if value(cluster, "SELECT 1 FROM pg_database WHERE datname = %s", [SPARE]):
        with connect(local.postgres(home, SPARE)) as db, suppress(errors.UndefinedTable):  # a new home has no tables
            for (name,) in db.execute(f"SELECT search_index FROM {SCHEMA}.corpus"):
                search.delete_index(name)
    for database in (UNPACKED, SPARE):
        cluster.execute(f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")
