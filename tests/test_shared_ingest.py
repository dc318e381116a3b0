"""Several workers in one corpus: together, killed, frozen, and on machines that see the files differently."""

import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from plain_scan import scanned, stored, write_texts
from search_proxy import drops_the_connection, loses_the_answer, running_proxy
from test_ingest_sources import assert_holds, crawl

from indexer.ingesting.ledger import Ledger
from indexer.settings import search_nodes
from indexer.stores.search import SearchServer
from indexer.stores.search_client import open_client
from literality import Index, InputError, PartialLoadError

# Sends itself a signal on a given call of a method, and checkpoints after every document until then.
SIGNALLED = """
import itertools, os, pkgutil, sys
from indexer.ingesting import ingest
from literality.cli import main
ingest.CHECKPOINT_SECONDS = 0
number, owner, method, fatal, *paths = sys.argv[1:]
owner = pkgutil.resolve_name(owner)
real, calls = getattr(owner, method), itertools.count(1)
def signalling(*arguments, **options):
    if next(calls) == int(fatal):
        os.kill(os.getpid(), int(number))
    return real(*arguments, **options)
setattr(owner, method, signalling)
main(["ingest", *paths])
"""
LEDGER, SEARCH = "indexer.ingesting.ledger:Ledger", "indexer.stores.search:SearchServer"


@pytest.fixture
def folder(tmp_path):
    return write_texts(tmp_path / "texts", "abc", 1, documents=3)


@pytest.fixture
def threads(index):
    with ThreadPoolExecutor(4) as threads:
        yield threads


@pytest.fixture
def frozen(index, monkeypatch):
    """Starts an ingest, and returns its process once that has stopped, with its connections open."""
    monkeypatch.setattr("indexer.ingesting.crew.BEAT_SECONDS", 0.1)
    started = []

    def frozen(owner, method, call, *paths):
        command = [sys.executable, "-c", SIGNALLED, *map(str, [int(signal.SIGSTOP), owner, method, call, *paths])]
        started.append(process := psutil.Popen(command, stderr=subprocess.PIPE, text=True))
        while process.status() != psutil.STATUS_STOPPED:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        return process

    yield frozen
    for process in started:
        with process:
            if process.poll() is None:
                process.kill()


@pytest.fixture
def paused(index, threads, monkeypatch):
    """Starts an ingest in a thread, which halts before its first commit. Returns a call that lets it finish."""
    arrived, go, commit = threading.Event(), threading.Event(), Ledger.commit

    def halting(*arguments, **options):
        if not arrived.is_set():
            arrived.set()
            assert go.wait(120)
        return commit(*arguments, **options)

    def paused(paths):
        monkeypatch.setattr(Ledger, "commit", halting)
        running = threads.submit(index.ingest, paths)
        assert arrived.wait(120)
        return lambda: (go.set(), running.result())[1]

    yield paused
    go.set()


def until(owner, query):
    deadline = time.monotonic() + 120
    while not owner.execute(query).fetchone():
        assert time.monotonic() < deadline, query
        time.sleep(0.02)


def flushed(owner):
    return {part for (part,) in owner.execute("SELECT id FROM part WHERE flushed")}


def test_workers_share_the_files_and_each_returns_with_all_committed(index, owner, threads, tmp_path, monkeypatch):
    folder = write_texts(tmp_path / "texts", map(str, range(30)), 1, sentences=5)
    shutil.copy(folder / "7.jsonl", copy := tmp_path / "copy.jsonl")
    # Each has begun a file before any goes on, so all take part.
    together, waited, begin = threading.Barrier(3), threading.local(), Ledger.begin
    begun = []

    def beginning(*arguments):
        waited.once = getattr(waited, "once", None) or [together.wait(120)]
        begun.append(arguments)
        return begin(*arguments)

    monkeypatch.setattr(Ledger, "begin", beginning)
    ends = list(threads.map(lambda _: (index.ingest([folder, copy]), stored(index)), range(3)))
    assert [held for _, held in ends] == [scanned(folder)] * 3
    assert all(summary.added > 0 and summary.added + summary.unchanged == 31 for summary, _ in ends)
    assert sum(summary.added for summary, _ in ends) == len(begun) == 30
    assert owner.execute("SELECT count(*) FROM worker").fetchone() == (0,)


