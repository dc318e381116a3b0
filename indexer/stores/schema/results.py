"""Trained models and saved scores."""

from sqlalchemy import (
    Column,
    Double,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from indexer.stores.schema.columns import belongs_to, metadata, named, now, required, serial_id

# Trained models: arrays in a format that runs no code on loading, and what they were trained from.

named("model", required("about", JSONB), required("weights", LargeBinary))

# Saved scores. They name what made them, and refer to none of it, so no later load or drop alters them.

named("run")
Table(
    "score",
    metadata,
    serial_id(),
    belongs_to("run_id", "run"),
    required("key", Uuid),
    required("phrase", Text),
    Column("scenario", Text),
    required("method", Text),
    Column("score", Double),
    Column("reason", Text),
    Column("reading", Text),
    Column("confidence", Double),
    Column("evidence", JSONB),
    required("corpus", Text),
    required("kbs", ARRAY(Text)),
    Column("vectors", Text),
    required("parameters", JSONB),
    now("scored_at"),
    UniqueConstraint("run_id", "key"),
)
