"""Kiela and Clark's method, against values worked out here with plain loops and none of the product's code."""

import json
import math
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from statistics import mean

import numpy as np
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.cooccurrence import build, counting
from indexer.corpus import reader
from indexer.stores.migrate import migrate_to
from indexer.tallies.packing import pack, unpack
from indexer.text.passages import SEAM, Section, decoded, prepare
from literality import Index, Scorer, StoreError

# Each sentence as written, and as lemmas. WordNet makes "drink" and "smoke" siblings of "eat", and "pear" and
# "plum" siblings of "apple".
TEXT = {
    "She ate the ripe apples in a sunny garden.": "she eat the ripe apple in a sunny garden",
    "Farmers eat ripe pears.": "farmer eat ripe pear",
    "Farmers drank sweet apple cider.": "farmer drink sweet apple cider",
    "They drink apple cider in the garden.": "they drink apple cider in the garden",
    "Farmers smoke ripe apples.": "farmer smoke ripe apple",
    "Eat sweet plums with cider.": "eat sweet plum with cider",
    "Eat sweet ripe pears in the garden.": "eat sweet ripe pear in the garden",
    "Farmers had it ripe.": "farmer have it ripe",
    "Farmers have them sweet.": "farmer have them sweet",
    "Farmers eat them ripe.": "farmer eat them ripe",
    "Farmers eat it sweet.": "farmer eat it sweet",
    "Zebras.": "zebra",
}
SENTENCES = [lemmas.split() for lemmas in TEXT.values()]
STOP = {"she", "the", "in", "a", "they", "with", "have", "it", "them"}
FREQUENCY = Counter(word for sentence in SENTENCES for word in sentence)
CONTEXTS = sorted(FREQUENCY.keys() - STOP, key=lambda word: (-FREQUENCY[word], word))


def pairs_in(sentences, window):
    return Counter(
        (a, b) for words in sentences for (i, a), (j, b) in permutations(enumerate(words), 2) if abs(i - j) <= window
    )


def vector(word, weighting="ltu", cooccurrence_window=5, context_words=50_000):
    f, contexts = pairs_in(SENTENCES, cooccurrence_window), CONTEXTS[:context_words]
    total = sum(f[target, context] for target in FREQUENCY for context in contexts)

    def weight(context):
        n, both = FREQUENCY[context], f[word, context] / total
        chance = sum(f[word, c] for c in contexts) * sum(f[t, context] for t in FREQUENCY) / total**2
        pivot = 0.8 + 0.2 * n / mean(FREQUENCY[c] for c in contexts)
        return {
            "ltu": (math.log(f[word, context]) + 1) * math.log(FREQUENCY.total() / n) / pivot,
            "ppmi": max(0, math.log(both / chance)),
            "t-test": (both - chance) / math.sqrt(chance),
            "ratio": both / chance,
        }[weighting]

    return [weight(context) if f[word, context] else 0 for context in contexts]


def distance(one, other, **options):
    a, b = (
        [math.prod(cells) for cells in zip(*(vector(word, **options) for word in phrase.split()), strict=True)]
        for phrase in (one, other)
    )
    return 1 - sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def average(phrase, *others, **options):
    return pytest.approx(mean(distance(phrase, other, **options) for other in others), abs=1e-6)


def score(index, phrase, **parameters):
    return Scorer(index, "neighbours", run=None, **parameters).score(phrase, explain=True)


def stored_pairs(index, words, window=5):
    with index.snapshot(cooccurrence=(window, 1)) as snapshot:
        numbers, rows = snapshot.cooccurrence.numbers(words), snapshot.cooccurrence.rows(words)
    wanted = np.array(list(numbers.values()))
    return +Counter({(a, b): n for a in rows for b, n in zip(numbers, rows[a].counts_with(wanted), strict=True)})


def kept(index):
    (row,) = index.sql("SELECT (SELECT count(*) FROM cooccurrence) AS a, count(*) AS b FROM cooccurrence_row")
    return row["a"], row["b"]


@pytest.fixture
def orchard(index, write):
    index.ingest(write("orchard.txt", " ".join(TEXT)))
    return index


@given(st.dictionaries(st.integers(0, 2**40), st.integers(1, 2**40)))
def test_packing_loses_nothing(counts):
    places = sorted(counts)
    unpacked = unpack(pack(np.array(places, int), np.array([counts[place] for place in places], int)))
    assert dict(zip(*unpacked, strict=True)) == counts


