"""Writing files and folders that are whole or absent."""

import errno
import fcntl
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.errors import InputError, StoreError

_UNFINISHED = ".literality-unfinished-"


@contextmanager
def whole_or_absent(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """A temporary file to write, which becomes `path` only if the block succeeds. A bad path fails on entry."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    try:
        _delete_abandoned(path.parent)
        temporary, descriptor = _claim(path, mode)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check the folder {path.parent}.") from error
    try:
        yield temporary
        os.fsync(descriptor)  # or a power cut could leave the name without the content
        temporary.replace(path)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
            raise
        raise InputError(f"Cannot write {path}: {error.strerror}. Make room, or name a file elsewhere.") from error
    finally:
        temporary.unlink(missing_ok=True)
        os.close(descriptor)


def _claim(path: Path, mode: int) -> tuple[Path, int]:
    """A new file beside `path`, and a descriptor whose lock shows that its writer is alive."""
    while True:
        # It keeps the extensions, from which writers pick the format.
        temporary = path.with_name(f"{_UNFINISHED}{secrets.token_hex(4)}.{path.name}")
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with suppress(OSError):  # Where there are no locks, nothing is taken for abandoned either.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if temporary.exists():  # Another writer may have deleted it before it was locked.
            return temporary, descriptor
        os.close(descriptor)


def _delete_abandoned(folder: Path) -> None:
    """A killed writer cannot clean up, so the next one does."""
    for temporary in folder.glob(f"{_UNFINISHED}*"):
        with suppress(OSError), temporary.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            temporary.unlink()


def build_once(target: Path, build: Callable[[Path], None]) -> Path:
    """The folder `target`, filled by `build` unless an earlier or a concurrent run has done so."""
    if target.is_dir():
        return target
    from filelock import FileLock

    partial = target.with_name(f"{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(target.with_name(f"{target.name}.lock"))
        with lock:
            if not target.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(mode=0o755)
                try:
                    build(partial)
                    partial.rename(target)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise StoreError(
            f"Cannot install {target}: {error}. "
            "Free some disk space, or set LITERALITY_HOME to a folder that you can write to."
        ) from error
    return target
