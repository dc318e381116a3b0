"""A crawl's pages, and what was dropped from a corpus."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("file_version", sa.Column("boilerplate_words", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_table(
        "page",
        sa.Column(
            "version_id", sa.BigInteger(), sa.ForeignKey("file_version.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("digest", sa.Uuid(), nullable=False),
        sa.Column("repeat", sa.Boolean(), nullable=False),
        sa.Column("text", sa.LargeBinary()),
    )
    op.create_index("page_digest", "page", ["digest", "repeat", "version_id"])
    op.create_index("page_with_text", "page", ["version_id"], postgresql_where=sa.text("text IS NOT NULL"))
    # The text is compressed already.
    op.execute("ALTER TABLE page ALTER text SET STORAGE EXTERNAL")
    op.create_table(
        "dropped_document",
        sa.Column(
            "version_id", sa.BigInteger(), sa.ForeignKey("file_version.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("fields", JSONB(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("words", sa.BigInteger(), nullable=False),
    )
