"""Crawls, pipes and Python's iterables, through to the stores."""

import gzip
import os
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from corpus_samples import REAL, needs_shared, response, save, wet, wiki_dump, wiki_page
from test_ingest import tape

from indexer.formats.corpus.recognition import READABLE
from literality import InputError, PartialLoadError

# Dies, as if killed, on a given call of one of the ledger's methods, and checkpoints after every page until then.
DIE = """
import itertools, os, sys
from indexer.ingesting import ingest, ledger, repeats
from literality import Index
ingest.CHECKPOINT_SECONDS, repeats._BATCH_RECORDS = 0, 2
method, fatal, *paths = sys.argv[1:]
real, calls = getattr(ledger.Ledger, method), itertools.count(1)
setattr(ledger.Ledger, method, lambda *a, **k: os._exit(9) if next(calls) == int(fatal) else real(*a, **k))
Index().ingest(paths, prune=True)
"""


def crawl(path, *numbers):
    return save(path, wet(*(f"Menu {path.name}\nPage p{number} has red tape." for number in numbers)))


def die(method, call, *paths):
    assert subprocess.run([sys.executable, "-c", DIE, method, str(call), *paths]).returncode == 9


def assert_holds(index, numbers):
    """Each of these pages once, in every place that counts them."""
    assert tape(index) == len(numbers)
    assert index.sql("SELECT documents, (SELECT count(*) FROM documents) AS n FROM corpora") == [
        {"documents": len(numbers), "n": len(numbers)}
    ]
    lines = index.windows("red tape", limit=100)
    assert sorted(line.left.split()[1] for line in lines) == sorted(f"p{number}" for number in numbers)


def test_repeats_are_dropped_across_files_and_calls(index, tmp_path):
    first = index.ingest([crawl(tmp_path / "a.wet", 1, 2, 1), crawl(tmp_path / "b.wet", 2, 3)])
    assert (first.documents, first.repeats, first.dropped_words) == (3, 2, 2 * 5 + 5 * 2)
    second = index.ingest(save(tmp_path / "c.warc", response("<nav>Home</nav><p>PAGE p3  has red tape.")))
    assert (second.added, second.documents, second.repeats) == (1, 0, 1)
    assert_holds(index, [1, 2, 3])
    assert index.sql("SELECT format, documents, repeats, boilerplate_words FROM corpus_files ORDER BY file")[1:] == [
        {"format": "wet", "documents": 1, "repeats": 1, "boilerplate_words": 4},
        {"format": "warc", "documents": 0, "repeats": 1, "boilerplate_words": 1},
    ]
    assert index.sql("SELECT reason, url, words FROM dropped_documents ORDER BY file")[0] == {
        "reason": "repeat",
        "url": "http://example.org/3",
        "words": 5,
    }
    assert index.ingest(tmp_path / "b.wet", corpus="other").repeats == 0


def test_a_repeat_takes_the_place_of_a_page_that_goes_even_without_its_file(index, tmp_path):
    index.ingest([crawl(tmp_path / "a.wet", 1, 2), crawl(tmp_path / "b.wet", 3, 1, 1)])
    (tmp_path / "b.wet").unlink()
    index.ingest(crawl(tmp_path / "a.wet", 2))
    assert_holds(index, [1, 2, 3])
    assert [(line.title, line.url) for line in index.windows("p1")] == [("Menu b.wet", "http://example.org/2")]
    index.ingest(tmp_path, prune=True)
    assert_holds(index, [2])


def test_any_history_of_a_crawl_leaves_each_page_once(index, tmp_path):
    chance, files = random.Random(1), {}
    for _ in range(10):
        for name in chance.sample("abcd", 2):
            path = tmp_path / f"{name}.wet"
            if len(files) > 1 and name in files and chance.random() < 0.4:
                path.unlink()
                del files[name]
            else:
                files[name] = chance.choices(range(8), k=4)
                crawl(path, *files[name])
        index.ingest(tmp_path, prune=True)
        assert_holds(index, set().union(*files.values()))


def test_pages_of_a_failed_file_hide_no_others(index, tmp_path):
    save(tmp_path / "a.wet", crawl(tmp_path / "a.wet", *range(600)).read_bytes()[:-20])
    crawl(tmp_path / "b.wet", 1, 2)
    with pytest.raises(PartialLoadError, match=r"a\.wet is truncated"):
        index.ingest(tmp_path)
    assert_holds(index, [1, 2])


