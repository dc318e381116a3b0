"""load-kb and load-vectors."""

from typing import Any

import click

from literality.cli.options import encoding_option, json_option, open_index
from literality.cli.output import print_summary


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--kb", "name", metavar="NAME", help="The KB to add to. Default: each file's name.")
@encoding_option
@json_option
def load_kb(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Load senses of phrases, from JSON Lines with "phrase" and "text"."""
    print_summary(lambda: open_index().load_kb(paths, **options), as_json)


@click.command()
@click.argument("path", metavar="FILE")
@click.option("--vectors", "name", metavar="NAME", help="The set's name. Default: the file's name.")
@json_option
def load_vectors(path: str, name: str | None, as_json: bool) -> None:
    """Load word vectors: GloVe, word2vec or fastText."""
    print_summary(lambda: open_index().load_vectors(path, name=name), as_json)


COMMANDS = [load_kb, load_vectors]
