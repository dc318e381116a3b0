"""Alembic's entry point. `indexer.stores.migrate` supplies the connection, inside a transaction."""

from alembic import context

from indexer.stores.postgres import SCHEMA, shipped

connection = context.config.attributes["connection"]
context.configure(connection=connection, version_table_schema=SCHEMA)
context.run_migrations()

# The views are declared once, in a file that analysts read, for the newest tables. Replacing them in
# place keeps their grants, and the views that users have built on them.
if context.get_context().get_current_revision() == context.get_head_revision():
    for views in sorted((shipped("sql") / "views").glob("*.sql")):
        connection.connection.execute(views.read_text("utf-8"))
