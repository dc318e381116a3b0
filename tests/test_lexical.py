import gzip

import pytest

from indexer.formats.fingerprints import digest_of
from literality import Index, InputError, Scorer


def candidates(index, phrase, kbs=None):
    with index.snapshot(kbs=kbs) as snapshot:
        (found,) = snapshot.candidates([tuple(phrase.split())]).values()
    return found


def candidate_vectors(index):
    rows = index.sql(
        "SELECT vectors, vector::text FROM candidate_vectors NATURAL JOIN candidates WHERE text = 'toxic river'"
    )
    return {row["vectors"]: row["vector"] for row in rows}


def test_candidates_come_from_every_kb_and_wordnet(tiny):
    found = candidates(tiny, "heavy metals")
    assert [each.kb for each in found] == ["senses"] * 3 + ["wordnet"] * 2
    assert found[2].words == ["toxic"]
    assert [each.kb for each in candidates(tiny, "kicked the bucket")] == ["wordnet"]
    assert candidates(tiny, "heavy metal", kbs=[]) == []


def test_slots_in_a_kb_match_however_they_are_written(tiny, write):
    tiny.load_kb(write("idioms.jsonl", [{"phrase": "pull someone’s leg", "text": "tease", "tags": ["idiomatic"]}]))
    (found,) = candidates(tiny, "pull one 's leg", ["idioms"])
    assert found.fields == {"tags": ["idiomatic"]}


def test_a_kb_file_is_loaded_once_replaced_when_changed_and_kept_when_broken(tiny, write):
    def load(name, *texts):
        tiny.load_kb(write(name, [{"phrase": "red tape", "text": text} for text in texts]), name="mine")
        return [each.text for each in candidates(tiny, "red tape", ["mine"])]

    assert load("a.jsonl", "one") == load("a.jsonl", "one") == ["one"]
    assert load("b.jsonl", "two") == ["one", "two"]
    assert load("copy.jsonl", "two") == ["one", "two"]
    assert load("copy.jsonl", "four") == ["one", "two", "four"]
    assert load("copy.jsonl", "two") == ["one", "two"]
    assert load("a.jsonl", "three") == ["two", "three"]
    with pytest.raises(InputError, match=r"a\.jsonl"):
        tiny.load_kb(write("a.jsonl", "not json\n"), name="mine")
    assert len(candidates(tiny, "red tape", ["mine"])) == 2


def test_each_set_of_vectors_has_its_own_candidate_vectors(tiny, write):
    before = Scorer(tiny, "crm").score("heavy metal").score
    tiny.load_vectors(write("two.txt", "river 4 0\ntoxic 0 2\nguitar 1 1\nbeam 1 3\n"))
    assert candidate_vectors(tiny) == {"three": "[1,0,0.5]", "two": "[2,1]"}
    with pytest.raises(InputError, match="--vectors"):
        Scorer(tiny, "crm").score("heavy metal")
    assert Scorer(tiny, "crm", vectors="three").score("heavy metal").score == before
    other = Scorer(tiny, "crm", vectors="two").score("heavy metal").score
    tiny.load_vectors(write("three.txt", "river 4 0\ntoxic 0 2\nguitar 1 1\nbeam 1 3\n"))
    assert Scorer(tiny, "crm", vectors="three").score("heavy metal").score == other != before
    tiny.drop("vectors", "two")
    assert candidate_vectors(tiny) == {"three": "[2,1]"}


def test_a_long_lived_process_never_mixes_sets(tiny, write):
    def seen(name):
        with tiny.snapshot(kbs=["senses"], vector_set=name, with_vectors=True) as snapshot:
            (found,) = snapshot.candidates([("heavy", "metal")]).values()
            return snapshot.vectors(["guitar", "new"]).tolist(), found[1].vector.tolist()

    scorer = Scorer(tiny, "crm", vectors="three")
    before = scorer.score("heavy metal", "river").score
    tiny.load_vectors(write("other.txt", "guitar 7\n"), name="one")
    assert [seen("three"), seen("one")] == [([[0, 1, 0], [0, 0, 0]], [0, 1, 0]), ([[7], [0]], [7])]
    with pytest.raises(InputError, match="truncated"):
        tiny.load_vectors(write("three.txt", "guitar 1 1\nriver 2 2\nnew 3"))
    assert scorer.score("heavy metal", "river").score == before
    tiny.load_vectors(write("three.txt", "guitar 1 1\nriver 4 0\nnew 3 3\nbeam 1 3\n"))
    assert seen("three") == ([[1, 1], [3, 3]], [1, 1])
    with Index() as fresh:
        after = Scorer(fresh, "crm", vectors="three").score("heavy metal", "river").score
    assert scorer.score("heavy metal", "river").score == after != before


def test_the_same_contents_are_loaded_once_however_compressed_and_wherever_moved(index, write):
    plain = write("a.jsonl", [{"phrase": "red tape", "text": "rules"}])
    index.load_kb(plain)
    plain.with_suffix(".jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert index.load_kb(moved := plain.with_suffix(".jsonl.gz")).unchanged == 1
    query = "SELECT path, digest, candidates FROM kb_file JOIN kb ON kb.id = kb_id WHERE name = 'a'"
    assert index.sql(query) == [{"path": str(moved), "digest": digest_of(moved), "candidates": 1}]


def test_of_words_that_differ_in_case_the_lower_case_one_wins(index, write):
    index.load_vectors(write("cased.txt", "Apple 1 1\napple 2 2\nAPPLE 3 3\nParis 4 4\nPARIS 5 5\n. . . 6 6\n"))
    rows = index.sql("SELECT word, vector::text FROM word_vectors")
    assert sorted(tuple(row.values()) for row in rows) == [(". . .", "[6,6]"), ("apple", "[2,2]"), ("paris", "[4,4]")]


def test_wordnet_cannot_be_dropped_or_overwritten(index, write):
    with pytest.raises(InputError, match="built in"):
        index.drop("kb", "wordnet")
    with pytest.raises(InputError, match="--kb"):
        index.load_kb(write("wordnet.jsonl", [{"phrase": "red tape", "text": "rules"}]))
