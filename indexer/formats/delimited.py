"""The cells of CSV and TSV text, as spreadsheets write them and as people type them.

The `csv` module has no setting for both: with quoting on, a cell that merely opens with a quotation mark
swallows the rows after it, and with quoting off, a spreadsheet's quotes stay in the text.
"""

import re
from collections.abc import Iterator

Row = tuple[int, list[str]]  # the line it starts on, and its cells

_QUOTED = r' *+"(?P<quoted>(?>(?:[^"]++|"")*))" *+'
# With a doubled quote inside, a cell was quoted by a program, whatever the rest of the file is like.
_SURELY_QUOTED = r' *+"(?P<quoted>(?>(?:[^"\t\n]*+"")+)[^"\t\n]*+)" *+'
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


def split_rows(text: str, delimiter: str) -> list[Row]:
    """The rows of `text`, whose line ends are "\\n"."""
    return list(iter_rows(text, delimiter))


def iter_rows(text: str, delimiter: str) -> Iterator[Row]:
    return _rows(text, delimiter, _SURELY_QUOTED if delimiter == "\t" and not _is_quoted_tsv(text) else _QUOTED)


def _cells(text: str, delimiter: str, quoted: str) -> Iterator[re.Match[str]]:
    mark = re.escape(delimiter)
    return re.finditer(rf"(?:{quoted}|(?P<bare>[^{mark}\n]*+))(?P<end>{mark}|\n|\Z)", text)


def _is_quoted_tsv(text: str) -> bool:
    """Whether a spreadsheet wrote this. It leaves no quotation mark bare, and no cell holds whole rows."""
    return not any(
        '"' in cell["bare"] if cell["quoted"] is None else spans_rows(cell["quoted"])
        for cell in _cells(text, "\t", _QUOTED)
    )


def spans_rows(cell: str) -> bool:
    """Whether this TSV cell, in quotes, would look like several rows between two stray quotation marks."""
    return "\t" in cell and ("\n" in cell or "\r" in cell)


def _rows(text: str, delimiter: str, quoted: str) -> Iterator[Row]:
    first_line = line = 1
    cells: list[str] = []
    for cell in _cells(text, delimiter, quoted):
        cells.append(_unguard(cell["bare"] if cell["quoted"] is None else cell["quoted"].replace('""', '"')))
        line += cell[0].count("\n")
        if cell["end"] != delimiter:
            yield first_line, cells
            first_line, cells = line, []


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guard(cell[1:]) == cell else cell
