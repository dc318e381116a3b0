"""pg_dump and pg_restore from the home's own programs, so that they match its server.

They run as the caller and talk through pipes, so the servers' account never needs to reach a backup.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from indexer.errors import StoreError
from indexer.local.account import clean_environment
from indexer.local.postgres_server import DATABASE, POSTGRES, url
from indexer.local.server import Server


def dump(home: Path, snapshot: str, target: IO[bytes]) -> None:
    """Write the whole database, as the transaction that exported this snapshot sees it."""
    options = ["--format=custom", "--compress=0", f"--snapshot={snapshot}"]
    with _running(home, "pg_dump", DATABASE, options, stdout=subprocess.PIPE) as process:
        shutil.copyfileobj(process.stdout, target)


def load(home: Path, database: str, source: IO[bytes]) -> None:
    options = ["--single-transaction", "--no-owner", "--no-privileges"]
    with _running(home, "pg_restore", database, options, stdin=subprocess.PIPE) as process:
        # If it stops reading, its exit status and its message say why.
        with suppress(BrokenPipeError), process.stdin:
            shutil.copyfileobj(source, process.stdin)


@contextmanager
def _running(home: Path, program: str, database: str, options: list[str], **pipes: Any) -> Iterator[Any]:
    server = Server(POSTGRES, home)
    command = [str(server.programs / "bin" / program), f"--dbname={url(server, database)}", *options]
    with tempfile.TemporaryFile() as messages:
        with subprocess.Popen(command, env=clean_environment(), stderr=messages, **pipes) as process:
            yield process
        if process.returncode != 0:
            messages.seek(0)
            said = messages.read(1000).decode(errors="replace").strip() or f"exit status {process.returncode}"
            raise StoreError(
                f"{program} failed: {said}\nNothing was changed. Check `literality status` and the free disk "
                "space, then run the command again."
            )
