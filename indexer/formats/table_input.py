"""Reading a small table, in whatever form it was saved, as named columns."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.errors import InputError
from indexer.formats import json_lines
from indexer.formats.delimited import iter_rows, split_rows
from indexer.formats.files import extension, open_binary
from indexer.formats.records import storable
from indexer.formats.source import is_binary
from indexer.progress import say

MAX_BYTES = 200_000_000
MAX_LINE_BYTES = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 20_000_000
# What spreadsheets write. Among all the code pages, a few accents are too little to go by.
_ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac-roman"),
    *("cp1250", "cp1251", "cp1253", "cp932", "cp949", "gb18030"),
)
# In these two, no real text has the bytes of one of these characters in UTF-8.
_WESTERN, _WESTERN_LETTER = ("cp1252", "mac-roman"), re.compile("[à-ÿ–—‘’“”…]")
_LONG_LINE = re.compile(rb"(?:\A|[\r\n])[^\r\n]{%d}" % (MAX_LINE_BYTES + 1))
_HEADER_SEARCH_ROWS = 50
_TITLE_ROWS = 3
_TOP_CHARACTERS = 200_000
_CODE_FENCE = re.compile(r"\A```\w*$|^```\s*\Z", re.MULTILINE)  # around a table pasted from Markdown
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)

Grid = Sequence[tuple[int, Sequence[Any]]]  # each row's line and cells


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: list[tuple[int, dict[str, Any]]]  # each with its line
    has_header: bool = True


def read_table(path: Path, key_column: str) -> Table:
    """The table whose header names `key_column`. A bare list becomes the one column `phrase`."""
    with open_binary(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    _check_bytes(len(data), path)
    if data.startswith(b"PK\x03\x04"):
        sheets = _sheets(data, path)
        return _headed(sheets, key_column, path) or _bare_list(max(sheets, key=bool), path)
    if long := _LONG_LINE.search(data):
        line = data.count(b"\n", 0, long.end()) + 1
        raise InputError(f"{path}, line {line}: it is over the limit of {MAX_LINE_BYTES:,} bytes. Shorten or split it.")
    text = _CODE_FENCE.sub("", _decode(data, path))
    opens_a_line = re.match(rf"\s*{json_lines.OPENING}", text)
    if not opens_a_line and re.match(rf"\s*{json_lines.DOCUMENT_OPENING}", text):
        raise InputError(f"{path} is a JSON document. {json_lines.REPAIR}")
    if opens_a_line or extension(path) in ("jsonl", "ndjson"):
        return _json_table(text, path)
    return _delimited_table(text, key_column, path)


def same_name(column: str, name: str) -> bool:
    """Whether a column goes by `name`, give or take letter case, a plural, a colon or a comment sign."""
    return column.casefold().strip("#:* ") in (name.casefold().strip(), f"{name.casefold()}s")


def _check_bytes(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB, unpacked, for a phrase file. Split it.")


def _check_shape(rows: int, columns: int, path: Path) -> None:
    """Every row gets every column, so a small file with one stray cell far to the right could fill the memory."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells: it has {columns:,} columns. "
            "Delete the columns that are not needed, or split it."
        )


def _decode(data: bytes, path: Path) -> str:
    encoding: str | None = None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from chardet import detect

        encoding = detect(data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        text = data.decode(encoding, "replace") if encoding else ""
    if is_binary(text) or text.startswith("%PDF-") or not text.strip():
        raise InputError(f"{path} holds no readable text. Save it as CSV (UTF-8), TSV, JSON Lines or xlsx.")
    if encoding and not encoding.startswith(("utf-16", "utf-32")):
        _refuse_damaged_utf8(data, encoding, path)
        say(f"{path} is not valid UTF-8, and was read as {encoding}. If its accents look wrong, save it as UTF-8.")
    return str(storable(text.replace("\r\n", "\n").replace("\r", "\n")))


def _refuse_damaged_utf8(data: bytes, guess: str, path: Path) -> None:
    """A code page would read the stray byte, and garble every accent and curly quote that was right."""
    sound = data.decode("utf-8", "ignore")
    strays = len(data) - len(sound.encode())
    accents = len(sound) - len(sound.encode("ascii", "ignore"))
    if accents >= strays or sound.startswith("\ufeff") or (guess in _WESTERN and _WESTERN_LETTER.search(sound)):
        lines = enumerate(data.splitlines(), 1)
        number = next(number for number, line in lines if line.decode("utf-8", "ignore").encode() != line)
        raise InputError(
            f"{path}, line {number}: it is not valid UTF-8, as other text in the file is. "
            "Retype that line's accents and quotation marks, and save the file as UTF-8."
        )


def _sheets(data: bytes, path: Path) -> list[Grid]:
    import warnings
    from zipfile import ZipFile

    from openpyxl import load_workbook

    try:
        _check_bytes(sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()), path)
        # The warnings are about styles and other things that hold no cells.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_sheet_rows(sheet, path) for sheet in book.worksheets]
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip reader, the XML parser or openpyxl.
        raise InputError(f"{path} is not a readable xlsx workbook ({error}). Save it as CSV.") from error


