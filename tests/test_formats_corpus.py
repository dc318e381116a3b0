import json
import random
import tracemalloc
from pathlib import Path

import pytest
from corpus_samples import SHARED, read_corpus, save, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import InputError
from indexer.formats import plain_text
from indexer.formats.files import list_files, stem
from indexer.formats.kb import read_kb
from indexer.formats.records import Document, Sense, Skipped

COMPRESSIONS = ["gz", "bz2", "xz", "zst"]
LONG = "Words go on and on " * 8
NOISE = random.Random(0).randbytes(200_000)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("cut the red\ntape now\n", "cut the red tape now"),
        ("cut the red\r\n   Tape now", "cut the red Tape now"),
        ("red\n \t\ntape", "red\ntape"),
        ("red\r\rtape", "red\ntape"),
        ("\ufeff\n\nred\0tape", "red\0tape"),
        (f"{LONG}red\nTape", f"{LONG}red\nTape"),
        (f"Red\n{LONG}on", f"Red\n{LONG}on"),
        (f"{LONG}red\ntape", f"{LONG}red tape"),
        ("[Emma by Jane Austen]", "[Emma by Jane Austen]"),
        ("", ""),
    ],
)
def test_plain_text_has_newlines_only_between_paragraphs(tmp_path, written, read):
    assert texts(save(tmp_path / "a.txt", written)) == [read]


@settings(derandomize=True, database=None, max_examples=200)
@given(st.text("aB \n", max_size=60), st.integers(1, 9))
def test_unwrapping_keeps_every_word_wherever_lines_are_cut(text, size):
    pieces = [line[i : i + size] for line in text.splitlines(True) for i in range(0, len(line), size)]
    assert "".join(plain_text.unwrap(pieces)).split() == text.split()


def test_a_huge_line_streams(tmp_path):
    path = save(tmp_path / "a.txt", "red tape. " * 5_000_000)
    tracemalloc.start()
    sizes = [len(chunk) for document in read_corpus(path) for chunk in document.text]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(sizes) == 50_000_000
    assert max(sizes) <= 1 << 20
    assert peak < 10_000_000


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Heading red\ntape", "Heading red\ntape"),
        (f"{LONG[:57]}red\r\ntape", f"{LONG[:57]}red tape"),
        (f"{LONG[:57]}red\nTape", f"{LONG[:57]}red\nTape"),
        (f"{LONG[:57]}red.”\ntape", f"{LONG[:57]}red.”\ntape"),
        (f"{LONG}red\ntape", f"{LONG}red\ntape"),
        ("half \ud83d emoji", "half \ufffd emoji"),
    ],
)
def test_json_newlines_are_breaks_unless_evidently_wraps(tmp_path, written, read):
    assert texts(save(tmp_path / "a.jsonl", lines({"text": written}))) == [read]


def test_json_fields_are_kept_and_storable(tmp_path):
    first = {"ID": 0, "Title": "a\0b", "url": "u\ud800", "Text": "x", "n": float("nan"), "k": 1, "tags": []}
    one, two = read_corpus(save(tmp_path / "no-extension", "\ufeff" + lines(first, {"body": "y"})))
    assert one == Document("0", "a b", "u\ufffd", {"n": None, "k": 1}, ["x"])
    assert two == Document("2", None, None, {}, ["y"])


