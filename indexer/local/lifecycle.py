"""Starting and stopping a server, one command at a time, from whatever state it was left in."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from indexer.errors import StoreError
from indexer.local import processes
from indexer.local.account import make_passable, make_private
from indexer.local.install import install, installed_version
from indexer.local.server import Server, unusable_home
from indexer.local.sockets import remove_link
from indexer.progress import say

START_S = 600
LOG_LINES = 25


@contextmanager
def starting(server: Server) -> Iterator[None]:
    """Launch the server on entry and wait for it on exit, so that another can start in between."""
    try:
        make_passable(server.folder)
        with _locked(server) as lock:
            # A start that outlived its command is worth waiting for; a server that lost its relay is not.
            survivor = processes.main_process(server) if server.software.listens(server) else None
            process = survivor or _launch(server, lock)
            yield
            if _becomes_ready(server, process):
                return
            # The survivor may have been on its way out.
            if not (survivor and _becomes_ready(server, _launch(server, lock))):
                processes.end(server)
                raise _failure(server, "stopped while starting")
    except OSError as error:
        raise unusable_home(error) from error


def stop(server: Server) -> bool:
    """True if the server was running."""
    if server.folder.exists():
        with _locked(server):
            was_running = processes.end(server)
    else:
        # A home can be deleted from under its servers.
        was_running = processes.end(server)
    remove_link(server)
    return was_running


@contextmanager
def _locked(server: Server) -> Iterator[int]:
    path = server.folder / "lock"
    path.touch(mode=0o600)
    # The kernel frees a flock when its last holder dies, so it is never stale.
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another command that is starting or stopping {server.software.name}.")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def _launch(server: Server, lock: int) -> psutil.Process | None:
    processes.end(server)
    make_private(server.state)
    if installed_version(server) is None:
        install(server, lock)
    say(f"Starting {server.software.name}. It stays up until `literality down`.")
    return processes.spawn(server, server.software.prepare(server, lock))


def _becomes_ready(server: Server, process: psutil.Process | None) -> bool:
    deadline = time.monotonic() + START_S
    listened = False
    while processes.is_alive(process):
        if server.software.listens(server):
            listened = True
            if server.software.started(server):
                return True
        elif listened:
            # It has lost its relay, or is shutting down.
            return False
        if time.monotonic() > deadline:
            raise _failure(server, f"is not ready after {START_S // 60} minutes")
        time.sleep(0.2)
    return False


def _failure(server: Server, what: str) -> StoreError:
    lines = server.log.read_text(errors="replace").splitlines()
    # Java's stack frames would push the cause out of sight.
    tail = [line for line in lines if not line.startswith(("\tat ", "\t... "))][-LOG_LINES:]
    return StoreError(
        "\n".join(
            [
                f"{server.software.name} {what}. Its log, {server.log}, ends:",
                *(f"  {line}" for line in tail),
                "Put that right, then run `literality down` and `literality up`.",
            ]
        )
    )
