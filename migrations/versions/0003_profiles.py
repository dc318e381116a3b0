"""Profiles, and the readings of saved scores."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "profile",
        sa.Column("corpus_id", sa.BigInteger(), sa.ForeignKey("corpus.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("state", sa.BigInteger(), primary_key=True),
        sa.Column("key", sa.Uuid(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    # Floats do not compress.
    op.execute("ALTER TABLE profile ALTER data SET STORAGE EXTERNAL")
    op.add_column("score", sa.Column("reading", sa.Text()))
    op.add_column("score", sa.Column("confidence", sa.Double()))
    op.add_column("score", sa.Column("evidence", JSONB()))
