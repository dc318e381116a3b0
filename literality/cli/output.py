"""Printing results: aligned text for people, JSON lines for programs."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import chain, islice
from numbers import Number
from typing import Any

import click

from literality import PartialLoadError

Row = Mapping[str, Any]

_NARROWEST = 24
_SIDE = 45
_ROWS_MEASURED = 1000


def print_json(rows: Iterable[Row]) -> None:
    for row in rows:
        click.echo(json.dumps(row, default=str))


def print_rows(rows: Sequence[Row], as_json: bool, *, empty: str = "None.") -> None:
    if as_json:
        print_json(rows)
    elif rows:
        print_table(rows)
    else:
        click.echo(empty, err=True)


def print_table(rows: Sequence[Row], *, indent: str = "", fit: bool = False) -> None:
    """Numbers are aligned right. With `fit`, the last column is cut to the terminal's width."""
    _print_aligned([name.replace("_", " ") for name in rows[0]], rows, (), shown, indent, fit)


def print_answer(rows: Iterator[Row]) -> None:
    """A query's rows as they come, under their columns' own names. The first ones decide the widths."""
    if first := list(islice(rows, _ROWS_MEASURED)):
        _print_aligned(list(map(shown, first[0])), first, rows, _shown_plainly, "", False)
    else:
        click.echo("No rows.", err=True)


def _print_aligned(
    header: Sequence[str], first: Sequence[Row], rest: Iterable[Row], show: Callable[[Any], str], indent: str, fit: bool
) -> None:
    names = list(first[0])
    grid = [header, *([show(row[name]) for name in names] for row in first)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    numeric = [any(isinstance(row[name], Number) for row in first) for name in names]
    room = max(
        shutil.get_terminal_size((120, 0)).columns,
        len(indent) + sum(widths[:-1]) + 2 * len(widths) + _NARROWEST,
    )
    for number, cells in enumerate(chain(grid, ([show(row[name]) for name in names] for row in rest))):
        padded = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(cells, widths, numeric, strict=True))
        line = (indent + "  ".join(padded)).rstrip()
        click.secho(line[: room - 1] + "…" if fit and len(line) > room else line, bold=number == 0 or None)


def _shown_plainly(value: Any) -> str:
    """Nothing is known of a query's numbers: one may be a year, and another tiny."""
    if isinstance(value, float):
        return f"{value:.4f}" if not value or 1e-3 <= abs(value) < 1e15 else f"{value:.3e}"
    if isinstance(value, dict | list):
        return shown(json.dumps(value, ensure_ascii=False, default=str))
    return str(value) if type(value) is int else shown(value)


def print_lines(lines: Sequence[Row], *, indent: str = "") -> None:
    """A concordance. A terminal gets what fits its width; a pipe gets whole windows."""
    lines = [{**line, **{part: shown(line[part], "") for part in ("left", "match", "right")}} for line in lines]
    side = max(len(line[part]) for line in lines for part in ("left", "right"))
    if sys.stdout.isatty() or indent:
        side = min(side, max((shutil.get_terminal_size((130, 0)).columns - _SIDE) // 2, _NARROWEST))
    longest = max(len(line["match"]) for line in lines)
    for line in lines:
        fit = "" if line["similarity"] is None else f"{line['similarity']:.3f}  "
        match = click.style(line["match"], bold=True)
        right = line["right"][:side].ljust(side + longest - len(line["match"]))
        source = shown(line["title"] or line["document"])
        source = source[:_NARROWEST] if sys.stdout.isatty() or indent else source
        click.echo(f"{indent}{fit}{line['left'][-side:]:>{side}}[{match}]{right}  {click.style(source, dim=True)}")


def shown(value: Any, missing: str = "-") -> str:
    """A value on one line. A corpus's control characters never reach the terminal."""
    if value is None:
        return missing
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.4f}"
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value)) or missing
    if isinstance(value, Mapping):
        return ", ".join(
            f"{shown(name)} {f'{each:g}' if isinstance(each, float) else shown(each)}" for name, each in value.items()
        )
    text = str(value)
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)


def print_summary(load: Callable[[], Any], as_json: bool) -> None:
    """What a load did, even if some of its files failed."""
    try:
        print_rows([asdict(load())], as_json)
    except PartialLoadError as error:
        print_rows([asdict(error.summary)], as_json)
        raise
