import csv
import io
import os
import subprocess
import sys

import openpyxl
import pandas as pd
import psycopg
import pytest
import sqlalchemy
from made_up_results import result, study, use
from psycopg.conninfo import conninfo_to_dict

from indexer.stores import psql as clients
from literality import Index, InputError, Scorer, StoreError

CELLS = """SELECT '=SUM(A1)' AS "A_b", 2010 AS year, sum(2::bigint), round(0.25, 1), count(*), count(*), NULL AS gap,
                  E'a,"b"\\n\\x1b%' AS odd"""


def test_rows_come_as_a_table_csv_json_or_a_file(index, cli, tmp_path):
    names = ["A_b", "year", "sum", "round", "count", "count_2", "gap", "odd"]
    header, row = cli("sql", CELLS).stdout.splitlines()
    assert (header.split(), row.split()) == (names, ["=SUM(A1)", "2010", "2", "0.3000", "1", "1", "-", 'a,"b"', "%"])
    values = ["=SUM(A1)", 2010, 2, 0.3, 1, 1, None, 'a,"b"\n\x1b%']
    assert cli("sql", CELLS, "--json").rows == [dict(zip(names, values, strict=True))]
    assert list(csv.reader(io.StringIO(cli("sql", CELLS, "--csv").stdout))) == [
        names,
        ["'=SUM(A1)", "2010", "2", "0.3", "1", "1", "", values[-1]],
    ]
    cli("sql", CELLS, "--output", tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].data_type == "s"
    assert cli("sql", "SELECT phrase, score FROM scores", "--csv").stdout == "phrase,score\n"
    assert cli("sql", "SELECT phrase FROM scores").stderr == "No rows.\n"


def test_a_query_comes_from_a_file_or_standard_input(index, cli, write):
    text = "\ufeff-- Héllo\r\nSELECT setting('n', '1') AS n;\r\n"
    assert cli("sql", "--file", write("q.sql", text), "--json").rows == [{"n": "1"}]
    assert cli("sql", "-", "--json", "--set", "n=a'=b", answer=text).rows == [{"n": "a'=b"}]
    assert cli("sql", "--json", answer=text).rows == [{"n": "1"}]
    assert "UTF-8" in cli("sql", "-", answer=text.encode("utf-16"), status=2).stderr
    assert "is empty" in cli("sql", "", status=1).stderr
    assert "There are: n" in cli("sql", "-", "--set", "m=2", answer=text, status=1).stderr


def test_analyses_are_listed_shown_and_run(index, cli, write):
    study(index, "red tape", [use(0.1)])
    listed = {row["analysis"]: row["settings"] for row in cli("sql", "--analyses", "--json").rows}
    assert listed["never_literal"] == {"share": "0.05", "top": "50"}
    copy = write("mine.sql", cli("sql", "--analysis", "never_literal", "--show").stdout)
    assert "red tape" in cli("sql", "-a", "never_literal").stdout
    assert cli("sql", "-f", copy, "--set", "top=0").stdout == ""
    assert "There are: context_dependent" in cli("sql", "-a", "nope", status=1).stderr


def test_rows_stream(index):
    endless = "WITH RECURSIVE n (n) AS (SELECT 1::bigint UNION ALL SELECT n + 1 FROM n) SELECT n FROM n"
    with index.stream_sql(endless) as answer:
        assert next(answer.rows) == {"n": 1}
    with pytest.raises(InputError, match="division by zero"):
        index.sql("SELECT 1 / (5000 - n) FROM generate_series(1, 5000) n")
    assert index.sql("SELECT 1 AS n") == [{"n": 1}]


def test_nothing_changes_without_write(index, cli):
    index.save_scores("mine", [result("red tape", None, 0.1)])
    for query in (
        "DELETE FROM run",
        "WITH gone AS (DELETE FROM run RETURNING 1) SELECT * FROM gone",
        "SELECT 1; COMMIT; DELETE FROM run",
        "EXPLAIN ANALYZE DELETE FROM run",
        "DROP VIEW phrases",
        "CREATE TABLE notes AS SELECT 1",
        "SELECT nextval('run_id_seq')",
        "VACUUM run",
    ):
        assert "--write" in cli("sql", query, status=1).stderr
    assert "--csv" in cli("sql", "COPY (SELECT 1) TO STDOUT", status=1).stderr
    assert index.sql("SELECT current_setting('is_superuser') AS it") == [{"it": "off"}]
    for undone in ("DELETE FROM run; SELECT 1 / 0", "BEGIN; DELETE FROM run"):
        cli("sql", "--write", undone, status=1)
    assert len(index.list("run")) == 1
    script = "CREATE TABLE notes (n int); INSERT INTO notes VALUES (3) RETURNING n"
    assert cli("sql", "--write", script, "--json").rows == [{"n": 3}]
    assert cli("sql", "--write", "DELETE FROM notes").stderr == "DELETE 1\n"
    index.sql("SET search_path = nowhere", write=True)
    assert len(index.list("run")) == 1