def test_each_workers_pairs_reach_the_filter(index, write, threads):
    paths = [write(f"{number}.txt", f"Left{number} right{number}.") for number in range(4)]
    list(threads.map(index.ingest, paths))
    assert [each.count for each in index.count_many(f"left{n} right{n}" for n in range(4))] == [1] * 4


def test_a_killed_workers_file_is_taken_over_from_its_checkpoint(index, owner, folder, frozen, threads, capsys):
    first = frozen(SEARCH, "flush", 3, folder)
    before = flushed(owner)
    second = threads.submit(index.ingest, folder)
    until(owner, "SELECT 1 FROM corpus WHERE documents = 6")
    time.sleep(0.3)
    assert not second.done()
    first.kill()
    assert (second.result().added, stored(index)) == (3, scanned(folder))
    assert len(before) == 2
    assert len(flushed(owner) - before) == 3
    assert "All 3 files are committed" in capsys.readouterr().err


# Before a write that will now arrive late; and inside a commit, holding its locks.
@pytest.mark.parametrize("moment", [(SEARCH, "bulk", 3), (LEDGER, "_add", 2)], ids=["writing", "committing"])
def test_a_frozen_worker_is_taken_over_and_harms_nothing_when_it_wakes(index, owner, folder, frozen, moment):
    zombie = frozen(*moment, folder)
    before = flushed(owner)
    owner.execute("UPDATE worker SET seen_at = seen_at - interval '1 minute'")
    index.ingest(folder)
    assert stored(index) == scanned(folder)
    assert set() < before <= flushed(owner)
    zombie.resume()
    assert zombie.wait() == 1
    assert "Run the same command again" in zombie.stderr.read()
    # This ingest's flush shows all that the server has been sent.
    index.ingest(write_texts(folder, "d", 1))
    assert stored(index) == scanned(folder)
    ((name, passages),) = owner.execute("SELECT search_index, (SELECT sum(passages) FROM part) FROM corpus")
    assert open_client(index.settings).count(index=name)["count"] == passages


def test_a_frozen_worker_does_not_hold_up_a_drop(index, owner, folder, frozen):
    frozen(SEARCH, "bulk", 2, folder)
    owner.execute("UPDATE worker SET seen_at = seen_at - interval '1 minute'")
    index.drop("corpus", "default")
    assert index.list("corpus") == []


def test_a_slow_worker_that_still_beats_keeps_its_files(index, owner, folder, paused, threads, monkeypatch):
    monkeypatch.setattr("indexer.ingesting.crew.BEAT_SECONDS", 0.1)
    monkeypatch.setattr("indexer.corpus.locks.SILENCE_SECONDS", 2)
    finish = paused(folder)
    second = threads.submit(index.ingest, folder)
    until(owner, "SELECT 1 FROM worker, corpus WHERE seen_at > created_at + interval '3 seconds'")
    assert (finish().added, second.result().unchanged, stored(index)) == (3, 3, scanned(folder))


def test_a_file_whose_content_another_worker_retires_is_read_after_all(index, folder, paused, tmp_path):
    index.ingest(folder)
    shutil.copy(folder / "a.jsonl", folder / "copy.jsonl")
    finish = paused(folder / "copy.jsonl")
    index.ingest(write_texts(folder, "a", 2) / "a.jsonl")
    assert (finish().added, stored(index)) == (1, scanned(folder))


def test_a_slow_worker_cannot_put_back_what_a_file_held(index, folder, paused, threads):
    finish = paused(folder)
    second = threads.submit(index.ingest, write_texts(folder, "a", 2, documents=5) / "a.jsonl")
    time.sleep(0.5)
    finish()
    assert (second.result().replaced, stored(index)) == (1, scanned(folder))


