import bz2
import gzip
import lzma
import os
import random
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
import zstandard

from indexer import local
from indexer.stores.search_client import open_client
from literality import InputError, PartialLoadError, StoreError

# Checkpoints come far more often than usual, so that a kill can fall before, in or after one.
INGEST = """
import sys
from indexer.ingesting import ingest
from literality import Index
ingest.CHECKPOINT_SECONDS = 0.1
Index().ingest(sys.argv[1])
"""


def tape(index):
    """The count by the search server, checked against the one in Postgres."""
    count = index.count("red tape").count
    assert index.sql("SELECT coalesce(sum(frequency), 0) AS n FROM word_counts WHERE word = 'tape'") == [{"n": count}]
    return count


def passages_on_server(index, owner):
    (name,) = owner.execute("SELECT search_index FROM corpus").fetchone()
    return open_client(index.settings).count(index=name)["count"]


@pytest.fixture
def large(write):
    """A folder with 24,000 occurrences in 2.4 million words."""
    chance, words = random.Random(0), [f"w{n}" for n in range(5000)]
    for number in range(3):
        texts = (" ".join(" ".join(chance.choices(words, k=98)) + " red tape." for _ in range(10)) for _ in range(800))
        path = write(f"large/{number}.jsonl", texts)
    return path.parent


def assert_whole(index):
    assert tape(index) == 24_000
    assert index.sql("SELECT files, documents, words FROM corpora") == [
        {"files": 3, "documents": 2400, "words": 2_400_000}
    ]
    assert index.sql("SELECT count(*) AS n FROM documents") == [{"n": 2400}]


def start_ingest(folder):
    return psutil.Popen([sys.executable, "-c", INGEST, folder], stderr=subprocess.DEVNULL)


def wait_for_a_checkpoint(owner, process):
    flushed = "SELECT count(*) FROM part WHERE flushed"
    before = owner.execute(flushed).fetchone()
    while owner.execute(flushed).fetchone() == before and process.poll() is None:
        time.sleep(0.02)


def test_folders_formats_and_compressions(index, write, tmp_path):
    write("texts/plain.txt", "Red tape one.")
    write("texts/lines.jsonl", ["Red tape two.", "Red tape three."])
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstandard}.items():
        (tmp_path / f"texts/more.txt.{suffix}").write_bytes(module.compress(f"Red tape {suffix}.".encode()))
    summary = index.ingest(tmp_path / "texts")
    assert (summary.added, summary.documents, summary.words, tape(index)) == (6, 7, 21, 7)


def test_the_same_content_is_ingested_once(index, write, tmp_path):
    path = write("a.txt", "Red tape.")
    index.ingest([path, write("copy.txt", "Red tape.")])
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"Red tape."))
    path.touch()
    summary = index.ingest(tmp_path)
    assert (summary.added, summary.unchanged, tape(index)) == (0, 3, 1)


def test_a_changed_file_is_replaced(index, owner, write):
    index.ingest([write("a.txt", "Red tape, red tape, old news."), write("b.txt", "More red tape.")])
    assert index.ingest(write("a.txt", "Red tape.")).replaced == 1
    assert (tape(index), index.count("old news").count, passages_on_server(index, owner)) == (2, 0, 2)
    assert not index.sql("SELECT * FROM word_counts WHERE word = 'old'")
    assert index.sql("SELECT files, documents, words FROM corpora") == [{"files": 2, "documents": 2, "words": 5}]


def test_a_file_that_moved_and_then_changed_is_replaced(index, write):
    old = write("old.txt", "Red tape, red tape.")
    index.ingest(old)
    index.ingest(old.rename(old.with_name("new.txt")))
    index.ingest(write("new.txt", "Red tape."))
    assert tape(index) == 1


def test_content_stays_while_any_path_holds_it(index, write, tmp_path):
    index.ingest([write("a.txt", "Red tape."), write("b.txt", "Red tape.")])
    index.ingest(write("a.txt", "Red tape, red tape."))
    assert tape(index) == 3
    index.ingest([write("a.txt", "Red tape."), write("b.txt", "Red tape, red tape.")])
    assert tape(index) == 3


def test_a_deleted_file_goes_only_when_pruned(index, write, tmp_path):
    index.ingest([write("a.txt", "Red tape."), write("b.txt", "More red tape.")])
    (tmp_path / "b.txt").unlink()
    assert (index.ingest(tmp_path).pruned, tape(index)) == (0, 2)
    assert (index.ingest(tmp_path, prune=True).pruned, tape(index)) == (1, 1)


def test_a_corrected_option_reads_the_file_again(index, write, tmp_path):
    record = {"text": "Red tape.", "body": "Red tape, red tape, café."}
    index.ingest([path := write("a.jsonl", [record]), write("copy.jsonl", [record])])
    assert (index.ingest(path, text_field="body").replaced, tape(index)) == (1, 2)
    assert index.ingest(tmp_path, encoding="latin-1").unchanged == 2
    (tmp_path / "b.txt").write_bytes("Très café.".encode("cp1252"))
    for encoding, count in (("cp437", 0), ("cp1252", 1)):
        index.ingest(tmp_path / "b.txt", encoding=encoding)
        assert index.count("très café").count == count


