"""Who may read, write and drop a corpus at the same time."""

import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count

import psycopg

from indexer.progress import say
from indexer.stores.postgres import Connection, locked, value

SILENCE_SECONDS = 60.0

# A worker's session holds the advisory lock (WORKER_LOCKS, its id).
WORKER_LOCKS = 0x4C495457

_READER_LOCKS = "hashtext('literality.read.' || %s)"
_ADVISORY_LOCKS = """FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
_SESSION = f"SELECT pid {_ADVISORY_LOCKS} AND (classid, objid::bigint) = ({WORKER_LOCKS}, w.id)"
_POLLS_IN_SILENCE = 30


def writing(db: Connection, name: str) -> AbstractContextManager[None]:
    """The writers' lock, held alone by a process that is dropping this corpus or reading all of it."""

    def wait() -> None:
        say(f"Waiting for an ingest into {name!r}, or a count over all of it, to end.")
        _wait_for_workers(db, name)

    return locked(db, f"write.{name}", on_wait=wait)


def ingesting(db: Connection, name: str) -> AbstractContextManager[None]:
    """The writers' lock, as the workers of an ingest share it."""
    waiting = f"Waiting for a count over all of {name!r}, or its dropping, to end."
    return locked(db, f"write.{name}", shared=True, on_wait=lambda: say(waiting))


@contextmanager
def reading(db: Connection, name: str) -> Iterator[None]:
    """Keeps the corpus from being dropped, and the passages that are visible now from being deleted."""
    # Each reader also holds a lock of its own, which can be waited for without holding up those who come later.
    own = [name, secrets.randbits(31)]
    with locked(db, f"read.{name}", shared=True):
        db.execute(f"SELECT pg_advisory_lock_shared({_READER_LOCKS}, %s::integer)", own)
        try:
            yield
        finally:
            with suppress(psycopg.Error):  # a broken connection holds no lock
                db.execute(f"SELECT pg_advisory_unlock_shared({_READER_LOCKS}, %s::integer)", own)


def excluding_readers(db: Connection, name: str) -> AbstractContextManager[None]:
    return locked(db, f"read.{name}", on_wait=lambda: say(f"Waiting for those who are reading {name!r}."))


def outlast_readers(db: Connection, name: str, *, wait: bool) -> bool:
    """Whether all who were `reading` the corpus when this was called have finished."""
    query = f"SELECT objid::integer {_ADVISORY_LOCKS} AND classid::integer = {_READER_LOCKS}"
    readers = {reader for (reader,) in db.execute(query, [name])}
    for polls in count():
        if not readers or not wait:
            break
        if polls == _POLLS_IN_SILENCE:
            say("The files are committed. Waiting for those who still read the text that went, so as to delete it.")
        time.sleep(0.1)
        readers &= {reader for (reader,) in db.execute(query, [name])}
    return not readers


def _wait_for_workers(db: Connection, corpus: str) -> None:
    """Return once the corpus has no workers, ending any that is silent."""
    query = "SELECT 1 FROM worker WHERE corpus = %s"
    forget_dead(db)
    while value(db, query, [corpus]):
        heard_at = value(db, "SELECT now()")
        time.sleep(1)
        end_silent(db, heard_at)
        forget_dead(db)


def end_silent(db: Connection, heard_at: object) -> None:
    query = "SELECT id FROM worker WHERE seen_at < %s::timestamptz - make_interval(secs => %s)"
    for silent in db.execute(query, [heard_at, SILENCE_SECONDS]).fetchall():
        with suppress(psycopg.errors.InsufficientPrivilege):  # another role's worker is waited for
            db.execute(f"SELECT pg_terminate_backend(({_SESSION})) FROM worker w WHERE id = %s", silent)


def forget_dead(db: Connection) -> None:
    dead = f"SELECT id FROM worker w WHERE NOT EXISTS ({_SESSION}) FOR UPDATE SKIP LOCKED"
    db.execute(f"DELETE FROM worker WHERE id IN ({dead})")
