"""Co-occurrence counts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "cooccurrence",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("corpus_id", sa.BigInteger(), sa.ForeignKey("corpus.id", ondelete="CASCADE"), nullable=False),
        sa.Column("state", sa.BigInteger(), nullable=False),
        sa.Column("window_words", sa.Integer(), nullable=False),
        sa.Column("frequencies", sa.LargeBinary(), nullable=False),
        sa.Column("totals", sa.LargeBinary(), nullable=False),
        sa.UniqueConstraint("corpus_id", "state", "window_words"),
    )
    op.create_table(
        "cooccurrence_row",
        sa.Column("matrix_id", sa.BigInteger(), sa.ForeignKey("cooccurrence.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("lemma", sa.Text(collation="C"), nullable=False),
        sa.Column("counts", sa.LargeBinary(), nullable=False),
        sa.UniqueConstraint("matrix_id", "lemma"),
    )
    # The counts are compressed already.
    op.execute("ALTER TABLE cooccurrence_row ALTER counts SET STORAGE EXTERNAL")
