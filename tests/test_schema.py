import re
import uuid
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from indexer.stores.migrate import engine_for, migrate_to
from indexer.stores.schema import metadata
from literality import Index, InputError, StoreError


def test_the_migrations_produce_the_declared_schema(index):
    with engine_for(index.settings.postgres_url).connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []


def test_a_newer_store_is_refused_untouched(index, owner, write):
    owner.execute("UPDATE alembic_version SET version_num = '9999'")
    with Index() as older:
        for attempt in (older.upgrade, lambda: older.ingest(write("a.txt", "Red tape.")), lambda: older.list("kb")):
            with pytest.raises(StoreError, match="newer Literality"):
                attempt()
    assert owner.execute("SELECT version_num, (SELECT count(*) FROM corpus) FROM alembic_version").fetchall() == [
        ("9999", 0)
    ]


def test_the_documented_grants_outlast_a_migration(new_database):
    page = (Path(__file__).parents[1] / "docs/outside-servers.md").read_text("utf-8")
    grants, role = re.search(r"```sql\n(GRANT.*?)```", page, re.DOTALL)[1], f"reader_{uuid.uuid4().hex}"
    unreadable = """SELECT relname FROM pg_class WHERE relnamespace = 'literality'::regnamespace
                    AND relkind IN ('r', 'v') AND NOT has_table_privilege(%s, oid, 'SELECT')"""
    migrate_to(url := new_database(), "0001")
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(f"CREATE ROLE {role}; {grants.replace('colleague', role)}")
        try:
            migrate_to(url)
            assert db.execute(unreadable, [role]).fetchall() == []
        finally:
            db.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_a_corpus_from_another_tokeniser_is_refused(tiny, owner):
    owner.execute("UPDATE corpus SET tokeniser_version = tokeniser_version + 1")
    with pytest.raises(StoreError, match="another version"):
        tiny.count("heavy metal")


def test_both_servers_can_be_shared(tiny, home, new_database, write):
    url = new_database()
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
        db.execute("CREATE TABLE corpus (theirs text); CREATE TABLE alembic_version (version_num text)")
        with Index(postgres_url=url, home=home) as other:
            other.ingest(write("other.txt", "Heavy metal."))
            other.load_vectors(write("other.vec", "heavy 1 2\n"))
            assert [each.count("heavy metal", exact=True).count for each in (other, tiny)] == [1, 3]
            other.drop("corpus", "default")
        assert db.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (2,)
    assert tiny.count("heavy metal").count == 4


@pytest.mark.parametrize("query", ["DELETE FROM kb", "COMMIT; DELETE FROM kb", "SELEC 1"])
def test_sql_only_reads(index, query):
    with pytest.raises(InputError, match="query failed"):
        index.sql(query)
    assert len(index.list("kb")) == 1


def test_every_view_column_and_function_has_a_comment(index):
    bare = """SELECT relname || coalesce('.' || attname, '') AS name
              FROM pg_class c, LATERAL (SELECT attnum, attname FROM pg_attribute WHERE attrelid = c.oid
                                        UNION ALL SELECT 0::smallint, NULL) a
              WHERE relnamespace = 'literality'::regnamespace AND relkind = 'v'
                AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = c.oid AND objsubid = attnum)
              UNION ALL
              SELECT proname FROM pg_proc
              WHERE pronamespace = 'literality'::regnamespace AND obj_description(oid, 'pg_proc') IS NULL"""
    assert index.sql(bare) == []


def test_the_manual_has_every_public_view_and_function_and_the_diagram_true_columns(index):
    docs = Path(__file__).parents[1] / "docs"
    public = """SELECT name FROM (SELECT oid, relname, relnamespace FROM pg_class WHERE relkind = 'v'
                                  UNION ALL SELECT oid, proname, pronamespace FROM pg_proc) every (oid, name, schema)
                JOIN pg_description ON objoid = oid AND objsubid = 0
                WHERE schema = 'literality'::regnamespace AND description NOT LIKE 'Internal.%'"""
    page = (docs / "sql.md").read_text("utf-8")
    assert [row["name"] for row in index.sql(public) if not re.search(rf"`{row['name']}[`(]", page)] == []
    boxes = re.findall(r'^ *(\w+) \[label="\{\1\|(.*?)\}"', (docs / "schema.dot").read_text("utf-8"), re.MULTILINE)
    assert len(boxes) >= 11
    for view, label in boxes:
        columns = [name for name in re.split(r"\\l|[|, ]", label) if name]
        assert index.sql(f"SELECT {', '.join(columns)} FROM {view} LIMIT 0") == []
