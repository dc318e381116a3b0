import csv
import json

import pytest
from browser import browser  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.formats import running_text
from indexer.formats.running_text import text_stretches
from literality import InputError, Scorer, scan, scan_text

PARCEL, PERMIT = "She sealed the parcel with red tape.", "The permit was held up by red tape."


def constant(evidence):
    return 0.5


def found(index, text, phrases=None, **options):
    return [(f.phrase, f.match) for f in scan_text(index, text, phrases=phrases, method=constant, **options)]


def test_only_the_idiomatic_use_is_marked(tiny, write, cli):
    path = write("note.txt", f"{PARCEL}\n\n{PERMIT}\n")
    rows = [row for row in cli("scan", path, "--json").rows if row["phrase"] == "red tape"]
    assert [(row["reading"], row["line"], row["column"]) for row in rows] == [("literal", 1, 27), ("idiomatic", 3, 26)]
    assert {path.read_text()[row["start"] : row["end"]] for row in rows} == {"red tape"}
    shown = cli("scan", path).stdout
    assert PARCEL in shown and "by [[red tape]]." in shown
    assert [row["score"] for row in rows] == [Scorer(tiny, "skim").score("red tape", s).score for s in (PARCEL, PERMIT)]


@pytest.mark.parametrize("text", [f"{PARCEL} {PERMIT}", f"{PERMIT} {PARCEL}", f"{PARCEL[:-1]}\nheld up by red tape"])
def test_each_occurrence_is_scored_where_it_stands(tiny, text):
    finds = scan_text(tiny, text, phrases=["red tape"], lines=True)
    assert [find.reading for find in finds] == ["literal" if "with" in f.left[-6:] else "idiomatic" for f in finds]
    assert len(finds) == 2


def test_the_users_phrases_in_their_variants(tiny):
    for phrase, text, match, variant in [
        ("pull someone's leg", "Stop pulling my leg!", "pulling my leg", False),
        ("pull someone's leg", "He pulled the boy’s leg.", "pulled the boy’s leg", False),
        ("make * decision", "She made a decision.", "made a decision", False),
        ("Do the trick", "That did the TRICK.", "did the TRICK", False),
        ("easy come easy go", "Easy come, easy go.", "Easy come, easy go", False),
        ("keep at bay", "It kept the flies at bay.", "kept the flies at bay", True),
        ("spill the beans", "He spilled the political beans.", "spilled the political beans", True),
        ("pull strings", "Who is pulling the strings?", "pulling the strings", True),
        ("to kick the bucket", "He kicked the bucket.", "kicked the bucket", False),
        ("give up", "I gave it up.", "gave it up", True),
    ]:
        (find,) = scan_text(tiny, text, phrases=[phrase], method=constant)
        assert (find.phrase, find.match, find.variant) == (phrase, match, variant)
    text = "She kicked a bucket. It was heavy. Metal bent. The box is red, tape it. A red\n\ntape."
    text += " Wine: red - tape it. See http://x.org/red-tape, red_tape\n# Red\nTape"
    assert found(tiny, text, ["kick the bucket", "heavy metal", "red tape"]) == []


def test_by_default_the_longest_distinctive_phrase_of_the_kbs_and_discoveries(tiny, write):
    senses = [{"phrase": phrase, "text": "Something."} for phrase in ("the city", "as you know", "red tape parade")]
    tiny.load_kb(write("own.jsonl", senses))
    setup = {"method": "skim", "corpus": "default", "kbs": [], "vectors": None, "parameters": {}}
    discoveries = [{"phrase": phrase, "kind": "idiom", "frequency": 9} for phrase in ("purple beam", "talk about")]
    tiny.save_discoveries("default", setup, discoveries, corpus="default")
    text = "As you know, we talk about the city, its red tape parades, hot dogs and purple beams."
    assert [phrase for phrase, _ in found(tiny, text)] == ["red tape parade", "hot dog", "purple beam"]
    assert [phrase for phrase, _ in found(tiny, text, kbs=["wordnet"])] == ["red tape", "hot dog", "purple beam"]


def test_the_titles_of_a_linked_kb(tiny, write):
    triple = '<http://dbpedia.org/resource/Blue_Oyster> <http://dbpedia.org/ontology/abstract> "A mushroom."@en .\n'
    tiny.load_kb(write("abstracts.ttl", triple))
    assert found(tiny, "We grew blue oysters.") == [("blue oyster", "blue oysters")]


