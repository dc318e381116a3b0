"""Time Literality beside the baselines, in a new home that is deleted afterwards.

    python benchmarks/speed.py DATA

DATA holds corpus/*.jsonl.zst, ratings/wang2019.tsv, ratings/venkatapathy2005.tsv and kb/wang2019-senses.jsonl.
Run nothing else meanwhile.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import click
import psutil
from baselines import ObviousScript, bare_bulk

from indexer import local
from indexer.formats.phrase_file import read_phrase_file
from indexer.lexical.wordnet import synonyms_of
from indexer.starter.vectors import default_vectors
from indexer.stores.postgres import connect, use_our_schema
from indexer.stores.search import open_client
from literality import Index

COMMAND = str(Path(sys.executable).with_name("literality"))
BARE_INDEX = "bare-bulk"


def run(*arguments: object) -> tuple[float, int]:
    """The seconds that a command takes, and the peak memory of its Python processes together, in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while True:
        try:
            if process.wait(0.5):
                raise click.ClickException(f"literality {arguments[0]} failed.")
            return time.perf_counter() - start, peak >> 20
        except psutil.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                ours = [process, *(child for child in process.children() if "python" in child.name())]
                peak = max(peak, sum(each.memory_info().rss for each in ours))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def latency(*arguments: str) -> float:
    return seconds(lambda: subprocess.run([COMMAND, *arguments], stdout=subprocess.DEVNULL, check=True))


def time_ingest(index: Index, files: Sequence[Path]) -> None:
    client = open_client(index.settings)
    ours, memory = run("ingest", *files)
    bare = seconds(lambda: bare_bulk(client, BARE_INDEX, files))
    words = index.sql("SELECT words FROM corpora WHERE corpus = 'default'")[0]["words"]
    print(f"Ingest: {words / ours:,.0f} words a second ({ours:.0f} s), in {memory} MB")
    print(f"Bare bulk: {words / bare:,.0f} words a second ({bare:.0f} s). Ratio: {bare / ours:.2f}")


def time_scoring(index: Index, ratings: Path, every: int) -> None:
    rows = read_phrase_file(ratings).rows
    first, memory = run("score", "--file", ratings, "--method", "crm", "--json")
    again, _ = run("score", "--file", ratings, "--method", "crm", "--json")
    with connect(local.postgres(index.settings.home)) as db:
        use_our_schema(db)
        synonyms = synonyms_of(db, {word for row in rows for word in row.phrase.split()})
    vectors = dict(default_vectors(index.settings.home / "data"))
    script, some = ObviousScript(open_client(index.settings), BARE_INDEX, synonyms, vectors), rows[::every]
    theirs = len(some) / seconds(lambda: [script.score(row.phrase, row.scenario or "") for row in some])
    print(f"Scoring, first time: {len(rows) / first:.1f} rows a second ({first:.1f} s), in {memory} MB")
    print(f"Scoring, again: {len(rows) / again:.1f} rows a second")
    print(f"The obvious script: {theirs:.1f} rows a second. Ratio, first time: {len(rows) / first / theirs:.1f}")


def time_sweeps(ratings: Path) -> None:
    for method in ("crm", "crm-ranked", "crm-words"):
        options = (ratings, "--method", method, "--kb", "wang2019-senses")
        one, grid = run("evaluate", *options, "--no-trivial")[0], run("sweep", *options)[0]
        print(f"{method}: one evaluation {one:.1f} s, a sweep {grid:.1f} s. Ratio: {grid / one:.1f}")


def time_neighbours(ratings: Path) -> None:
    build, memory = run("score", "lend money", "--method", "neighbours")
    print(f"neighbours: the counts take {build:.0f} s, in {memory} MB")
    print(f"neighbours: {ratings.name} then takes {run('score', '--file', ratings, '--method', 'neighbours')[0]:.1f} s")


def time_commands() -> None:
    scenario = "The report on pollution in the river came out last week."
    phrases = [
        "heavy metal",
        "united states",
        "kick the bucket",
        "purple velocity",
        "cut to the heart of it",
        "red herring",
        "ivory tower",
    ]
    times = [latency("score", phrase, "--in", scenario, "--method", "crm") for phrase in phrases]
    print(f"literality score: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
    print(f"literality --help: median {statistics.median(latency('--help') for _ in phrases):.2f} s")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--every", default=1, help="Give the obvious script only every nth row, to save time.")
def main(data: Path, every: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        for name in ("LITERALITY_POSTGRES_URL", "LITERALITY_ELASTICSEARCH_URL"):
            os.environ.pop(name, None)
        os.environ["LITERALITY_HOME"] = home
        index = Index()
        try:
            print(f"First demo: {run('demo')[0]:.0f} s")
            time_ingest(index, sorted((data / "corpus").glob("*.jsonl*")))
            index.load_kb(data / "kb/wang2019-senses.jsonl")
            time_scoring(index, data / "ratings/wang2019.tsv", every)
            time_commands()
            time_sweeps(data / "ratings/wang2019.tsv")
            time_neighbours(data / "ratings/venkatapathy2005.tsv")
        finally:
            index.down()


if __name__ == "__main__":
    main()
