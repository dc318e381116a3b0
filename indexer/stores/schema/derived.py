"""What is derived from a corpus in one state."""

from sqlalchemy import (
    BigInteger,
    Column,
    Integer,
    LargeBinary,
    Table,
    UniqueConstraint,
    Uuid,
)

from indexer.stores.schema.columns import Word, belongs_to, metadata, required, serial_id

Table(
    "phrase_count",
    metadata,
    belongs_to("corpus_id", "corpus", primary_key=True),
    Column("state", BigInteger, primary_key=True),
    Column("phrase", Word, primary_key=True),
    required("frequency", BigInteger),
)
Table(
    "perturbation_count",
    metadata,
    Column("corpus_id", BigInteger, primary_key=True),
    Column("state", BigInteger, primary_key=True),
    Column("phrase", Word, primary_key=True),
    Column("rank", Integer, primary_key=True),
    required("perturbation", Word),
    required("word", Word),
    required("synonym", Word),
    required("frequency", BigInteger),
)
Table(
    "profile",
    metadata,
    belongs_to("corpus_id", "corpus", primary_key=True),
    Column("state", BigInteger, primary_key=True),
    Column("key", Uuid, primary_key=True),
    required("data", LargeBinary),
)
Table(
    "cooccurrence",
    metadata,
    serial_id(),
    belongs_to("corpus_id", "corpus"),
    required("state", BigInteger),
    required("window_words", Integer),
    required("frequencies", LargeBinary),
    required("totals", LargeBinary),
    UniqueConstraint("corpus_id", "state", "window_words"),
)
Table(
    "cooccurrence_row",
    metadata,
    belongs_to("matrix_id", "cooccurrence", primary_key=True),
    Column("number", Integer, primary_key=True),
    required("lemma", Word),
    required("counts", LargeBinary),
    UniqueConstraint("matrix_id", "lemma"),
)
