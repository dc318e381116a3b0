"""ingest."""

from typing import Any

import click

from indexer.names import DEFAULT
from literality.cli.options import encoding_option, json_option, open_index
from literality.cli.output import print_summary

_FORMATS = "conllu, csv, html, jsonl, mediawiki, parquet, text, tsv, vertical, warc, wet or wikiextractor"


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--corpus", metavar="NAME", default=DEFAULT, show_default=True, help="The corpus to add to.")
@click.option("--format", metavar="NAME", help=f"The files' format, if it is not recognised: {_FORMATS}.")
@encoding_option
@click.option("--text-field", metavar="NAME", help="The field or column that holds the text.")
@click.option("--language", metavar="CODE", help="Keep only the documents in this language, such as en.")
@click.option("--whole-pages", is_flag=True, help="Keep the menus and other boilerplate of web pages.")
@click.option("--keep-repeats", is_flag=True, help="Keep the repeated pages of a crawl.")
@click.option("--window", type=int, help="Words kept on each side of a phrase, in a new corpus. Default: 20.")
@click.option("--shards", type=int, help="Pieces that a new corpus is spread over on the search nodes. Default: 1.")
@click.option("--replicas", type=int, help="Spare copies of each shard. Default: 1 if there is a second node.")
@click.option("--prune", is_flag=True, help="Also take out the text of files that are no longer on disk.")
@json_option
def ingest(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Load files, folders or standard input (-) into a corpus.

    Formats are recognised unaided, compressed (gz, bz2, xz, zst) or not. Run it again to finish after an
    interruption, or to take in files that are new or have changed. Run it on several machines at once to share
    the files among them.
    """
    print_summary(lambda: open_index().ingest(paths, **options), as_json)


COMMANDS = [ingest]
