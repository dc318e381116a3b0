"""What backup and restore both ask of a home."""

from psycopg import sql

from indexer.errors import InputError
from indexer.settings import Settings
from indexer.stores.postgres import Connection


def require_local(settings: Settings) -> None:
    if settings.postgres_url or settings.elasticsearch_url:
        raise InputError(
            "Backup and restore are for the local servers, and an outside one is named. For a local home, unset "
            "LITERALITY_POSTGRES_URL and LITERALITY_ELASTICSEARCH_URL. For outside servers, use their own tools, "
            "while nothing is being ingested or dropped: `pg_dump --schema=literality --extension=vector`, "
            "and a snapshot of the indexes literality-*. Restore the two together."
        )


def holds_anything(db: Connection) -> bool:
    """Whether any table has a row, be it one of ours or one that the user made."""
    tables = db.execute(
        """SELECT schemaname, tablename FROM pg_tables
           WHERE schemaname !~ '^(pg_|information_schema$)' AND tablename <> 'alembic_version'"""
    ).fetchall()
    return any(db.execute(sql.SQL("SELECT FROM {} LIMIT 1").format(sql.Identifier(*name))).rowcount for name in tables)
