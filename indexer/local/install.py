"""Installing a server's programs. An install counts only once its receipt is written."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from indexer.errors import StoreError
from indexer.local.server import Server
from indexer.progress import say

# conda's packages leave this much room for their path inside each binary.
LONGEST_PREFIX = 255


def installed_version(server: Server) -> str | None:
    try:
        receipt = json.loads(_receipt(server).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return str(receipt["version"]) if receipt["order"] == _order(server) else None


def install(server: Server, lock: int) -> None:
    software = server.software
    # Java reads a colon as the end of its own path.
    if ":" in str(server.programs) or len(os.fsencode(server.programs)) > LONGEST_PREFIX:
        raise StoreError(
            f"The servers cannot run from {server.programs}: their path must have no colon and at most "
            f"{LONGEST_PREFIX} bytes. Set LITERALITY_HOME to another folder."
        )
    say(f"Installing {software.name} from conda-forge into {server.programs} (first use only).")
    shutil.rmtree(server.programs, ignore_errors=True)
    # Kept after a failure, so that the next try fetches only what is missing.
    downloads = server.folder / "downloads"
    # A process of its own has its own umask (the servers' account must read the programs) and its
    # own event loop (a notebook is already running one).
    script = Path(__file__).with_name("conda_forge.py")
    result = subprocess.run(
        [sys.executable, "-P", script, server.programs, downloads, *_specs(server)],
        umask=0o022,
        pass_fds=[lock],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise StoreError(
            f"Cannot install {software.name} from conda-forge: {result.stderr.strip()}\n"
            "Check the network (HTTPS_PROXY is honoured) and the free disk space, and run the command again; "
            "or name servers of your own in LITERALITY_POSTGRES_URL and LITERALITY_ELASTICSEARCH_URL."
        )
    shutil.rmtree(downloads)
    record = next((server.programs / "conda-meta").glob(f"{software.package}-[0-9]*.json"))
    version = json.loads(record.read_bytes())["version"]
    _receipt(server).write_text(json.dumps({"version": version, "order": _order(server)}))


def _specs(server: Server) -> list[str]:
    return [*server.software.specs, *(["bubblewrap"] if sys.platform == "linux" else [])]


def _order(server: Server) -> list[str]:
    # The programs have their own path written into them, so a home that has moved installs them again.
    return [str(server.programs), *_specs(server)]


def _receipt(server: Server) -> Path:
    return server.programs / "installed.json"
