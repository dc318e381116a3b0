"""Backups of the test home's own database, which the other tests leave empty."""

import json
import os
import pwd
import random
import resource
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
import zstandard
from plain_scan import scanned, stored, write_texts
from search_proxy import running_proxy

from indexer import local
from indexer.backup import archive, saving
from indexer.stores.postgres import known_revisions
from indexer.stores.search import SearchServer
from indexer.stores.search_client import open_client
from literality import Index, InputError, Scorer, StoreError

slow = pytest.mark.slow

ROOT = Path(__file__).parents[1]
# Written with schema 0001, from write_texts(folder, "a", 1). It stands for users' old files.
FIRST_FORMAT = ROOT / "tests/format-1.backup"

KILLED_RESTORE = """
import os, sys
from indexer.backup import restoring
from literality import Index

step, calls = getattr(restoring, sys.argv[2]), iter(range(int(sys.argv[3]) - 1))
def then_die(*arguments):
    step(*arguments)
    if next(calls, None) is None:
        os.kill(os.getpid(), 9)
setattr(restoring, sys.argv[2], then_die)
Index().restore(sys.argv[1], replace=True)
"""


def empty(index, template="template0"):
    """Make the home as new, without the cost of starting its servers again."""
    index.close()
    home = index.settings.home
    with psycopg.connect(local.postgres(home), autocommit=True) as db:
        if db.execute("SELECT to_regclass('literality.corpus')").fetchone()[0]:
            for (name,) in db.execute("SELECT search_index FROM literality.corpus"):
                open_client(index.settings).indices.delete(index=name, ignore_unavailable=True)
    with psycopg.connect(local.postgres(home, "postgres"), autocommit=True) as db:
        db.execute("DROP DATABASE literality WITH (FORCE)")
        db.execute(f"CREATE DATABASE literality TEMPLATE {template}")


@pytest.fixture(scope="module")
def left_empty(home):
    yield
    empty(Index(home=home))


@pytest.fixture
def index(home, left_empty, monkeypatch):
    monkeypatch.setenv("LITERALITY_HOME", str(home))
    with Index() as index:
        empty(index)
        yield index


@pytest.fixture
def folder(index, tmp_path):
    index.ingest(folder := write_texts(tmp_path / "texts", "ab", 1))
    return folder


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my home.backup"


def every_row(index):
    """A digest of each table and sequence, whichever there are. A corpus's index is given a new name."""
    tables = index.sql("SELECT schemaname || '.' || tablename AS t FROM pg_tables WHERE schemaname !~ '^(pg_|inf)'")
    digest = "SELECT count(*), sum(hashtextextended((to_jsonb(r) - 'search_index')::text, 0)) FROM {t} r"
    sequences = index.sql("SELECT sequencename, last_value FROM pg_sequences ORDER BY 1")
    return {table["t"]: index.sql(digest.format(**table)) for table in tables}, sequences


def on_the_servers(index):
    """How many indexes and databases there are, so that none can be left behind unseen."""
    databases = index.sql("SELECT datname FROM pg_database WHERE datname ~ '^restore'")
    return len(open_client(index.settings).indices.get(index="literality-*")), databases