def test_bad_lines_are_skipped_by_number(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.formats.corpus.json_records.MAX_RECORD_BYTES", 50)
    good = lines({"text": "x"})
    path = save(tmp_path / "a.jsonl", "{oops\n\n[1]\n" + lines({"text": None}, {"text": LONG}) + good * 4)
    records = texts(path)
    assert [record.position for record in records[:4]] == [1, 3, 4, 5]
    assert records[4:] == ["x"] * 4


def test_the_text_field_can_be_named(tmp_path):
    path = save(tmp_path / "a.jsonl", lines({"headline": "h", "story": "s"}))
    with pytest.raises(InputError, match=r"--text-field.*headline, story"):
        texts(path)
    assert texts(path, text_field="story") == ["s"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"%PDF-1.7 text", "PDF"),
        ("a.txt", NOISE, "binary"),
        ("a.txt", "some words".encode("utf-16"), "--encoding utf-16"),
        ("a.txt", "café au lait".encode("cp1252"), "--encoding"),
        ("a.jsonl", '{"text": "café"}'.encode("cp1252"), "--encoding"),
        ("a.jsonl", "prose\n" * 3, "3 of 3 records"),
        ("a.txt", json.dumps([{"text": "x"}], indent=2), "jq"),
        ("a.json", "[1, 2]", "jq"),
        ("a.jsonl", '{"text": "x"}\n{"text": "cut sh', "truncated"),
        ("a.jsonl", '{"text": "x"}\n{"text": "café'.encode()[:-1], "truncated"),
        ("a.jsonl", '{"text": "x"}\n{"text": "y", "source": {"page": 1}', "truncated"),
        ("a.txt", "# started\n<http://a.org/s> <http://a.org/p> <http://a.org/o> .\n", "load-kb"),
        ("a.txt", f"the{' 0.418 -1e-05' * 25}\n,{' 0.25 0' * 25}\n", "load-vectors"),
        ("a.txt", "2 3\nthe 0.1 0.2 0.3\nof 0.1 0.2 0.3\n", "load-vectors"),
        ("a.csv", NOISE, "binary"),
        ("a.html", NOISE, "binary"),
        ("a.warc", NOISE, "1 of 1 records"),
        ("a.vert", NOISE, "binary"),
        ("a.parquet", NOISE, "corrupt"),
        ("a.conllu", "prose\n\n" * 3, "3 of 3 records.*--format vertical"),
        ("a.txt", "<TEI>\n<p>Some prose here.</p>\n</TEI>\n", "XML"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_what_is_not_text_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        texts(save(tmp_path / name, content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_can_be_named(tmp_path, encoding):
    for name, content in {"a.txt": "café", "b.txt": '{"text": "café"}'}.items():
        assert texts(save(tmp_path / name, content.encode(encoding)), encoding=encoding) == ["café"]
    with pytest.raises(InputError, match="Unknown encoding"):
        texts(tmp_path / "a.txt", encoding="klingon")


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_every_stream_is_read_and_progress_adds_up(tmp_path, compression):
    path = save(tmp_path / f"a.jsonl.{compression}", lines({"text": "x"}))
    path.write_bytes(path.read_bytes() * 3)
    progress = []
    assert texts(path, on_progress=progress.append) == ["x"] * 3
    assert sum(progress) == path.stat().st_size


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: data + data[:100],
        lambda data: data + data[:4] + bytes(50) + data[54:],
        lambda data: b"not compressed at all",
    ],
)
def test_a_damaged_archive_is_named(tmp_path, compression, damage):
    path = save(tmp_path / f"a.txt.{compression}", NOISE.hex())
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=rf"a\.txt\.{compression} is (truncated|binary)"):
        texts(path)


def test_listing_files(tmp_path):
    for name in ["b.txt", "a/c.txt", ".hidden", ".git/d.txt", "empty/.keep"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_files([tmp_path, tmp_path / "b.txt"]) == [tmp_path / "a/c.txt", tmp_path / "b.txt"]
    for name, cause in {"empty": "no files", "absent": "does not exist"}.items():
        with pytest.raises(InputError, match=cause):
            list_files([tmp_path / name])


def test_stems():
    names = ["senses.jsonl.xz", "glove.6B.300d.txt", "glove.6B.300d.gz", "wiki_00"]
    assert [stem(Path(name)) for name in names] == ["senses", "glove.6B.300d", "glove.6B.300d", "wiki_00"]


def test_kb_senses(tmp_path):
    path = save(tmp_path / "kb.jsonl", lines({"Phrase": "red tape ", "text": "t", "tags": ["a\0"]}, {}))
    sense, skipped = read_kb(path)
    assert sense == Sense("red tape", "t", {"tags": ["a "]})
    assert isinstance(skipped, Skipped) and skipped.position == 2
    with pytest.raises(InputError, match=r"no field 'phrase'.*word"):
        list(read_kb(save(path, lines({"word": "red tape"}))))


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared data")
def test_a_real_kb():
    senses = list(read_kb(SHARED / "data/kb/wang2019-senses.jsonl"))
    assert len(senses) == 1484
    assert (senses[0].phrase, senses[0].fields) == ("access card", {"source": "wikipedia"})
