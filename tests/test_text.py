import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import InputError
from indexer.text import passages
from indexer.text.inflection import NOUN, VERB, forms_of
from indexer.text.passages import SEAM, Section, cut_passages, prepare, stretches
from indexer.text.phrases import parse_phrase, patterns_of, spell, unspell
from indexer.text.tokens import tokenise, words_of, words_of_each
from indexer.text.windows import cut_windows
from indexer.text.word_arrays import WordCounts, word_array

AWKWARD = [*"ab sS.,!'’\n-+%19é\u0301\u00ad\u00a0\0ßİﬁ中😀", "Mr", "The", "x" * 70]
awkward_text = st.lists(st.sampled_from(AWKWARD), max_size=40).map("".join)
any_text = st.one_of(awkward_text, st.text())


def sentences_of(text):
    return [line.split() for line in tokenise(text).between(0, len(text)).split("\n") if line.strip()]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a heavy-metal BAND", "a heavy metal band"),
        ("devil’s advocate, don’t", "devil 's advocate don't"),
        ("devil 's advocate", "devil 's advocate"),
        ("the dogs' 'dinner'", "the dogs dinner"),
        ("50% of 1,000.5 in C++ or C#, a+b", "50% of 1,000.5 in c++ or c# a b"),
        ("so\u00adft ﬁsh Straße ＦＵＬＬ", "soft fish strasse full"),
        ("so\u00adft", "soft"),
        ("red\0tape\u00a0is_here", "red tape is here"),
        ("x" * 100_000 + " found", "x" * 60 + " found"),
    ],
    ids=range(9),
)
def test_words(text, words):
    assert words_of(text) == words.split()


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("It was heavy. Metal bent.", [3, 2]),
        ("it was heavy . metal bent", [3, 2]),
        ('"It was heavy." Metal bent', [3, 2]),
        ("It was heavy.Metal bent", [3, 2]),
        ("Heavy? metal! Yes… no\nmaybe", [1, 1, 1, 1, 1]),
        ("Mr. J. A. Smith of St. Louis saw example.com", [10]),
        ("the U.S. government, e.g. ours", [7]),
        ("in the U.S. The next day", [4, 3]),
    ],
)
def test_sentences(text, lengths):
    assert [len(sentence) for sentence in sentences_of(text)] == lengths


@given(any_text)
def test_each_span_is_one_word(text):
    tokens = tokenise(text)
    assert [tokens.between(a, b).split() for a, b in zip(tokens.starts, tokens.ends, strict=True)] == [
        [word] for word in words_of(text)
    ]


@given(st.lists(any_text, max_size=5))
def test_a_text_has_the_same_words_in_any_batch(texts):
    assert words_of_each(texts) == [words_of(text) for text in texts]


@given(st.text("abcéñüÅ .'", max_size=20))
def test_unicode_form_and_case_do_not_matter(text):
    assert words_of(unicodedata.normalize("NFD", text)) == words_of(text) == words_of(text.upper())


@given(awkward_text)
def test_a_stored_spelling_gives_back_its_words(text):
    words = tuple(words_of(text))
    assert unspell(spell(words)) == words


@given(st.lists(st.lists(st.text("abé", min_size=1, max_size=12), max_size=30), max_size=4))
def test_word_counts_equal_a_plain_count(batches):
    total = WordCounts()
    for words in batches:
        total.add(word_array(" ".join(words)).counted())
    words, counts = total.packed()
    assert dict(zip(words.decode().split(), counts, strict=True)) == Counter(w for words in batches for w in words)


@given(
    st.lists(st.sampled_from(["a", "a", "b", "b,", "c", "a.", "b\n"]), min_size=1, max_size=150),
    st.lists(st.sampled_from("ab"), min_size=1, max_size=4),
    st.integers(1, 400),
)
def test_passages_hold_each_occurrence_once_with_its_whole_window(pieces, phrase, chunk):
    text = " ".join(pieces)
    words, expected = [], []
    for sentence in sentences_of(text):
        expected += [len(words) + at for at in range(len(sentence)) if sentence[at : at + len(phrase)] == phrase]
        words += sentence
    with pytest.MonkeyPatch.context() as patch:
        for name, size in {"PASSAGE_WORDS": 4, "MAX_PASSAGE_WORDS": 6, "MAX_SPAN": 4}.items():
            patch.setattr(passages, name, size)
        patch.setattr(passages, "SECTION_CHARACTERS", 51)
        patch.setattr(passages, "_SECTION_CONTEXT", 40)
        chunks = [text[at : at + chunk] for at in range(0, len(text), chunk)]
        sections = [Section(1, number, 1, *stretch) for number, stretch in enumerate(stretches(chunks))]
        cut = [passage for passage in cut_passages(sections, 3) if passage["sample"] != SEAM]
        tally = prepare(sections, 3)[1][1]
    windows = [w for passage in cut for w in cut_windows(passage, patterns_of(tuple(phrase), None), 3)]
    assert [window.words for window in windows] == [
        words[max(0, at - 3) : at] + words[at + len(phrase) :][:3] for at in expected
    ]
    for window in windows:
        left, match, right = map(words_of, window.as_written())
        assert (left + right, match) == (window.words, phrase)
    assert tally.indexed_words[1].sum() - tally.seam_words[1].sum() == len(words)


def test_regular_forms():
    assert forms_of("city", NOUN) == ["city", "cities"]
    assert forms_of("bake", VERB) == ["bake", "bakes", "baked", "baking"]
    assert forms_of("hop", VERB, ["hopped", "hopping"], {"hope"}) == ["hop", "hops", "hopped", "hopping"]
    assert "seed" not in forms_of("see", VERB, ["saw", "seen"], {"seed"})
    assert {"spilled", "spilt"} <= set(forms_of("spill", VERB, ["spilt"]))


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("", "no words"),
        ("?!", "no words"),
        ("word " * 13, "at most 12 words"),
        ("x" * 10**6, "at most 500 characters"),
        ("make *", "between two words"),
        ("a * * * * * * * b", "too many slots"),
    ],
    ids=range(6),
)
def test_a_phrase_that_cannot_be_searched_for_is_refused(phrase, cause):
    with pytest.raises(InputError, match=cause):
        parse_phrase(phrase)
