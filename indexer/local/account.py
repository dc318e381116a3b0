"""The account that the servers run as when Literality is run by root, which both of them refuse."""

import os
import pwd
import subprocess
import time
from pathlib import Path

from indexer.errors import StoreError
from indexer.progress import say

ACCOUNT = "literality"


def server_account() -> pwd.struct_passwd | None:
    """The servers' own account, created on first need; None if they can run as the caller."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(ACCOUNT)
    except KeyError:
        return _create_account()


def server_uid() -> int | None:
    """The id of the servers' own account, if it exists."""
    try:
        return pwd.getpwnam(ACCOUNT).pw_uid
    except KeyError:
        return None


def _create_account() -> pwd.struct_passwd:
    say(f"Creating the system account '{ACCOUNT}', because the servers refuse to run as root.")
    command = ["useradd", "--system", "--user-group", "--no-create-home"]
    command += ["--home-dir", "/nonexistent", "--shell", "/bin/false", ACCOUNT]
    try:
        reason = subprocess.run(command, env=clean_environment(), capture_output=True, text=True).stderr
    except OSError as error:
        reason = str(error)
    if reason:
        # Another home's first start may be creating the account just now.
        time.sleep(1)
    try:
        return pwd.getpwnam(ACCOUNT)
    except KeyError:
        raise StoreError(
            f"Cannot create the account '{ACCOUNT}' for the servers: {reason.strip()}. "
            "Create it yourself, or run Literality as an ordinary user."
        ) from None


def clean_environment() -> dict[str, str]:
    """Nothing is inherited, so that PGDATA, JAVA_TOOL_OPTIONS and their like cannot reach a server."""
    # Java reads file names in the locale's encoding, except on macOS, which may lack C.UTF-8.
    locale = "C" if os.uname().sysname == "Darwin" else "C.UTF-8"
    return {
        "PATH": f"/usr/bin:/bin:/usr/sbin:/sbin:{os.environ.get('PATH', '')}".strip(":"),
        "LC_ALL": locale,
    }


def make_passable(folder: Path) -> None:
    """Create a folder, and its parents, that the servers can pass through. Existing ones stay as they are."""
    if folder.is_dir():
        return
    make_passable(folder.parent)
    folder.mkdir(exist_ok=True)
    if os.geteuid() == 0:
        folder.chmod(folder.stat().st_mode | 0o011)


def make_private(folder: Path) -> None:
    """Create a folder that only the servers' account can enter."""
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
    hand_over(folder)


def hand_over(path: Path) -> None:
    if account := server_account():
        os.lchown(path, account.pw_uid, account.pw_gid)
