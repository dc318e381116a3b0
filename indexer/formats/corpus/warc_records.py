"""Where the records of a WARC file begin and end.

warcio rejects ClueWeb's files. FastWARC's lenient mode reads them, but passes over damaged records, and the
end of a truncated file, in silence; here each is accounted for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from indexer.formats.files import damaged
from indexer.formats.records import Skipped
from indexer.formats.source import Source

_MAX_HEADER_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 20
# Some crawlers miscount a record's last line ends.
_SLACK_BYTES = 16
_VERSION = re.compile(rb"WARC/\d+\.\d+\s*$")


@dataclass(frozen=True, slots=True)
class Record:
    number: int
    headers: dict[str, str]  # by names in lower case
    block: bytes  # only the start of one that is over the limit
    length: int


def read_records(source: Source, limit: int) -> Iterator[Record | Skipped]:
    stray, more = _seek_record(source)
    number = 0
    if stray:
        yield Skipped(number := 1, "it does not open with a WARC version line", "record")
    while more:
        number += 1
        headers = _read_headers(source, number)
        if headers is None:
            yield Skipped(number, "it has no Content-Length", "record")
            continue
        if not re.fullmatch(r"[0-9]{1,18}", headers.get("content-length", "")):
            yield Skipped(number, "it has no valid Content-Length", "record")
            _, more = _seek_record(source)
            continue
        length = int(headers["content-length"])
        block = _read_block(source, number, length, limit)
        stray, more = _seek_record(source)
        if stray and not more and b"WARC/1.0".startswith(stray[:5]):
            raise damaged(source.path, f"it ends inside record {number + 1}")
        if len(stray) <= _SLACK_BYTES:
            yield Record(number, headers, block, length)
        elif b"warc-type:" in stray.lower() and not re.search(rb"\nWARC/\d+\.\d+\r?\n", block[-_MAX_HEADER_BYTES:]):
            yield Record(number, headers, block, length)
            yield Skipped(number := number + 1, "it does not open with a WARC version line", "record")
        else:
            yield Skipped(number, "it does not end where its Content-Length says", "record")


def _seek_record(source: Source) -> tuple[bytes, bool]:
    """Read past the next version line. Returns the start of what lay before it, and whether there was one."""
    stray = b""
    while line := source.stream.readline(_BLOCK_BYTES):
        if _VERSION.match(line):
            return stray, True
        if len(stray) < 256:
            stray += line.strip()[:256]
    return stray, False


def _read_headers(source: Source, number: int) -> dict[str, str] | None:
    """None if the next record began first."""
    headers: dict[str, str] = {}
    size = 0
    while size < _MAX_HEADER_BYTES:
        line = source.stream.readline(_MAX_HEADER_BYTES)
        if not line:
            raise damaged(source.path, f"it ends inside record {number}")
        # Some of ClueWeb09's URLs hold line ends, so a blank line alone does not end the headers.
        if line.isspace() and "content-length" in headers:
            return headers
        if _VERSION.match(line):
            return None
        if line.startswith(b"HTTP/"):
            break
        name, _, value = line.decode(errors="replace").partition(":")
        headers.setdefault(name.lower(), value.strip())
        size += len(line)
    return {}


def _read_block(source: Source, number: int, length: int, limit: int) -> bytes:
    block = source.stream.read(length if length <= limit else min(limit, _BLOCK_BYTES))
    left = length - len(block)
    while left and (passed := source.stream.read(min(left, _BLOCK_BYTES))):
        left -= len(passed)
    if left:
        raise damaged(source.path, f"it ends inside record {number}")
    return block
