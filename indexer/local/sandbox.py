"""Running a server's programs with as little reach as the system allows."""

import stat
import subprocess
from pathlib import Path
from typing import Any

from indexer.errors import StoreError
from indexer.local.account import ACCOUNT, clean_environment, server_account
from indexer.local.server import Server


def can_unshare_network(server: Server) -> bool:
    return _bubblewrap_works(server, "--unshare-net")


def confined(server: Server, command: list[str], *, unshare_network: bool = False) -> list[str]:
    """The command, made to run as the servers' account and, if asked, in a network of its own."""
    options = ["--unshare-net"] if unshare_network else []
    if account := server_account():
        options += _way_in(server)
        # chroot, because it is the one program for changing account that every system has.
        ids = f"{account.pw_uid}:{account.pw_gid}"
        command = ["chroot", f"--userspec={ids}", f"--groups={account.pw_gid}", "--skip-chdir", "/", *command]
    if not options:
        return command
    return [*_bubblewrap(server), *options, "--chdir", str(server.state), "--", *command]


def run(server: Server, command: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
    """Run a command in the server's state folder, with none of the caller's environment."""
    return subprocess.run(
        command,
        cwd=server.state,
        env=clean_environment(),
        umask=0o077,
        encoding="utf-8",
        errors="replace",
        **options,
    )


def _way_in(server: Server) -> list[str]:
    """Mounts that show the server its folder, and nothing else, of a closed folder such as /root."""
    closed = [folder for folder in server.state.parents if not folder.stat().st_mode & stat.S_IXOTH]
    if not closed:
        return []
    outermost = closed[-1]
    if not _bubblewrap_works(server):
        raise StoreError(
            f"The servers run as the account '{ACCOUNT}', which cannot enter {outermost}, and this system "
            "has no mount namespaces to lead it past. Set LITERALITY_HOME to a folder that other accounts "
            "can pass through, such as /var/lib/literality, or run Literality as an ordinary user."
        )
    return ["--tmpfs", str(outermost), *_bind(server.programs), *_bind(server.state)]


def _bind(folder: Path) -> list[str]:
    # bwrap would make the missing parents private to root.
    return ["--perms", "0755", "--dir", str(folder), "--bind", str(folder), str(folder)]


def _bubblewrap(server: Server) -> list[str]:
    return [str(server.programs / "bin/bwrap"), "--dev-bind", "/", "/"]


def _bubblewrap_works(server: Server, *options: str) -> bool:
    try:
        return run(server, [*_bubblewrap(server), *options, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False
