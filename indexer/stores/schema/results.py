"""Trained models and saved results."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Computed,
    Double,
    Integer,
    LargeBinary,
    Numeric,
    Table,
    Text,
    Uuid,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from indexer.stores.schema.columns import belongs_to, metadata, named, now, required, serial_id

# Trained models: arrays in a format that runs no code on loading, and what they were trained from.

named("model", required("about", JSONB), required("weights", LargeBinary))

# Saved results. They name what made them, and refer to none of it, so no later load or drop alters them.

named("run")
Table(
    "setup",
    metadata,
    serial_id(),
    required("key", Uuid, unique=True),
    required("method", Text),
    required("corpus", Text),
    required("kbs", ARRAY(Text)),
    Column("vectors", Text),
    required("parameters", JSONB),
)
# `key` stands for a phrase, a scenario, a method and a corpus. Of the rows that share it, the latest is `current`.
Table(
    "score",
    metadata,
    Column("key", Uuid, primary_key=True),
    belongs_to("setup_id", "setup", primary_key=True),
    belongs_to("run_id", "run", primary_key=True, index=True),
    required("current", Boolean),
    required("phrase", Text, index=True),
    Column("scenario", Text),
    Column("score", Double),
    Column("reason", Text),
    Column("reading", Text),
    Column("confidence", Double),
    Column("evidence", JSONB),
    now("scored_at"),
)
# Sums of each phrase's current scores, which triggers on `score` keep, so that no analysis need read every score.
# They are decimal, so taking a score off leaves no rounding behind. `alone` counts those that had no scenario.
Table(
    "score_tally",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("phrase", "corpus", "method")),
    *(required(name, BigInteger) for name in ("scored", "literal", "idiomatic", "names", "alone")),
    *(required(name, Numeric) for name in ("total", "squares", "total_alone")),
    Column("mean", Double, Computed("total / NULLIF(scored, 0)", persisted=True)),
    Column(
        "deviation",
        Double,
        Computed("sqrt(abs(scored * squares - total * total) / NULLIF(scored * (scored - 1), 0))", persisted=True),
    ),
)
# A study of one phrase, a scan of one file, or one corpus's discoveries: rows that are saved and replaced as a whole.
# Of the jobs that share a `key`, the latest is current.
Table(
    "job",
    metadata,
    serial_id(),
    belongs_to("run_id", "run"),
    belongs_to("setup_id", "setup"),
    required("key", Uuid, index=True),
    required("kind", Text),
    Column("corpus", Text),
    Column("file", Text),
    required("saved", BigInteger),
    now("saved_at"),
)
Table(
    "study",
    metadata,
    belongs_to("job_id", "job", primary_key=True),
    required("phrase", Text, index=True),
    Column("conditions", Text),
    *(required(name, BigInteger) for name in ("occurrences", "words", "scored", "literal", "idiomatic", "names")),
    *(Column(name, Double) for name in ("mean", "deviation")),
)
# An occurrence has the same `key` in every study that meets it.
Table(
    "occurrence",
    metadata,
    belongs_to("job_id", "job", primary_key=True),
    Column("key", Uuid, primary_key=True),
    *(Column(name, Double) for name in ("score", "confidence")),
    *(Column(name, BigInteger) for name in ("line", "start_offset", "end_offset")),
    required("phrase", Text, index=True),
    *(Column(name, Text) for name in ("reading", "reason")),
    *(required(name, Text) for name in ("left_context", "match", "right_context")),
    *(Column(name, Text) for name in ("document", "title", "url")),
    Column("fields", JSONB),
)
Table(
    "discovery",
    metadata,
    belongs_to("job_id", "job", primary_key=True),
    Column("rank", Integer, primary_key=True),
    required("phrase", Text),
    required("kind", Text),
    required("frequency", BigInteger),
    *(Column(name, Double) for name in ("per_million", "association", "literality", "variation")),
    Column("example", Text),
)
