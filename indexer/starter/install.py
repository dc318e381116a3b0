"""Fetching packages from conda-forge."""

import hashlib
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from indexer.errors import StoreError
from indexer.progress import progress_bar, say


@dataclass(frozen=True, slots=True)
class Package:
    contents: str
    path: str  # within the channel
    sha256: str
    size: int


@contextmanager
def downloaded(package: Package, folder: Path) -> Iterator[Path]:
    """The package's checked archive, which lies in `folder` for as long as the context lasts."""
    archive = folder / Path(package.path).name
    say(f"Downloading {package.contents} from conda-forge ({package.size / 1e6:.0f} MB, once).")
    digest = hashlib.sha256()
    with archive.open("wb") as file, progress_bar(archive.name, total=package.size, unit="B") as bar:
        for block in _blocks(package):
            file.write(block)
            digest.update(block)
            bar.update(len(block))
    if digest.hexdigest() != package.sha256:
        raise StoreError(
            f"The download of {archive.name} was cut short or altered: its checksum is wrong. "
            "Run the command again; if this recurs, check your proxy."
        )
    yield archive
    archive.unlink()


def _channel_url() -> str:
    from rattler import Channel

    return Channel("conda-forge").base_url


def _blocks(package: Package) -> Iterator[bytes]:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    url = _channel_url() + package.path
    try:
        # Content delivery networks often turn away urllib's own user agent.
        with urlopen(Request(url, headers={"User-Agent": "literality"}), timeout=60) as response:
            while block := response.read(1 << 20):
                yield block
    except (OSError, HTTPException) as error:
        raise StoreError(
            f"Cannot download {url}: {error}. "
            "Check the network (HTTPS_PROXY and SSL_CERT_FILE are honoured) and run the command again."
        ) from error


def extract(tar: IO[bytes], prefix: str, wanted: tuple[str, ...], folder: Path) -> None:
    """Copy out the files whose names, after `prefix`, start with one of `wanted`."""
    starts = tuple(prefix + name for name in wanted)
    with tarfile.open(fileobj=tar, mode="r|", bufsize=1 << 16) as members:
        for member in members:
            if member.name.startswith(starts) and (content := members.extractfile(member)):
                path = folder / member.name.removeprefix(prefix)
                path.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
                # NLTK refuses files that others can write, whatever the umask made them.
                path.chmod(0o644)