def test_with_no_query_psql_opens(index):
    def psql(text, *options):
        command = [sys.executable, "-m", "literality", "sql", *options]
        return subprocess.run(command, input=text, capture_output=True, text=True)

    reading = psql("\\d+ phrases\nINSERT INTO run (name) VALUES ('mine');")
    assert "Higher is more literal" in reading.stdout
    assert ("read-only transaction" in reading.stderr, reading.returncode) == (True, 3)
    assert psql("INSERT INTO run (name) VALUES ('mine');", "--write").returncode == 0
    assert len(index.list("run")) == 1


def test_psql_is_given_no_password_in_the_open(home, tmp_path, monkeypatch):
    url = "postgresql://me:hunter2@db/name"
    command = clients.psql_command(home, url, "literality", write=False)
    assert ("hunter2" in str(command.arguments), command.environment["PGPASSWORD"]) == (False, "hunter2")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(StoreError, match="no psql"):
        clients.psql_command(tmp_path, url, "literality", write=False)


@pytest.mark.parametrize(
    "url",
    [
        "postgres://m%40e:hunter2@db.example:6543/my%20data?sslmode=require&sslpassword=hunter3",
        "postgresql://m%40e@%2Frun%2Fpg/my%20data?password=hunter2&options=-cwork_mem%3D1GB",
        "postgresql://m%40e:hunter2@[::1]:5,b:6/my%20data",
    ],
)
def test_the_url_for_clients_loses_only_its_secrets(url):
    shown = clients.client_url(url, 'literality, "my ext"')
    wanted = {name: value for name, value in conninfo_to_dict(url).items() if "password" not in name}
    wanted["options"] = f"""{wanted.get("options", "")} -csearch_path=literality,"my\\ ext\"""".lstrip()
    engine = sqlalchemy.create_engine(shown)
    passed = engine.dialect.create_connect_args(engine.url)[1]
    assert conninfo_to_dict(shown) == wanted == {name: str(passed[name]) for name in wanted}


def test_the_url_that_status_shows_works_in_other_clients(index, owner, home, cli, monkeypatch):
    index.save_scores("mine", [result("red tape", None, 0.25)])
    owner.execute(f"CREATE ROLE {(role := f'analyst_{owner.info.dbname}')} LOGIN IN ROLE pg_read_all_data")
    try:
        monkeypatch.setenv("LITERALITY_POSTGRES_URL", f"{index.settings.postgres_url}&user={role}&password=hunter2")
        shown = cli("status").stdout
        (url,) = (word for word in shown.split() if word.startswith("postgresql://"))
        assert ("hunter2" in shown, "PGPASSWORD" in shown) == (False, True)
        frame = pd.read_sql("SELECT score, current_user, '[1]'::vector <=> '[1]' AS gap FROM scores", url)
        assert frame.values.tolist() == [[0.25, role, 0]]
        psql = [index.psql().arguments[0], url, "-XAtc", "SELECT phrase FROM phrases"]
        assert subprocess.check_output(psql, text=True, env={"PATH": os.defpath}) == "red tape\n"
    finally:
        owner.execute(f"DROP ROLE {role}")
    monkeypatch.delenv("LITERALITY_POSTGRES_URL")
    with Index() as local, psycopg.connect(local.status().servers[0].address) as db:
        assert db.execute("SELECT 'phrases'::regclass::text").fetchone() == ("phrases",)


def test_batches_go_into_a_data_frame_in_one_line(tiny):
    asked = pd.DataFrame({"phrase": ["heavy metal", "no such thing"], "scenario": ["A toxic river", None]})
    frame = pd.DataFrame(Scorer(tiny, "crm").score_many(asked.to_dict("records")))
    assert (frame.phrase.tolist(), frame.score.isna().tolist()) == (asked.phrase.tolist(), [False, True])
    saved = pd.DataFrame(tiny.sql("SELECT score, round(score::numeric, 2) AS rounded FROM scores ORDER BY phrase"))
    assert (saved.score[0], saved.rounded.dtype) == (frame.score[0], float)
