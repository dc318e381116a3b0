"""sql."""

import os
import sys
from typing import IO

import click

from literality.cli.options import json_option, open_index
from literality.cli.output import print_answer, print_rows


def _settings(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("Write NAME=VALUE, such as top=100.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


@click.command()
@click.argument("query", required=False)
@click.option("--file", "-f", type=click.File(encoding="utf-8-sig"), help="Read the query from this file.")
@click.option("--analysis", "-a", metavar="NAME", help="Run one of the example analyses.")
@click.option("--analyses", "listing", is_flag=True, help="List the example analyses.")
@click.option("--show", is_flag=True, help="Print the analysis's SQL, to adapt it, and run nothing.")
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, callback=_settings, help="Change a setting.")
@click.option("--write", is_flag=True, help="Allow changes, and several statements.")
@click.option("--output", "-o", metavar="FILE", help="Write the rows to a .csv, .tsv, .jsonl or .xlsx file.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
def sql(
    query: str | None,
    file: IO[str] | None,
    analysis: str | None,
    listing: bool,
    show: bool,
    settings: dict[str, str],
    write: bool,
    output: str | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Run a query, such as "SELECT * FROM phrases", or with none open psql. Both only read, unless --write.

    A QUERY of - is read from standard input.
    """
    from indexer.formats.table_output import write_table, write_to
    from indexer.stores.queries import analyses, find_analysis

    if sum([query is not None, file is not None, analysis is not None, listing]) > 1:
        raise click.UsageError("Give only one of QUERY, --file, --analysis and --analyses.")
    if sum([output is not None, as_csv, as_json]) > 1:
        raise click.UsageError("Give only one of --output, --csv and --json.")
    if show and analysis is None:
        raise click.UsageError("--show needs --analysis NAME.")
    if listing:
        return print_rows([{"analysis": a.name, "settings": a.settings, "about": a.about} for a in analyses()], as_json)
    if analysis is not None:
        query = find_analysis(analysis).query
    elif file or query == "-":
        query = _read(file or click.open_file("-", encoding="utf-8-sig"))
    elif query is None and (settings or output or as_csv or as_json):
        if sys.stdin.isatty():
            raise click.UsageError("These options need a query. Without them, psql opens.")
        query = _read(click.open_file("-", encoding="utf-8-sig"))
    if show:
        return click.echo(query, nl=False)
    if query is None:
        psql = open_index().psql(write=write)
        os.execve(psql.arguments[0], psql.arguments, psql.environment)
    with open_index().stream_sql(query, settings=settings, write=write) as answer:
        if not answer.columns:
            click.echo(answer.status or "No rows.", err=True)
        elif output is not None:
            write_table(output, answer.columns, answer.rows)
        elif as_csv or as_json:
            write_to(sys.stdout.buffer, "csv" if as_csv else "jsonl", answer.columns, answer.rows)
            sys.stdout.buffer.flush()
        else:
            print_answer(answer.rows)


def _read(file: IO[str]) -> str:
    try:
        return file.read()
    except UnicodeDecodeError:
        raise click.UsageError("The query is not in UTF-8. Save it in that encoding.") from None


COMMANDS = [sql]
