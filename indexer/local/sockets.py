"""Reaching a local server without a client library, which would take longer to import than to use."""

import os
import socket
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import StoreError
from indexer.local.server import Server

# A socket's path holds 103 bytes on macOS and 107 on Linux, and its name takes up to 14 of them.
LONGEST_FOLDER = 88
TIMEOUT_S = 5


@dataclass(frozen=True)
class SearchAddress:
    """A Unix socket, or else a port on 127.0.0.1."""

    socket: Path | None
    port: int | None


def socket_folder(server: Server) -> Path:
    """The server's state folder, by a path that clients can use: a link to it, if its own won't do."""
    # libpq reads a comma as the start of another host, and needs a URL to be valid UTF-8.
    path = str(server.state)
    if len(path) <= LONGEST_FOLDER and path.isascii() and "," not in path:
        return server.state

    link = _link(server)
    link.parent.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(link.parent):
        raise StoreError(
            f"{link.parent} is not a private folder of this account. Have it removed, "
            "or set LITERALITY_HOME to a shorter path, in ASCII and without commas."
        )
    with suppress(FileExistsError):
        link.symlink_to(server.state)
    return link


def remove_link(server: Server) -> None:
    link = _link(server)
    if link.parent.exists() and _is_private(link.parent):
        link.unlink(missing_ok=True)


def _link(server: Server) -> Path:
    # Not $TMPDIR, which can itself be too long.
    return Path(f"/tmp/literality-{os.geteuid()}") / server.tag


def _is_private(folder: Path) -> bool:
    found = folder.lstat()
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def exchange(target: Path | int, request: bytes) -> bytes | None:
    """Send a request to a socket or a loopback port, and read until the server hangs up.

    Returns None if nothing listens there. An empty request asks only that.
    """
    is_port = isinstance(target, int)
    with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as connection:
        connection.settimeout(TIMEOUT_S)
        answer = b""
        try:
            connection.connect(("127.0.0.1", target) if is_port else str(target))
            if request:
                connection.sendall(request)
                while chunk := connection.recv(65536):
                    answer += chunk
        except (ConnectionRefusedError, FileNotFoundError):
            return None
        except OSError:
            # It listens, but is too busy to answer, or hung up early.
            pass
        return answer


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
