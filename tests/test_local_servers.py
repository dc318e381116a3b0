"""The local servers, really installed and run, and left in every state that a next run must heal."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil
import psycopg
import pytest

from indexer import local
from indexer.errors import StoreError
from indexer.home import home_folder

slow = pytest.mark.slow
IS_ROOT = os.geteuid() == 0
HOSTILE_ENVIRONMENT = {
    "PGDATA": "/nonexistent",
    "PGHOST": "/nonexistent",
    "PGPORT": "1",
    "PGUSER": "somebody",
    "PGDATABASE": "elsewhere",
    "PGSSLMODE": "verify-full",
    "PGCHANNELBINDING": "require",
    "PGOPTIONS": "-c default_transaction_read_only=on",
    "JAVA_HOME": "/nonexistent",
    "JAVA_TOOL_OPTIONS": "-XX:+NoSuchOption",
    "OPENSEARCH_JAVA_OPTS": "-Xmx1m",
    "OPENSEARCH_PATH_CONF": "/nonexistent",
}


def has_namespaces() -> bool:
    unshare = ["unshare", "--net", "--mount", *([] if IS_ROOT else ["--map-root-user"]), "true"]
    return bool(shutil.which("unshare")) and subprocess.run(unshare, capture_output=True).returncode == 0


needs_namespaces = pytest.mark.skipif(not has_namespaces(), reason="this system has no namespaces")


def command(home: Path, call: str, **options: Any) -> subprocess.Popen[str]:
    """Another process calling `indexer.local`, with a relative path, a strict umask and stray variables."""
    script = f"import sys, pathlib; from indexer import local; home = pathlib.Path(sys.argv[1]); {call}"
    return subprocess.Popen(
        [sys.executable, "-c", script, home.name],
        cwd=home.parent,
        env={**os.environ, **HOSTILE_ENVIRONMENT},
        umask=0o077,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def finish(process: subprocess.Popen[str]) -> str:
    # This reads both pipes to their ends, so it also fails if a server keeps one open.
    _, said = process.communicate(timeout=600)
    assert process.returncode == 0, said
    return said


def sql(home: Path, query: str) -> list[tuple[Any, ...]]:
    with psycopg.connect(local.postgres(home), autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else []


def http(home: Path, method: str, path: str, body: object = None) -> Any:
    address = local.search(home)
    connection = HTTPConnection("127.0.0.1", address.port)
    if address.socket:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(address.socket))
    connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
    answer = json.load(connection.getresponse())
    connection.close()
    return answer


def state(home: Path, name: str) -> local.ServerStatus:
    return next(server for server in local.status(home) if server.name == name)


def processes_in(home: Path) -> list[psutil.Process]:
    """The servers' processes, found by other means than the product's."""
    found = psutil.process_iter(["cwd"])
    return [process for process in found if Path(process.info["cwd"] or "/").is_relative_to(home)]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def kill(home: Path, name: str) -> None:
    psutil.Process(state(home, name).pid).kill()
    wait_until(lambda: not state(home, name).running)


def refuse_namespaces(home: Path, name: str) -> None:
    """Make this home's bwrap fail, as it does in a container or under AppArmor."""
    bwrap = home / "servers" / name / "programs/bin/bwrap"
    bwrap.unlink(missing_ok=True)
    bwrap.write_text("#!/bin/sh\nexit 1\n")
    bwrap.chmod(0o755)


def temporary_home(name: str, *, closed: bool) -> Iterator[Path]:
    parent = Path(tempfile.mkdtemp(prefix="literality-test-")).resolve()
    parent.chmod(0o700 if closed else 0o755)
    yield parent / name
    local.down(parent / name)
    shutil.rmtree(parent)


@pytest.fixture(scope="module")
def home() -> Iterator[Path]:
    """As awkward as a home can be: in a closed folder, too long for a socket, and oddly spelt."""
    yield from temporary_home("Zoë's corpus, 100% " + "long " * 15 + "home", closed=has_namespaces())


@pytest.fixture
def other_home() -> Iterator[Path]:
    yield from temporary_home("home", closed=False)


@pytest.fixture(scope="module")
def first_start(home: Path) -> str:
    """What two commands said, racing to start the servers of a new home."""
    racers = [command(home, "local.up(home)") for _ in range(2)]
    return "".join(finish(racer) for racer in racers)


@pytest.fixture
def running(home: Path, first_start: str) -> Path:
    local.up(home)
    return home


