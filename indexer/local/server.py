"""What a local server is, and where its files lie."""

import os
import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from indexer.errors import StoreError

PRIVATE = "this account only"


@dataclass(frozen=True)
class Software:
    """All that differs between Postgres and OpenSearch."""

    name: str
    package: str
    specs: tuple[str, ...]
    process_name: str
    stop_signal: signal.Signals
    # Lays out the server's files and returns the command that runs it. The second argument is the
    # start lock's descriptor, for any child that must not be overtaken if its parent is killed.
    prepare: Callable[["Server", int], list[str]]
    listens: Callable[["Server"], bool]
    # `answers` is the quick check of every command; `started` is polled during a start.
    answers: Callable[["Server"], bool]
    started: Callable[["Server"], bool]
    # The address, and who can reach it.
    describe: Callable[["Server"], tuple[str, str]]


@dataclass(frozen=True)
class Server:
    software: Software
    home: Path

    @cached_property
    def folder(self) -> Path:
        servers = self.home.resolve() / "servers"
        _require_ownership(servers)
        return servers / self.software.name

    @property
    def tag(self) -> str:
        """A word that marks the command line of each of this server's processes, and of no others."""
        return f"literality-{blake2b(os.fsencode(self.folder), digest_size=8).hexdigest()}"

    @property
    def programs(self) -> Path:
        return self.folder / "programs"

    @property
    def state(self) -> Path:
        """The private folder that the server writes in: its data and its socket."""
        return self.folder / "state"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"


def _require_ownership(servers: Path) -> None:
    try:
        owner = servers.stat().st_uid
    except FileNotFoundError:
        return
    except OSError as error:
        raise unusable_home(error) from error
    if owner != os.geteuid():
        raise StoreError(
            f"The servers in {servers} belong to another account (uid {owner}). "
            "Run as that account, or set LITERALITY_HOME to a folder of your own."
        )


def unusable_home(error: OSError) -> StoreError:
    return StoreError(
        f"Cannot use {error.filename or 'the home folder'}: {error.strerror}. "
        "Set LITERALITY_HOME to a folder that you can write in, on a disk with room."
    )


def memory_mb() -> int:
    """The machine's memory, or the container's limit where that is lower."""
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (text := limit.read_text().strip()).isdigit():
        size = min(size, int(text))
    return size >> 20