def test_a_killed_crawl_resumes_with_the_same_repeats(index, owner, tmp_path):
    paths = [crawl(tmp_path / "a.wet", 1, 2, 1), crawl(tmp_path / "b.wet", 2, 3, 3, 4, 1, 5)]
    die("checkpoint", 7, *paths)
    flushed = owner.execute("SELECT array_agg(id) FROM part WHERE flushed").fetchone()
    assert index.ingest(paths).repeats == 4
    assert_holds(index, [1, 2, 3, 4, 5])
    assert owner.execute("SELECT count(*) FROM part WHERE id = ANY(%s)", flushed).fetchone() == (6,)


def test_a_killed_crawl_is_finished_in_another_order(index, tmp_path):
    a, b = crawl(tmp_path / "a.wet", 1, 2), crawl(tmp_path / "b.wet", 2, 3)
    die("commit", 1, a, b)
    index.ingest(b)
    assert_holds(index, [2, 3])
    index.ingest(a)
    assert_holds(index, [1, 2, 3])


def test_a_kill_while_repeats_are_brought_back_changes_nothing(index, tmp_path):
    index.ingest([a := crawl(tmp_path / "a.wet", 1, 2), b := crawl(tmp_path / "b.wet", 2, 3)])
    a.unlink()
    die("_add", 1, b)
    assert_holds(index, [1, 2, 3])
    index.ingest(b, prune=True)
    assert_holds(index, [2, 3])


def test_a_crawl_is_read_again_when_its_options_change(index, cli, write, tmp_path):
    english, french = (
        "They cut the red tape at the opening of the bridge.",
        "Il a coupé le red tape avec une grande joie hier.",
    )
    save(tmp_path / "a.wet", wet(f"Red tape menu\n{english}", english, french))
    for options, count in [([], 2), (["--keep-repeats"], 3), (["--whole-pages"], 4), (["--language", "en"], 1)]:
        (summary,) = cli("ingest", tmp_path, "--json", *options).rows
        assert tape(index) == count
    assert (summary["replaced"], summary["repeats"], summary["filtered"]) == (1, 1, 1)
    assert index.sql("SELECT words FROM dropped_documents WHERE reason = 'language'") == [{"words": 11}]
    assert index.ingest(tmp_path, language="en").unchanged == 1
    index.ingest(path := write("b.txt", "Red tape."))
    assert index.ingest(path, whole_pages=True, keep_repeats=True).unchanged == 1


def test_a_format_can_be_named_and_corrected(index, cli, write):
    path = write("a.dat", "1\tRed tape.\n2\tMore.\n")
    assert index.ingest(path).words == 5
    assert index.ingest(path, format="tsv", text_field="2").words == 3
    assert index.ingest(path).unchanged == 1
    assert "wikiextractor" in cli("ingest", path, "--format", "docx", status=1).output
    assert "en, eo" in cli("ingest", path, "--language", "English", status=1).output
    assert all(name in cli("ingest", "--help").output for name in READABLE)


def test_standard_input_adds_what_is_new(index, cli, write):
    def pipe(content, status=0):
        return cli("ingest", "-", "--json", answer=content, status=status)

    lines = b'{"id": "x", "text": "Red tape."}\n'
    assert pipe(lines).rows[0]["added"] == pipe(b"More red tape.").rows[0]["added"] == 1
    assert pipe(gzip.compress(lines)).rows[0]["unchanged"] == 1
    assert "truncated" in pipe(gzip.compress(b"Cut red tape. " * 100_000)[:-9], status=1).output
    assert "Nothing came" in pipe(b"", status=1).output
    summary = index.ingest(write("same.jsonl", lines.decode()), prune=True)
    assert (summary.unchanged, summary.pruned, tape(index)) == (1, 0, 2)
    assert {line.document for line in index.windows("red tape")} == {"x", "stdin"}