def test_home_is_the_one_given_then_the_environments_then_the_platforms(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LITERALITY_HOME", "named")
    assert home_folder("given") == tmp_path / "given"
    assert home_folder() == tmp_path / "named"
    assert home_folder("~/corpora") == (Path.home() / "corpora").resolve()
    monkeypatch.setenv("LITERALITY_HOME", "")
    assert home_folder().name == "literality"
    assert not (IS_ROOT and home_folder().is_relative_to(Path.home()))
    assert not list(tmp_path.iterdir())


def test_status_and_down_create_nothing(other_home: Path) -> None:
    found = [(server.name, server.running, server.version) for server in local.status(other_home)]
    assert found == [("postgres", False, None), ("opensearch", False, None)]
    assert local.down(other_home) == []
    assert not other_home.exists()


@pytest.mark.parametrize("name", ["file", "a:b", "long" * 60], ids=["file", "colon", "too long"])
def test_unusable_home_is_explained(tmp_path: Path, name: str) -> None:
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Set LITERALITY_HOME"):
        local.up(tmp_path / name)


@slow
def test_install_without_a_network_is_explained(other_home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with socket.socket() as deaf_proxy:
        deaf_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{deaf_proxy.getsockname()[1]}")
        with pytest.raises(StoreError, match=r"(?s)Cannot install postgres.*Check the network"):
            local.postgres(other_home)
    assert state(other_home, "postgres").version is None


def test_racing_commands_install_and_start_each_server_once(first_start: str) -> None:
    for name in ("postgres", "opensearch"):
        assert first_start.count(f"Installing {name}") == 1
        assert first_start.count(f"Starting {name}") == 1


def test_postgres_is_durable_utf8_and_has_pgvector(running: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name, value in HOSTILE_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    sql(running, "CREATE EXTENSION IF NOT EXISTS vector")
    assert sql(running, "SELECT '[0,3]'::vector <-> '[4,0]', upper('é'), 'Z' < 'a'") == [(5, "É", True)]
    for name, value in {"fsync": "on", "synchronous_commit": "on", "jit": "off"}.items():
        assert sql(running, f"SHOW {name}") == [(value,)]
    assert sql(running, "SELECT timezone('Europe/Paris', '2020-01-01Z'::timestamptz)::time::text") == [("01:00:00",)]


def test_search_indexes_and_runs_scripts_but_creates_no_index_unasked(running: Path) -> None:
    assert http(running, "PUT", "/unasked/_doc/1", {"text": "a"})["status"] == 404
    http(running, "PUT", "/scripted")
    http(running, "PUT", "/scripted/_doc/1?refresh=true", {"n": 2, "text": "heavy metal " * 100_000})
    doubled = {"size": 0, "aggs": {"total": {"sum": {"script": "doc['n'].value * 2"}}}}
    assert http(running, "POST", "/scripted/_search", doubled)["aggregations"]["total"]["value"] == 4
    assert http(running, "POST", "/scripted/_delete_by_query", {"query": {"match_all": {}}})["deleted"] == 1


def test_running_servers_are_found_silently_and_without_heavy_imports(running: Path) -> None:
    light = "assert not {'psutil', 'rattler', 'subprocess', 'psycopg'} & set(sys.modules)"
    assert finish(command(running, f"local.postgres(home); local.search(home); {light}")) == ""


def test_servers_are_not_root_and_not_in_the_callers_session(running: Path) -> None:
    for server in local.status(running):
        assert server.pid
        assert psutil.Process(server.pid).uids().effective != 0
        assert os.getsid(server.pid) != os.getsid(0)


@needs_namespaces
def test_no_other_account_can_reach_the_servers(running: Path) -> None:
    pids = {process.pid for process in processes_in(running)}
    assert not [connection for connection in psutil.net_connections("inet") if connection.pid in pids]
    assert running.parent.stat().st_mode & 0o777 == 0o700
    for server in local.status(running):
        assert server.reachable_by == "this account only"
        assert (running / "servers" / server.name / "state").stat().st_mode & 0o777 == 0o700
    with psycopg.connect(state(running, "postgres").address or "") as db:
        assert db.execute("SELECT current_user").fetchone() == ("literality",)


def test_killed_postgres_recovers_and_spares_a_stranger_with_its_pid(running: Path) -> None:
    sql(running, "CREATE TABLE survivor AS SELECT 7 AS n")
    uid = psutil.Process(state(running, "postgres").pid).uids().real
    kill(running, "postgres")
    with subprocess.Popen(["sleep", "600"], user=uid) as stranger:
        try:
            for name in ("data/postmaster.pid", ".s.PGSQL.5432.lock"):
                file = running / "servers/postgres/state" / name
                file.write_text(f"{stranger.pid}\n" + file.read_text().partition("\n")[2])
            assert sql(running, "SELECT n FROM survivor") == [(7,)]
            assert stranger.poll() is None
        finally:
            stranger.kill()


def test_failed_start_shows_the_log(running: Path) -> None:
    kill(running, "postgres")
    settings = running / "servers/postgres/state/data/postgresql.auto.conf"
    settings.write_text("no_such_setting = 1\n")
    try:
        with pytest.raises(StoreError, match=r"(?s)server\.log.*no_such_setting"):
            local.postgres(running)
    finally:
        settings.write_text("")


def test_killed_search_server_comes_back_with_its_documents(running: Path) -> None:
    http(running, "PUT", "/kept")
    http(running, "PUT", "/kept/_doc/1", {"text": "heavy metal"})
    kill(running, "opensearch")
    assert http(running, "GET", "/kept/_doc/1")["found"]


@slow
@needs_namespaces
def test_killed_relay_heals(running: Path) -> None:
    for process in processes_in(running):
        if process.name() == "socat":
            process.kill()
    wait_until(lambda: "socat" not in [process.name() for process in processes_in(running)])
    assert http(running, "GET", "/")["version"]["number"].startswith("3.")


@slow
def test_start_interrupted_by_ctrl_c_is_carried_on(running: Path) -> None:
    local.down(running)
    interrupted = command(running, "local.search(home)", start_new_session=True)
    wait_until(lambda: state(running, "opensearch").running)
    pid = state(running, "opensearch").pid
    os.killpg(interrupted.pid, signal.SIGINT)
    interrupted.communicate()
    assert http(running, "GET", "/_cluster/health")["status"] != "red"
    if local.search(running).socket:
        assert state(running, "opensearch").pid == pid


@slow
def test_damaged_index_does_not_block_the_start(running: Path) -> None:
    http(running, "PUT", "/damaged")
    uuid = http(running, "GET", "/damaged")["damaged"]["settings"]["index"]["uuid"]
    local.down(running)
    shutil.rmtree(running / "servers/opensearch/state/data/nodes/0/indices" / uuid / "0/index")
    assert http(running, "GET", "/_cluster/health")["status"] == "red"
    assert http(running, "DELETE", "/damaged")["acknowledged"]


@slow
def test_interrupted_install_and_initdb_heal(other_home: Path) -> None:
    for sign in ("programs/bin", "state/unfinished/base"):
        interrupted = command(other_home, "local.postgres(home)", start_new_session=True)
        wait_until((other_home / "servers/postgres" / sign).exists)
        os.killpg(interrupted.pid, signal.SIGKILL)
        interrupted.communicate()
    assert sql(other_home, "SELECT current_database()") == [("literality",)]
    assert state(other_home, "opensearch").version is None


@slow
def test_moved_home_keeps_its_data(other_home: Path) -> None:
    before = other_home.with_name("before")
    try:
        sql(before, "CREATE TABLE moved AS SELECT 1")
    finally:
        local.down(before)
    before.rename(other_home)
    assert sql(other_home, "TABLE moved") == [(1,)]


@slow
def test_second_home_without_namespaces_uses_loopback_and_says_so(running: Path, other_home: Path) -> None:
    local.up(other_home)
    local.down(other_home)
    refuse_namespaces(other_home, "opensearch")
    http(other_home, "PUT", "/only-here")
    assert http(running, "GET", "/only-here")["status"] == 404

    server = state(other_home, "opensearch")
    assert server.address == f"http://127.0.0.1:{local.search(other_home).port}"
    assert "every account" in str(server.reachable_by)
    hosts = {link.laddr.ip for link in psutil.net_connections("inet") if link.pid == server.pid}
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}


@slow
@pytest.mark.skipif(not IS_ROOT, reason="only root runs the servers as another account")
def test_root_keeps_other_accounts_out_and_explains_a_home_it_cannot_use(other_home: Path) -> None:
    local.postgres(other_home)
    reach = ["test", "-e", str(other_home / "servers/postgres/state/data/PG_VERSION")]
    assert subprocess.run(reach).returncode == 0
    assert subprocess.run(reach, user=pwd.getpwnam("nobody").pw_uid).returncode != 0

    local.down(other_home)
    other_home.chmod(0o700)
    refuse_namespaces(other_home, "postgres")
    with pytest.raises(StoreError, match=r"cannot enter .* Set LITERALITY_HOME"):
        local.postgres(other_home)
    assert other_home.stat().st_mode & 0o777 == 0o700


def test_down_is_clean_even_with_a_session_open(running: Path) -> None:
    with psycopg.connect(local.postgres(running), autocommit=True):
        assert local.down(running) == ["postgres", "opensearch"]
    assert processes_in(running) == []
    assert "database system is shut down" in state(running, "postgres").log.read_text()
    assert "] closed" in state(running, "opensearch").log.read_text()
    assert local.down(running) == []
