"""The tables, as the migrations leave them. A test proves that the two agree.

Tables of millions of rows have no foreign keys, which would cost more than the load itself.
"""

from typing import Any

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData()

# Words are compared by their bytes, which is fast, and the same on every server.
Word = Text(collation="C")


def _id() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _count(name: str) -> Column[int]:
    return _required(name, BigInteger, server_default="0")


def _now(name: str) -> Column[Any]:
    return _required(name, DateTime(timezone=True), server_default=func.now())


def _belongs_to(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _named(table: str, *columns: Column[Any]) -> Table:
    return Table(table, metadata, _id(), _required("name", Text, unique=True), *columns, _now("created_at"))


# Corpora and their ledger

_named(
    "corpus",
    _required("search_index", Text),
    _required("tokeniser_version", Integer),
    _required("mapping_version", Integer),
    _required("window_words", Integer),
    _count("state"),
    _count("documents"),
    _count("words"),
)
Table(
    "file_version",
    metadata,
    _id(),
    _belongs_to("corpus_id", "corpus"),
    _required("path", Text),
    _required("digest", Text),
    _required("options", Text),
    _required("status", Text, server_default="loading"),
    _now("changed_at"),
    Index("file_version_digest", "corpus_id", "digest"),
)
Table(
    "file_path",
    metadata,
    _belongs_to("corpus_id", "corpus", primary_key=True),
    Column("path", Word, primary_key=True),
    _required("signature", Text),
    _belongs_to("version_id", "file_version", index=True),
)
Table(
    "part",
    metadata,
    _id(),
    _belongs_to("version_id", "file_version", index=True),
    _required("flushed", Boolean, server_default="false"),
    _count("sections"),
    _count("documents"),
    _count("passages"),
    _count("words"),
    Column("word_counts", LargeBinary),
    _now("started_at"),
)
Table(
    "document",
    metadata,
    Column("version_id", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    _required("id", Text),
    Column("title", Text),
    Column("url", Text),
    _required("fields", JSONB),
)
Table(
    "skipped_record",
    metadata,
    _belongs_to("version_id", "file_version", primary_key=True),
    Column("position", BigInteger, primary_key=True),
    _required("reason", Text),
)
Table(
    "word_count",
    metadata,
    Column("corpus_id", BigInteger, primary_key=True),
    Column("word", Word, primary_key=True),
    _required("frequency", BigInteger),
)

Table(
    "pair_filter",
    metadata,
    _belongs_to("corpus_id", "corpus", primary_key=True),
    Column("block", Integer, primary_key=True),
    _required("bits", LargeBinary),
)

# What is derived from a corpus in one state

Table(
    "phrase_count",
    metadata,
    _belongs_to("corpus_id", "corpus", primary_key=True),
    Column("state", BigInteger, primary_key=True),
    Column("phrase", Word, primary_key=True),
    _required("frequency", BigInteger),
)
Table(
    "perturbation_count",
    metadata,
    Column("corpus_id", BigInteger, primary_key=True),
    Column("state", BigInteger, primary_key=True),
    Column("phrase", Word, primary_key=True),
    Column("rank", Integer, primary_key=True),
    _required("perturbation", Word),
    _required("word", Word),
    _required("synonym", Word),
    _required("frequency", BigInteger),
)
Table(
    "cooccurrence",
    metadata,
    _id(),
    _belongs_to("corpus_id", "corpus"),
    _required("state", BigInteger),
    _required("window_words", Integer),
    _required("frequencies", LargeBinary),
    _required("totals", LargeBinary),
    UniqueConstraint("corpus_id", "state", "window_words"),
)
Table(
    "cooccurrence_row",
    metadata,
    _belongs_to("matrix_id", "cooccurrence", primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("lemma", Word),
    _required("counts", LargeBinary),
    UniqueConstraint("matrix_id", "lemma"),
)

# WordNet

Table(
    "wordnet_synset",
    metadata,
    Column("name", Word, primary_key=True),
    _required("pos", Text),
    _required("definition", Text),
    _required("lemmas", ARRAY(Word)),
    _required("hypernyms", ARRAY(Word)),
    _required("hyponyms", ARRAY(Word)),
)
Table(
    "wordnet_lemma",
    metadata,
    Column("lemma", Word, primary_key=True),
    Column("pos", Text, primary_key=True),
    _required("tag_count", Integer),
    _required("forms", ARRAY(Word)),
    _required("synsets", ARRAY(Word)),
)
Table(
    "wordnet_form",
    metadata,
    Column("form", Word, primary_key=True),
    Column("lemma", Word, primary_key=True),
    Column("pos", Text, primary_key=True),
)

# Vectors and KBs

_named("vector_set", _count("dimensions"), _count("words"))
Table(
    "word_vector",
    metadata,
    _required("set_id", BigInteger),
    _required("word", Word),
    _required("rank", Integer),
    _required("vector", VECTOR),
    Index("word_vector_word", "set_id", "word"),
)
_named("kb")
Table(
    "kb_file",
    metadata,
    _id(),
    _belongs_to("kb_id", "kb"),
    _required("path", Text),
    _required("digest", Text),
    _count("candidates"),
)
Table(
    "candidate",
    metadata,
    _id(),
    _required("file_id", BigInteger, index=True),
    _required("phrase", Word, index=True),
    _required("title", Text),
    _required("text", Text),
    _required("words", Word),
    _required("fields", JSONB),
)
Table(
    "candidate_vector",
    metadata,
    Column("candidate_id", BigInteger, primary_key=True),
    Column("set_id", BigInteger, primary_key=True),
    _required("vector", VECTOR),
)

# Trained models: arrays in a format that runs no code on loading, and what they were trained from.

_named("model", _required("about", JSONB), _required("weights", LargeBinary))

# Saved scores. They name what made them, and refer to none of it, so no later load or drop alters them.

_named("run")
Table(
    "score",
    metadata,
    _id(),
    _belongs_to("run_id", "run"),
    _required("key", Uuid),
    _required("phrase", Text),
    Column("scenario", Text),
    _required("method", Text),
    Column("score", Double),
    Column("reason", Text),
    _required("corpus", Text),
    _required("kbs", ARRAY(Text)),
    Column("vectors", Text),
    _required("parameters", JSONB),
    _now("scored_at"),
    UniqueConstraint("run_id", "key"),
)
