"""The workers that are ingesting into one corpus, and which files each has claimed.

A worker lives as long as its Postgres session, through which all its changes to the ledger go. One that falls
silent has that session ended by the others, so if it wakes it can record nothing, and what it still sends to the
search server lies in parts that no query sees.
"""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg.conninfo import make_conninfo

from indexer.errors import StoreError
from indexer.settings import machine_name
from indexer.stores.postgres import Connection, connect, use_our_schema, value

BEAT_SECONDS = 5.0
SILENCE_SECONDS = 60.0
_POLL_SECONDS = 0.2
_UNSPACED = 4  # workers

# A worker's session holds the advisory lock (_LOCKS, its id).
_LOCKS = 0x4C495457
_SESSION = f"""SELECT pid FROM pg_locks WHERE locktype = 'advisory'
               AND (classid, objid::bigint, objsubid) = ({_LOCKS}, w.id, 2)
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


def with_another(row: str) -> str:
    """SQL for whether this part or version is in the hands of a worker other than the parameter `me`."""
    return f"EXISTS (SELECT FROM worker w WHERE w.id = {row}.worker_id AND w.id <> %(me)s)"


class Crew:
    """As one of its workers sees it."""

    def __init__(self, db: Connection, corpus: str) -> None:
        self._db, self._corpus = db, corpus
        self._claimed: set[str] = set()
        self.me: int = value(
            db,
            f"""INSERT INTO worker (corpus, name) VALUES (%s, %s)
                RETURNING id, pg_advisory_lock({_LOCKS}, id::integer)""",
            [corpus, f"process {os.getpid()} on {machine_name()}"],
        )
        self._size = 1 + len(self.others())

    def others(self) -> dict[int, str]:
        """The names of those that live, by id. The claims of the dead are freed."""
        _forget_dead(self._db)
        query = "SELECT id, name FROM worker WHERE corpus = %s AND id <> %s ORDER BY id"
        others: dict[int, str] = dict(self._db.execute(query, [self._corpus, self.me]).fetchall())
        self._size = 1 + len(others)
        return others

    def spaced(self, seconds: float) -> float:
        """The time between two of a step that workers take in turn, so that a large crew does not queue for it."""
        return seconds * max(1, self._size / _UNSPACED)

    def claim(self, key: str) -> bool:
        """False if another worker has."""
        query = "INSERT INTO claim VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
        if key not in self._claimed and self._db.execute(query, [self._corpus, key, self.me]).rowcount:
            self._claimed.add(key)
        return key in self._claimed

    def release(self) -> None:
        self._db.execute("DELETE FROM claim WHERE worker_id = %s", [self.me])
        self._claimed.clear()

    def wait_for_any(self, keys: Collection[str]) -> set[str]:
        """Those of these claims that are free, once any is. The caller holds none, or two could wait for ever."""
        query = "SELECT key FROM claim WHERE corpus = %s AND key = ANY(%s)"
        pause = _POLL_SECONDS + len(keys) / 20_000
        while True:
            _forget_dead(self._db)
            held = {key for (key,) in self._db.execute(query, [self._corpus, list(keys)], prepare=False)}
            if free := set(keys) - held:
                return free
            time.sleep(pause)

    def wait_while(self, others: Collection[int], waiting: Callable[[], bool]) -> None:
        """Wait while `waiting` says so and all these workers are still there."""
        while others and waiting() and self.others().keys() >= set(others):
            time.sleep(_POLL_SECONDS)


@contextmanager
def joined(db: Connection, corpus: str) -> Iterator[Crew]:
    crew, done = Crew(db, corpus), threading.Event()
    # The session may be busy, or waiting for a lock that a silent worker holds, so the beat has one of its own.
    address = make_conninfo(db.info.dsn, password=db.info.password or None)
    threading.Thread(target=_beat, args=[address, crew.me, done], daemon=True).start()
    try:
        yield crew
    except psycopg.errors.AdminShutdown:
        raise StoreError(
            "Postgres failed: it was shut down, or this worker was silent for a minute and others took over its files. "
            "Nothing was harmed. Run the same command again."
        ) from None
    finally:
        done.set()
        with suppress(psycopg.Error):
            db.execute(
                f"DELETE FROM worker WHERE id = %s RETURNING pg_advisory_unlock({_LOCKS}, id::integer)", [crew.me]
            )


def wait_for_workers(db: Connection, corpus: str) -> None:
    """Return once the corpus has no workers, ending any that is silent."""
    query = "SELECT 1 FROM worker WHERE corpus = %s"
    _forget_dead(db)
    while value(db, query, [corpus]):
        heard_at = value(db, "SELECT now()")
        time.sleep(1)
        _end_silent(db, heard_at)
        _forget_dead(db)


def _beat(address: str, me: int, done: threading.Event) -> None:
    while not done.wait(BEAT_SECONDS):
        # The worker itself reports what is wrong with Postgres.
        with suppress(psycopg.Error), connect(address) as db:
            use_our_schema(db)
            # Silence is measured up to our last beat, so a stall that all shared ends nobody.
            last_beat = value(db, "SELECT seen_at FROM worker WHERE id = %s", [me])
            db.execute("UPDATE worker SET seen_at = now() WHERE id = %s", [me])
            _end_silent(db, last_beat)


def _end_silent(db: Connection, heard_at: object) -> None:
    query = f"""SELECT pg_terminate_backend(({_SESSION})) FROM worker w
                WHERE seen_at < %s::timestamptz - make_interval(secs => %s)"""
    with suppress(psycopg.errors.InsufficientPrivilege):  # another role's worker is waited for
        db.execute(query, [heard_at, SILENCE_SECONDS])


def _forget_dead(db: Connection) -> None:
    dead = f"SELECT id FROM worker w WHERE NOT EXISTS ({_SESSION}) FOR UPDATE SKIP LOCKED"
    db.execute(f"DELETE FROM worker WHERE id IN ({dead})")
