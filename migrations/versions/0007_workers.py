"""Shards and replicas, and several workers in one ingest."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("corpus", sa.Column("shards", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("corpus", sa.Column("replicas", sa.Integer()))
    op.create_table(
        "worker",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
    )
    op.create_table(
        "claim",
        sa.Column("corpus", sa.Text(collation="C"), primary_key=True),
        sa.Column("key", sa.Text(collation="C"), primary_key=True),
        sa.Column(
            "worker_id", sa.BigInteger(), sa.ForeignKey("worker.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        prefixes=["UNLOGGED"],
    )
    for table in ("file_version", "part"):
        op.add_column(table, sa.Column("worker_id", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("file_version", sa.Column("owing", sa.Boolean(), nullable=False, server_default="false"))
    op.add_column("file_path", sa.Column("machine", sa.Text(), nullable=False, server_default=""))
    op.create_index("file_path_signature", "file_path", ["signature"])