def test_pipes_and_process_substitution(index, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    threading.Thread(target=fifo.write_text, args=["id,text\n1,Red tape.\n"], daemon=True).start()
    script = '"$0" -m literality ingest "$1" <(echo One red tape. | gzip) <(echo Two red tape.) /dev/stdin'
    subprocess.run(["bash", "-c", script, sys.executable, fifo], input=b"Three red tape.", check=True)
    assert tape(index) == 4


def test_texts_from_python(index):
    def texts():
        yield "Red tape \ud83d."
        yield {"id": np.int64(7), "Title": "T", "text": "More red tape.", "n": 2**70, "x": np.float32(0.5), "l": []}
        yield None

    summary = index.ingest_texts(texts())
    assert (summary.added, summary.documents, summary.skipped_records) == (1, 2, 1)
    assert index.sql("SELECT id, title, fields FROM documents ORDER BY id")[1] == {
        "id": "7",
        "title": "T",
        "fields": {"n": str(2**70), "x": 0.5},
    }
    assert (index.ingest_texts(texts()).unchanged, tape(index)) == (1, 2)
    index.ingest_texts(["Red tape, red tape."], name="mine")
    assert (index.ingest_texts(["Less red tape."], name="mine").replaced, tape(index)) == (1, 3)


def test_texts_that_fail_leave_the_earlier_ones(index, owner):
    def failing():
        yield from ["Red tape. " * 100_000] * 2
        raise KeyError("the caller's own")

    index.ingest_texts(["Red tape."], name="mine")
    with pytest.raises(KeyError):
        index.ingest_texts(failing(), name="mine")
    with pytest.raises(InputError, match=r"2 of 2 records.*item 1"):
        index.ingest_texts([1, 2], name="mine")
    assert tape(index) == 1
    assert owner.execute("SELECT count(*) FROM file_version WHERE status = 'loading'").fetchone() == (0,)


def test_texts_and_paths_are_not_mistaken_for_each_other(index):
    for prose in ("They cut the red tape.", ["Red tape. " * 1000], [{"text": "Red tape."}], ""):
        with pytest.raises(InputError, match="ingest_texts"):
            index.ingest(prose)
    for one in ("news/", {"text": "Red tape."}):
        with pytest.raises(InputError, match="iterable of texts"):
            index.ingest_texts(one)


def test_every_format_counts_alike_and_traces_to_its_document(index, tmp_path):
    text = "Red tape, a devil’s advocate and more red tape\0. The load was heavy. Metal bent."
    clean = text.replace("\0", "")
    tokens = clean.replace(",", " ,").replace(".", " .").replace("’", " ’").split()
    files = {
        "a.warc": response(f"<p>{text}", url="warc"),
        "a.html": f"<title>html</title><p>{text}",
        "a.xml": wiki_dump(wiki_page("mediawiki", clean)),
        "wiki_00": f'<doc id="1" title="wikiextractor">\n{text}\n</doc>\n',
        "a.vert": '<text title="vertical">\n' + "".join(f"{token}\tX\n" for token in tokens) + "</text>\n",
        "a.conllu": "# newdoc id = conllu\n" + "".join(f"{n}\t{t}" + "\t_" * 8 + "\n" for n, t in enumerate(tokens, 1)),
        "a.csv": f'title,text,note\ncsv,"{text}",a\0b\n',
    }
    index.ingest([save(tmp_path / name, content) for name, content in files.items()])
    counts = index.count_many(["red tape", "devil's advocate", "heavy metal"])
    assert [each.count for each in counts] == [14, 7, 0]
    sources = {line.title or line.url or line.document for line in index.windows("devil's advocate")}
    assert sources == {"warc", "html", "mediawiki", "wikiextractor", "vertical", "conllu", "csv"}


@needs_shared
def test_the_real_files_load_with_one_call(index):
    folders = ["warc", "wet", "clueweb", "mediawiki", "wikiextractor", "vertical", "conllu"]
    summary = index.ingest([REAL / folder for folder in folders], language="en")
    assert (summary.added, summary.unchanged, summary.skipped_records) == (14, 1, 0)
    assert [line.url for line in index.windows("illustrative examples in documents")] == ["http://example.com/"]
    assert [line.document for line in index.windows("whatever here will be included")] == ["clueweb09-az0000-00-00000"]
    dropped = index.sql("SELECT reason FROM dropped_documents WHERE url LIKE '%%Escopete'")
    assert dropped == [{"reason": "language"}] * 3
