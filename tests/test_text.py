import json
import unicodedata
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from xxhash import xxh3_64_hexdigest

from indexer.errors import InputError
from indexer.text import passages
from indexer.text.codes import code_of, decode, term_of
from indexer.text.inflection import NOUN, VERB, forms_of
from indexer.text.passages import SEAM, Section, decoded, own_text, prepare, stretches
from indexer.text.phrases import parse_phrase, patterns_of, spell, unspell
from indexer.text.tokens import tokenise, words_of, words_of_each
from indexer.text.windows import cut_windows
from indexer.text.word_arrays import WordCounts

AWKWARD = [*"ab sS.,!'’\n-+%19é\u0301\u00ad\u00a0\0ßİﬁ中😀", "Mr", "The", "x" * 70]
awkward_text = st.lists(st.sampled_from(AWKWARD), max_size=40).map("".join)
any_text = st.one_of(awkward_text, st.text())
PROSE = [
    *"     ,.|01\n’'",
    ", ",
    ". ",
    "the",
    "The",
    "THE",
    "'s",
    "’s",
    "McCoy",
    "qqq",
    "Qqq",
    "3.14",
    "c++",
    "Ǆ",
    "of " * 9,
]
prose = st.lists(st.sampled_from(PROSE), max_size=150).map("".join)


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


def stored(texts, window=3, chunk=1000):
    """The passages of these documents as the search server gives them back, less the seams; and their tally."""
    cut = [
        (document, stretch)
        for document, text in enumerate(texts)
        for stretch in stretches(text[at : at + chunk] for at in range(0, len(text), chunk))
    ]
    lines, tallies = prepare([Section(1, n, document, *stretch) for n, (document, stretch) in enumerate(cut)], window)
    return [passage for passage in map(json.loads, lines) if passage["sample"] != SEAM], tallies[1]


@contextmanager
def tiny_passages(section=51, context=40):
    with pytest.MonkeyPatch.context() as patch:
        sizes = {"PASSAGE_WORDS": 4, "MAX_PASSAGE_WORDS": 6, "MAX_SPAN": 4}
        for name, size in (sizes | {"SECTION_CHARACTERS": section, "_SECTION_CONTEXT": context}).items():
            patch.setattr(passages, name, size)
        yield


@given(st.lists(st.lists(any_text, min_size=1, max_size=4), max_size=3))
def test_word_counts_equal_a_plain_count(batches):
    total = WordCounts()
    for texts in batches:
        total.add(stored(texts)[1].words)
    words, counts = total.packed()
    plain = Counter(word for texts in batches for text in texts for word in words_of(text))
    assert dict(zip(words.decode().split(), counts, strict=True)) == plain


@settings(max_examples=400)
@given(st.lists(st.one_of(any_text, prose), min_size=1, max_size=4), st.integers(1, 3), st.booleans())
@example(["the " * 80 + "The " + "of " * 26 + "a.b,c, d. e ,f"], 1, False)
@example([".NET's", " a", ", b,", "x" * 70 + "'s|1 0"], 1, True)
def test_the_words_and_the_text_as_written_come_back_exactly(texts, window, tiny):
    # A section's context must hold a word, as its real size does unless 20,000 characters pass without one.
    with tiny_passages(30, max(map(len, texts)) // 2 + 400) if tiny else nullcontext():
        cut, _ = stored(texts, window)
    for number, text in enumerate(texts):
        own = sorted((each for each in cut if each["document"] == number), key=lambda each: each["place"])
        assert "".join(map(own_text, own)) == (text if words_of(text) else "")
        words = [word for each in own for word in " ".join(decoded(each)["sentences"]).split()[: each["length"]]]
        assert words == words_of(text)


@given(st.lists(st.sampled_from(["The", "red", "tape’s", "U.S.", "Éa,", "(x)", "NATO\n"]), min_size=1, max_size=90))
def test_a_document_of_many_sections_comes_back_exactly(pieces):
    with tiny_passages():
        cut, _ = stored([text := " ".join(pieces)], chunk=17)
    assert "".join(map(own_text, cut)) == text


def test_each_word_of_the_vocabulary_is_stored_as_the_code_that_is_searched_for():
    path = Path(passages.__file__).with_name("vocabulary.txt")
    # Every stored corpus depends on this file. To change it, raise MAPPING_VERSION.
    assert xxh3_64_hexdigest(path.read_bytes()) == "fea43939fcbbd391"
    words = path.read_text().split()
    cut, _ = stored(["\n".join(words)])
    codes = [code for passage in cut for code in passage["coded"]]
    assert codes == list(map(term_of, words))
    assert len(set("".join(codes))) == len(words)
    assert decode("".join(codes)).split() == words


def test_no_word_is_taken_for_a_code():
    letters = [letter for letter in map(chr, range(0x20000)) if unicodedata.category(letter)[0] in "LMN"]
    words = words_of(" ".join(letters))
    assert decode("".join(map(code_of, words))).split() == words
    assert term_of("A") != term_of("the") == "A"


@given(
    st.lists(st.sampled_from(["a", "A", "qqé", "qqé,", "zqqé", "c", "a.", "Qqé\n"]), min_size=1, max_size=150),
    st.lists(st.sampled_from(["a", "qqé"]), min_size=1, max_size=4),
    st.integers(1, 400),
)
def test_passages_hold_each_occurrence_once_with_its_whole_window(pieces, phrase, chunk):
    text = " ".join(pieces)
    words, expected = [], []
    for sentence in sentences_of(text):
        expected += [len(words) + at for at in range(len(sentence)) if sentence[at : at + len(phrase)] == phrase]
        words += sentence
    with tiny_passages(101, 80):
        cut, tally = stored([text], chunk=chunk)
    windows = [w for passage in cut for w in cut_windows(passage, patterns_of(tuple(phrase), None), 3)]
    assert [window.words for window in windows] == [
        words[max(0, at - 3) : at] + words[at + len(phrase) :][:3] for at in expected
    ]
    for window in windows:
        left, match, right = map(words_of, window.as_written())
        assert (left + right, match) == (window.words, phrase)
    assert tally.words[1].sum() == len(words)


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
