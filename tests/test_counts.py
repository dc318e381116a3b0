import random
import unicodedata
from collections import Counter
from itertools import groupby

import pytest

from indexer.corpus import pair_filter
from indexer.text.passages import own_text
from indexer.text.phrases import patterns_of
from indexer.text.tokens import words_of
from literality import InputError


def counts(index, *phrases, **options):
    return [each.count for each in index.count_many(phrases, **options)]


def test_inputs_that_break_corpus_tools(index, write):
    texts = [
        "She kicked a bucket over. He will kick the bucket.",
        "Red tape, red tape and more red tape.",
        "The load was heavy. Metal beams bent.",
        "It was heavy\nMetal beams bent, and they were heavy",
        "Metal again.",
        "a heavy-metal band, HEAVY METAL and heavy\u00a0metal",
        "the devil’s advocate and a cat's paw in café society",
        'AND OR, c++ "code", 50% off, a:b (c), \'; drop table',
        "blue\0moon " + "x" * 100_000 + " blue moon",
    ]
    index.ingest(write("texts.jsonl", texts))
    expected = {
        "kick the bucket": 1,
        "red tape": 3,
        "heavy metal": 3,
        "devil's advocate": 1,
        "cat’s paw": 1,
        unicodedata.normalize("NFD", "café society"): 1,
        "AND OR": 1,
        'c++ "code"': 1,
        "c code": 0,
        "50% off": 1,
        "a:b (c)": 1,
        "'; drop table": 1,
        "blue moon": 2,
        "never seen": 0,
    }
    assert dict(zip(expected, counts(index, *expected), strict=True)) == expected


def test_a_wrapped_line_joins_and_a_blank_line_parts(index, write):
    index.ingest(write("book.txt", "It was all held up by red\ntape that year, he said in red\n\ntape it was not.\n"))
    assert counts(index, "red tape") == [1]


def test_inflected_forms(index, write):
    texts = [
        "Two hot dogs and a hot dog. A hotter dog. He kicked the bucket.",
        "The academy awarded him two Academy Awards. Higher schools and a high school.",
        "They made mistakes. Training camps. Train camp. Attorneys general. Two geeky podcasts.",
    ]
    index.ingest(write("texts.jsonl", texts))
    phrases = ["hot dog", "hot dogs", "kick the bucket", "academy award", "high school", "make mistake"]
    assert counts(index, *phrases) == [2, 2, 1, 1, 1, 1]
    assert counts(index, *phrases, exact=True) == [1, 1, 0, 0, 1, 0]
    assert counts(index, "training camp", "attorney general", "geeky podcast") == [1, 1, 1]
    count = index.count("Hot Dog")
    assert count.forms == {"hot dog": 1, "hot dogs": 1}
    assert count.per_million == pytest.approx(2e6 / len(words_of(" ".join(texts))))


def test_idioms_as_dictionaries_cite_them(index, write):
    text = """She got rid of it. He made up his mind. They walked up. Prices headed south. We hummed and hawed.
        They made money. He is lying down. She laid down the law. By the mean. By the means. Green cards.

        So did I. Cold water.

        - dry ice
        - cream cake"""
    index.ingest(write("text.txt", text))
    once = ["get rid of something", "make up your mind", "walk up", "head south", "hum and haw", "making money"]
    once += ["lay down", "the means", "green card", "green cards"]
    assert dict(zip(once, counts(index, *once), strict=True)) == dict.fromkeys(once, 1)
    assert counts(index, "i cold", "ice cream") == [0, 0]


def test_slots(index, write):
    texts = [
        "Pull my leg. She pulled John's leg. Pulling the man’s legs. Pull the leg.",
        "Make a decision. They made hard decisions. Make decision. Make it. Decision time. Make. A decision.",
        "Give him the boot. Give the man the boot. Behave yourself.",
    ]
    index.ingest(write("texts.jsonl", texts))
    expected = {
        "pull someone's leg": 3,
        "pull one's leg": 3,
        "make * decision": 2,
        "give someone the boot": 2,
        "behave oneself": 1,
    }
    for phrase, count in expected.items():
        assert (index.count(phrase).count, len(index.windows(phrase))) == (count, count)
    assert index.count("make * decision").forms == {"make * decision": 1, "made * decisions": 1}


@pytest.mark.parametrize("stop", ["", "."], ids=["one endless sentence", "sentences"])
def test_a_phrase_at_every_offset(index, write, stop):
    words = []
    for gap in range(360):
        words += [f"w{len(words) + n}" for n in range(gap + 20)] + ["red", "tape" + stop]
    words += ["end"] * 20
    index.ingest(write("long.txt", " ".join(words)))
    assert counts(index, "red tape") == [360]
    plain = words_of(" ".join(words))
    expected = [(plain[at - 20 : at], plain[at + 2 : at + 22]) for at, word in enumerate(plain) if word == "red"]
    found = [(words_of(line.left), words_of(line.right)) for line in index.windows("red tape", limit=1000)]
    assert sorted(found) == sorted(expected)


def test_counts_equal_a_plain_scan(index, write):
    chance = random.Random(1)
    sentences = [
        chance.choices(["ab", "cd", "ef", "é"], [8, 4, 2, 1], k=chance.choice([1, 3, 20, 400, 900])) for _ in range(90)
    ]
    index.ingest(write("texts.jsonl", [". ".join(map(" ".join, sentences[at::9])) for at in range(9)]))
    phrases = [chance.choices(["ab", "ab", "cd", "ef", "é"], k=length) for length in range(1, 13) for _ in range(8)]
    expected = [sum(s[at : at + len(p)] == p for s in sentences for at in range(len(s))) for p in phrases]
    assert counts(index, *map(" ".join, phrases), exact=True) == expected
    stored = {row["word"]: row["frequency"] for row in index.sql("SELECT * FROM word_counts")}
    assert stored == Counter(word for sentence in sentences for word in sentence)


