"""Corpora and their ledger."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from indexer.stores.schema.columns import Word, belongs_to, counter, metadata, named, now, required, serial_id

named(
    "corpus",
    required("search_index", Text),
    required("tokeniser_version", Integer),
    required("mapping_version", Integer),
    required("window_words", Integer),
    counter("state"),
    counter("documents"),
    counter("words"),
    required("shards", Integer, server_default="1"),
    Column("replicas", Integer),  # null: one, if there is a second node
)
Table(
    "worker",
    metadata,
    serial_id(),
    required("corpus", Text),  # by name, since a worker can hang while it creates the corpus
    required("name", Text),
    now("seen_at"),
)
Table(
    "claim",
    metadata,
    Column("corpus", Word, primary_key=True),
    Column("key", Word, primary_key=True),
    belongs_to("worker_id", "worker", index=True),
    prefixes=["UNLOGGED"],  # no worker outlives a crash, and a claim then costs no write to disk
)
Table(
    "file_version",
    metadata,
    serial_id(),
    belongs_to("corpus_id", "corpus"),
    required("path", Text),
    required("digest", Text),
    required("options", Text),
    required("status", Text, server_default="loading"),
    counter("boilerplate_words"),
    counter("worker_id"),  # who is loading it, or was
    required("owing", Boolean, server_default="false"),  # some of its repeats are of pages not yet committed
    Index("file_version_digest", "corpus_id", "digest"),
)
Table(
    "file_path",
    metadata,
    belongs_to("corpus_id", "corpus", primary_key=True),
    Column("path", Word, primary_key=True),
    required("signature", Text),
    belongs_to("version_id", "file_version", index=True),
    required("machine", Text, server_default=""),
    Index("file_path_signature", "signature"),
)
Table(
    "part",
    metadata,
    serial_id(),
    belongs_to("version_id", "file_version", index=True),
    required("flushed", Boolean, server_default="false"),
    counter("sections"),
    counter("documents"),
    counter("passages"),
    counter("words"),
    Column("word_counts", LargeBinary),
    now("started_at"),
    counter("worker_id"),
)
Table(
    "document",
    metadata,
    Column("version_id", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    required("id", Text),
    Column("title", Text),
    Column("url", Text),
    required("fields", JSONB),
)
Table(
    "page",
    metadata,
    belongs_to("version_id", "file_version", primary_key=True),
    Column("number", BigInteger, primary_key=True),
    required("digest", Uuid),
    required("repeat", Boolean),
    Column("text", LargeBinary),
    Index("page_digest", "digest", "repeat", "version_id"),
    Index("page_with_text", "version_id", postgresql_where=text("text IS NOT NULL")),
)
Table(
    "dropped_document",
    metadata,
    belongs_to("version_id", "file_version", primary_key=True),
    Column("number", BigInteger, primary_key=True),
    required("id", Text),
    Column("title", Text),
    Column("url", Text),
    required("fields", JSONB),
    required("reason", Text),
    required("words", BigInteger),
)
Table(
    "skipped_record",
    metadata,
    belongs_to("version_id", "file_version", primary_key=True),
    Column("position", BigInteger, primary_key=True),
    required("reason", Text),
)
Table(
    "word_count",
    metadata,
    Column("corpus_id", BigInteger, primary_key=True),
    Column("word", Word, primary_key=True),
    required("frequency", BigInteger),
)

Table(
    "pair_filter",
    metadata,
    belongs_to("corpus_id", "corpus", primary_key=True),
    Column("block", Integer, primary_key=True),
    required("bits", LargeBinary),
)
