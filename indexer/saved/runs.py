"""Saved results. They are a record, not a cache: nothing reads them to score, and no load alters them."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_128_digest

from indexer.formats.records import storable
from indexer.names import checked_name
from indexer.spool import Spool
from indexer.stores.postgres import Connection, Postgres, can_write, copy_rows, lock_to_commit, value
from indexer.text.phrases import MAX_CHARACTERS

Row = Mapping[str, Any]

_SETUP = ("method", "corpus", "kbs", "vectors", "parameters")
_OUTCOME = ("score", "reading", "confidence", "reason")
# The keys of an occurrence, each with its column. Some of the keys are words that SQL reserves.
_OCCURRENCE = {
    **{name: name for name in ("key", "phrase", "match", "document", "title", "url", "fields", "line", *_OUTCOME)},
    **{"left": "left_context", "right": "right_context", "start": "start_offset", "end": "end_offset"},
}
_DISCOVERY = {
    name: name
    for name in (
        *("rank", "phrase", "kind", "frequency", "per_million"),
        *("association", "literality", "variation", "example"),
    )
}
_COLUMNS = {"occurrence": _OCCURRENCE, "discovery": _DISCOVERY}


def save_scores(db: Connection, run: str, results: Iterable[Row]) -> bool:
    """A result replaces the run's earlier one for the same phrase, scenario and set-up, and supersedes any other."""
    if not can_write(db):
        return False
    setup_id = cache(lambda setup: _setup_id(db, orjson.loads(setup)))
    rows = {}
    for result in results:
        row = {name: storable(result[name]) for name in ("phrase", "scenario", "evidence", *_OUTCOME)}
        key = _key(row["phrase"], row["scenario"], result["method"], result["corpus"])
        # A longer phrase was refused, and would not fit in an index.
        row["phrase"] = row["phrase"][:MAX_CHARACTERS]
        rows[key] = {"key": key, "setup_id": setup_id(_json({name: result[name] for name in _SETUP})), **row}
    columns = ", ".join(("key", "setup_id", "phrase", "scenario", "evidence", *_OUTCOME))
    renewed = ", ".join(f"{name} = excluded.{name}" for name in ("current", "scored_at", "evidence", *_OUTCOME))
    with db.transaction():
        run_id = _run_id(db, run)
        lock_to_commit(db, "scores")
        # A look-up for each key, planned afresh. A join, or a plan kept from when the table was small, would read
        # every score for every batch until the table is next analysed.
        db.execute(
            """UPDATE score SET current = false WHERE ctid = ANY (ARRAY(
                   SELECT ctid FROM unnest(%b::uuid[]) wanted,
                                    LATERAL (SELECT ctid FROM score WHERE key = wanted AND current OFFSET 0) found))""",
            [[*rows]],
            prepare=False,
        )
        db.execute(
            f"""INSERT INTO score (run_id, current, scored_at, {columns})
                SELECT %s, true, statement_timestamp(), {columns}
                FROM jsonb_populate_recordset(NULL::score, %s::jsonb)
                ON CONFLICT (key, setup_id, run_id) DO UPDATE SET {renewed}""",
            [run_id, _json([*rows.values()]).decode()],
        )
    return True


def save_study(
    postgres: Postgres,
    run: str,
    setup: Row,
    rows: Iterable[Row],
    phrase: str,
    corpus: str,
    conditions: Sequence[str],
    occurrences: int,
    words: int,
) -> bool:
    if not _writable(postgres):
        return False
    phrase, where = storable(phrase), storable(" and ".join(sorted(set(conditions)))) or None
    key = _key("study", phrase, corpus, where, setup["method"])
    job = {"kind": "study", "key": key, "corpus": corpus}
    with _saving(postgres, run, setup, job, "occurrence", _identified(phrase, rows)) as (db, job_id):
        db.execute(
            """INSERT INTO study (job_id, phrase, conditions, occurrences, words,
                                  scored, literal, idiomatic, names, mean, deviation)
               SELECT %s, %s, %s, %s, %s, count(score), count(score) FILTER (WHERE reading = 'literal'),
                      count(score) FILTER (WHERE reading = 'idiomatic'), count(score) FILTER (WHERE reading = 'name'),
                      avg(score), stddev_samp(score)
               FROM occurrence WHERE job_id = %s""",
            [job_id, phrase, where, int(occurrences), int(words), job_id],
            prepare=False,
        )
    return True


