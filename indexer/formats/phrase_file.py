"""Phrase files: the phrases to score, each perhaps with a scenario and a rating."""

import math
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.errors import InputError
from indexer.formats.table_input import Table, read_table, same_name
from indexer.progress import say

_LIKE_A_SCENARIO = ("context", "sentence", "example", "text")
_TOTALS = ("total", "sum", "average", "mean")


@dataclass(frozen=True, slots=True)
class PhraseRow:
    line: int
    cells: dict[str, Any]  # the file's own columns and values
    phrase: str
    scenario: str | None
    rating: float | None


@dataclass(frozen=True, slots=True)
class PhraseFile:
    columns: list[str]
    rows: list[PhraseRow]


def read_phrase_file(
    path: str | os.PathLike[str],
    *,
    phrase_column: str | None = None,
    scenario_column: str | None = None,
    rating_column: str | None = None,
    rated: bool = False,
) -> PhraseFile:
    """Read CSV, TSV, JSON Lines, xlsx or one phrase a line. With `rated`, every row must have a rating."""
    path = Path(path)
    table = read_table(path, phrase_column or "phrase")
    _refuse_another_column(path, table, [scenario_column or "scenario", rating_column or "rating", *_LIKE_A_SCENARIO])
    phrases = _column(path, table.columns, "phrase", phrase_column, required=True)
    scenarios = _column(path, table.columns, "scenario", scenario_column, required=False)
    ratings = _column(path, table.columns, "rating", rating_column, required=rated)
    if scenarios is None:
        _mention_unused_scenarios(path, [column for column in table.columns if column != phrases])
    rows = []
    for line, cells in table.rows:
        where = f"{path}, line {line}"
        phrase, scenario = (_text(cells, column, where) for column in (phrases, scenarios))
        rating = None if ratings is None else _number(cells[ratings])
        if rated and ratings and rating is None:
            raise InputError(
                f"{where}: the rating {cells[ratings]!r} is not a number. "
                "Correct or remove the row, or name another column with --rating-column."
            )
        rows.append(PhraseRow(line, cells, " ".join(phrase.split()), scenario or None, rating))
    # No phrase is one word, so this is a spreadsheet's last row, whose number would pass for a rating.
    if rated and rows and not rows[-1].scenario and any(same_name(rows[-1].phrase, name) for name in _TOTALS):
        say(f"Passed over {path}, line {rows.pop().line}: it sums up the rows above.")
    return PhraseFile(table.columns, rows)


def _refuse_another_column(path: Path, table: Table, names: list[str]) -> None:
    """A lone column under a header such as `scenario` is no list of phrases."""
    if not table.has_header and table.rows:
        first = str(table.rows[0][1]["phrase"])
        if any(same_name(first, name) for name in names):
            raise InputError(
                f"{path} has only the column {first.strip()!r}. Add a column `phrase`, "
                f"or pass --phrase-column {first.strip()!r} if this one holds the phrases."
            )


def _column(path: Path, columns: list[str], role: str, chosen: str | None, *, required: bool) -> str | None:
    """The column that plays `role`: the one chosen by option, or else the one named after the role."""
    if chosen in columns:
        return chosen
    name = chosen or role
    # A repeated header has been renamed, so that both columns are kept.
    found = [column for column in columns if same_name(column.removesuffix("_2"), name)]
    if len(found) > 1:
        raise InputError(f"{path}: {' and '.join(found)} could each be the {role}. Choose with --{role}-column.")
    if not found and (required or chosen):
        raise InputError(
            f"{path} has no column {name!r} (its columns: {', '.join(columns) or 'none'}). "
            f"Name the one that holds the {role} with --{role}-column."
        )
    return found[0] if found else None


def _mention_unused_scenarios(path: Path, columns: list[str]) -> None:
    for column in columns:
        if any(same_name(column, name) for name in _LIKE_A_SCENARIO):
            say(f"{path} has no column 'scenario'. To use {column!r}, pass --scenario-column {column!r}.")


def _text(cells: dict[str, Any], column: str | None, where: str) -> str:
    value = None if column is None else cells[column]
    if isinstance(value, list | dict):
        raise InputError(f"{where}: {column!r} is not text. Give each phrase and scenario a line of its own.")
    return "" if value is None else str(value).strip()


def _number(value: Any) -> float | None:
    # No rating scale runs into the thousands, so a comma is a decimal comma.
    try:
        number = float(unicodedata.normalize("NFKC", str(value)).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
