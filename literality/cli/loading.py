"""load-kb and load-vectors."""

from typing import Any

import click

from literality.cli.options import encoding_option, json_option, open_index
from literality.cli.output import print_summary


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--kb", "name", metavar="NAME", help="The KB to add to. Default: dbpedia, wiktionary, or else each file's name."
)
@click.option("--format", metavar="NAME", help="jsonl, dbpedia, wiktextract or wiktionary-xml, if not recognised.")
@click.option("--language", metavar="CODE", default="en", show_default=True, help="The language to read of DBpedia.")
@encoding_option
@json_option
def load_kb(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Load DBpedia, Wiktionary, or JSON Lines with "phrase" and "text"."""
    print_summary(lambda: open_index().load_kb(paths, **options), as_json)


@click.command()
@click.argument("path", metavar="FILE")
@click.option("--vectors", "name", metavar="NAME", help="The set's name. Default: the file's name.")
@click.option("--format", metavar="NAME", help="glove, word2vec, word2vec-binary or fasttext, if not recognised.")
@json_option
def load_vectors(path: str, as_json: bool, **options: Any) -> None:
    """Load word vectors: GloVe, word2vec or fastText."""
    print_summary(lambda: open_index().load_vectors(path, **options), as_json)


COMMANDS = [load_kb, load_vectors]