def test_linked_folders_are_read_once(index, write, tmp_path):
    (write("texts/a.txt", "Red tape.").parent / "link").symlink_to(write("far/b.txt", "More red tape.").parent)
    (tmp_path / "texts/loop").symlink_to(tmp_path / "texts")
    assert (index.ingest(tmp_path / "texts").added, tape(index)) == (2, 2)


def test_a_failed_file_leaves_the_rest_whole(index, write, tmp_path):
    packed = tmp_path / "a.txt.gz"
    packed.write_bytes(gzip.compress(b"Red tape."))
    index.ingest(packed)
    packed.write_bytes(gzip.compress(b"More red tape. " * 10_000)[:-20])
    # This one fails only after some of it has been sent.
    (tmp_path / "b.txt").write_bytes(b"Late red tape. " * 300_000 + b"caf\xe9 ")
    write("c.txt", "Good red tape.")
    with pytest.raises(PartialLoadError, match=r"(?s)a\.txt\.gz is truncated.*b\.txt.*--encoding") as caught:
        index.ingest(tmp_path)
    assert (caught.value.summary.added, caught.value.summary.failed, tape(index)) == (1, 2, 2)


def test_a_first_ingest_that_fails_leaves_no_corpus(index, tmp_path):
    (tmp_path / "bad.txt.gz").write_bytes(b"not gzip")
    with pytest.raises(InputError):
        index.ingest(tmp_path)
    assert index.list("corpus") == []


def test_bad_records_are_counted_and_listed(index, write):
    summary = index.ingest(write("a.jsonl", '{"text": "Red tape."}\n{oops\n{"text": "Red tape."}\n'))
    assert (summary.skipped_records, tape(index)) == (1, 2)
    assert index.sql("SELECT position FROM skipped_records") == [{"position": 2}]


@pytest.mark.parametrize("kills", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_the_same_command_finishes_a_killed_ingest(index, owner, large, kills):
    chance = random.Random(kills)
    for attempt in range(kills):
        process = start_ingest(large)
        if attempt % 2 == 0:
            wait_for_a_checkpoint(owner, process)
        time.sleep(chance.uniform(0, 0.2 if attempt % 2 == 0 else 1.5))
        if process.poll() is None:
            workers = process.children()
            process.kill()
            process.wait()
            _, alive = psutil.wait_procs(workers, timeout=5)
            assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    flushed = {part for (part,) in owner.execute("SELECT id FROM part WHERE flushed")}
    index.ingest(large)
    assert_whole(index)
    assert flushed, "nothing was left to resume from"
    assert flushed <= {part for (part,) in owner.execute("SELECT id FROM part WHERE flushed")}


@pytest.mark.slow
@pytest.mark.parametrize("server", [0, 1], ids=["postgres", "search"])
def test_a_server_killed_mid_ingest_loses_nothing(index, owner, home, large, server):
    process = start_ingest(large)
    wait_for_a_checkpoint(owner, process)
    os.kill(local.status(home)[server].pid, signal.SIGKILL)
    process.wait()
    local.up(home)
    index.ingest(large)
    assert_whole(index)


def test_two_ingests_at_once(index, large):
    assert [process.wait() for process in [start_ingest(large), start_ingest(large)]] == [0, 0]
    assert_whole(index)


def test_a_reader_keeps_its_state_while_a_file_is_replaced(index, write):
    index.ingest(write("a.txt", "Red tape, red tape."))
    with index.snapshot() as snapshot:
        writer = threading.Thread(target=index.ingest, args=[write("a.txt", "Red tape.")])
        writer.start()
        while index.sql("SELECT words FROM corpora") != [{"words": 2}]:
            time.sleep(0.02)
        assert snapshot.frequencies([("red", "tape")])["red", "tape"].occurrences == 2
    writer.join()
    assert tape(index) == 1
    assert index.sql("SELECT * FROM phrase_frequencies") == []


def test_a_search_index_out_of_step_is_never_read_as_zero(index, owner, write):
    path = write("a.jsonl", ["Red tape.", "More red tape."])
    index.ingest(path)
    (name,) = owner.execute("SELECT search_index FROM corpus").fetchone()
    client = open_client(index.settings)
    client.delete_by_query(index=name, query={"term": {"document": 1}}, refresh=True)
    with pytest.raises(StoreError, match="has 1 passages, not 2"):
        index.count("red tape")
    client.indices.delete(index=name)
    for attempt in (lambda: index.count("red tape"), lambda: index.ingest(path)):
        with pytest.raises(StoreError, match=r"index is missing.*corpus drop"):
            attempt()
    index.drop("corpus", "default")
    index.ingest(path)
    assert tape(index) == 2


def test_dropping_a_corpus_empties_both_stores(tiny, owner):
    (name,) = owner.execute("SELECT search_index FROM corpus").fetchone()
    with tiny.snapshot() as snapshot:
        snapshot.frequencies([("heavy", "metal")])
    tiny.drop("corpus", "default")
    assert not open_client(tiny.settings).indices.exists(index=name)
    for table in ("document", "word_count", "perturbation_count", "pair_filter", "part"):
        assert owner.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


def test_a_corpus_can_keep_wider_windows(index, write):
    path = write("a.txt", "word " * 500 + "red tape" + " word" * 500)
    index.ingest(path, window=50)
    assert len(index.windows("red tape")[0].left.split()) == 50
    with pytest.raises(InputError, match="keeps windows of 50"):
        index.ingest(path, window=20)
