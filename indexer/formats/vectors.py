"""Word vectors: GloVe, word2vec (text and binary) and fastText's `.vec`."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from indexer.errors import InputError
from indexer.formats.files import open_binary
from indexer.formats.records import Skipped, storable, unless_mostly_bad

WordVector = tuple[str, NDArray[np.float32]]

_HEADER = re.compile(rb"(\d+)[ \t]+([1-9]\d{0,4})[ \t]*\r?\n")
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# A word may hold spaces, so it runs up to the first number after it.
_TEXT_ROW = re.compile(rb"\s*+(?P<word>\S++(?:\s++\S++)*?)\s++(?P<values>%s(?!\S).*)" % _NUMBER.pattern)
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_MAX_LINE_BYTES = 1 << 20
_REPAIR = "Vectors are read from GloVe, word2vec (text or binary) and fastText .vec files."


def read_vectors(path: Path) -> Iterator[WordVector | Skipped]:
    """Each word with its float32 vector, in the file's order."""
    with open_binary(path) as stream:
        yield from unless_mostly_bad(_rows(stream, path), path, _REPAIR)


def _rows(stream: io.BufferedReader, path: Path) -> Iterator[WordVector | Skipped]:
    if stream.peek().startswith(BOM_UTF8):
        stream.read(len(BOM_UTF8))
    head = stream.peek()
    if head.startswith(_FASTTEXT_MODEL):
        raise InputError(f"{path} is a whole fastText model. Load the .vec file that comes with it.")
    if head.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive. Unpack it, and load one of the files in it.")
    if header := _HEADER.match(head):
        stream.read(header.end())
        count, dimensions = map(int, header.groups())
        if _is_text(head[header.end() :], dimensions):
            return _text_rows(stream, path, dimensions, first_line=2, promised=count)
        return _binary_rows(stream, path, dimensions, count)
    # The commonest width, because the first row may be the damaged one or have spaces in its word.
    widths = [len(line.split()) - 1 for line in head.split(b"\n", 20)[:20] if line.strip()]
    if not widths or mode(widths) < 1:
        raise InputError(f"{path} holds no vectors. {_REPAIR}")
    return _text_rows(stream, path, mode(widths), first_line=1, promised=0)


def _is_text(head: bytes, dimensions: int) -> bool:
    """Whether an early line ends in as many written numbers as a vector has, which binary data never does."""
    rows = (line.split()[-dimensions:] for line in head.split(b"\n", 20)[:20])
    return any(len(row) == dimensions and all(map(_NUMBER.fullmatch, row)) for row in rows)


def _text_rows(
    stream: io.BufferedReader, path: Path, dimensions: int, *, first_line: int, promised: int
) -> Iterator[WordVector | Skipped]:
    seen, line = 0, b""
    for seen, line in enumerate(iter(partial(stream.readline, _MAX_LINE_BYTES), b""), 1):
        if not line.isspace():
            yield _text_row(first_line + seen - 1, line, dimensions)
    # `head -n` leaves too few rows too, but whole ones, and is how people take the commonest words.
    if seen < promised and not line.endswith(b"\n"):
        raise _truncated(path, seen, promised)


def _text_row(number: int, line: bytes, dimensions: int) -> WordVector | Skipped:
    row = _TEXT_ROW.match(line)
    if not row:
        return Skipped(number, "it holds no numbers")
    try:
        vector = np.loadtxt([row["values"]], np.float32, comments=None, ndmin=1)
    except ValueError:
        return Skipped(number, "a value is not a number")
    if vector.shape != (dimensions,):
        return Skipped(number, f"it is not a word and {dimensions} numbers")
    return _word_vector(number, row["word"], vector)


def _binary_rows(stream: io.BufferedReader, path: Path, dimensions: int, count: int) -> Iterator[WordVector | Skipped]:
    for number in range(1, count + 1):
        word = bytearray()
        while (byte := stream.read(1)) not in (b" ", b"") and len(word) < _MAX_LINE_BYTES:
            word += byte
        values = stream.read(4 * dimensions)
        if len(values) < 4 * dimensions:
            raise _truncated(path, number - 1, count)
        yield _word_vector(number, bytes(word), np.frombuffer(values, "<f4").astype(np.float32))
    if stream.read(16).strip():
        raise InputError(f"{path} does not hold the {count} vectors of {dimensions} that its header says.")


def _word_vector(number: int, word: bytes, vector: NDArray[np.float32]) -> WordVector | Skipped:
    if not np.isfinite(vector).all():
        return Skipped(number, "a value is NaN or infinite")
    # word2vec cuts long words at a byte limit, sometimes inside a character.
    return storable(word.strip().decode("utf-8", "replace")), vector


def _truncated(path: Path, found: int, promised: int) -> InputError:
    return InputError(f"{path} is truncated: it ends at vector {found:,} of {promised:,}. Download or copy it again.")
