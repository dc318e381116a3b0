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

from indexer.corpus.locks import WORKER_LOCKS, end_silent, forget_dead
from indexer.errors import StoreError
from indexer.settings import machine_name
from indexer.stores.postgres import Connection, connect, use_our_schema, value

BEAT_SECONDS = 5.0
_POLL_SECONDS = 0.2
_UNSPACED = 4  # workers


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
                RETURNING id, pg_advisory_lock({WORKER_LOCKS}, id::integer)""",
            [corpus, f"process {os.getpid()} on {machine_name()}"],
        )
        self._size = 1
        self.others()

    def others(self) -> dict[int, str]:
        """The names of those that live, by id. The claims of the dead are freed."""
        forget_dead(self._db)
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
            forget_dead(self._db)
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
                f"DELETE FROM worker WHERE id = %s RETURNING pg_advisory_unlock({WORKER_LOCKS}, id::integer)", [crew.me]
            )


def _beat(address: str, me: int, done: threading.Event) -> None:
    while not done.wait(BEAT_SECONDS):
        # The worker itself reports what is wrong with Postgres.
        with suppress(psycopg.Error), connect(address) as db:
            use_our_schema(db)
            # Silence is measured up to our last beat, so a stall that all shared ends nobody.
            last_beat = value(db, "SELECT seen_at FROM worker WHERE id = %s", [me])
            db.execute("UPDATE worker SET seen_at = now() WHERE id = %s", [me])
            end_silent(db, last_beat)
