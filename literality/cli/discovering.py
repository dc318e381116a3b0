"""discover and export."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

import click

import literality
from literality.cli.options import column_options, corpus_option, json_option, open_index, run_option
from literality.cli.output import print_json, print_table, shown

_ROWS_IN_A_TABLE = 100
_DECIMALS = {"per_million": 2, "association": 1, "literality": 2, "variation": 2}

method_option = click.option("--method", type=click.Choice(["skim", "blend"]), help="What scores the sentences.")


@click.command()
@click.option("--kind", type=click.Choice(["idiom", "collocation", "name"]), help="List only these.")
@click.option("--limit", "-n", type=int, help=f"List only the first so many. A table has {_ROWS_IN_A_TABLE} otherwise.")
@click.option("--output", "-o", metavar="OUT", help="Write the list to a .csv, .tsv, .jsonl or .xlsx.")
@click.option("--saved", is_flag=True, help="List what was last discovered, without reading the corpus again.")
@click.option("--min-count", type=int, help="The fewest occurrences of an expression. It grows with the corpus.")
@click.option("--shortlist", type=int, help="How many possible idioms are scored. More finds more, and takes longer.")
@method_option
@corpus_option
@run_option
@json_option
def discover(as_json: bool, **options: Any) -> None:
    """List a corpus's idioms, collocations and names, with no dictionary of phrases."""
    found = literality.discover(open_index(), **_given(options))
    if as_json:
        print_json(map(asdict, found))
    elif found and not options["output"]:
        rows = found[: options["limit"] or _ROWS_IN_A_TABLE]
        print_table([{name: _rounded(name, value) for name, value in asdict(each).items()} for each in rows], fit=True)
        if len(rows) < len(found):
            click.echo(f"For the other {len(found) - len(rows):,}, add --saved and --limit or --kind.", err=True)


@click.command()
@click.argument("phrases", metavar="[PHRASE|FILE]...", nargs=-1)
@click.option("--studied", is_flag=True, help="Choose among the phrases of saved studies, and score nothing.")
@click.option("--output", "-o", metavar="FILE", help="Write the plain list here, and not to standard output.")
@click.option("--synonyms", metavar="FILE", help="Write an Elasticsearch synonyms file.")
@click.option("--names", is_flag=True, help="Include names.")
@click.option("--max-literal", type=float, help="The most that a phrase's share of literal uses may be. Default: 0.15.")
@click.option("--sample", type=int, help="How many occurrences of each phrase to score. Default: 50.")
@method_option
@column_options("phrase")
@corpus_option
@click.option("--run", metavar="NAME", help="The run to save the scored occurrences to. Default: exports.")
@json_option
def export(phrases: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List the phrases that are almost never literal, for a search engine.

    They are chosen among those given, or else among those that `discover` last found.
    """
    exported = literality.export(open_index(), phrases or None, **_given(options))
    if as_json:
        print_json(map(asdict, exported))
    elif not options["output"]:
        for each in exported:
            click.echo(shown(each.phrase))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _rounded(name: str, value: Any) -> Any:
    return round(Decimal(value), _DECIMALS[name]) if name in _DECIMALS and value is not None else value


COMMANDS = [discover, export]
