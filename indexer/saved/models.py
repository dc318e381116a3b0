"""Trained models. They live in Postgres, so that everyone who shares the stores gets the same scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from indexer.names import checked_name
from indexer.stores.postgres import Connection, value


@dataclass(frozen=True)
class StoredModel:
    about: dict[str, Any]
    weights: bytes


def save_model(db: Connection, name: str, about: Mapping[str, Any], weights: bytes) -> None:
    db.execute(
        """INSERT INTO model (name, about, weights) VALUES (%s, %s, %b) ON CONFLICT (name)
           DO UPDATE SET about = excluded.about, weights = excluded.weights, created_at = now()""",
        [checked_name(name, "model"), orjson.dumps(about).decode(), weights],
    )


def stored_at(db: Connection, name: str) -> datetime | None:
    """Tells one version of a model from another, without fetching its weights."""
    return value(db, "SELECT created_at FROM model WHERE name = %s", [name])


def find_model(db: Connection, name: str) -> StoredModel | None:
    row = db.execute("SELECT about, weights FROM model WHERE name = %s", [name], binary=True).fetchone()
    return StoredModel(*row) if row else None