def test_a_long_reader_holds_up_neither_other_readers_nor_the_commit(index, owner, folder, threads):
    index.ingest(folder)
    with index.snapshot() as reader:
        replacing = threads.submit(index.ingest, write_texts(folder, "a", 2))
        until(owner, "SELECT 1 FROM file_version WHERE status = 'retired'")
        time.sleep(0.3)
        assert threads.submit(stored, index).result(60) == scanned(folder)
        assert not replacing.done()
        assert sum(passage["length"] for passage in reader.reader.passages(as_written=True)) == reader.corpus.words
    assert replacing.result().replaced == 1
    assert not owner.execute("SELECT 1 FROM file_version WHERE status = 'retired'").fetchone()


def test_pruning_takes_an_interrupted_file_that_is_gone(index, owner, folder, frozen):
    frozen(SEARCH, "flush", 3, folder).kill()
    (folder / "a.jsonl").unlink()
    index.ingest(folder, prune=True)
    assert stored(index) == scanned(folder)
    assert owner.execute("SELECT count(*) FROM document").fetchone() == (6,)


def test_a_kill_as_the_index_is_made_leaves_the_shards_on_record(index, folder, monkeypatch):
    create = SearchServer.create_index
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(SearchServer, "create_index", lambda *arguments: (create(*arguments), 1 / 0))
        index.ingest(folder, shards=2)
    assert index.ingest(folder, shards=2).added == 3


def test_the_same_texts_from_two_workers_go_in_once(index, threads):
    both = threading.Barrier(2)

    def texts():
        yield "Red tape."
        both.wait(120)

    summaries = list(threads.map(index.ingest_texts, [texts(), texts()]))
    assert (sorted(each.added for each in summaries), index.count("red tape").count) == ([0, 1], 1)


def test_a_page_that_two_workers_meet_is_kept_once(index, owner, paused, threads, tmp_path):
    finish = paused(crawl(tmp_path / "a.wet", 1, 2))
    second = threads.submit(index.ingest, crawl(tmp_path / "b.wet", 2, 3))
    until(owner, "SELECT 1 FROM file_version WHERE owing")
    time.sleep(0.3)
    assert not second.done(), "it returned without one of its pages"
    finish()
    assert second.result().repeats == 1
    assert_holds(index, [1, 2, 3])


def test_a_page_that_a_dead_worker_kept_is_brought_in(index, owner, frozen, threads, tmp_path):
    first = frozen(LEDGER, "commit", 1, a := crawl(tmp_path / "a.wet", 1, 2))
    second = threads.submit(index.ingest, crawl(tmp_path / "b.wet", 2, 3))
    until(owner, "SELECT 1 FROM file_version WHERE owing")
    first.kill()
    second.result()
    assert_holds(index, [2, 3])
    index.ingest(a)
    assert_holds(index, [1, 2, 3])


