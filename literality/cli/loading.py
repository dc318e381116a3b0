"""ingest, load-kb and load-vectors."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from indexer.names import DEFAULT
from literality import PartialLoadError
from literality.cli.options import encoding_option, json_option, open_index
from literality.cli.output import print_rows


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
    _summarise(lambda: open_index().ingest(paths, **options), as_json)


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--kb", "name", metavar="NAME", help="The KB to add to. Default: each file's name.")
@encoding_option
@json_option
def load_kb(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Load senses of phrases, from JSON Lines with "phrase" and "text"."""
    _summarise(lambda: open_index().load_kb(paths, **options), as_json)


@click.command()
@click.argument("path", metavar="FILE")
@click.option("--vectors", "name", metavar="NAME", help="The set's name. Default: the file's name.")
@json_option
def load_vectors(path: str, name: str | None, as_json: bool) -> None:
    """Load word vectors: GloVe, word2vec or fastText."""
    _summarise(lambda: open_index().load_vectors(path, name=name), as_json)


def _summarise(load: Callable[[], Any], as_json: bool) -> None:
    try:
        print_rows([asdict(load())], as_json)
    except PartialLoadError as error:
        print_rows([asdict(error.summary)], as_json)
        raise


COMMANDS = [ingest, load_kb, load_vectors]
