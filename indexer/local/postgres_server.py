"""The local Postgres: no TCP port, and no password, because its socket lies in a private folder."""

import signal
import struct
from pathlib import Path
from urllib.parse import quote, urlencode

from indexer.errors import StoreError
from indexer.local.server import PRIVATE, Server, Software, memory_mb
from indexer.local.sockets import exchange, socket_folder

ROLE = DATABASE = "literality"
# With no TCP, the port only names the socket.
PORT = 5432
SOCKET = f".s.PGSQL.{PORT}"
CANNOT_CONNECT_NOW = b"\0C57P03\0"


def url(server: Server, database: str) -> str:
    # What the URL leaves out, libpq takes from PG* variables that were meant for some other server.
    parameters = {
        "host": socket_folder(server),
        "port": PORT,
        "hostaddr": "",
        "options": "",
        "sslmode": "disable",
        "sslnegotiation": "postgres",
        "gssencmode": "disable",
        "channel_binding": "disable",
        "require_auth": "none",
        "target_session_attrs": "any",
        "client_encoding": "UTF8",
    }
    return f"postgresql://{ROLE}@/{database}?{urlencode(parameters, safe='/', quote_via=quote)}"


def _settings(server: Server) -> dict[str, object]:
    memory = memory_mb()
    return {
        "cluster_name": server.tag,
        "listen_addresses": "",
        "port": PORT,
        # Relative to the data folder, so that the home's path can be of any length.
        "unix_socket_directories": "..",
        "shared_buffers": f"{min(memory // 16, 1024)}MB",
        "maintenance_work_mem": f"{min(memory // 16, 1024)}MB",
        "effective_cache_size": f"{memory // 2}MB",
        "work_mem": "32MB",
        "random_page_cost": 1.1,
        # Compiling a query takes longer than any of ours takes to run.
        "jit": "off",
        # With no replica to feed, a COPY into a new table can skip the log and still be durable.
        "wal_level": "minimal",
        "max_wal_senders": 0,
        "wal_compression": "lz4",
        "max_wal_size": "2GB",
        "checkpoint_timeout": "15min",
        # /dev/shm is tiny in containers, and systemd empties it when its owner logs out.
        "dynamic_shared_memory_type": "mmap",
        # A query whose command was killed gives up its locks.
        "client_connection_check_interval": "2s",
        "log_checkpoints": "off",
    }


def _prepare(server: Server, lock: int) -> list[str]:
    from indexer.local.sandbox import confined

    data = server.state / "data"
    if not data.exists():
        _create_cluster(server, data, lock)
    # None of our processes is alive here, but Postgres would believe a stranger who has its old pid.
    (data / "postmaster.pid").unlink(missing_ok=True)
    (server.state / f"{SOCKET}.lock").unlink(missing_ok=True)
    settings = [f"--{name}={value}" for name, value in _settings(server).items()]
    return confined(server, [str(server.programs / "bin/postgres"), "-D", str(data), *settings])


def _create_cluster(server: Server, data: Path, lock: int) -> None:
    """Build the cluster under another name, so that half of one is never taken for a whole."""
    import shutil

    from indexer.local.sandbox import confined, run

    draft = data.with_name("unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    initdb = [str(server.programs / "bin/initdb"), "-D", str(draft), f"--username={ROLE}", "--auth=trust"]
    # The built-in locale sorts by code point, and no upgrade of the system can change it under an index.
    initdb += ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    single_user = [str(server.programs / "bin/postgres"), "--single", "-D", str(draft), "--exit_on_error=on"]
    for command, sql in [(initdb, ""), ([*single_user, "postgres"], f"CREATE DATABASE {DATABASE}\n")]:
        result = run(server, confined(server, command), input=sql, capture_output=True, pass_fds=[lock])
        if result.returncode != 0:
            raise StoreError(
                f"Cannot create a Postgres database in {server.state}: {result.stderr.strip()}\n"
                "Put that right, or set LITERALITY_HOME to a folder on a local disk with room."
            )
    draft.rename(data)


def _listens(server: Server) -> bool:
    return exchange(socket_folder(server) / SOCKET, b"") is not None


def _answers(server: Server) -> bool:
    """Log in and out again, as pg_isready does."""
    login = f"user\0{ROLE}\0database\0{DATABASE}\0\0".encode()
    startup = struct.pack("!IHH", 8 + len(login), 3, 0) + login
    answer = exchange(socket_folder(server) / SOCKET, startup + b"X" + struct.pack("!I", 4))
    return answer is not None and answer != b"" and CANNOT_CONNECT_NOW not in answer


POSTGRES = Software(
    name="postgres",
    package="postgresql",
    # One major version cannot open another's data.
    specs=("postgresql 18.*", "pgvector >=0.8"),
    process_name="postgres",
    # The "fast" shutdown: it ends open sessions, where SIGTERM would wait for them.
    stop_signal=signal.SIGINT,
    prepare=_prepare,
    listens=_listens,
    answers=_answers,
    started=_answers,
    describe=lambda server: (f"postgresql://{ROLE}@/{DATABASE}?host={quote(str(socket_folder(server)))}", PRIVATE),
)
