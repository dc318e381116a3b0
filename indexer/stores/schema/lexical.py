"""WordNet, vectors and KBs."""

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from indexer.stores.schema.columns import Word, belongs_to, counter, metadata, named, required, serial_id

# WordNet

Table(
    "wordnet_synset",
    metadata,
    Column("name", Word, primary_key=True),
    required("pos", Text),
    required("definition", Text),
    required("lemmas", ARRAY(Word)),
    required("hypernyms", ARRAY(Word)),
    required("hyponyms", ARRAY(Word)),
)
Table(
    "wordnet_lemma",
    metadata,
    Column("lemma", Word, primary_key=True),
    Column("pos", Text, primary_key=True),
    required("tag_count", Integer),
    required("forms", ARRAY(Word)),
    required("synsets", ARRAY(Word)),
)
Table(
    "wordnet_form",
    metadata,
    Column("form", Word, primary_key=True),
    Column("lemma", Word, primary_key=True),
    Column("pos", Text, primary_key=True),
)

# Vectors and KBs

named("vector_set", counter("dimensions"), counter("words"), Column("path", Text))
Table(
    "word_vector",
    metadata,
    required("set_id", BigInteger),
    required("word", Word),
    required("rank", Integer),
    required("vector", VECTOR),
    Index("word_vector_word", "set_id", "word"),
)
# `resources` counts the candidates that its facts describe. It is null from a change until they are counted again.
named("kb", Column("resources", BigInteger, server_default="0"))
Table(
    "kb_file",
    metadata,
    serial_id(),
    belongs_to("kb_id", "kb"),
    required("path", Text),
    required("digest", Text),
    counter("candidates"),
    counter("facts"),
)
Table(
    "candidate",
    metadata,
    serial_id(),
    required("file_id", BigInteger, index=True),
    required("phrase", Word, index=True),
    required("title", Text),
    required("text", Text),
    required("words", Word),
    required("fields", JSONB),
    Column("target", Word),  # the phrase that a redirect or an alternative form points to
)
# One row a DBpedia triple. The view `resource` puts them together, so no file depends on another.
Table(
    "fact",
    metadata,
    required("kb_id", BigInteger),
    required("file_id", BigInteger),
    required("resource", BigInteger, index=True),
    Column("target", BigInteger),  # the resource that a redirect or a disambiguation page leads to
    required("property", Word),
    required("title", Word),  # as the IRI spells it
    Column("phrase", Word),  # one that the resource is listed under
    Column("text", Word),
    Column("words", Word),
    Index("fact_phrase", "phrase", postgresql_where=text("phrase IS NOT NULL")),
)
Table(
    "skipped_entry",
    metadata,
    Column("file_id", BigInteger, ForeignKey("kb_file.id", ondelete="CASCADE")),
    Column("set_id", BigInteger, ForeignKey("vector_set.id", ondelete="CASCADE")),
    required("position", BigInteger),
    required("reason", Text),
)
# A copy of the view `candidate_vectors` for an HNSW index to stand on. It is emptied whenever a KB changes.
Table(
    "candidate_vector",
    metadata,
    Column("candidate_id", BigInteger, primary_key=True),
    Column("set_id", BigInteger, primary_key=True),
    required("vector", VECTOR),
)
