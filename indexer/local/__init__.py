"""The Postgres and OpenSearch that Literality installs and runs for itself, under its home.

Every command passes through here, so whatever only a start or a stop needs is imported late.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from indexer.local import postgres_server, search_server
from indexer.local.server import Server
from indexer.local.sockets import SearchAddress

__all__ = ["SearchAddress", "ServerStatus", "down", "postgres", "search", "status", "up"]


@dataclass(frozen=True)
class ServerStatus:
    """`version` is None until the server is installed; the fields after `log` are None unless it runs."""

    name: str
    running: bool
    version: str | None
    log: Path
    pid: int | None = None
    address: str | None = None
    reachable_by: str | None = None


def postgres(home: Path, database: str = postgres_server.DATABASE) -> str:
    """The URL of this home's Postgres, which is first installed and started if need be."""
    up(home, search=False)
    return postgres_server.url(Server(postgres_server.POSTGRES, home), database)


def search(home: Path) -> SearchAddress:
    """The address of this home's OpenSearch, which is first installed and started if need be."""
    up(home, postgres=False)
    return search_server.address(Server(search_server.OPENSEARCH, home))


def up(home: Path, *, postgres: bool = True, search: bool = True) -> None:
    """Return once the servers asked for are ready."""
    # The slow starter comes first, so that Postgres is set up while it boots.
    wanted = [(search_server.OPENSEARCH, search), (postgres_server.POSTGRES, postgres)]
    servers = [Server(software, home) for software, is_wanted in wanted if is_wanted]
    with ExitStack() as starts:
        for server in servers:
            if not server.software.answers(server):
                from indexer.local.lifecycle import starting

                starts.enter_context(starting(server))


def down(home: Path) -> list[str]:
    """Shut this home's servers down cleanly, and name those that were running."""
    from indexer.local.lifecycle import stop

    return [server.software.name for server in _servers(home) if stop(server)]


def status(home: Path) -> list[ServerStatus]:
    """The state of Postgres, then of OpenSearch. Nothing is installed or started."""
    return [_status(server) for server in _servers(home)]


def _servers(home: Path) -> list[Server]:
    return [Server(postgres_server.POSTGRES, home), Server(search_server.OPENSEARCH, home)]


def _status(server: Server) -> ServerStatus:
    from indexer.local.install import installed_version
    from indexer.local.processes import main_process

    software, version = server.software, installed_version(server)
    process = main_process(server)
    if process is None:
        return ServerStatus(software.name, False, version, server.log)
    return ServerStatus(software.name, True, version, server.log, process.pid, *software.describe(server))