def _sheet_rows(sheet: Any, path: Path) -> Grid:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    rows, width = [], 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        # Cells that are only coloured may run to the sheet's edge.
        end = next((end for end in range(len(values), 0, -1) if values[end - 1] is not None), 0)
        if _count_filled(cells := [_plain(value) for value in values[:end]]):
            rows.append((line, cells))
            _check_shape(len(rows), width := max(width, end), path)
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else "" if value is None else str(value)


def _json_table(text: str, path: Path) -> Table:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                rows.append((number, storable(json_lines.parse_object(line.encode()))))
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}. {json_lines.REPAIR}") from None
    columns = list(dict.fromkeys(key for _, record in rows for key in record))
    _check_shape(len(rows), len(columns), path)
    return Table(columns, [(line, dict.fromkeys(columns) | record) for line, record in rows if record])


def _delimited_table(text: str, key_column: str, path: Path) -> Table:
    delimiters = "\t,;|"
    if declared := _SEPARATOR_LINE.match(text):
        delimiters, text = declared[1], text[declared.end() :]
    # The delimiter is told from the top of the file, so that the whole is split only once.
    top = "\n".join(text.split("\n", 4 * _HEADER_SEARCH_ROWS)[: 4 * _HEADER_SEARCH_ROWS])
    tops = {delimiter: _filled(split_rows(top[:_TOP_CHARACTERS], delimiter)) for delimiter in delimiters}
    delimiter = max(tops, key=lambda delimiter: _find_header(tops[delimiter], key_column)[0])
    if not _find_header(tops[delimiter], key_column)[0]:
        # Commas may belong to the phrases of a list, but not when they line up in every row.
        delimiter = next((mark for mark in tops if _has_columns(tops[mark], path)), delimiter)
    grid = []
    for line, cells in iter_rows(text, delimiter):
        if _count_filled(cells):
            grid.append((line, cells))
            _check_shape(len(grid), len(cells), path)
    return _headed([grid], key_column, path) or _bare_list(grid, path)


def _has_columns(grid: Grid, path: Path) -> bool:
    wide = [len(cells) > 1 for _, cells in grid]
    return (all(wide) and len(wide) > 1) or (extension(path) == "csv" and any(wide))


def _filled(grid: Grid) -> Grid:
    return [(line, cells) for line, cells in grid if _count_filled(cells)]


def _count_filled(cells: Iterable[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in cells)


def _find_header(grid: Grid, key_column: str) -> tuple[int, int]:
    """The width (0 if there is none) and index of the row that names `key_column`."""
    named = [
        (_count_filled(cells), index)
        for index, (_, cells) in enumerate(grid[:_HEADER_SEARCH_ROWS])
        if any(same_name(name, key_column) for name in _column_names(cells[:MAX_COLUMNS]))
    ]
    # A row of one cell may be a title, "Phrases", above the true header; far down, it is a list's entry.
    wide = [(width, index) for width, index in named if width > 1]
    near_top = [(width, index) for width, index in named if index <= _TITLE_ROWS]
    return (wide or near_top or [(0, 0)])[0]


def _column_names(cells: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = written = str(cell).strip() or f"column_{position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{written}_{copy}"
        names[name] = None
    return list(names)


def _headed(grids: Iterable[Grid], key_column: str, path: Path) -> Table | None:
    """The first of the grids to have a header, as a table."""
    for grid in grids:
        width, index = _find_header(grid, key_column)
        if width:
            return _table(grid[index][1], grid[index + 1 :], path)
    return None


def _table(header: Sequence[Any], body: Grid, path: Path) -> Table:
    _check_shape(len(body), len(header), path)
    names = _column_names(header)
    rows = []
    for line, cells in body:
        if _count_filled(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(names)}. "
                "Put double quotes around a cell that holds the separator, or name the extra column."
            )
        if cells != header or len(header) == 1:  # Files that were joined repeat their header.
            rows.append((line, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))))
    columns = [
        name
        for name, written in zip(names, header, strict=True)
        if str(written).strip() or _count_filled(cells[name] for _, cells in rows)
    ]
    return Table(columns, [(line, {name: cells[name] for name in columns}) for line, cells in rows])


def _bare_list(grid: Grid, path: Path) -> Table:
    for line, cells in grid:
        if _count_filled(cells) > 1:
            shown = ", ".join(repr(str(cell)[:30]) for cell in cells[:10])
            raise InputError(
                f"{path}, line {line}: there are several columns ({shown}), and no header names the phrases' "
                "one. Name it with --phrase-column, or add the header `phrase`."
            )
    rows = [(line, {"phrase": cell}) for line, cells in grid for cell in cells if str(cell).strip()]
    return Table(["phrase"], rows, has_header=False)
