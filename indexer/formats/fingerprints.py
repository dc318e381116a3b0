"""Telling whether a file has been loaded before."""

import hashlib
import os
from pathlib import Path

from xxhash import xxh3_128

from indexer.errors import InputError
from indexer.formats.files import open_binary
from indexer.formats.records import storable


def ledger_path(path: Path) -> str:
    """The same however the folder was reached. A link that is pointed elsewhere is a file that changed."""
    return str(storable(str(path.parent.resolve() / path.name)))


def signature_of(path: Path) -> str:
    """Changes whenever the content may have, and costs no reading."""
    status = _status(path)
    return f"{status.st_size}:{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def changed_at(path: Path) -> float:
    """When the file, or the link to it, last changed. Unlike the time of modification, this is never copied."""
    return max(_status(path, follow_symlinks=follow).st_ctime for follow in (True, False))


def _status(path: Path, *, follow_symlinks: bool = True) -> os.stat_result:
    try:
        return path.stat(follow_symlinks=follow_symlinks)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def digest_of(path: Path) -> str:
    """A hash of the content, the same whether or however it is compressed."""
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save its content to one, and load that.")
    with open_binary(path) as content:
        return hashlib.file_digest(content, xxh3_128).hexdigest()