def test_a_50_mb_line(index, write):
    index.ingest(write("line.jsonl", ["red tape " + "-" * 25_000_000 + " red tape " + "y" * 25_000_000 + " red tape"]))
    assert counts(index, "red tape") == [3]


def test_windows_are_as_written_and_name_their_document(index, write):
    record = {
        "id": "d7",
        "title": "Lunch",
        "url": "https://example.org/7",
        "text": "“Two Hot-Dogs, please!”",
        "year": 1999,
    }
    index.ingest(write("texts.jsonl", [record]))
    (line,) = index.windows("hot dog")
    assert (line.left, line.match, line.right) == ("“Two ", "Hot-Dogs", ", please!”")
    assert (line.document, line.title, line.url) == ("d7", "Lunch", "https://example.org/7")
    assert index.sql("SELECT fields FROM documents") == [{"fields": {"year": 1999}}]


def test_a_rare_sense_is_retrieved_from_all_occurrences(index, write):
    texts = [f"Band {n} plays heavy metal loudly." for n in range(3000)] + ["Mercury is a heavy metal in rivers."]
    index.ingest(write("texts.jsonl", texts))
    best, *others = index.windows("heavy metal", like="Heavy metal such as mercury", limit=3)
    assert (best.left, best.similarity) == ("Mercury is a ", 1)
    assert [line.similarity for line in others] == [0, 0]
    long = "Mercury " + " ".join(f"unknown{n}" for n in range(200))
    assert index.windows("heavy metal", like=long, limit=1)[0].left == "Mercury is a "


def test_the_sample_is_uniform_and_independent_of_order(index, write):
    texts = [f"Band {n} plays heavy metal." for n in range(2000)]
    index.ingest(write("up.jsonl", texts), corpus="up")
    index.ingest(write("down.jsonl", texts[::-1]), corpus="down")
    up, down = ([line.left for line in index.windows("heavy metal", limit=200, corpus=c)] for c in ("up", "down"))
    assert up == down
    assert 75 < sum(int(left.split()[1]) < 1000 for left in up) < 125


def test_repeats_come_last_and_are_all_listed(index, write):
    index.ingest(write("texts.jsonl", ["Same old story."] * 2490 + [f"Old story {n}." for n in range(10)]))
    assert len({line.right for line in index.windows("old story", limit=11)}) == 11
    assert len({line.document for line in index.windows("old story", limit=5000)}) == 2500


def test_a_phrase_kept_whole_has_the_windows_of_passages_with_the_same_words(index):
    index.ingest_texts([f"{'Filler ' * 130}word{n}. Red tape again." for n in range(150)])
    with index.snapshot() as snapshot:
        ((_, sample),) = snapshot.samples([("red", "tape")], 20, 100, whole=500)
    assert (len(sample.windows), sample.occurrences, sample.complete) == (150, 150, True)


def test_which_corpus_is_read(index, write):
    path = write("text.txt", "Red tape.")
    with pytest.raises(InputError, match="literality ingest"):
        index.count("red tape")
    for name in ("starter", "news"):
        index.ingest(path, corpus=name)
        assert index.count("red tape").corpus == name
    index.ingest(path, corpus="books")
    with pytest.raises(InputError, match="--corpus: books, news, starter"):
        index.count("red tape")
    with pytest.raises(InputError, match="no corpus named 'nwes'"):
        index.count("red tape", corpus="nwes")
    index.ingest(path)
    assert index.count("red tape").corpus == "default"


def test_a_corpus_can_be_written_out_again_from_what_is_stored(index, write):
    chance = random.Random(2)
    pieces = [*"     ,.-|01“”", ".\n", ". ", "The", "the", "NATO", "’s", "'s", "Straße", "Москва", "中文", "x" * 70]
    texts = ["Ab" + "".join(chance.choices(pieces, k=size)) for size in (0, 5, 300, 3000)] + ["(Endless " * 900]
    index.ingest_texts(texts)
    with index.snapshot() as snapshot:
        stored = groupby(snapshot.reader.passages(as_written=True), key=lambda passage: passage["document"])
        assert ["".join(map(own_text, own)) for _, own in stored] == texts
    words = Counter(words_of("\n".join(texts)))
    assert counts(index, *(asked := ["strasse", "Москва", "中文", "the"]), exact=True) == [
        words[word.casefold()] for word in asked
    ]


def test_the_pair_filter_grows_and_never_hides_a_pair(index, monkeypatch):
    monkeypatch.setattr(pair_filter, "_BLOCKS", 2)
    monkeypatch.setattr(pair_filter, "_CELLS_A_BLOCK", 64)
    monkeypatch.setattr(pair_filter, "_MAX_LAYERS", 8)
    absent = [(f"w{n + 1}", f"w{n}") for n in range(2000)]

    def grow(first, last):
        for start in range(first, last, 700):
            index.ingest_texts([" ".join(f"w{n}" for n in range(start, start + 701))])
        with index.snapshot() as snapshot:
            ask = snapshot.reader.attested
            present = [(f"w{n}", f"w{n + 1}") for n in range(last)]
            assert all(ask([patterns_of(pair, None) for pair in present]))
            return sum(map(bool, ask([patterns_of(pair, None) for pair in absent]))) / len(absent)

    # One layer of this size would let half through.
    assert grow(0, 4200) < 0.15
    assert grow(4200, 7000) == 1
    assert counts(index, "w6998 w6999", "w1 w0") == [1, 0]
