"""Setting up, loading and backing up."""

import os
from functools import partial
from itertools import islice
from unittest.mock import patch

from baselines import bare_bulk

from indexer.starter.vectors import default_vectors
from indexer.stores.postgres import value
from indexer.stores.search_client import open_client
from literality import Index
from timing.bench import BARE_INDEX, KB, LARGE, SMALL, Bench
from timing.measuring import command, python
from timing.printing import Size, cells, figure, heading, row

_VECTORS = 20_000


def demo(bench: Bench) -> None:
    heading("Starting")
    new = not bench.index.data_folder.exists()
    bench.job("`demo`", "a new home" if new else "a home in use", ["demo"])
    bench.job("`--help`", "", ["--help"])
    bench.job("`status`", "", ["status"], Index.status)


def ingest(bench: Bench) -> None:
    heading("Ingest")
    bench.index.up()
    # The small corpus goes first, and so warms the server up for both ways of loading.
    for corpus in (SMALL, LARGE):
        _ingest(bench, corpus)


def _ingest(bench: Bench, corpus: str) -> None:
    files, client = bench.files(corpus), bench.client
    client.indices.delete(index=BARE_INDEX, ignore_unavailable=True)
    by_call = None
    if corpus == SMALL:
        bench.drop("corpus", corpus)
        by_call = python(lambda index: index.ingest(files, corpus=corpus))
    elif bench.words(corpus):
        bench.drop("corpus", corpus)
        with bench.db() as db:
            db.execute("VACUUM FULL")  # or the new rows would fill the old ones' room, and seem to take none
    bench.drop("corpus", corpus)
    before = _postgres_bytes(bench)
    ours = command("ingest", *files, "--corpus", corpus)
    size = Size(bench.words(corpus), "words")
    row("`ingest`", size, *cells(ours, size), *cells(by_call, size))
    (found,) = bench.index.sql("SELECT search_index FROM corpus WHERE name = %s", [corpus])
    in_search, in_postgres = _search_bytes(bench, found["search_index"]), _postgres_bytes(bench) - before

    bare = python(lambda index: bare_bulk(open_client(index.settings), BARE_INDEX, files))
    row("Bare bulk", size, "", "", *cells(bare, size))
    bare_bytes = _search_bytes(bench, BARE_INDEX)
    if corpus == SMALL:
        client.indices.delete(index=BARE_INDEX)
        return
    again = ["ingest", *files, "--corpus", corpus]
    bench.job("`ingest`, with nothing new", str(size), again, lambda index: index.ingest(files, corpus=corpus))
    ratio = f"{bare.seconds / ours.seconds:.2f}×"
    bench.targets.record("ingest", size.rate(ours.seconds), figure(size.number / bare.seconds), ratio)
    bench.targets.record(
        "disk",
        f"{in_search / 1e6:,.0f} MB in the search server, {in_postgres / 1e6:,.0f} in Postgres",
        f"{bare_bytes / 1e6:,.0f} MB",
        f"{(in_search + in_postgres) / bare_bytes:.2f}×",
    )


def _postgres_bytes(bench: Bench) -> int:
    with bench.db() as db:
        return value(db, "SELECT pg_database_size(current_database())")


def _search_bytes(bench: Bench, name: str) -> int:
    """The primary shards' segments, once merging has ended."""
    bench.client.indices.flush(index=name)
    bench.settle()
    bench.client.indices.refresh(index=name)
    shards = bench.client.indices.segments(index=name)["indices"][name]["shards"].values()
    primaries = [copy for shard in shards for copy in shard if copy["routing"]["primary"]]
    return sum(each["size_in_bytes"] for copy in primaries for each in copy["segments"].values() if each["search"])


def loads(bench: Bench) -> None:
    """benchmarks/lexical_loads.py and corpus_readers.py take each format, at larger sizes."""
    heading("KBs and vectors")
    name = f"{KB}-timed"
    for path in sorted((bench.data / "kb").glob("*.jsonl*"), key=lambda path: path.stat().st_size):
        load = partial(Index.load_kb, paths=path, name=name)
        bench.job("`load-kb`", path.name, ["load-kb", path, "--kb", name], load, before=lambda: bench.drop("kb", name))
    bench.drop("kb", name)
    vectors = list(islice(default_vectors(bench.index.data_folder), bench.scaled(_VECTORS)))
    path = bench.file("vectors.txt", [f"{word} {' '.join(map(str, vector))}" for word, vector in vectors])
    arguments, size = ["load-vectors", path, "--vectors", name], Size(len(vectors), "vectors")
    bench.job("`load-vectors`", size, arguments, lambda index: index.load_vectors(path, name=name))
    bench.drop("vectors", name)


def backup(bench: Bench) -> None:
    heading("Backup")
    bench.need(LARGE)
    file, size = bench.scratch / "backup", Size(sum(each["words"] for each in bench.index.list("corpus")), "words")
    forget = partial(file.unlink, missing_ok=True)
    bench.job("`backup`", size, ["backup", file], lambda index: index.backup(file), before=forget)
    with patch.dict(os.environ, LITERALITY_HOME=str(bench.scratch / "second home")), Index() as second:
        try:
            bench.job("`up`", "a new home", ["up"])
            bench.job("`restore`", size, ["restore", file])
        finally:
            second.down()