def test_a_hard_wrap_joins_lines_unless_each_stands_alone(tiny, tmp_path):
    (path := tmp_path / "book.txt").write_bytes("\ufeffCafé red\r\ntape.\r\n\r\nMore red tape\r\n".encode())
    finds = scan(tiny, path, phrases=["red tape"], method=constant)
    assert [(f.start, f.match, f.line, f.column) for f in finds] == [(5, "red\r\ntape", 1, 5), (24, "red tape", 4, 5)]
    (alone,) = scan(tiny, path, phrases=["red tape"], method=constant, lines=True)
    assert (alone.start, alone.left, alone.right) == (24, "More ", "")


def test_other_formats_are_scanned_by_document(tiny, write):
    path = write("posts.jsonl", [{"id": "a", "text": "No idiom."}, {"id": "b", "text": 'A "hot dog".'}])
    (find,) = scan(tiny, path, method=constant)
    assert (find.document, find.start, find.match) == ("b", 3, "hot dog")


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(["red", "Tape", " ", ". ", "\n", "\r\n", "\r", "é", "x" * 30])).map("".join), st.booleans()
)
def test_stretches_keep_every_character_in_its_place(text, lines):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running_text, "STRETCH_CHARACTERS", 20)
        stretches = list(text_stretches(text, lines=lines))
    assert "".join(each.written for each in stretches) == text
    for each in stretches:
        assert text[each.start :].startswith(each.written)
        assert len(each.flowed) == len(each.written) and each.flowed.split() == each.written.split()
        before = text[: each.start].replace("\r\n", "\n").replace("\r", "\n")
        assert (each.line, each.column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]))


def test_it_finds_all_that_count_counts(tiny, write):
    text = "Red tape, red tapes and more RED-TAPE. He kicks the bucket; they kicked the buckets. " * 900
    tiny.ingest(write("long.txt", text), corpus="long")
    finds = scan_text(tiny, text, phrases=["red tape", "kick the bucket"], method=constant, corpus="long", run=None)
    assert len(finds) == sum(each.count for each in tiny.count_many(["red tape", "kick the bucket"], corpus="long"))
    assert all(text[find.start : find.end] == find.match for find in finds)


def test_a_scan_is_saved_once_and_written_as_text(tiny, write, cli, tmp_path):
    path = write("log.txt", f"=SUM(A1) <script>alert(1)</script> \x1b[2J {PERMIT}\n")
    phrases = write("list.csv", "Phrase;Note\nred tape;x\nword;one\n")
    for output in ("out.html", "out.csv"):
        assert "line 3" in cli("scan", path, "--phrases", phrases, "--output", tmp_path / output).stderr
    assert tiny.sql("SELECT file, match FROM scored_occurrences") == [{"file": str(path), "match": "red tape"}]
    assert tiny.sql("SELECT FROM scores") == []
    page = (tmp_path / "out.html").read_text()
    assert "<script" not in page and ">red tape</mark>" in page
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert row["reading"] == "idiomatic" and not row["left"].startswith("=")
    assert "\x1b[2J" not in cli("scan", path).stdout
    assert json.loads(cli("scan", "-", "--json", "--phrases", phrases, answer=PERMIT).stdout)["start"] == 26


def test_the_page_in_a_browser(tiny, tmp_path, browser):  # noqa: F811
    scan_text(tiny, f"{PARCEL} {PERMIT} <b>Bold</b>", phrases=["red tape"], output=tmp_path / "page.html")
    for look in ({}, {"width": 360, "scheme": "dark"}):
        browser.open(tmp_path / "page.html", **look)
        assert browser.texts("article") == [f"{PARCEL} {PERMIT} <b>Bold</b>"]
        assert browser.texts("article mark") == ["red tape"] and browser.faults() == []


def test_bad_input(tiny, write, tmp_path):
    (latin := tmp_path / "latin.txt").write_bytes("café red tape".encode("cp1252"))
    for arguments, message in [
        ({"path": "held up by red tape"}, "scan_text"),
        ({"path": latin}, "--encoding"),
        ({"path": latin, "output": latin}, "overwrite"),
        ({"path": write("a.txt", PERMIT), "phrases": (own := write("l.csv", "red tape")), "output": own}, "overwrite"),
        ({"path": write("log.csv", "query,count\nred tape,5\n"), "lines": True}, "--text-field"),
        ({"path": tmp_path}, "Cannot read"),
        ({"path": write("a.txt", PERMIT), "phrases": ["tape"]}, "one word"),
        ({"path": write("a.txt", PERMIT), "output": tmp_path / "out.pdf"}, "format"),
    ]:
        with pytest.raises(InputError, match=message):
            scan(tiny, **arguments)
    assert scan(tiny, latin, encoding="cp1252")[0].start == 5
    assert scan(tiny, write("empty.txt", "")) == []
