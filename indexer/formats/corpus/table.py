"""A corpus in CSV or TSV: one document a row, read as a stream."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from indexer.errors import InputError
from indexer.formats.corpus.fields import MAX_RECORD_BYTES, document_of, no_text_field, text_key
from indexer.formats.files import damaged
from indexer.formats.records import Document, Skipped, unless_mostly_bad
from indexer.formats.source import Source

_HEADER_SEARCH_LINES = 50
_TITLE_LINES = 4
_MAX_CELLS = 10_000
_MAX_LINES = 1_000_000  # in one row
_LINE_END = re.compile(r"\r\n?|\n")
_COLUMN_NAME = re.compile(r"(\S.{0,40})?")
_REPAIR = "Put double quotes around a cell that holds the separator or a line break."


@dataclass(frozen=True, slots=True)
class _Header:
    lines: int  # before the first row
    delimiter: str
    names: list[str]


def is_csv(source: Source) -> bool:
    return _opens_with_header(source, ",;|")


def is_tsv(source: Source) -> bool:
    return _opens_with_header(source, "\t")


def read_csv(source: Source) -> Iterator[Document | Skipped]:
    return _read(source, ",;\t|")


def read_tsv(source: Source) -> Iterator[Document | Skipped]:
    return _read(source, "\t,;|")


def _read(source: Source, delimiters: str) -> Iterator[Document | Skipped]:
    header = _find_header(_top(source), delimiters, source.text_field) or _numbered_columns(source, delimiters)
    return unless_mostly_bad(_documents(source, header), source.path, _REPAIR)


def _top(source: Source) -> list[str]:
    return _LINE_END.split(source.head(1 << 16))[:_HEADER_SEARCH_LINES]


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _opens_with_header(source: Source, delimiters: str) -> bool:
    """Prose such as "Title, text and more" has a space after each comma, and no row to match under it."""
    first, second, *_ = [*_LINE_END.split(source.head(), 2), ""]
    header = _find_header([first], delimiters, source.text_field)
    if not header or len(header.names) < 2:
        return False
    return header.delimiter in second and all(map(_COLUMN_NAME.fullmatch, first.split(header.delimiter)))


def _find_header(lines: list[str], delimiters: str, text_field: str | None) -> _Header | None:
    """A line that names the text column, and is wider than those above it: a row, too, may have a cell "text"."""
    if (text_field or "").isdecimal():
        return None
    narrow = None
    widest = dict.fromkeys(delimiters, 1)
    for number, line in enumerate(lines, 1):
        for delimiter in delimiters:
            names = [name.strip() for name in _split(line, delimiter)]
            width = sum(map(bool, names))
            if text_key(dict.fromkeys(names), text_field):
                if width > widest[delimiter]:
                    return _Header(number, delimiter, names)
                # A line of one cell may be a title, "Text", above the true header.
                if not narrow and max(widest.values()) == 1 and number <= _TITLE_LINES:
                    narrow = _Header(number, delimiter, names)
            widest[delimiter] = max(widest[delimiter], width)
        if narrow and number >= narrow.lines + _TITLE_LINES:
            break
    return narrow


def _numbered_columns(source: Source, delimiters: str) -> _Header:
    """The columns of a file with no header, whose text column was given by number."""
    first = next(filter(str.strip, _top(source)), "")
    delimiter = next((mark for mark in delimiters if mark in first), delimiters[0])
    cells = first.split(delimiter) if delimiter == "\t" else _split(first, delimiter)
    names = [str(number) for number in range(1, len(cells) + 1)]
    if source.text_field not in names:
        raise InputError(
            f"{source.path}: {no_text_field(dict.fromkeys(cells), source.text_field)}. "
            "If it has no header, give the column's number, as in --text-field 2."
        )
    return _Header(0, delimiter, names)


def _documents(source: Source, header: _Header) -> Iterator[Document | Skipped]:
    names = header.names
    key = text_key(dict.fromkeys(names), source.text_field)
    # Of two columns with one name, the first is taken.
    columns = {name: names.index(name) for name in names if name}
    for row in _Rows(source, header):
        if isinstance(row, Skipped):
            yield row
            continue
        line, cells = row
        if not any(map(str.strip, cells)) or cells == names:  # Files that were joined repeat their header.
            continue
        if any(cells[len(names) :]) or len(cells) <= columns[str(key)]:
            yield Skipped(line, f"it has {len(cells)} cells under a header of {len(names)}")
        else:
            yield document_of(line, {name: cells[at] for name, at in columns.items() if at < len(cells)}, key)


class _Rows:
    """The `csv` module's rows, except that a stray quotation mark is text, and swallows no later row."""

    def __init__(self, source: Source, header: _Header) -> None:
        self._path, self._delimiter, self._width = source.path, header.delimiter, len(header.names)
        self._lines = islice(source.numbered_lines(MAX_RECORD_BYTES), header.lines, None)
        self._put_back: deque[tuple[int, str] | Skipped] = deque()
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

    def __iter__(self) -> Iterator[tuple[int, list[str]] | Skipped]:
        while line := self._next_line():
            if isinstance(line, Skipped):
                yield line
            else:
                number, text = line
                quoted = self._quoted_row(number, text) if '"' in text else None
                yield number, quoted or self._bare_row(text)

    def _next_line(self) -> tuple[int, str] | Skipped | None:
        return self._put_back.popleft() if self._put_back else next(self._lines, None)

    def _bare_row(self, line: str) -> list[str]:
        # In a table of one column, no mark separates anything.
        return line.removesuffix("\n").split(self._delimiter, _MAX_CELLS if self._width > 1 else 0)

    def _quoted_row(self, number: int, first: str) -> list[str] | None:
        further: list[tuple[int, str]] = []
        tsv = self._delimiter == "\t"
        lines = self._lines_from(number, first, further)
        try:
            cells = next(csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            cells = []
        # TSV is often written with no quoting. Then lines that each have every cell are rows, whatever their quotes.
        whole_rows = tsv and further and all(map(self._is_whole, [first, *(text for _, text in further)]))
        if cells and not whole_rows and (len(cells) == self._width or not (further or tsv or self._width == 1)):
            return cells
        self._put_back.extendleft(reversed(further))
        return None

    def _is_whole(self, line: str) -> bool:
        return line == "\n" or line.count(self._delimiter) == self._width - 1 > 0

    def _lines_from(self, number: int, line: str, further: list[tuple[int, str]]) -> Iterator[str]:
        """This line and, while a quotation is open, those after it, which are noted in `further`."""
        yield line
        size = len(line)
        while size < MAX_RECORD_BYTES and len(further) < _MAX_LINES:
            following = self._next_line()
            if following is None:
                if self._delimiter != "\t" and line[-1] != "\n" and not (further and self._is_whole(line)):
                    raise damaged(self._path, f"it ends inside the quoted cell of line {number}")
                return
            if isinstance(following, Skipped):
                self._put_back.appendleft(following)
                return
            further.append(following)
            yield (line := following[1])
            size += len(line)
