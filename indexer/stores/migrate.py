"""Running Alembic. Apart from the rest, because importing it takes longer than scoring a phrase."""

from alembic import command
from alembic.config import Config
from psycopg import errors
from sqlalchemy import Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from indexer.errors import StoreError
from indexer.stores.postgres import SCHEMA, Connection, connect, locked, shipped, use_our_schema, value

_OLDEST_POSTGRES = 15


def migrate_to(url: str, revision: str = "head") -> None:
    """Migrate in one transaction, so that a failure leaves the store as it was."""
    with connect(url) as db, locked(db, "schema"):
        _prepare(db)
        config = Config()
        config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
        try:
            with engine_for(url).begin() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, revision)
        except DBAPIError as error:
            raise error.orig or error from None


def engine_for(url: str) -> Engine:
    def opened() -> Connection:
        db = connect(url)
        use_our_schema(db)
        db.autocommit = False
        return db

    return create_engine("postgresql+psycopg://", creator=opened, poolclass=NullPool)


def _prepare(db: Connection) -> None:
    if db.info.server_version < _OLDEST_POSTGRES * 10_000:
        raise StoreError(f"Literality needs Postgres {_OLDEST_POSTGRES} or later. Upgrade the server.")
    if value(db, "SHOW server_encoding") != "UTF8":
        raise StoreError("Literality needs a UTF-8 database. Make one with `createdb -E UTF8 -T template0`.")
    if not value(db, "SELECT 1 FROM pg_extension WHERE extname = 'vector'"):
        if not value(db, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            raise StoreError("This Postgres server lacks pgvector. Install it there, then run the command again.")
        if not value(db, "SELECT has_database_privilege(current_database(), 'CREATE')"):
            raise StoreError(
                "This store is empty, and this role cannot set it up. Its owner runs `literality upgrade`."
            )
        try:
            db.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except errors.InsufficientPrivilege:
            raise StoreError("Ask a superuser to run `CREATE EXTENSION vector` in this database.") from None
    # IF NOT EXISTS would still need the right to create schemas, which the schema's owner may lack.
    if value(db, "SELECT to_regnamespace(%s)", [SCHEMA]) is None:
        db.execute(f"CREATE SCHEMA {SCHEMA}")
