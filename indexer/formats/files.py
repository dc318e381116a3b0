"""Finding files, and opening them whether compressed or not."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, cast

from xopen import xopen

from indexer.errors import InputError
from indexer.progress import say

AnyPath = str | os.PathLike[str]

_COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_BUFFER_BYTES = 1 << 18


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