def rewritten(file, name, change):
    """The backup with one member changed, and checksums that agree."""
    with ZipFile(file) as old, ZipFile(changed := file.with_name("changed"), "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return changed


def test_everything_is_equal_after_a_restore(index, with_wordnet, cli, write, tmp_path, file):
    empty(index, with_wordnet)
    index.ingest(folder := write_texts(tmp_path / "texts", "ab", 1))
    index.ingest(write("endless.txt", "Red tape café 東京 " * 500), corpus="one sentence / with seams")
    index.load_vectors(write("three.txt", "river 1 0.1 1e-30\nguitar 0 1 0.33333334\nbeam 0 0 1\ntoxic 1 0 1\n"))
    index.load_kb(write("senses.jsonl", [{"phrase": "heavy metal", "text": "toxic river"}]))
    index.save_model("mine", {"epochs": 3}, bytes(range(256)))
    with psycopg.connect(local.postgres(index.settings.home)) as db:
        db.execute("CREATE TABLE literality.added_later AS SELECT 1 n; CREATE TABLE public.notes AS SELECT 'mine' t")

    def answers(run=None):
        scores = [Scorer(index, "crm", run=run).score("heavy metal", "A toxic river.", explain=True)]
        return scores, index.windows("red tape"), index.count("red tape", corpus="one sentence / with seams")

    before = answers("study"), every_row(index)
    (made,) = cli("backup", file, "--json").rows
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (made["corpora"], made["saved_scores"]) == (["default", "one sentence / with seams"], 1)
    empty(index)
    assert cli("restore", file, "--json").rows == [made]
    assert (answers(), every_row(index)) == before
    assert before[0][2].count == 500
    assert index.ingest(folder).unchanged == 2
    index.ingest(write_texts(folder, "bc", 2))
    assert stored(index) == scanned(folder)


def test_a_home_that_holds_anything_is_replaced_only_when_told_twice(index, cli, folder, write, file):
    index.backup(file)
    indexes = on_the_servers(index)
    index.drop("corpus", "default")
    index.save_model("mine", {}, b"")
    before = every_row(index)
    assert "--replace" in cli("restore", file, "--yes", status=1).stderr
    assert "Replace all" in cli("restore", file, "--replace", answer="n\n", status=1).stderr
    assert every_row(index) == before
    index.ingest(folder, corpus="other")
    cli("restore", file, "--replace", answer="y\n")
    assert (stored(index), index.list("model"), on_the_servers(index)) == (scanned(folder), [], indexes)


@slow
def test_what_is_loaded_during_a_restore_is_not_lost(index, folder, file, monkeypatch):
    index.backup(file)
    empty(index)
    indexes = on_the_servers(index)
    flush = SearchServer.flush
    monkeypatch.setattr(SearchServer, "flush", lambda *each: (flush(*each), index.save_model("mine", {}, b"")))
    with pytest.raises(InputError, match="not empty"):
        index.restore(file)
    assert (len(index.list("model")), on_the_servers(index)) == (1, indexes)


@slow
def test_an_open_program_forgets_the_vectors_that_a_restore_replaced(index, tmp_path, write, file):
    def river_after_loading(numbers):
        empty(index)
        index.ingest(write("a.txt", "River."))
        index.load_vectors(write("vectors.txt", f"river {numbers}\nbeam 0 0\n"))
        return river()

    def river():
        with notebook.snapshot(with_wordnet=False, with_vectors=True) as snapshot:
            return snapshot.vectors(["river"]).tolist()

    with Index() as notebook:
        assert river_after_loading("1 2") == [[1, 2]]
        index.backup(file)
        assert river_after_loading("3 4") == [[3, 4]]
        index.restore(file, replace=True)
        assert river() == [[1, 2]]


def test_a_restore_repairs_a_lost_index_and_a_backup_refuses_one(index, cli, folder, file):
    index.backup(file)
    good = file.read_bytes()
    open_client(index.settings).indices.delete(index=index.sql("SELECT * FROM corpus")[0]["search_index"])
    assert "literality restore FILE --replace" in cli("backup", file, status=1).stderr
    assert file.read_bytes() == good
    cli("restore", file, "--replace", "--yes")
    assert stored(index) == scanned(folder)


def test_a_backup_is_of_one_moment_though_a_file_is_replaced_meanwhile(index, folder, file, monkeypatch):
    before, dump = scanned(folder), saving.dump
    writer = threading.Thread(target=index.ingest, args=[write_texts(folder, "bc", 2)])

    def dump_once_the_ingest_has_committed(*arguments):
        writer.start()
        while writer.is_alive() and not index.sql("SELECT 1 FROM file_version WHERE status = 'retired'"):
            time.sleep(0.02)
        assert index.sql("SELECT documents, words FROM corpora") == scanned(folder)["totals"]
        dump(*arguments)

    monkeypatch.setattr(saving, "dump", dump_once_the_ingest_has_committed)
    index.backup(file)
    writer.join()
    assert stored(index) == scanned(folder)
    index.restore(file, replace=True)
    assert stored(index) == before


@slow
def test_an_ingest_that_a_backup_caught_halfway_is_finished_after_the_restore(index, folder, file, monkeypatch):
    before, flush = scanned(folder), SearchServer.flush

    def back_up_at_the_second_checkpoint(*arguments):
        flush(*arguments)
        if index.sql(
            "SELECT 1 FROM part JOIN file_version v ON v.id = version_id WHERE flushed AND status = 'loading'"
        ):
            monkeypatch.setattr(SearchServer, "flush", flush)
            index.backup(file)

    monkeypatch.setattr("indexer.ingesting.ingest.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(SearchServer, "flush", back_up_at_the_second_checkpoint)
    index.ingest(write_texts(folder, "bc", 2))
    index.restore(file, replace=True)
    assert stored(index) == before
    index.ingest(folder)
    assert stored(index) == scanned(folder)


# The third renaming is in the middle of the exchange.
@slow
@pytest.mark.parametrize(("step", "call", "done"), [("load", 1, False), ("_rename", 3, False), ("_exchange", 1, True)])
def test_a_killed_restore_leaves_the_old_or_the_new_and_can_be_run_again(index, folder, file, step, call, done):
    index.backup(file)
    saved, indexes = scanned(folder), on_the_servers(index)
    index.ingest(write_texts(folder, "c", 2))
    killed = subprocess.run([sys.executable, "-c", KILLED_RESTORE, file, step, str(call)])
    assert (killed.returncode, stored(index)) == (-signal.SIGKILL, saved if done else scanned(folder))
    index.restore(file, replace=True)
    assert (stored(index), on_the_servers(index)) == (saved, indexes)


@slow
def test_a_restore_that_fails_halfway_changes_nothing_and_leaves_nothing(index, folder, file):
    index.backup(file)
    before = every_row(index), on_the_servers(index), stored(index)
    for member, message in ((archive.DUMP, "pg_restore failed"), (archive.passages_member(1), "passages, not")):
        with archive.open_backup(file) as (opened, _), archive.open_member(opened, member) as content:
            start = zstandard.compress(b"".join(content.readlines()[:5]))
        with pytest.raises(StoreError, match=message):
            index.restore(rewritten(file, member, lambda _, start=start: start), replace=True)
        assert (every_row(index), on_the_servers(index), stored(index)) == before


def test_a_backup_of_the_first_format_and_schema_is_migrated(index, tmp_path):
    index.restore(FIRST_FORMAT)
    with psycopg.connect(local.postgres(index.settings.home)) as db:
        assert db.execute("SELECT version_num FROM literality.alembic_version").fetchall() == [(known_revisions()[-1],)]
    assert stored(index) == scanned(write_texts(tmp_path / "texts", "a", 1))
    assert index.sql("SELECT run, phrase, score FROM scores") == [{"run": "study", "phrase": "red tape", "score": 0.25}]


@pytest.fixture
def refused(tmp_path, monkeypatch):
    """Why a file is refused, which takes no server: the home is never even made."""
    monkeypatch.setattr(local, "up", lambda *_, **__: pytest.fail("the file was accepted"))

    def refused(path):
        with pytest.raises(InputError) as caught:
            Index(home=tmp_path / "new").restore(path, replace=True)
        assert not (tmp_path / "new").exists()
        return str(caught.value)

    return refused


def test_a_truncated_corrupt_or_foreign_file_is_refused(refused, file, tmp_path):
    good, chance = FIRST_FORMAT.read_bytes(), random.Random(0)
    with ZipFile(FIRST_FORMAT) as opened:
        starts = [(each.header_offset + 100, each.compress_size - 100) for each in opened.infolist()]
    flips = [start + chance.randrange(size) for start, size in starts for _ in range(30)]
    with ZipFile(file, "w") as foreign:
        foreign.writestr("word/document.xml", "<text/>")
    for content in [
        file.read_bytes(),
        b"PGDMP",
        *(good[:end] for end in (0, len(good) - 1, *chance.sample(range(len(good)), 30))),
        *(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in flips),
        good.replace(b"passages/1", b"passages/2", 1),
        b"passages/2".join(good.rsplit(b"passages/1", 1)),
    ]:
        file.write_bytes(content)
        assert "not a Literality backup, or is truncated or corrupt" in refused(file)
    assert "is not a file" in refused(tmp_path)


@pytest.mark.parametrize("newer", [{"format": 99}, {"schema": "9999"}, {"tokeniser": 99}, {"mapping": 99}])
def test_a_backup_from_a_newer_version_is_refused(refused, file, newer):
    shutil.copy(FIRST_FORMAT, file)
    assert "newer Literality" in refused(rewritten(file, archive.MANIFEST, lambda m: json.dumps(json.loads(m) | newer)))


def test_a_backup_never_takes_the_place_of_something_better(index, cli, write, tmp_path, file):
    shutil.copy(FIRST_FORMAT, file)
    assert "holds nothing" in cli("backup", file, status=1).stderr
    index.ingest(text := write("a.txt", "Red tape."))
    assert "is not a backup" in cli("backup", text, status=1).stderr
    full = subprocess.run(
        [sys.executable, "-m", "literality", "backup", file],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert full.stderr.splitlines()[-1].startswith(f"Error: Cannot write {file}")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {
        text: b"Red tape.",
        file: FIRST_FORMAT.read_bytes(),
    }
    assert index.backup(file).words == 2


@pytest.mark.parametrize("command", ["backup", "restore"])
@pytest.mark.parametrize("url", ["POSTGRES_URL=postgresql:///db?host={folder}", "ELASTICSEARCH_URL=http://{place}"])
def test_outside_servers_are_left_to_their_own_tools(cli, home, monkeypatch, tmp_path, file, command, url):
    monkeypatch.setenv("LITERALITY_HOME", str(tmp_path / "new"))
    with running_proxy(home) as proxy:
        monkeypatch.setenv(*f"LITERALITY_{url}".format(folder=tmp_path, place=proxy.place).split("=", 1))
        assert "pg_dump" in cli(command, file, status=1).stderr
    assert list(tmp_path.iterdir()) == []


def as_an_ordinary_user():
    """Options for `subprocess`, and a Python that can be run with them."""
    if os.geteuid() != 0:
        return {}, sys.executable
    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    for python in filter(
        None, (sys.executable, shutil.which("python3.{1}".format(*sys.version_info), path=os.defpath))
    ):
        trial = ["env", f"PYTHONPATH={readable_path()}", python, "-c", "import literality.cli, psycopg"]
        if subprocess.run(trial, cwd="/", capture_output=True, **account).returncode == 0:
            return account, python
    pytest.skip("no other account can run this Python")


def readable_path():
    return os.pathsep.join([str(ROOT), str(Path(pytest.__file__).parents[1])])


@slow
def test_a_backup_moves_to_a_new_home_of_an_ordinary_user_and_back(index, folder):
    account, python = as_an_ordinary_user()
    with tempfile.TemporaryDirectory(prefix="literality-test-") as theirs:
        index.backup(file := Path(theirs, "there.backup"))
        for path in (theirs, file):
            os.chown(path, account.get("user", -1), account.get("group", -1))
        names = {"HOME": theirs, "LITERALITY_HOME": f"{theirs}/Zoë's home", "PYTHONPATH": readable_path()}

        def run(*arguments):
            command = [python, "-m", "literality", *arguments]
            done = subprocess.run(command, cwd=theirs, env=os.environ | names, capture_output=True, **account)
            assert done.returncode == 0, done.stderr.decode()
            return done.stdout

        try:
            run("restore", file)
            counted = json.loads(run("count", "red tape", "--exact", "--json"))["count"]
            run("backup", "back.backup")
        finally:
            run("down")
        index.drop("corpus", "default")
        index.restore(Path(theirs, "back.backup"))
    assert (counted, stored(index)) == (scanned(folder)["phrases"]["red tape"], scanned(folder))
