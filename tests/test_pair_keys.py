"""Keys make searches of a large corpus faster, and change no answer."""

import json
import random

from hypothesis import example, given, settings
from hypothesis import strategies as st
from xxhash import xxh3_64_hexdigest

from indexer.corpus.passage_index import census, narrowed
from indexer.stores.search import SearchServer
from indexer.text import pair_keys
from indexer.text.codes import vocabulary
from indexer.text.pair_keys import signs_of
from indexer.text.passages import Section, prepare
from indexer.text.phrases import patterns_of

# Common words, function words, a word that is too rare for keys, and one that the vocabulary lacks.
WORDS = ["take", "takes", "time", "house", "the", "of", "pail", "zork"]
forms = st.none() | st.frozensets(st.sampled_from(WORDS), max_size=3)


def keys_of(text):
    (line,), _ = prepare([Section(1, 1, 1, text, 0, len(text))], 3, keyed=True)
    return json.loads(line)["pairs"]


@given(st.lists(st.tuples(st.sampled_from(WORDS), forms), min_size=1, max_size=6))
@example([("take", frozenset()), ("the", frozenset(["house"])), ("time", frozenset())])
@example([("take", frozenset()), ("house", None), ("time", frozenset())])
@settings(max_examples=500)
def test_an_occurrence_shows_a_sign_of_its_pattern(positions):
    words = [word for word, _ in positions]
    signs = signs_of(tuple(None if others is None else others | {word} for word, others in positions))
    assert signs is None or signs.keys & set(keys_of(" ".join(words))) or signs.words & set(words)


def test_the_keys_are_those_of_stored_corpora():
    # To change them, or the function words, raise MAP917243e3895ed1bdG_VERSION.
    words = vocabulary().split()
    keys = "".join(keys_of(" ".join(words[at : at + 100])) for at in range(0, 9000, 100))
    assert xxh3_64_hexdigest(keys.encode() + pair_keys._is_function_word().tobytes()) == "a84bc12535207f11"


def test_a_corpus_that_grows_into_keys_answers_as_one_without(index, monkeypatch):
    chance = random.Random(3)
    sentences = [" ".join(chance.choices(WORDS, k=chance.choice([2, 3, 9, 700]))) for _ in range(60)]
    texts = [". ".join(sentences[at::6]) for at in range(6)]
    phrases = [" ".join(chance.choices(WORDS, k=length)) for length in (2, 3, 4) for _ in range(30)]
    phrases += ["take * time", "take someone's time", "take the time * house"]

    def answers(corpus):
        for half in (texts[:2], texts[2:]):
            index.ingest_texts(half, corpus=corpus)
        counts = [each.forms for each in index.count_many(phrases, corpus=corpus)]
        with index.snapshot(corpus) as snapshot:
            patterns = snapshot.patterns([tuple(phrase.split()) for phrase in phrases[:90]])
            samples = list(snapshot.reader.samples(patterns, 5, 4, whole=8))
            assert [each.occurrences for each in samples] == [sum(each.values()) for each in counts[:90]]
        like = [line.left for line in index.windows("take time", like="zork pail", corpus=corpus)]
        return counts, [[window.context for window in each.windows] for each in samples], like

    plain = answers("plain")
    monkeypatch.setattr(pair_keys, "_FROM_WORDS", 1)
    assert answers("keyed") == plain
    assert sum(map(bool, plain[0])) > 60


def test_keys_rule_out_passages_that_hold_both_words_apart(index, monkeypatch):
    monkeypatch.setattr(pair_keys, "_FROM_WORDS", 1)
    index.ingest_texts(["The first passage has no keys."])
    index.ingest_texts(["Family time.", "Time for the family.", "Family. Time.", "A family in time."])
    (corpus,) = index.sql("SELECT search_index FROM corpus")
    search = census(narrowed({"match_all": {}}, patterns_of(("family", "time"), None)))
    (answer,) = SearchServer(index.settings).search(corpus["search_index"], [search])
    assert answer["hits"]["total"]["value"] == 2
