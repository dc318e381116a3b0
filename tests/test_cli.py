import csv
import subprocess
import sys

import pytest


def test_ingest_count_and_windows(index, cli, write):
    path = write("a.txt", "Two hot dogs and a \x1b[31m hot dog.")
    assert cli("ingest", path, "--corpus", "food", "--json").rows[0]["words"] == 8
    rows = cli("count", "hot dog", "cold cat", "--json").rows
    assert [(row["phrase"], row["count"]) for row in rows] == [("hot dog", 2), ("cold cat", 0)]
    assert "hot dog 1, hot dogs 1" in cli("count", "hot dog").stdout
    assert [row["match"] for row in cli("windows", "hot dog", "--exact", "--json").rows] == ["hot dog"]
    shown = cli("windows", "hot dog", "--like", "two").stdout
    assert "Two [hot dogs]" in shown.splitlines()[0]
    assert "\x1b" not in shown


def test_a_failed_file_fails_the_command_and_not_the_others(index, cli, write):
    result = cli("ingest", write("a.txt.gz", "not gzip"), write("b.txt", "Red tape."), "--json", status=1)
    assert (result.rows[0]["added"], result.rows[0]["failed"]) == (1, 1)
    assert "a.txt.gz" in result.stderr


def test_score_and_explain(tiny, cli):
    score = ("score", "--method", "crm")
    (row,) = cli(*score, "heavy metal", "--in", "river", "--lambda", "1", "--no-kb", "--json").rows
    assert (row["scenario"], row["method"], row["kbs"], row["parameters"]["lambda"]) == ("river", "crm", [], 1)
    assert row["score"] == pytest.approx(0.684578, abs=1e-6)
    shown = cli(*score, "heavy metal", "--in", "river", "--explain").stdout
    for evidence in ("Occurrences: 4", "River [heavy metal] river", "toxic river", "dense metal"):
        assert evidence in shown
    assert "no score: the phrase does not occur" in cli(*score, "red herring", "--explain").stdout


def test_a_file_keeps_its_rows_order_and_columns(tiny, cli, write, tmp_path):
    source = write(
        "in.csv", "\ufeffMy list;;\n\nPhrase;Scenario;score\nred herring;=SUM(A1);7\nheavy metal;river;8\n;;9\n"
    )
    score = ("score", "--method", "crm", "--file", source)
    assert cli(*score, "--output", tmp_path / "out.csv", "--run", "mine").stdout == ""
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:5] == ["Phrase", "Scenario", "score", "score_2", "reading"]
    assert [(row["score"], bool(row["score_2"])) for row in rows] == [("7", False), ("8", True), ("9", False)]
    assert not rows[0]["Scenario"].startswith("=")
    assert [row["score"] for row in cli(*score, "--json").rows] == [
        None,
        float(rows[1]["score_2"]),
        None,
    ]
    assert {row["run"]: row["scores"] for row in cli("run", "list", "--json").rows} == {"default": 3, "mine": 3}


def test_dropping_asks_first(tiny, cli):
    cli("kb", "drop", "senses", answer="n\n", status=1)
    cli("kb", "drop", "senses", answer="", status=1)
    assert [row["kb"] for row in cli("kb", "list", "--json").rows] == ["senses", "wordnet"]
    cli("kb", "drop", "senses", answer="y\n")
    cli("vectors", "drop", "three", "--yes")
    assert cli("vectors", "list", "--json").rows == []
    assert "There are: default" in cli("corpus", "drop", "defualt", status=1).stderr


def test_status_and_sql(tiny, cli):
    (status,) = cli("status", "--json").rows
    assert [server["state"] for server in status["servers"]] == ["running", "running"]
    assert status["contents"]["corpus"][0]["documents"] == 8
    assert cli("sql", "SELECT frequency FROM word_counts WHERE word LIKE 'riv%'", "--json").rows == [{"frequency": 4}]


def test_status_starts_nothing(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("LITERALITY_HOME", str(tmp_path / "new"))
    assert cli("status").stdout.count("not installed") == 2
    assert not (tmp_path / "new").exists()


def test_help_imports_nothing_slow():
    program = "import sys, literality.cli; print({'numpy', 'psycopg', 'elasticsearch'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
