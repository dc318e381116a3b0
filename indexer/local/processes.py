"""Finding, starting and ending a server's processes.

No pid file is trusted: a pid outlives its process and passes to strangers. A process is the server's
if it has the right account and program, and the server's tag on its command line.
"""

import os
import time
from contextlib import suppress

import psutil

from indexer.errors import StoreError
from indexer.local import sandbox
from indexer.local.account import server_uid
from indexer.local.server import Server

# What a server's command passes through before it is the server, and the relay beside it.
COMPANIONS = ("bwrap", "chroot", "sh", "socat")
CLEAN_STOP_S = 120
KILL_S = 30
POLL_S = 0.05


def processes(server: Server) -> list[psutil.Process]:
    names, tag = (server.software.process_name, *COMPANIONS), server.tag
    uids = (0, server_uid()) if os.geteuid() == 0 else (os.geteuid(),)
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.name() in names and process.uids().real in uids and tag in " ".join(process.cmdline()):
                found.append(process)
    return found


def main_process(server: Server) -> psutil.Process | None:
    """The server itself, and not one of Postgres's workers, which rewrite their titles."""
    for process in processes(server):
        with suppress(psutil.Error, IndexError):
            if process.cmdline()[0].endswith(f"/bin/{server.software.process_name}"):
                return process
    return None


def is_alive(process: psutil.Process | None) -> bool:
    try:
        return process is not None and process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def spawn(server: Server, command: list[str]) -> psutil.Process | None:
    """Start a command that is not the caller's child, is not in its session and holds none of its files."""
    if server.log.exists():
        server.log.replace(server.log.with_suffix(".log.previous"))
    server.log.touch(mode=0o600)
    detach = ["sh", "-c", '"$@" </dev/null >>"$0" 2>&1 & echo $!', str(server.log), *command]
    pid = sandbox.run(server, detach, input="", capture_output=True, check=True, start_new_session=True).stdout
    try:
        return psutil.Process(int(pid))
    except psutil.NoSuchProcess:
        return None


def end(server: Server) -> bool:
    """Shut the server down, then kill whatever it leaves behind. True if it was running."""
    main = main_process(server)
    deadline = time.monotonic() + CLEAN_STOP_S
    if main is not None:
        with suppress(psutil.NoSuchProcess):
            main.send_signal(server.software.stop_signal)
    while is_alive(main) and time.monotonic() < deadline:
        time.sleep(POLL_S)

    deadline = time.monotonic() + KILL_S
    while left := processes(server):
        if time.monotonic() > deadline:
            pids = ", ".join(str(process.pid) for process in left)
            raise StoreError(f"Cannot end {server.software.name} (pid {pids}). Is its disk still answering?")
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(POLL_S)
    return main is not None
