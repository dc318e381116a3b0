"""Writing rows to a file that is whole or absent."""

import codecs
import csv
import errno
import io
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any

import orjson
from xopen import xopen

from indexer.atomic import whole_or_absent
from indexer.errors import InputError
from indexer.formats.delimited import guard, spans_rows
from indexer.formats.files import extension

Rows = Iterable[Mapping[str, Any]]

_XLSX_ROWS = 1_048_576
_XLSX_CELL_CHARACTERS = 32_767


def write_table(path: str | os.PathLike[str], columns: Sequence[str], rows: Rows) -> None:
    """Write in the format that the extension names. A bad path fails before `rows` is consumed."""
    path = Path(path)
    write = _WRITERS.get(extension(path))
    if write is None:
        raise InputError(f"Cannot tell which format to write to {path}. End it in .{', .'.join(_WRITERS)}.")
    with whole_or_absent(path) as temporary, xopen(temporary, "wb", threads=0) as file:
        write(file, columns, rows)


def write_to(file: IO[bytes], format: str, columns: Sequence[str], rows: Rows) -> None:
    """Write to a stream, such as standard output, and leave it open."""
    _WRITERS[format](file, columns, rows)


def _json(value: Any) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _cell_rows(columns: Sequence[str], rows: Rows) -> Iterable[Sequence[Any]]:
    """The header, then each row's values as a cell can hold them."""
    return chain([columns], ([_cell(row.get(column)) for column in columns] for row in rows))


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        return _json(value).decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_json_lines(file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    for row in rows:
        file.write(_json({column: row.get(column) for column in columns}) + b"\n")


def _write_delimited(delimiter: str, file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    def text(value: str) -> str:
        value = value.replace("\r\n", "\n").replace("\r", "\n")
        return guard(value.replace("\t", " ") if delimiter == "\t" and spans_rows(value) else value)

    writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=delimiter, lineterminator="\n")
    for cells in _cell_rows(columns, rows):
        writer.writerow(text(cell) if isinstance(cell, str) else cell for cell in cells)


def _write_xlsx(file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def text(value: str) -> Any:
        if len(value) > _XLSX_CELL_CHARACTERS:
            raise InputError(f"An xlsx cell holds {_XLSX_CELL_CHARACTERS:,} characters. Write CSV instead.")
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"  # Else "=SUM(A1)" is saved as a formula.
        return cell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        for number, cells in enumerate(_cell_rows(columns, rows), 1):
            if number > _XLSX_ROWS:
                raise InputError(f"An xlsx sheet holds {_XLSX_ROWS:,} rows. Write CSV instead.")
            _to_scratch(sheet.append, [text(cell) if isinstance(cell, str) else cell for cell in cells])
    except BaseException:
        with suppress(Exception):  # Left open, it complains when it is collected.
            sheet.close()
        raise
    _to_scratch(sheet.close)
    # openpyxl would leave its archive open on a failed write.
    book.save(packed := io.BytesIO())
    file.write(packed.getbuffer())


def _to_scratch(write: Callable[..., object], *arguments: object) -> None:
    """openpyxl keeps a sheet in a scratch file. Where lxml writes that, a failure is a SerialisationError("IO_...")."""
    try:
        write(*arguments)
    except Exception as error:
        code = error.errno if isinstance(error, OSError) else getattr(errno, str(error).removeprefix("IO_"), None)
        if not code:
            raise
        raise InputError(
            f"Cannot write the workbook's scratch file in {gettempdir()}: {os.strerror(code)}. "
            "Make room, set TMPDIR to a larger disk, or write CSV instead."
        ) from error


_WRITERS: dict[str, Callable[[IO[bytes], Sequence[str], Rows], None]] = {
    "csv": partial(_write_delimited, ","),
    "tsv": partial(_write_delimited, "\t"),
    "jsonl": _write_json_lines,
    "xlsx": _write_xlsx,
}
