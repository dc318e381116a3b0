"""WordNet, vectors and KBs."""

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import (
    BigInteger,
    Column,
    Index,
    Integer,
    Table,
    Text,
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

named("vector_set", counter("dimensions"), counter("words"))
Table(
    "word_vector",
    metadata,
    required("set_id", BigInteger),
    required("word", Word),
    required("rank", Integer),
    required("vector", VECTOR),
    Index("word_vector_word", "set_id", "word"),
)
named("kb")
Table(
    "kb_file",
    metadata,
    serial_id(),
    belongs_to("kb_id", "kb"),
    required("path", Text),
    required("digest", Text),
    counter("candidates"),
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
)
Table(
    "candidate_vector",
    metadata,
    Column("candidate_id", BigInteger, primary_key=True),
    Column("set_id", BigInteger, primary_key=True),
    required("vector", VECTOR),
)
