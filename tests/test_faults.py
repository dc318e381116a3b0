"""Ingests and scorers that are killed, refused or crossed by others.

The proxy places each fault at a known request, so none depends on the machine's speed. Most strike an ingest
that replaces one file, keeps one and adds one, since that has the most to lose.
"""

import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest
from elasticsearch import ApiError
from plain_scan import scanned, stored, write_texts
from search_proxy import (
    drops_the_connection,
    passes,
    passes_and,
    refuses,
    running_proxy,
    takes_only_the_first,
    too_busy_for_the_last_search,
)

from indexer import local
from indexer.corpus.locks import writing
from indexer.stores.search_client import open_client
from literality import Index, Scorer, StoreError

slow = pytest.mark.slow

COMMAND = "from indexer.ingesting import ingest; ingest.CHECKPOINT_SECONDS = 0; from literality.cli import main; main()"
PAIRS = [("heavy metal", "toxic river"), ("dense metal", None), ("red tape", "guitar")]


@pytest.fixture(autouse=True)
def frequent_checkpoints(monkeypatch):
    monkeypatch.setattr("indexer.ingesting.ingest.CHECKPOINT_SECONDS", 0)


@pytest.fixture
def proxy(index, home):
    with running_proxy(home) as proxy:
        yield proxy
        assert proxy.moods == [], "a fault never struck"


@pytest.fixture
def proxied(proxy):
    with Index(elasticsearch_url=f"http://{proxy.place}") as index:
        yield index


