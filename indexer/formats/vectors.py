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
from indexer.formats.line_batches import MAX_LINE_BYTES, MalformedError, parse_lines
from indexer.formats.records import Skipped, unless_mostly_bad
from indexer.formats.source import is_binary
from indexer.names import unknown
from indexer.progress import say

WordVector = tuple[str, NDArray[np.float32]]

FORMATS = ("fasttext", "glove", "word2vec", "word2vec-binary")
MAX_DIMENSIONS = 16_000  # pgvector's
MAX_WORD_BYTES = 1_000

_HEADER = re.compile(rb"(\d{1,12})[ \t]+([1-9]\d{0,8})[ \t]*\r?\n")
_NUMBER = re.compile(rb"[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d++)?")
# A word may hold spaces, so it runs up to the first number after it.
_FIRST_VALUE = re.compile(rb"\s%s(?!\S)" % _NUMBER.pattern)
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_REPAIR = "Vectors are read from GloVe, word2vec (text or binary) and fastText .vec files."


def read_vectors(path: Path, *, format: str | None = None) -> Iterator[WordVector | Skipped]:
    """Each word with its float32 vector, in the file's order."""
    if format and format not in FORMATS:
        raise unknown(format, "vector format", FORMATS)
    with open_binary(path) as stream:
        yield from unless_mostly_bad(_rows(stream, path, format), path, _REPAIR)


def _rows(stream: io.BufferedReader, path: Path, format: str | None) -> Iterator[WordVector | Skipped]:
    if stream.peek().startswith(BOM_UTF8):
        stream.read(len(BOM_UTF8))
    head = stream.peek()
    if head.startswith(_FASTTEXT_MODEL):
        raise InputError(f"{path} is a whole fastText model. Load the .vec file that comes with it.")
    if head.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive. Unpack it, and load one of the files in it.")
    if format != "glove" and (header := _HEADER.match(head)):
        stream.read(header.end())
        count, dimensions = int(header[1]), _checked(int(header[2]), path)
        if format == "word2vec-binary" or (not format and not _is_text(head[header.end() :], dimensions)):
            return _binary_rows(stream, path, dimensions, count)
        return _text_rows(stream, path, dimensions, first_line=2, promised=count)
    if format not in (None, "glove"):
        raise InputError(
            f"{path} does not open with its numbers of words and dimensions, as {format} does. Try --format glove."
        )
    if is_binary(head.decode("latin-1")):
        raise InputError(f"{path} is binary, and has no word2vec header. {_REPAIR} Text must be UTF-8.")
    # The commonest width, because the first row may be the damaged one or have spaces in its word.
    widths = [len(line.split()) - 1 for line in head.split(b"\n", 20)[:20] if line.strip()]
    if not widths or mode(widths) < 1:
        raise InputError(f"{path} holds no vectors. {_REPAIR}")
    return _text_rows(stream, path, _checked(mode(widths), path), first_line=1, promised=0)


def _checked(dimensions: int, path: Path) -> int:
    if dimensions > MAX_DIMENSIONS:
        raise InputError(f"The vectors of {path} are over the limit of {MAX_DIMENSIONS:,} dimensions. Reduce them.")
    return dimensions


def _is_text(head: bytes, dimensions: int) -> bool:
    """Whether an early line ends in as many written numbers as a vector has, which binary data never does.

    Eight are proof enough, so text under a wrong header is refused and not read as binary.
    """
    wanted = min(dimensions, 8)
    rows = (line.split()[-wanted:] for line in head.split(b"\n", 20)[:20])
    return any(len(row) == wanted and all(map(_NUMBER.fullmatch, row)) for row in rows)


def _text_rows(
    stream: io.BufferedReader, path: Path, dimensions: int, *, first_line: int, promised: int
) -> Iterator[WordVector | Skipped]:
    last = b""

    def lines() -> Iterator[bytes]:
        nonlocal last
        while line := stream.readline(MAX_LINE_BYTES):
            yield (last := line)

    seen = 0
    one, many = partial(_text_row, dimensions), partial(_plain_rows, dimensions)
    for row in parse_lines(path, lines(), one, many, first_line=first_line):
        seen += 1
        yield row
    if seen < promised:
        if not last.endswith(b"\n"):
            raise _truncated(path, seen, promised)
        # `head -n` leaves too few rows too, but whole ones, and is how people take the commonest words.
        say(f"{path} has {seen:,} of the {promised:,} vectors that its header says.")


def _plain_rows(dimensions: int, lines: list[bytes]) -> list[WordVector]:
    """Lines whose words hold no spaces, in one call of the parser."""
    if not lines:
        return []
    words, values = zip(*(line.split(None, 1) for line in lines), strict=True)
    return list(zip(map(_word, words), _matrix(list(values), dimensions), strict=True))


def _text_row(dimensions: int, line: bytes) -> list[WordVector]:
    if not (first := _FIRST_VALUE.search(line)):
        raise MalformedError("it holds no numbers")
    return [(_word(line[: first.start()]), _matrix([line[first.start() :]], dimensions)[0])]


def _matrix(rows: list[bytes], dimensions: int) -> NDArray[np.float32]:
    try:
        matrix = np.loadtxt(rows, np.float32, comments=None, ndmin=2)
    except ValueError:
        raise MalformedError("a value is not a number") from None
    if matrix.shape != (len(rows), dimensions):
        raise MalformedError(f"it is not a word and {dimensions} numbers")
    return _finite(matrix)


def _binary_rows(stream: io.BufferedReader, path: Path, dimensions: int, count: int) -> Iterator[WordVector | Skipped]:
    data, start = b"", 0
    longest = MAX_WORD_BYTES + 2 + 4 * dimensions  # with a newline before the word and a space after it
    for number in range(1, count + 1):
        if len(data) - start < longest:
            data, start = data[start:] + stream.read(1 << 20), 0
        space = data.find(b" ", start, start + MAX_WORD_BYTES + 2)
        if space < 0 and len(data) - start >= longest:
            raise _misstated(path, count, dimensions)
        if space < 0 or (end := space + 1 + 4 * dimensions) > len(data):
            raise _truncated(path, number - 1, count)
        try:
            yield _word(data[start:space]), _finite(np.frombuffer(data[space + 1 : end], "<f4"))
        except ValueError as error:
            yield Skipped(number, str(error), "vector")
        start = end
    if (data[start:] + stream.read(16)).strip():
        raise _misstated(path, count, dimensions)


def _word(written: bytes) -> str:
    if len(word := written.strip()) > MAX_WORD_BYTES:
        raise ValueError(f"its word is over the limit of {MAX_WORD_BYTES:,} bytes")
    # word2vec cuts long words at a byte limit, sometimes inside a character.
    return word.decode("utf-8", "replace").replace("\0", " ")


def _finite(values: NDArray[np.float32]) -> NDArray[np.float32]:
    if not np.isfinite(values).all():
        raise ValueError("a value is NaN or infinite")
    return values


def _misstated(path: Path, count: int, dimensions: int) -> InputError:
    return InputError(
        f"{path} does not hold the {count:,} binary vectors of {dimensions} dimensions that its header says. "
        "Download or copy it again, or name another --format."
    )


def _truncated(path: Path, found: int, promised: int) -> InputError:
    return InputError(f"{path} is truncated: it ends at vector {found:,} of {promised:,}. Download or copy it again.")
