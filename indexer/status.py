"""How the two servers are, be they local or outside ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from indexer import local
from indexer.corpus.agreement import corpus_faults
from indexer.errors import StoreError
from indexer.local.postgres_server import PORT
from indexer.settings import Settings, without_secrets
from indexer.stores.postgres import Postgres, value
from indexer.stores.psql import client_url, has_password
from indexer.stores.search import SearchServer

Contents = Mapping[str, Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class ServerState:
    server: str
    state: str  # running, stopped, not installed or failing
    version: str | None = None
    address: str | None = None  # of a running Postgres, a URL for any client
    note: str | None = None
    pid: int | None = None


@dataclass(frozen=True)
class Status:
    home: str
    servers: list[ServerState]
    contents: Contents  # empty unless Postgres is running
    faults: dict[str, str]  # by corpus, why it cannot be read; empty unless both servers are running


def read_status(
    settings: Settings, postgres: Postgres, search: SearchServer, contents: Callable[[], Contents]
) -> Status:
    def postgres_version() -> str:
        with postgres.connection() as db:
            return str(value(db, "SHOW server_version"))

    def search_version() -> str:
        with search.client() as client:
            version = client.info()["version"]
        return f"{version.get('distribution', 'elasticsearch')} {version['number']}"

    ours = local.status(settings.home)
    servers = [
        _outside("Postgres", settings.postgres_url, postgres_version) if settings.postgres_url else _local(ours[0]),
        _outside("Search", settings.elasticsearch_url, search_version)
        if settings.elasticsearch_url
        else _local(ours[1]),
    ]
    running = [server.state == "running" for server in servers]
    faults = {}
    if running[0]:
        with postgres.connection() as db:
            url = settings.postgres_url or f"{servers[0].address}&port={PORT}"
            servers[0] = replace(servers[0], address=client_url(url, value(db, "SHOW search_path")))
            if has_password(url):
                servers[0] = replace(servers[0], note="give other clients the password in PGPASSWORD or ~/.pgpass")
            if running[1]:
                faults = corpus_faults(db, search)
    return Status(str(settings.home), servers, contents() if running[0] else {}, faults)


def _local(server: local.ServerStatus) -> ServerState:
    state = "running" if server.running else "stopped" if server.version else "not installed"
    note = server.reachable_by and f"reachable by {server.reachable_by}"
    return ServerState(server.name, state, server.version, server.address, note, server.pid)


def _outside(name: str, url: str, version: Callable[[], str]) -> ServerState:
    try:
        return ServerState(name, "running", version(), without_secrets(url))
    except StoreError as error:
        return ServerState(name, "failing", None, without_secrets(url), str(error))
