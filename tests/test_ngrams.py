"""The coded text, its n-grams and their samples agree with a plain reading."""

import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.ngrams import coding, counts
from indexer.ngrams.coding import MARK_BITS, CodedText
from indexer.ngrams.counts import count_ngrams, lemmas_in
from indexer.ngrams.samples import SIDE, sample_windows

WORDS = ["red", "tape", "hot", "café"]
SAME = np.arange(len(WORDS) + 1, dtype=np.uint16)

clauses = st.lists(st.sampled_from([*WORDS, "rare"]), min_size=1, max_size=6).map(tuple)
sentences = st.lists(clauses, min_size=1, max_size=2)


def coded(texts, forms=WORDS):
    text = CodedText(io.BytesIO(), forms)
    text.fill(iter(texts), 1_000_000)
    return text


@settings(max_examples=40)
@given(st.lists(sentences, min_size=1, max_size=12), st.integers(1, 3), st.sampled_from([2, 1000]))
def test_counts_and_windows(corpus, fewest, held):
    different = {}
    for sentence in corpus:
        different.setdefault(sum(sentence, ()), sentence)
    expected = Counter(
        tuple(WORDS.index(word) + 1 for word in run)
        for sentence in different.values()
        for clause in sentence
        for start in range(len(clause))
        for end in range(start + 1, min(start + 4, len(clause)) + 1)
        if "rare" not in (run := clause[start:end])
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coding, "_TEXTS_AT_ONCE", held)
        patch.setattr(coding, "_CHUNK_WORDS", held)
        patch.setattr(counts, "KEYS_HELD", held)
        text = coded(((0, n), ", ".join(map(" ".join, sentence)) + ".") for n, sentence in enumerate(corpus))
        ngrams = count_ngrams(text, SAME, fewest)
    runs = [tuple(filter(None, row)) for row in lemmas_in(ngrams.keys).tolist()]
    found = {run: count for run, count in zip(runs, ngrams.counts.tolist(), strict=True) if count}
    assert found == {run: count for run, count in expected.items() if count >= fewest or len(run) == 1}
    assert text.documents == len(different)

    samples = sample_windows(text, SAME, ngrams.keys[::-1].copy(), np.ones(len(runs)))
    for number, run in enumerate(reversed(runs)):
        assert (samples.of(number)[:, SIDE : SIDE + len(run)] >> MARK_BITS).tolist() == [list(run)] * expected[run]


def test_marks_say_how_a_word_was_written():
    written = "MR. ÉCO: it's long-term - <b>so"
    (codes,) = coded([((0, 0), written)], []).chunks()
    assert codes.tolist() == [
        coding.CAPITAL | coding.OPENS_DOCUMENT | coding.OPENS_SENTENCE,
        coding.CAPITAL | coding.AFTER_PUNCTUATION,
        coding.AFTER_COLON | coding.AFTER_PUNCTUATION,
        0,
        0,
        coding.AFTER_HYPHEN,
        *[coding.AFTER_MARKUP | coding.AFTER_PUNCTUATION] * 2,
    ]