def save_scan(postgres: Postgres, run: str, setup: Row, rows: Iterable[Row], file: str) -> bool:
    if not _writable(postgres):
        return False
    job = {"kind": "scan", "key": _key("scan", storable(file), setup["method"]), "file": storable(file)}
    numbered = ({**row, "key": uuid.UUID(int=number)} for number, row in enumerate(rows))
    with _saving(postgres, run, setup, job, "occurrence", numbered):
        return True


def save_discoveries(postgres: Postgres, run: str, setup: Row, rows: Iterable[Row], corpus: str) -> bool:
    if not _writable(postgres):
        return False
    job = {"kind": "discover", "key": _key("discover", corpus), "corpus": corpus}
    ranked = ({"rank": rank, **row} for rank, row in enumerate(rows, 1))
    with _saving(postgres, run, setup, job, "discovery", ranked):
        return True


def studied_readings(db: Connection, corpus: str) -> list[tuple[str, str, int]]:
    query = """SELECT phrase, reading, count(DISTINCT (left_context, match, right_context))
               FROM occurrence_history
               WHERE reading IS NOT NULL AND study IN (
                   SELECT DISTINCT ON (phrase) study FROM studies
                   WHERE corpus = %s AND conditions IS NULL AND literal_share IS NOT NULL
                   ORDER BY phrase, scored DESC, study DESC)
               GROUP BY phrase, reading ORDER BY phrase"""
    return db.execute(query, [corpus]).fetchall()


def _identified(phrase: str, rows: Iterable[Row]) -> Iterator[Row]:
    """Key each occurrence by its document and window. Equal ones are told apart by how many came before."""
    seen: Counter[int] = Counter()
    for row in rows:
        window = _key(*(storable(row.get(name)) for name in ("document", "title", "url", "left", "match", "right"))).int
        yield {**row, "phrase": phrase, "key": uuid.UUID(int=window ^ seen[window])}
        seen[window] += 1


@contextmanager
def _saving(
    postgres: Postgres, run: str, setup: Row, job: Row, table: str, rows: Iterable[Row]
) -> Iterator[tuple[Connection, int]]:
    """The transaction that puts a job and its rows in the place of the run's earlier one with that key and set-up.

    The rows wait in a file until the last has come, so that nothing is locked while they are worked out.
    """
    checked_name(run, "run")
    columns = _COLUMNS[table]
    kept = Spool().keep([_cell(row.get(name)) for name in columns] for row in rows)
    with postgres.connection() as db:
        setup_id = _setup_id(db, setup)
        with db.transaction():
            identity = [_run_id(db, run), setup_id, job["key"]]
            lock_to_commit(db, str(job["key"]))
            db.execute("DELETE FROM job WHERE (run_id, setup_id, key) = (%s, %s, %s)", identity, prepare=False)
            job_id = value(
                db,
                """INSERT INTO job (run_id, setup_id, key, kind, corpus, file, saved)
                   VALUES (%s, %s, %s, %s, %s, %s, %s) RETURNING id""",
                [*identity, job["kind"], job.get("corpus"), job.get("file"), len(kept)],
            )
            copy_rows(db, f"{table} (job_id, {', '.join(columns.values())})", ([job_id, *cells] for cells in kept))
            yield db, job_id


def _cell(given: Any) -> Any:
    if isinstance(given, np.generic):
        given = given.item()
    return _json(storable(given)).decode() if isinstance(given, dict) else storable(given)


def _json(given: Any) -> bytes:
    return orjson.dumps(given, option=orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY)


def _key(*parts: Any) -> uuid.UUID:
    return uuid.UUID(bytes=xxh3_128_digest(_json(parts)))


def _writable(postgres: Postgres) -> bool:
    with postgres.connection() as db:
        return can_write(db)


def _run_id(db: Connection, run: str) -> int:
    """The run, which is made if need be, and cannot be dropped before this transaction ends."""
    while (found := value(db, "SELECT id FROM run WHERE name = %s FOR KEY SHARE", [checked_name(run, "run")])) is None:
        db.execute("INSERT INTO run (name) VALUES (%s) ON CONFLICT DO NOTHING", [run])
    return int(found)


def _setup_id(db: Connection, setup: Row) -> int:
    parts = storable(orjson.loads(_json([setup[name] for name in _SETUP])))
    key = _key(*parts)
    while (found := value(db, "SELECT id FROM setup WHERE key = %s", [key])) is None:
        db.execute(
            f"INSERT INTO setup (key, {', '.join(_SETUP)}) VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
            [key, *parts[:-1], _json(parts[-1]).decode()],
        )
    return int(found)
