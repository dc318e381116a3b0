"""scan."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import literality
from literality.cli.options import (
    column_options,
    encoding_option,
    evidence_options,
    json_option,
    open_index,
    run_option,
    scorer_options,
)
from literality.cli.output import print_json, shown

if TYPE_CHECKING:
    from scorer.scanning.finds import Scanned


@click.command()
@click.argument("file")
@click.option("--phrases", metavar="FILE", help="Look for this file's phrases, not the KBs' and the discovered.")
@click.option("--lines", is_flag=True, help="Treat each line alone, as in a query log.")
@click.option("--output", "-o", metavar="OUT", help="Write an .html page, or a .csv, .tsv, .jsonl or .xlsx.")
@click.option("--method", metavar="NAME", help="skim (the default), or blend, which is better and far slower.")
@click.option("--format", metavar="NAME", help="The file's format, as for ingest, if it is not recognised.")
@click.option("--text-field", metavar="NAME", help="The field or column that holds the text.")
@column_options("phrase")
@encoding_option
@run_option
@json_option
@evidence_options
def scan(file: str, as_json: bool, **options: Any) -> None:
    """Find the phrases in a file or standard input (-), and mark those that are [[idiomatic]] where they stand."""
    show = _print_finds if as_json else None if options["output"] else _print_marked
    finds = literality.scan(open_index(), file, show=show, **scorer_options(options))
    readings = Counter(find.reading for find in finds if find.reading)
    told = "".join(f"; {reading}: {count:,}" for reading, count in sorted(readings.items()))
    written = f" Wrote {options['output']}." if options["output"] else ""
    click.echo("\n" * (show is _print_marked) + f"Phrases found: {len(finds):,}{told}.{written}", err=True)


def _print_finds(scanned: "Scanned") -> None:
    print_json(map(vars, scanned.finds))


def _print_marked(scanned: "Scanned") -> None:
    if scanned.stretch.document is not None and scanned.stretch.start == 0:
        click.secho(f"\n\n{shown(scanned.stretch.document)}", bold=True)
    for text, find in scanned.pieces():
        safe = "\n".join(map(shown, text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))
        if find and find.reading == "idiomatic":
            safe = click.style(f"[[{safe}]]", fg="yellow", bold=True)
        elif find and not find.reading:  # the papers' methods give a score alone
            safe = f"[{safe} {shown(find.score)}]"
        click.echo(safe, nl=False)


COMMANDS = [scan]
