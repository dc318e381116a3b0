"""Connections to Postgres, to a schema that this version knows."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg import errors

from indexer.errors import StoreError

SCHEMA = "literality"
# A machine that vanishes closes no connection. Each end asks after the other, or its locks would stand for hours.
KEEPALIVES = {"idle": 30, "interval": 10, "count": 3}

Connection = psycopg.Connection[tuple[Any, ...]]


def shipped(folder: str) -> Path:
    """`migrations` or `sql`: a wheel has them inside the package, a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


class Postgres:
    """A small pool: each use has a connection to itself, so threads can share one of these."""

    def __init__(self, url: Callable[[], str], *, migrate_unasked: bool) -> None:
        self.url = url
        self._migrate_unasked = migrate_unasked
        self._idle: list[Connection] = []
        self._migrating = threading.Lock()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection in autocommit mode."""
        with explained():
            db = self._checked_out()
            try:
                yield db
            except BaseException:
                db.close()  # which frees its locks, whatever state it was left in
                raise
            self._idle.append(db)

    def upgrade(self) -> None:
        """Migrate, and define the views again even if no table has changed."""
        self._connect(migrate=True, always=True).close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _checked_out(self) -> Connection:
        # A connection that a restart broke is dropped; connecting again also restarts a local server.
        with suppress(IndexError, psycopg.OperationalError):
            db = self._idle.pop()
            db.execute("")
            return db
        return self._connect(migrate=self._migrate_unasked)

    def _connect(self, *, migrate: bool, always: bool = False) -> Connection:
        url = self.url()
        with explained():
            db = connect(url)
            try:
                with self._migrating:
                    if _needs_migration(db, migrate) or always:
                        from indexer.stores.migrate import migrate_to

                        migrate_to(url)
                use_our_schema(db)
            except BaseException:
                db.close()
                raise
        return db


def connect(url: str) -> Connection:
    defaults: dict[str, Any] = {"connect_timeout": 10, "application_name": "literality", "client_encoding": "UTF8"}
    defaults |= {f"keepalives_{name}": number for name, number in KEEPALIVES.items()}
    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        # The parser's own message can quote the password.
        raise StoreError(
            "LITERALITY_POSTGRES_URL is not a valid URL. Write postgresql://user:password@host:5432/database, "
            "with % in a password as %25."
        ) from None
    return psycopg.connect(psycopg.conninfo.make_conninfo("", **defaults | given), autocommit=True)


def use_our_schema(db: Connection) -> None:
    """Find our tables, and pgvector in whichever schema the server's owner put it."""
    db.execute(
        """SELECT set_config('search_path', concat_ws(', ', %s::text, extnamespace::regnamespace), false),
                  set_config('jit', 'off', false),
                  (SELECT count(set_config('tcp_keepalives_' || key, value, false)) FROM json_each_text(%s))
           FROM pg_extension WHERE extname = 'vector'""",
        [SCHEMA, json.dumps(KEEPALIVES)],
    )


def known_revisions() -> list[str]:
    """The schema's revisions, oldest first."""
    return sorted(path.name.split("_")[0] for path in (shipped("migrations") / "versions").glob("*_*.py"))


def _needs_migration(db: Connection, migrate: bool) -> bool:
    known = known_revisions()
    if value(db, "SELECT to_regclass(%s)", [f"{SCHEMA}.alembic_version"]) is None:
        return True
    revision = value(db, f"SELECT version_num FROM {SCHEMA}.alembic_version")
    if revision not in known:
        raise StoreError(
            f"This store was made by a newer Literality (schema {revision}; this version knows up to "
            f"{known[-1]}). Nothing was changed. Install the newer version to use it."
        )
    if revision != known[-1] and not migrate:
        raise StoreError(
            f"This store has schema {revision}, and this version of Literality needs {known[-1]}. "
            "Run `literality upgrade` as a role that may change it."
        )
    return bool(revision != known[-1])


@contextmanager
def explained() -> Iterator[None]:
    """Put Postgres's failures in words."""
    try:
        yield
    except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
        raise StoreError(
            f"Postgres refused: {error.diag.message_primary}. A role that can only read may count and score, "
            "once the stores' owner has run `literality upgrade` and granted it the schema `literality`."
        ) from None
    except psycopg.OperationalError as error:
        raise StoreError(
            f"Postgres failed: {str(error).splitlines()[0]}. See `literality status`, then run the command again."
        ) from None


def value(db: Connection, query: str, parameters: Sequence[Any] | None = None) -> Any:
    """The first column of the first row, or None if there is no row."""
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None


# A table of the words in a `word_lines` parameter. One string travels many times faster than an array.
WORDS = "unnest(string_to_array(%s, E'\\n')) AS wanted (word)"


def word_lines(words: Iterable[str]) -> str:
    return "\n".join(words)


def copy_rows(db: Connection, target: str, rows: Iterable[Sequence[Any]]) -> int:
    """COPY into `table (column, ...)`, and return how many rows that was."""
    with db.cursor() as cursor:
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return cursor.rowcount


def can_write(db: Connection) -> bool:
    query = "SELECT has_table_privilege('score', 'INSERT') AND current_setting('transaction_read_only') = 'off'"
    return bool(value(db, query))


def require_writing(db: Connection, missing: str) -> None:
    if not can_write(db):
        raise StoreError(
            f"{missing} must be loaded first, and this role can only read. "
            "Ask the stores' owner to run `literality upgrade`."
        )


def lock_to_commit(db: Connection, name: str, *, shared: bool = False) -> None:
    """Hold an advisory lock until this transaction ends."""
    db.execute(f"SELECT pg_advisory_xact_lock{'_shared' * shared}(hashtextextended(%s, 0))", [f"{SCHEMA}.{name}"])


@contextmanager
def locked(
    db: Connection, name: str, *, shared: bool = False, on_wait: Callable[[], None] | None = None
) -> Iterator[None]:
    """Hold an advisory lock. Postgres frees it if this process dies."""
    call = f"({{}}{'_shared' * shared}(hashtextextended(%s, 0)))"
    key = [f"{SCHEMA}.{name}"]
    if not value(db, "SELECT " + call.format("pg_try_advisory_lock"), key):
        if on_wait:
            on_wait()
        db.execute("SELECT " + call.format("pg_advisory_lock"), key)
    try:
        yield
    finally:
        with suppress(psycopg.Error):  # a broken connection holds no lock
            db.execute("SELECT " + call.format("pg_advisory_unlock"), key)