@pytest.fixture
def start(proxy):
    """Starts a command, in a process of its own, that reaches the search server through the proxy."""
    started = []

    def start(*arguments, **options):
        environment = {**os.environ, "LITERALITY_ELASTICSEARCH_URL": f"http://{proxy.place}"}
        command = [sys.executable, "-c", COMMAND, *map(str, arguments)]
        started.append(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    start.kill_the_last = lambda: started[-1].kill()
    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "texts"


@pytest.fixture
def before(index, folder):
    """What the corpus holds. Its files have changed since."""
    index.ingest(write_texts(folder, "ab", 1))
    held = scanned(folder)
    write_texts(folder, "bc", 2)
    return held


def assert_a_rerun_is_exact(index, folder):
    index.ingest(folder)
    assert stored(index) == scanned(folder)
    # Nothing that was abandoned or replaced is left to take up room.
    (row,) = index.sql("SELECT search_index, (SELECT sum(passages) FROM part WHERE flushed) AS passages FROM corpus")
    assert open_client(index.settings).count(index=row["search_index"])["count"] == row["passages"]


def test_an_ingest_killed_at_each_step_shows_the_old_text_or_the_new(index, proxy, start, folder, before):
    steps = {"_bulk": before, "_refresh": before, "_flush": before, "_delete_by_query": scanned(folder)}
    for step, shown in steps.items():
        proxy.moods = [(step, passes_and(start.kill_the_last))]
        assert start("ingest", folder).wait() == -signal.SIGKILL
        assert stored(index) == shown
    assert_a_rerun_is_exact(index, folder)


@slow
def test_ingests_killed_at_random_moments_while_the_files_keep_changing(index, owner, proxy, start, folder, before):
    chance, written = random.Random(0), threading.Event()
    for edition in range(3, 11):
        write_texts(folder, chance.sample("abcd", chance.randint(1, 2)), edition)
        written.clear()
        proxy.moods = [("_bulk", passes_and(written.set))]
        process = start("ingest", folder)
        assert written.wait(300)
        time.sleep(chance.uniform(0, 1))
        process.kill()
        process.wait()
        # A commit that was already on its way ends before the writers' lock is free.
        with writing(owner, "default"):
            now = stored(index)
        assert now in (before, scanned(folder))
        before = now
    assert_a_rerun_is_exact(index, folder)


@slow
def test_a_killed_ingests_write_that_arrives_after_the_rerun_is_never_counted(index, proxy, start, folder, before):
    held = []
    proxy.moods = [("_bulk", lambda request: (held.append(request), start.kill_the_last())[1])]
    start("ingest", folder).wait()
    assert_a_rerun_is_exact(index, folder)
    assert passes(held[0])[0] == 200
    open_client(index.settings).indices.refresh(index=index.sql("SELECT search_index FROM corpus")[0]["search_index"])
    assert stored(index) == scanned(folder)
    assert_a_rerun_is_exact(index, folder)


def kill_server(home, number):
    os.kill(local.status(home)[number].pid, signal.SIGKILL)
    while local.status(home)[number].running:
        time.sleep(0.02)


@slow
def test_postgres_killed_before_a_checkpoint_and_after_the_commit(index, home, proxy, start, folder, before):
    def crash():
        kill_server(home, 0)
        local.up(home)

    for step, shown in {"_flush": before, "_delete_by_query": scanned(folder)}.items():
        proxy.moods = [("_bulk", passes), ("_bulk", passes), (step, passes_and(crash))]
        process = start("ingest", folder)
        assert process.wait() == 1
        assert process.stderr.read().splitlines()[-1].startswith("Error: Postgres failed")
        assert stored(index) == shown
    assert_a_rerun_is_exact(index, folder)


@slow
def test_a_search_server_that_is_killed_and_back_before_the_ingest_notices(index, home, proxy, proxied, folder, before):
    """The write was acknowledged, and then lost or not, as the server's own log had it."""
    proxy.moods = [("_flush", passes), ("_bulk", passes_and(lambda: kill_server(home, 1)))]
    try:
        proxied.ingest(folder)
    except StoreError as error:
        assert "may have restarted" in str(error)
        index.close()
        assert stored(index) == before
    index.close()
    assert_a_rerun_is_exact(index, folder)


def test_a_busy_server_only_slows_an_ingest_and_a_count(index, proxy, proxied, folder, before):
    busy = refuses(429)
    proxy.moods = [
        ("literality-", busy),
        ("_msearch", too_busy_for_the_last_search),
        ("_bulk", takes_only_the_first(429)),
        ("_bulk", busy),
        *((step, busy) for step in ("_refresh", "_flush", "_msearch", "_delete_by_query")),
    ]
    proxied.ingest(folder)
    assert proxy.moods == []
    proxy.moods = [("_msearch", too_busy_for_the_last_search), ("_msearch", passes)] * 2
    assert stored(proxied) == scanned(folder)


def test_refused_writes_end_an_ingest_and_lose_nothing(index, proxy, proxied, folder, before, monkeypatch):
    monkeypatch.setattr("indexer.stores.search_client.PAUSES", (0, 0))
    after = scanned(folder)
    for moods, message, shown in [
        ([("_bulk", refuses(429))] * 3, "overloaded", before),
        ([("_bulk", takes_only_the_first(429))] * 3, "overloaded", before),
        ([("_bulk", refuses(503))], "503", before),
        ([("_bulk", takes_only_the_first(500))], "500", before),
        ([("_bulk", takes_only_the_first(201))], "kept 1 of", before),  # acknowledged, and lost
        ([("_bulk", drops_the_connection)], "did not answer", before),
        ([("_flush", passes), ("_flush", refuses(500))], "500", before),
        ([("_delete_by_query", refuses(502))], "502", after),
        ([("_delete_by_query", drops_the_connection)], "did not answer", after),
    ]:
        proxy.moods = moods
        with pytest.raises(StoreError, match=f"{message}.*un the (same )?command again"):
            proxied.ingest(folder)
        assert (proxy.moods, stored(index)) == ([], shown)
    assert_a_rerun_is_exact(index, folder)


# The second is what a nearly full disk sets.
@pytest.mark.parametrize("block", ["write", "read_only_allow_delete"])
def test_an_index_that_turns_read_only(index, proxy, proxied, folder, before, monkeypatch, block):
    monkeypatch.setattr("indexer.stores.search_client.PAUSES", (0, 0))
    name = index.sql("SELECT search_index FROM corpus")[0]["search_index"]

    def set_block(state):
        open_client(index.settings).indices.put_settings(index=name, settings={f"index.blocks.{block}": state})

    def blocked(request):
        # The server lifts a full disk's block whenever it finds room, so it is set again for each request.
        if not proxy.moods:
            with suppress(ApiError):
                set_block(True)
        return passes(request)

    proxy.moods, proxy.usual_mood = [("_bulk", passes)], blocked
    with pytest.raises(StoreError, match="Writes to it are blocked"):
        proxied.ingest(folder)
    assert stored(index) == before
    set_block(None)
    assert_a_rerun_is_exact(index, folder)


@slow
def test_a_second_ingest_waits_for_a_file_and_finishes_it_if_the_first_is_killed(index, proxy, start, folder, before):
    written, killed = threading.Event(), threading.Event()
    proxy.moods = [("_flush", passes), ("_bulk", passes_and(lambda: (written.set(), killed.wait(300))))]
    first = start("ingest", folder)
    assert written.wait(300)
    second = start("ingest", folder)
    assert "which others have" in second.stderr.readline()
    first.kill()
    killed.set()
    assert second.wait() == 0
    assert stored(index) == scanned(folder)


@pytest.fixture
def scores(index, write):
    index.load_vectors(write("vectors.txt", "river 1 0 0\nguitar 0 1 0\nbeam 0 0 1\ntoxic 1 0 1\n"))
    return lambda corpus="default": [each.score for each in Scorer(index, "crm", corpus=corpus).score_many(PAIRS)]


def test_scoring_at_every_step_of_an_ingest_sees_the_old_text_and_then_the_new(
    index, proxy, proxied, folder, before, scores
):
    old, seen = scores(), []
    proxy.usual_mood = passes_and(lambda: seen.append(scores()))
    proxied.ingest(folder)
    index.ingest(folder, corpus="undisturbed")
    new = scores("undisturbed")
    assert old != new == scores()
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert (seen[0], seen[-1], stored(index)) == (old, new, scanned(folder))
    cached = "SELECT phrase, perturbation, frequency FROM perturbation_frequencies WHERE corpus = %s ORDER BY 1, 2"
    assert index.sql(cached, ["default"]) == index.sql(cached, ["undisturbed"]) != []


def test_a_scorer_that_an_ingest_overtakes_stores_nothing_stale(index, proxy, proxied, folder, scores):
    index.ingest(write_texts(folder, "a", 1))

    def overtaken(request):
        if b"match_phrase" in request.body:
            proxy.usual_mood = passes
            index.ingest(write_texts(folder, "b", 1))
        return passes(request)

    proxy.usual_mood = overtaken
    Scorer(proxied, "crm").score(*PAIRS[0])
    assert index.sql("SELECT state FROM phrase_count UNION SELECT state FROM perturbation_count") == []
    scores()
    counted = index.sql("SELECT frequency FROM phrase_frequencies WHERE phrase = 'heavy metal'")
    assert counted == [{"frequency": scanned(folder)["phrases"]["heavy metal"]}]


@pytest.fixture
def score_to(index, start, folder, write, scores):
    """Starts to score several batches of rows into a file."""
    index.ingest(write_texts(folder, "a", 1, sentences=10))
    rows = write("rows.csv", "phrase,note\n" + "".join(f"heavy metal,{n}{'x' * 100}\n" for n in range(1000)))
    return lambda output, **options: start("score", "--method", "crm", "--file", rows, "--output", output, **options)


@slow
def test_a_scorer_killed_while_it_writes_leaves_the_earlier_output(proxy, start, score_to, write):
    output = write("out/scores.csv", "earlier")

    def kill_once_rows_are_written():
        if any(path.stat().st_size > 10_000 for path in output.parent.iterdir()):
            start.kill_the_last()

    proxy.usual_mood = passes_and(kill_once_rows_are_written)
    assert (score_to(output).wait(), output.read_text()) == (-signal.SIGKILL, "earlier")


def test_an_output_that_the_disk_refuses_is_absent(score_to, tmp_path):
    (tmp_path / "out").mkdir()
    process = score_to(tmp_path / "out/scores.csv", preexec_fn=limit_file_size)
    assert process.stderr.read().startswith("Error: Cannot write")
    assert (process.wait(), list((tmp_path / "out").iterdir())) == (1, [])


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
