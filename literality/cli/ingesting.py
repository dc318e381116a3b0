"""ingest."""

from typing import Any

import click

from indexer.names import DEFAULT
from literality.cli.options import encoding_option, json_option, open_index
from literality.cli.output import print_summary


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--corpus", metavar="NAME", default=DEFAULT, show_default=True, help="The corpus to add to.")
@encoding_option
@click.option("--text-field", metavar="NAME", help="The field of JSON Lines that holds the text.")
@click.option("--window", type=int, help="Words kept on each side of a phrase, in a new corpus. Default: 20.")
@click.option("--prune", is_flag=True, help="Also take out the text of files that are no longer on disk.")
@json_option
def ingest(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Load text or JSON Lines files, or folders of them, into a corpus.

    Files may be compressed (gz, bz2, xz, zst). Run it again to finish after an interruption, or to take in
    files that are new or have changed.
    """
    print_summary(lambda: open_index().ingest(paths, **options), as_json)


COMMANDS = [ingest]
