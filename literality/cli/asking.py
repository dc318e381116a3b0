"""count and windows."""

from dataclasses import asdict

import click

from literality.cli.options import corpus_option, exact_option, json_option, open_index
from literality.cli.output import print_json, print_lines, print_rows

where_option = click.option(
    "--where",
    metavar="CONDITION",
    multiple=True,
    help='Only the documents that meet this, such as year=2012 or "title contains war". Repeat for more.',
)


@click.command()
@click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True)
@exact_option
@corpus_option
@where_option
@json_option
def count(phrases: tuple[str, ...], exact: bool, corpus: str | None, where: tuple[str, ...], as_json: bool) -> None:
    """Count a phrase's occurrences: in all, per million words and by form.

    Quote a phrase of several words: literality count "hot dog" "pull someone's leg"
    """
    counts = [asdict(each) for each in open_index().count_many(phrases, corpus=corpus, exact=exact, where=where)]
    print_rows(counts, as_json)


@click.command()
@click.argument("phrase")
@click.option("--like", metavar="TEXT", help="Rank all its windows by how well they fit this scenario.")
@click.option("--limit", "-n", default=20, show_default=True, help="How many windows to show.")
@exact_option
@corpus_option
@where_option
@json_option
def windows(
    phrase: str, like: str | None, limit: int, exact: bool, corpus: str | None, where: tuple[str, ...], as_json: bool
) -> None:
    """Show a phrase in its windows: a uniform sample, or those most like a scenario."""
    found = open_index().windows(phrase, like=like, limit=limit, corpus=corpus, exact=exact, where=where)
    lines = [asdict(line) for line in found]
    if as_json:
        print_json(lines)
    elif lines:
        print_lines(lines)
    else:
        click.echo(f"The phrase does not occur in {'those documents' if where else 'the corpus'}.", err=True)


COMMANDS = [count, windows]