def test_any_history_of_a_shared_crawl_leaves_each_page_once(index, threads, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.ingesting.repeats._BATCH_RECORDS", 2)
    monkeypatch.setattr("indexer.ingesting.ingest._COMMIT_SECONDS", 0)
    chance, files = random.Random(2), {}

    def work(paths):
        with pytest.raises(PartialLoadError, match="truncated"):
            index.ingest(paths, prune=True)

    broken = crawl(tmp_path / "broken.wet", *range(20))
    broken.write_bytes(broken.read_bytes()[:-20])
    for _ in range(3):
        for path in chance.sample([tmp_path / f"{name}.wet" for name in "abcde"], 3):
            if path in files and chance.random() < 0.4:
                path.unlink()
                del files[path]
            else:
                files[path] = chance.choices(range(12), k=6)
                crawl(path, *files[path])
        list(threads.map(work, [chance.sample([*files, broken], len(files) + 1) for _ in range(3)]))
        assert_holds(index, set().union(*files.values()))


@pytest.fixture
def on(index, folder, monkeypatch):
    """Ingests on a machine that has the folder under a path of its own name, and under no other."""

    def on(machine, **options):
        monkeypatch.setenv("LITERALITY_MACHINE", machine)
        mounted = folder.rename(folder.with_name(machine))
        try:
            return index.ingest(mounted, **options)
        finally:
            mounted.rename(folder)

    return on


def test_a_folder_that_machines_mount_at_different_paths(index, folder, on, monkeypatch):
    on("one")
    with monkeypatch.context() as unread:
        unread.delattr("indexer.ingesting.ingest.digest_of")
        assert (on("two", prune=True).unchanged, on("one", prune=True).pruned) == (3, 0)
    write_texts(folder, "a", 2)
    assert (on("two").replaced, stored(index)) == (1, scanned(folder))
    (folder / "b.jsonl").unlink()
    assert (on("one", prune=True).pruned, stored(index)) == (1, scanned(folder))
    assert (on("two", prune=True).unchanged, stored(index)) == (2, scanned(folder))


def test_a_machine_prunes_only_where_it_sees_what_the_other_saw(index, folder, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LITERALITY_MACHINE", "one")
    index.ingest([folder, own := write_texts(tmp_path / "own", "d", 1)])
    shutil.rmtree(own)
    write_texts(own, "e", 1)  # the other machine's disk, at the same path
    (folder / "a.jsonl").unlink()
    monkeypatch.setenv("LITERALITY_MACHINE", "two")
    assert index.ingest([folder, own], prune=True).pruned == 1
    assert {name[0] for name in stored(index)["documents"]} == set("bcde")
    assert "Not pruned: 1 of the paths that 'one' recorded" in capsys.readouterr().err


def test_one_machines_file_does_not_replace_anothers_at_the_same_path(index, tmp_path, monkeypatch):
    disks = {name: write_texts(tmp_path / name, "a", seed) for seed, name in enumerate(("one", "two"))}
    held = {name: scanned(disk) for name, disk in disks.items()}

    def on(machine):
        monkeypatch.setenv("LITERALITY_MACHINE", machine)
        mounted = disks[machine].rename(tmp_path / "data")
        try:
            return index.ingest(mounted)
        finally:
            mounted.rename(disks[machine])

    on("one")
    with pytest.raises(PartialLoadError, match="not the file that 'one' ingested"):
        on("two")
    assert stored(index) == held["one"]
    (disks["two"] / "a.jsonl").touch()
    assert (on("two").replaced, stored(index)) == (1, held["two"])


def test_shards_are_fixed_and_replicas_are_not(index, cli, folder):
    def on_server():
        (name,) = index.sql("SELECT search_index FROM corpus")[0].values()
        settings = open_client(index.settings).indices.get_settings(index=name)[name]["settings"]["index"]
        return int(settings["number_of_shards"]), int(settings["number_of_replicas"])

    assert "needs 3 search nodes, and there are 1" in cli("ingest", folder, "--shards", 2, "--replicas", 2).stderr
    index.ingest_texts([])
    assert (on_server(), stored(index)) == ((2, 2), scanned(folder))
    index.ingest(folder, shards=2, replicas=0)
    assert on_server() == (2, 0)
    assert [(row["shards"], row["replicas"]) for row in cli("corpus", "list", "--json").rows] == [(2, 0)]
    for wrong, message in (({"shards": 3}, "2 shards.*new corpus"), ({"shards": 0}, "lie"), ({"replicas": -1}, "lie")):
        with pytest.raises(InputError, match=message):
            index.ingest(folder, **wrong)


def test_with_several_nodes_a_write_of_unknown_fate_goes_again_and_counts_once(index, home, folder):
    with running_proxy(home) as one, running_proxy(home) as two:
        one.moods = two.moods = [("_bulk", mood) for mood in (drops_the_connection, loses_the_answer) * 2]
        with Index(elasticsearch_url=f"http://{one.place},{two.place}") as both:
            both.ingest(folder)
            assert (one.moods, stored(both)) == ([], scanned(folder))


def test_how_several_nodes_are_written():
    both = ["https://me:a,b@one:9200", "https://me:a,b@[::1]:9201"]
    assert search_nodes("https://me:a,b@one:9200,[::1]:9201") == both
    assert search_nodes("https://one:9200, https://me:a,b@[::1]:9201,") == both
    for wrong in ("https://me:x@one,https://me:y@two", "https://one,http://two", "http://one/,two", "http://one,,two"):
        with pytest.raises(InputError, match="LITERALITY_ELASTICSEARCH_URL"):
            search_nodes(wrong)
