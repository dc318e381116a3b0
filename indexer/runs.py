"""Saved scores. They are a record, not a cache: nothing reads them to score, and no load alters them."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from xxhash import xxh3_128_digest

from indexer.formats.records import storable
from indexer.names import checked_name
from indexer.stores.postgres import Connection, value

_SETUP = ("phrase", "scenario", "method", "corpus", "kbs", "vectors", "parameters")
_OUTCOME = ("score", "reading", "confidence", "evidence", "reason")


def save_scores(db: Connection, run: str, results: Iterable[Mapping[str, Any]]) -> None:
    """A result takes the place of the run's earlier one for the same phrase, scenario and set-up."""
    rows = {}
    for result in results:
        row = {name: storable(result[name]) for name in _SETUP + _OUTCOME}
        key = str(uuid.UUID(bytes=xxh3_128_digest(orjson.dumps([row[name] for name in _SETUP]))))
        rows[key] = {"key": key, **row}
    columns = ", ".join(("key", *_SETUP, *_OUTCOME))
    renewed = ", ".join(f"{name} = excluded.{name}" for name in _OUTCOME)
    with db.transaction():
        # Updating the run's row locks it, so that two writers to one run take turns and cannot deadlock.
        query = "INSERT INTO run (name) VALUES (%s) ON CONFLICT (name) DO UPDATE SET name = run.name RETURNING id"
        db.execute(
            f"""INSERT INTO score (run_id, {columns})
                SELECT %s, {columns} FROM jsonb_populate_recordset(NULL::score, %s::jsonb)
                ON CONFLICT (run_id, key)
                DO UPDATE SET {renewed}, scored_at = now()""",
            [value(db, query, [checked_name(run, "run")]), orjson.dumps(list(rows.values())).decode()],
        )
