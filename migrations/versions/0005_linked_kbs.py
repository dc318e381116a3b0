"""DBpedia's facts, senses that point to another phrase, and the skipped records of KB and vector files."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("vector_set", sa.Column("path", sa.Text()))
    op.add_column("kb", sa.Column("resources", sa.BigInteger(), server_default="0"))
    op.add_column("kb_file", sa.Column("facts", sa.BigInteger(), server_default="0", nullable=False))
    op.add_column("candidate", sa.Column("target", sa.Text(collation="C")))
    op.create_table(
        "fact",
        sa.Column("kb_id", sa.BigInteger(), nullable=False),
        sa.Column("file_id", sa.BigInteger(), nullable=False),
        sa.Column("resource", sa.BigInteger(), nullable=False, index=True),
        sa.Column("target", sa.BigInteger()),
        sa.Column("property", sa.Text(collation="C"), nullable=False),
        sa.Column("title", sa.Text(collation="C"), nullable=False),
        sa.Column("phrase", sa.Text(collation="C")),
        sa.Column("text", sa.Text(collation="C")),
        sa.Column("words", sa.Text(collation="C")),
    )
    op.create_index("fact_phrase", "fact", ["phrase"], postgresql_where=sa.text("phrase IS NOT NULL"))
    op.create_table(
        "skipped_entry",
        sa.Column("file_id", sa.BigInteger(), sa.ForeignKey("kb_file.id", ondelete="CASCADE")),
        sa.Column("set_id", sa.BigInteger(), sa.ForeignKey("vector_set.id", ondelete="CASCADE")),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
    )
    # From here on it serves only the search for nearest candidates, which fills it on first use.
    op.execute("DELETE FROM candidate_vector")