@settings(max_examples=40)
@given(
    lengths=st.lists(st.integers(1, 12) | st.integers(300, 700), min_size=1, max_size=5),
    window=st.integers(1, 20),
    held=st.sampled_from([7, 50, 100_000]),
    seed=st.integers(0, 999),
)
def test_each_pair_is_counted_once_however_the_work_is_cut(lengths, window, held, seed):
    known = ["aa", "bb", "cc", "dd", "ee"]
    random = np.random.default_rng(seed)
    sentences = [random.choice([*known, "rare"], length).tolist() for length in lengths]
    text = "! ".join(map(" ".join, sentences))
    stored = map(json.loads, prepare([Section(1, 1, 1, text, 0, len(text))], 3)[0])
    passages = (decoded(each) for each in stored if each["sample"] != SEAM)
    frequencies = np.array([text.count(word) for word in known])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "CELLS_HELD", held)
        rows = list(counting.count_rows(passages, {word: n for n, word in enumerate(known)}, frequencies, window))
    found = {(a, known[b]): n for a, row in zip(known, rows, strict=True) for b, n in zip(*row, strict=True)}
    expected = Counter(
        pair
        for words in sentences
        for at, a in enumerate(words)
        for b in words[at + 1 : at + 1 + window]
        for pair in [(a, b), (b, a)]
    )
    assert found == {pair: n for pair, n in expected.items() if "rare" not in pair}


def test_the_stored_counts_cover_every_page_seam_and_file(orchard, write, monkeypatch):
    monkeypatch.setattr(reader, "_TEXT_PAGE", 2)
    endless = ["cider", "plum", "garden"] * 250
    orchard.ingest([write("endless.txt", " ".join(endless)), write("twice.jsonl", ["Ripe plums."] * 2)])
    assert stored_pairs(orchard, FREQUENCY) == pairs_in([*SENTENCES, endless, *[["ripe", "plum"]] * 2], 5)


def test_each_weighting_window_and_number_of_context_words(orchard):
    weightings = [{"weighting": name} for name in ("ltu", "t-test", "ratio", "ppmi")]
    for options in [*weightings, {"cooccurrence_window": 2}, {"context_words": 4}]:
        expected = average("eat apple", "drink apple", "smoke apple", **options)
        assert score(orchard, "eat apple", **options).score == expected, options


def test_which_words_are_substituted_and_by_what(orchard):
    verbs, nouns = ["drink apple", "smoke apple"], ["eat pear", "eat plum"]
    assert score(orchard, "eat apple", k=1).score == average("eat apple", "drink apple")
    assert score(orchard, "eat apple", substitute="noun").score == average("eat apple", *nouns)
    assert score(orchard, "eat apple", substitute="both").score == average("eat apple", *verbs, *nouns)
    for phrase in ("ate the apples", "eat someone's apple", "eating * apple"):
        assert score(orchard, phrase, substitute="verb").score == average("eat apple", *verbs)
    assert score(orchard, "ripe apples").score == average("ripe apple", "ripe pear")
    assert score(orchard, "eat it", substitute="noun").score == average("eat it", "eat them")
    assert score(orchard, "had it", substitute="noun").score == average("have it", "have them")
    longer = average("eat sweet apple", "drink sweet apple", "smoke sweet apple")
    assert score(orchard, "eat a sweet apple").score == longer


def test_the_explanation_is_the_papers_table(orchard, cli):
    assert score(orchard, "ate the apple").explanation == {
        "substituted": "the verb eat",
        "neighbours": [
            {
                "neighbour": verb,
                "phrase": f"{verb} the apple",
                "cooccurrences": count,
                "distance": average("eat apple", f"{verb} apple"),
            }
            for verb, count in [("drink", 2), ("smoke", 1)]
        ],
    }
    assert "drink apple" in cli("score", "eat apple", "--method", "neighbours", "--explain").stdout


def test_neighbours_from_the_space_do_not_depend_on_the_batch(orchard):
    nearest = sorted(set(CONTEXTS) - {"eat", "zebra"}, key=lambda word: distance("eat", word))[:3]
    scorer = Scorer(orchard, "neighbours", neighbours_from="vectors", k=3)
    alone = scorer.score("eat apple").score
    assert alone == average("eat apple", *(f"{word} apple" for word in nearest))
    assert list(scorer.score_many(["ripe pear", "eat apple", "drink cider"]))[1].score == alone


def test_the_corpus_tells_a_verb_and_its_object_from_a_compound(index, write):
    lines = ["Rich farmers parked the car.", "Rich farmers park bench.", "Rich farmers park bench."]
    index.ingest(write("a.jsonl", [*lines, "Rich farmers lay car.", "Rich farmers lay bench.", "Rich park chair."]))
    assert score(index, "park car").explanation["substituted"] == "the verb park"
    assert score(index, "park bench").explanation["substituted"] == "the noun bench"
    assert score(index, "park bench", substitute="verb").explanation["substituted"] == "the verb park"


