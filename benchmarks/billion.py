"""Ingest and score a corpus many times the size of DATA's, beside DATA's own.

    python benchmarks/billion.py DATA [--words 1e9]

DATA holds corpus/*.jsonl.zst and ratings/{wang2019,venkatapathy2005,magpie}.tsv. To the stores of LITERALITY_HOME, this
adds two corpora and then drops them. A billion words need about 15 GB of disk. Run nothing else meanwhile.

The large corpus is editions of the small one. In each, every document's sentences are shuffled and some of its words
are exchanged, so windows and word pairs are new; and some rare words are respelt, so the vocabulary keeps growing.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, repeat
from pathlib import Path

import click
import numpy as np
import orjson
import psutil
import zstandard
from timing.bench import Bench
from xopen import xopen

from indexer.stores.search_client import open_client
from indexer.text.phrases import patterns_of
from indexer.text.word_arrays import PADDING, WordArray, spread
from literality import Index, InputError

COMMAND = [sys.executable, "-m", "literality"]
SMALL, LARGE = "billion-small", "billion-large"
HEAPS = 0.6  # the vocabulary of n words grows as n to this power
EXCHANGED = 0.03  # of all words
RESPELT_LETTERS = 4
PHRASE = ("prime", "minister")
IDIOMS, TURNS = 300, 3


class Source:
    """One file of the small corpus, as bytes that can be edited in place."""

    def __init__(self, path: Path) -> None:
        with xopen(path, "rb", threads=0) as lines:
            self.records = list(map(orjson.loads, lines))
        texts = [record.pop("text").encode() + b"\n" for record in self.records]
        text = b"".join(texts) + b" " * PADDING
        self.bytes = data = np.frombuffer(text, np.uint8)

        spaces = np.flatnonzero(data[:-PADDING] <= ord(" "))
        capital_follows = (data[spaces + 1] >= ord("A")) & (data[spaces + 1] <= ord("Z"))
        stops = spaces[(data[spaces] == ord("\n")) | (data[spaces - 1] == ord(".")) & capital_follows]
        self.sentence_edges = np.append(0, stops + 1)
        self.document_edges = self.sentence_edges.searchsorted(np.cumsum([0, *map(len, texts)]))

        edges = np.flatnonzero(np.diff((data | 32) - np.uint8(ord("a")) < 26, prepend=False))
        self.words = len(edges) // 2
        long = edges[1::2] - edges[::2] > RESPELT_LETTERS
        self.starts, self.ends = edges[::2][long], edges[1::2][long]
        hashes = WordArray(text, self.starts, self.ends).hashes
        _, self.types, self.frequencies = np.unique(hashes, return_inverse=True, return_counts=True)
        plain = np.flatnonzero(data[self.starts] >= ord("a"))
        self.plain = plain[np.argsort((self.ends - self.starts)[plain].astype(np.uint16), kind="stable")]

    def edition(self, number: int, files: int, chance: np.random.Generator) -> Iterator[bytes]:
        data = self.bytes.copy()
        self._exchange(data, chance)
        vocabulary = len(self.frequencies) * files**HEAPS
        self._respell(data, round(vocabulary * ((number + 1) ** HEAPS - number**HEAPS) / files) * (number > 0), chance)
        text = data.tobytes()
        for record, (first, last) in zip(self.records, pairwise(self.document_edges), strict=True):
            order = first + chance.permutation(last - first)
            spans = zip(self.sentence_edges[order].tolist(), self.sentence_edges[order + 1].tolist(), strict=True)
            shuffled = b"".join([text[start:end] for start, end in spans]).decode()
            changed = {"id": f"{record.get('id')}-{number}", "text": shuffled}
            yield orjson.dumps(record | changed, option=orjson.OPT_APPEND_NEWLINE)

    def _exchange(self, data: np.ndarray, chance: np.random.Generator) -> None:
        """Each takes the place of another as long, and common words do so more often."""
        sizes = (self.ends - self.starts)[self.plain]
        chosen = np.sort(chance.integers(len(sizes), size=round(EXCHANGED * self.words)))
        others = chance.integers(sizes.searchsorted(sizes[chosen]), sizes.searchsorted(sizes[chosen], "right"))
        there, here = (spread(self.starts[self.plain[each]], sizes[chosen]) for each in (others, chosen))
        data[here] = self.bytes[there]

    def _respell(self, data: np.ndarray, how_many: int, chance: np.random.Generator) -> None:
        """Wherever it occurs in this file, so that new words recur as names do."""
        rare = np.flatnonzero(self.frequencies <= 5)
        chosen = np.zeros(len(self.frequencies), np.bool_)
        chosen[chance.permutation(rare)[:how_many]] = True
        endings = chance.integers(ord("a"), ord("z") + 1, (len(chosen), RESPELT_LETTERS), np.uint8)
        at = np.flatnonzero(chosen[self.types])
        data[self.ends[at, None] + np.arange(-RESPELT_LETTERS, 0)] = endings[self.types[at]]


def write_editions(number: int, files: Sequence[Path], wanted: int, folder: Path) -> None:
    """Of `wanted` files in all, those that come from this one."""
    source = Source(files[number])
    for edition, serial in enumerate(range(number, wanted, len(files))):
        lines = source.edition(edition, len(files), np.random.default_rng(serial))
        (folder / f"{serial:05}.jsonl.zst").write_bytes(zstandard.compress(b"".join(lines), 1))


def watched(arguments: Sequence[object], look: Callable[[float, psutil.Process], None] | None = None) -> float:
    """The seconds that a command takes. `look` is called twice a second."""
    start = time.perf_counter()
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while True:
        try:
            if process.wait(0.5):
                raise click.ClickException(f"literality {arguments[0]} failed.")
            return time.perf_counter() - start
        except psutil.TimeoutExpired:
            if look:
                with suppress(psutil.NoSuchProcess):
                    look(time.perf_counter() - start, process)


@dataclass(frozen=True)
class Ingest:
    words: int
    seconds: np.ndarray  # for each tenth of the words
    megabytes: list[int]  # the peak of our processes together, in each


def ingest(index: Index, corpus: str, files: Sequence[Path]) -> Ingest:
    """Words count once a checkpoint has them, so the tenths are interpolated between checkpoints."""
    flushed = f"""SELECT coalesce(sum(p.words), 0)::bigint AS words FROM part p
                  JOIN file_version v ON v.id = p.version_id JOIN corpus c ON c.id = v.corpus_id
                  WHERE c.name = '{corpus}' AND p.flushed"""
    reached, memory = {0: 0.0}, []

    def look(now: float, process: psutil.Process) -> None:
        memory.append((now, sum(each.memory_info().rss for each in [process, *process.children()]) >> 20))
        reached.setdefault(index.sql(flushed)[0]["words"], now)

    before = postgres_bytes(index)
    seconds = watched(["ingest", *files, "--corpus", corpus], look)
    words = index.sql(flushed)[0]["words"]
    reached[words] = seconds  # the last commit belongs to the last tenth
    moments = np.interp(np.linspace(0, words, 11), list(reached), list(reached.values()))
    peaks = [max((size for now, size in memory if start <= now <= end), default=0) for start, end in pairwise(moments)]

    (row,) = index.sql(
        f"""SELECT search_index, (SELECT count(*) FROM word_count WHERE corpus_id = c.id) AS types
            FROM corpus c WHERE name = '{corpus}'"""
    )
    stats = open_client(index.settings).indices.stats(index=row["search_index"], metric="store")
    search, postgres = stats["_all"]["primaries"]["store"]["size_in_bytes"], postgres_bytes(index) - before
    print(f"{corpus}: {words:,} words, {row['types']:,} different; {words / seconds:,.0f} a second, in {max(peaks)} MB")
    print(
        f"  Disk: {search / 1e6:,.0f} MB in the search server and {postgres / 1e6:,.0f} MB in Postgres, "
        f"{(search + postgres) / words:.2f} bytes a word"
    )
    with index.snapshot(corpus, with_wordnet=False) as snapshot:
        windows = snapshot.reader.every_window(patterns_of(PHRASE, None), snapshot.corpus.window, 2000)
        print(f"  Different windows of {' '.join(PHRASE)!r}: {len({window.context for window in windows}):,}")
    return Ingest(words, np.diff(moments), peaks)


def postgres_bytes(index: Index) -> int:
    return int(index.sql("SELECT pg_database_size(current_database()) AS size")[0]["size"])


def drop_ours(index: Index) -> None:
    for corpus in (SMALL, LARGE):
        with suppress(InputError):
            index.drop("corpus", corpus)


def time_scoring(bench: Bench) -> None:
    """The corpora take turns, since the machine's speed drifts."""

    def score(corpus: str, file: Path) -> float:
        bench.forget([corpus])
        return watched(["score", "--file", file, "--method", "crm", "--corpus", corpus, "--run", "billion", "--json"])

    bench.settle()
    bench.client.indices.refresh(index="literality-*")  # as the server does within two minutes
    # Otherwise the small corpus would pay for installing the vectors and warming up the server.
    score(SMALL, bench.data / "ratings/venkatapathy2005.tsv")
    idioms = bench.some(list(dict(bench.pairs("magpie")).items()), IDIOMS)
    for name, pairs in {"compounds": bench.pairs("wang2019"), "idioms": idioms}.items():
        file = bench.pairs_file(pairs)
        turns = np.array([[score(corpus, file) for corpus in (SMALL, LARGE)] for _ in range(TURNS)])
        (small, large), ratios = np.median(turns, axis=0), turns[:, 1] / turns[:, 0]
        print(
            f"crm, first time, {len(pairs):,} rows of {name}: {small:.1f} s on the small corpus, {large:.1f} s on the "
            f"large. Ratio: {large / small:.2f}; by turns, {ratios.round(2).tolist()}"
        )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--words", default=1e9, help="The size of the large corpus, to the nearest file.")
