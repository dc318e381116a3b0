"""The local OpenSearch. It has no login, so it gets its own network and a relay from a private socket."""

import json
import signal
import sys
import time
from pathlib import Path
from typing import Any

from indexer.local.server import PRIVATE, Server, Software
from indexer.local.sockets import SearchAddress, exchange, free_port, socket_folder
from indexer.progress import say

SOCKET = "http.sock"
INNER_PORT = 9200
EXPOSED = "every account on this machine (loopback with no login: network namespaces are not available)"
SETTLE_S = 2


def address(server: Server) -> SearchAddress:
    target = _target(server)
    return SearchAddress(None, target) if isinstance(target, int) else SearchAddress(target, None)


def _target(server: Server) -> Path | int:
    try:
        return int(_port_file(server).read_text())
    except (FileNotFoundError, ValueError):
        return socket_folder(server) / SOCKET


def _port_file(server: Server) -> Path:
    return server.folder / "port"


def _recovered_file(server: Server) -> Path:
    """Present once this run of the server has opened its indexes: it speaks HTTP before that."""
    return server.folder / "recovered"


def _prepare(server: Server, lock: int) -> list[str]:
    from indexer.local.opensearch_command import opensearch_command
    from indexer.local.sandbox import can_unshare_network, confined

    _recovered_file(server).unlink(missing_ok=True)
    if not can_unshare_network(server):
        port = free_port()
        _port_file(server).write_text(str(port))
        say(f"opensearch will listen on 127.0.0.1:{port}, open to {EXPOSED}.")
        return confined(server, opensearch_command(server, port, exposed=True))

    _port_file(server).unlink(missing_ok=True)
    # The socket is named relative to the state folder, so that the home's path can be of any length.
    relay = (
        f'"$0" -lp {server.tag} -lf /dev/null -b 262144'
        f" UNIX-LISTEN:{SOCKET},fork,unlink-early,backlog=128 TCP4:127.0.0.1:{INNER_PORT},nodelay"
    )
    both = ["sh", "-c", f'{relay} & exec "$@"', str(server.programs / "bin/socat")]
    java = opensearch_command(server, INNER_PORT, exposed=False)
    return confined(server, [*both, *java], unshare_network=True)


def _get(server: Server, path: str) -> dict[str, Any]:
    """The answer to a GET; empty unless it succeeded."""
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    head, _, body = (exchange(_target(server), request.encode()) or b"").partition(b"\r\n\r\n")
    try:
        return dict(json.loads(body)) if head.startswith(b"HTTP/1.1 200") else {}
    except (ValueError, TypeError):
        return {}


def _answers(server: Server) -> bool:
    # The name is checked because a loopback port can pass to another home's server.
    return _recovered_file(server).exists() and _get(server, "/").get("name") == server.tag


def _started(server: Server) -> bool:
    # A damaged index stays red for ever, and its owner needs a running server to drop it.
    if _health(server) in ("green", "yellow") or _stays_red(server):
        _recovered_file(server).touch()
    return _answers(server)


def _health(server: Server) -> str | None:
    """The cluster's colour; None while it is down or still opening indexes."""
    health = _get(server, "/_cluster/health?local=true")
    busy = ("initializing_shards", "number_of_pending_tasks", "number_of_in_flight_fetch")
    if health.get("status") == "red" and not (health["unassigned_shards"] and not any(map(health.get, busy))):
        return None
    return health.get("status")


def _stays_red(server: Server) -> bool:
    # Between two steps of a recovery, the cluster can look idle for a moment.
    deadline = time.monotonic() + SETTLE_S
    while _health(server) == "red":
        if time.monotonic() > deadline:
            return True
        time.sleep(0.1)
    return False


def _describe(server: Server) -> tuple[str, str]:
    target = _target(server)
    return (f"http://127.0.0.1:{target}", EXPOSED) if isinstance(target, int) else (str(target), PRIVATE)


OPENSEARCH = Software(
    name="opensearch",
    package="opensearch",
    # Java is pinned with it, because the command line is written for that release.
    specs=("opensearch 3.*", "openjdk 25.*", *(["socat"] if sys.platform == "linux" else [])),
    process_name="java",
    stop_signal=signal.SIGTERM,
    prepare=_prepare,
    listens=lambda server: exchange(_target(server), b"") is not None,
    answers=_answers,
    started=_started,
    describe=_describe,
)