def test_no_evidence_gives_a_reason(orchard):
    for phrase, options, reason in [
        ("eat quinces", {}, "'quinces' is missing from the corpus"),
        ("sunny cider", {}, "no WordNet sibling of 'cider'"),
        ("eat zebra", {"neighbours_from": "vectors"}, "share no context word"),
        ("ripe zebra", {"neighbours_from": "vectors"}, "no word shares a context word with 'zebra'"),
        ("ripe apple", {"substitute": "verb"}, "no verb"),
        ("eat in", {"substitute": "noun"}, "no noun"),
        ("eat oneself", {}, "only one word"),
    ]:
        result = score(orchard, phrase, **options)
        assert result.score is None
        assert reason in result.reason


def test_a_corpus_of_stop_words_has_no_dimensions(index, write):
    index.ingest(write("a.txt", "Have it. Have them."))
    for source in ("wordnet", "vectors"):
        assert score(index, "have it", neighbours_from=source, substitute="noun").score is None


def test_counts_are_built_once_and_go_with_the_text_that_made_them(orchard, write, capsys):
    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(lambda _: score(orchard, "eat apple").score, range(3)))) == 1
    assert capsys.readouterr().err.count("Counting co-occurrences") == 1
    assert kept(orchard) == (1, len(FREQUENCY))
    orchard.ingest(write("orchard.txt", "Ripe plums."))
    assert kept(orchard) == (0, 0)
    assert stored_pairs(orchard, FREQUENCY) == pairs_in([["ripe", "plum"]], 5)
    orchard.drop("corpus", "default")
    assert kept(orchard) == (0, 0)


def test_an_ingest_between_the_build_and_the_reading_is_seen(orchard, write, monkeypatch):
    ensure = build.ensure_matrix

    def then_ingest(*arguments):
        ensure(*arguments)
        monkeypatch.setattr(build, "ensure_matrix", ensure)
        orchard.ingest(write("more.txt", "Ripe plums."))

    monkeypatch.setattr(build, "ensure_matrix", then_ingest)
    assert stored_pairs(orchard, FREQUENCY) == pairs_in([*SENTENCES, ["ripe", "plum"]], 5)


def test_a_killed_build_leaves_nothing(orchard):
    script = """if True:
        import itertools, os
        from indexer import Index
        from indexer.cooccurrence import build
        pack, calls = build.pack, itertools.count()
        build.pack = lambda *row: pack(*row) if next(calls) < 5 else os._exit(9)
        with Index().snapshot(cooccurrence=(5, 1)):
            pass"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert kept(orchard) == (0, 0)
    assert stored_pairs(orchard, FREQUENCY) == pairs_in(SENTENCES, 5)


def test_a_read_only_role_scores_once_the_owner_has_upgraded(orchard, monkeypatch):
    monkeypatch.setattr("indexer.lexical.vectors.ensure_vectors", lambda *_: None)  # a large download
    url = orchard.settings.postgres_url + "&options=-c%20default_transaction_read_only%3Don"
    with Index(postgres_url=url) as colleague:
        with pytest.raises(StoreError, match=r"no co-occurrence counts .* `literality upgrade`"):
            score(colleague, "eat apple")
        orchard.upgrade()
        assert score(colleague, "eat apple").score == average("eat apple", "drink apple", "smoke apple")
        with pytest.raises(StoreError, match="score one phrase with this window"):
            score(colleague, "eat apple", cooccurrence_window=2)


def test_an_outside_store_at_the_first_schema_waits_for_upgrade(home, new_database, monkeypatch):
    for slow in ("vectors.ensure_vectors", "wordnet.ensure_wordnet"):
        monkeypatch.setattr(f"indexer.lexical.{slow}", lambda *_: None)
    url = new_database()
    migrate_to(url, "0001")
    with psycopg.connect(url, autocommit=True) as db, Index(postgres_url=url, home=home) as outside:
        db.execute("INSERT INTO literality.run (name) VALUES ('old')")
        with pytest.raises(StoreError, match=r"has schema 0001.* `literality upgrade`"):
            outside.list("run")
        assert db.execute("SELECT to_regclass('literality.cooccurrence')").fetchone() == (None,)
        outside.upgrade()
        assert outside.sql("SELECT name FROM run") == [{"name": "old"}]
        assert kept(outside) == (0, 0)
