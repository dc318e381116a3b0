"""Finding files, opening them whether compressed or not, and writing them whole or not at all."""

import errno
import fcntl
import io
import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, cast

from xopen import xopen

from indexer.errors import InputError
from indexer.progress import say

AnyPath = str | os.PathLike[str]

_COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_BUFFER_BYTES = 1 << 18
_UNFINISHED = ".literality-unfinished-"


def list_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The files named, and those under the folders named, each once. Hidden ones must be named."""
    files: list[Path] = []
    for path in map(_existing, paths):
        found = sorted(_visible_files(path)) if path.is_dir() else [path]
        if not found:
            raise InputError(f"The folder {path} holds no files (hidden ones are passed over).")
        files += found
    return list(dict.fromkeys(files))


def _existing(path: object) -> Path:
    # Unlike Path.exists, this says no to a name that is too long or holds a NUL.
    if isinstance(path, str | os.PathLike) and (str(path) == "-" or os.path.exists(path)):  # noqa: PTH110
        return Path(path)
    if isinstance(path, os.PathLike) or (isinstance(path, str) and len(path.split()) == 1):
        raise InputError(f"{path} does not exist. Check the path.")
    raise InputError(
        f"{str(path)[:200]!r} does not exist as a file or folder. Check the path. "
        "To ingest the texts themselves from Python, use Index.ingest_texts."
    )


def is_stream(path: Path) -> bool:
    """Whether this is standard input or a pipe, which can be read once, and whose name says nothing of it."""
    return str(path) in ("-", "/dev/stdin") or path.parent == Path("/dev/fd") or path.is_fifo()


def _visible_files(folder: Path) -> Iterator[Path]:
    visited = set()  # links can make a loop
    for parent, folders, names in os.walk(folder, onerror=_refuse_unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.is_file():
                yield path
            else:
                say(f"Passed over {path}: it is a broken link, or not a regular file.")


def _refuse_unreadable(error: OSError) -> NoReturn:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error


def extension(path: Path) -> str:
    """The extension that names the format: "jsonl" for `news.JSONL.gz`, and none for `glove.300d`."""
    suffix = _uncompressed(path).suffix[1:]
    return suffix.lower() if suffix.isalpha() else ""


def stem(path: Path) -> str:
    """The file's name less its compression and format extensions."""
    return _uncompressed(path).stem if extension(path) else _uncompressed(path).name


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


@contextmanager
def open_binary(
    path: Path,
    on_progress: Callable[[int], None] | None = None,
    on_content: Callable[[memoryview], None] | None = None,
) -> Iterator[io.BufferedReader]:
    """The decompressed bytes of a file or, for "-", of standard input.

    `on_progress` gets the count of bytes on disk read since its last call, and `on_content` the decompressed bytes.
    """
    try:
        disk = io.BufferedReader(cast(Any, sys.stdin.buffer)) if str(path) == "-" else path.open("rb")
    except OSError as error:
        _refuse_unreadable(error)
    with disk:
        if path != _uncompressed(path) and not disk.peek(1):
            raise damaged(path, "it is empty")
        with xopen(disk, "rb", threads=0) as content:
            yield io.BufferedReader(_CheckedStream(path, disk, content, on_progress, on_content), _BUFFER_BYTES)


def listed(given: AnyPath | Iterable[AnyPath]) -> list[AnyPath]:
    """One or many."""
    return [given] if isinstance(given, str | os.PathLike) else [*given]


def refuse_to_overwrite(inputs: Iterable[AnyPath], *outputs: AnyPath | None) -> None:
    for given, output in product(inputs, filter(None, outputs)):
        if os.path.exists(given) and os.path.exists(output) and Path(given).samefile(output):  # noqa: PTH110
            raise InputError(f"The output would overwrite {given}. Name another file.")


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


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is truncated or corrupt ({cause}). Download or copy it again.")


class _CheckedStream(io.RawIOBase):
    """Reports damage and progress at the read itself, which may be far from where the file was opened."""

    def __init__(
        self,
        path: Path,
        disk: BinaryIO,
        content: Any,
        on_progress: Callable[[int], None] | None,
        on_content: Callable[[memoryview], None] | None,
    ) -> None:
        self._path, self._disk, self._content, self._on_content = path, disk, content, on_content
        self._on_progress = on_progress if disk.seekable() else None
        self._reported = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._content.readinto(buffer)
        except Exception as error:  # Each decompressor has exception classes of its own.
            raise damaged(self._path, error) from error
        # bz2 and xz take a damaged later stream for trailing rubbish, and stop there in silence.
        if count == 0 and self._disk.read(1):
            raise damaged(self._path, "its last part cannot be decompressed")
        if self._on_content:
            self._on_content(memoryview(buffer)[:count])
        if self._on_progress:
            position = self._disk.tell()
            self._on_progress(position - self._reported)
            self._reported = position
        return count
