"""Reading a small table, in whatever form it was saved, as named columns."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.errors import InputError
from indexer.formats import json_lines
from indexer.formats.delimited import split_rows
from indexer.formats.files import extension, open_binary
from indexer.formats.records import storable
from indexer.formats.source import is_binary

MAX_BYTES = 200_000_000
_HEADER_SEARCH_ROWS = 50
_TITLE_ROWS = 3
_CODE_FENCE = re.compile(r"\A```\w*$|^```\s*\Z", re.MULTILINE)  # around a table pasted from Markdown
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)

Grid = Sequence[tuple[int, Sequence[Any]]]  # each row's line and cells


@dataclass(frozen=True, slots=True)
class Table:
    columns: list[str]
    rows: list[tuple[int, dict[str, Any]]]  # each with its line


def read_table(path: Path, key_column: str) -> Table:
    """The table whose header names `key_column`. A bare list becomes the one column `phrase`."""
    with open_binary(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a phrase file. Split it.")
    if data.startswith(b"PK\x03\x04"):
        sheets = [_filled(sheet) for sheet in _sheets(data, path)]
        return _headed(sheets, key_column, path) or _bare_list(max(sheets, key=bool), path)
    text = _CODE_FENCE.sub("", _decode(data, path))
    if extension(path) in ("jsonl", "ndjson") or re.match(rf"\s*{json_lines.OPENING}", text):
        return _json_table(text, path)
    if re.match(rf"\s*{json_lines.DOCUMENT_OPENING}", text):
        raise InputError(f"{path} is a JSON document. {json_lines.REPAIR}")
    return _delimited_table(text, key_column, path)


def same_name(column: str, name: str) -> bool:
    """Whether a column goes by `name`, give or take letter case, a plural, a colon or a comment sign."""
    return column.casefold().strip("#:* ") in (name.casefold().strip(), f"{name.casefold()}s")


def _decode(data: bytes, path: Path) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        # What spreadsheets write. Among all the code pages, a few accents are too little to go by.
        match = from_bytes(data, cp_isolation=["utf_16", "utf_32", "cp1252"], threshold=1).best()
        text = "" if match is None else str(match)
    if is_binary(text) or text.startswith("%PDF-") or not text.strip():
        raise InputError(f"{path} holds no readable text. Save it as CSV (UTF-8), TSV, JSON Lines or xlsx.")
    return str(storable(text.replace("\r\n", "\n").replace("\r", "\n")))


def _sheets(data: bytes, path: Path) -> list[Grid]:
    import warnings

    from openpyxl import load_workbook

    try:
        # The warnings are about styles and other things that hold no cells.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_sheet_rows(sheet) for sheet in book.worksheets]
    except Exception as error:  # A damaged workbook fails in the zip reader, the XML parser or openpyxl.
        raise InputError(f"{path} is not a readable xlsx workbook ({error}). Save it as CSV.") from error


def _sheet_rows(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    rows = [[_plain(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    width = max(map(len, rows), default=0)
    return [(line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1)]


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
    return Table(columns, [(line, dict.fromkeys(columns) | record) for line, record in rows if record])


def _delimited_table(text: str, key_column: str, path: Path) -> Table:
    delimiters = "\t,;|"
    if declared := _SEPARATOR_LINE.match(text):
        delimiters, text = declared[1], text[declared.end() :]
    # The delimiter is told from the top of the file, so that the whole is split only once.
    top = "\n".join(text.split("\n", 4 * _HEADER_SEARCH_ROWS)[: 4 * _HEADER_SEARCH_ROWS])
    tops = {delimiter: _filled(split_rows(top, delimiter)) for delimiter in delimiters}
    delimiter = max(tops, key=lambda delimiter: _find_header(tops[delimiter], key_column)[0])
    if not _find_header(tops[delimiter], key_column)[0]:
        # Commas may belong to the phrases of a list, but not when they line up in every row.
        delimiter = next((mark for mark in tops if _has_columns(tops[mark], path)), delimiter)
    grid = _filled(split_rows(text, delimiter))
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
        if any(same_name(name, key_column) for name in _column_names(cells))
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
    return Table(["phrase"], rows)