@click.option("--scratch", type=click.Path(exists=True, file_okay=False), help="Where to generate its files.")
def main(data: Path, words: float, scratch: str | None) -> None:
    files, index = sorted((data / "corpus").glob("*.jsonl*")), Index()
    drop_ours(index)
    try:
        small = ingest(index, SMALL, files)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            start, wanted = time.perf_counter(), max(1, round(words / small.words * len(files)))
            with ProcessPoolExecutor(4) as pool:  # each takes about 1 GB
                numbers = range(min(wanted, len(files)))
                list(pool.map(write_editions, numbers, repeat(files), repeat(wanted), repeat(Path(folder))))
            print(f"Generated {wanted} files in {time.perf_counter() - start:.0f} s")
            large = ingest(index, LARGE, [Path(folder)])
        rates, usual = large.words / 10 / large.seconds, small.words / small.seconds.sum()
        print("  Tenth  Words a second  Against the small run  Peak MB")
        for tenth, (rate, peak) in enumerate(zip(rates, large.megabytes, strict=True), 1):
            print(f"  {tenth:5}  {rate:14,.0f}  {rate / usual:21.2f}  {peak:7}")
        print(f"  Whole, against the small run: {large.words / large.seconds.sum() / usual:.2f}")
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            time_scoring(Bench(index, data, Path(folder), every=1, scale=1))
    finally:
        drop_ours(index)
        with suppress(InputError):
            index.drop("run", "billion")


if __name__ == "__main__":
    main()
