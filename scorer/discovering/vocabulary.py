"""The lemmas by which a corpus's n-grams are counted."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from indexer.ngrams.coding import MARK_BITS, CodedText, Codes
from indexer.ngrams.counts import LEMMAS, Lemmas
from indexer.snapshot import Snapshot
from indexer.text.function_words import POSSESSIVES, REFLEXIVES, STOP_WORDS
from indexer.text.inflection import VERB, Lexicon, lemma_of, may_be_verb

OWNER, ONESELF = "one's", "oneself"
_CLASSES = {"an": "a"} | dict.fromkeys(POSSESSIVES - {"whose"}, OWNER) | dict.fromkeys(REFLEXIVES, ONESELF)
FUNCTION_LEMMAS = STOP_WORDS | {OWNER}
NUMERALS = frozenset(
    "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred".split()  # noqa: SIM905
)
# Where not all lemmas can be counted, rare surnames give way to the rare words that idioms keep alive.
_LOWER_CASE_WEIGHT = 10


@dataclass(frozen=True)
class Vocabulary:
    forms: list[str]
    lemmas: list[str]  # the commonest first, after "", which stands for numbers, initials and the rarest words
    lemma_of: Lemmas  # by form
    lexicon: Lexicon

    @classmethod
    def of(cls, text: CodedText, snapshot: Snapshot) -> "Vocabulary":
        lexicon = snapshot.lexicon([(form,) for form in text.forms])
        found = [_lemma(form, lexicon) for form in text.forms]
        weights: dict[str, int] = {}
        by_form = (text.frequencies + _LOWER_CASE_WEIGHT * text.lower_case).tolist()
        for lemma, weight in zip(found, by_form, strict=True):
            weights[lemma] = weights.get(lemma, 0) + weight
        lemmas = sorted(weights, key=lambda lemma: (bool(lemma), -weights[lemma], lemma))[:LEMMAS]
        numbers = {lemma: number for number, lemma in enumerate(lemmas)}
        # A small corpus may have "kicked" and not "kick".
        lexicon = snapshot.lexicon([(word,) for word in (*text.forms, *lemmas)])
        return cls(text.forms, lemmas, np.array([numbers.get(lemma, 0) for lemma in found], np.uint16), lexicon)

    def among(self, words: Collection[str]) -> NDArray[np.bool_]:
        """For each lemma, whether it is one of these."""
        return np.array([lemma in words for lemma in self.lemmas])

    @property
    def content(self) -> NDArray[np.bool_]:
        return ~self.among(FUNCTION_LEMMAS | {""})

    def lemmas_at(self, codes: Codes) -> Lemmas:
        return self.lemma_of.take(codes >> MARK_BITS)


def _lemma(form: str, lexicon: Lexicon) -> str:
    if form in _CLASSES:
        return _CLASSES[form]
    if any(map(str.isdigit, form)) or (len(form) == 1 and form.isascii() and form not in STOP_WORDS):
        return ""
    # WordNet has "winding" as an adjective too, which must not part "winding down" from "wind down".
    participle = form.endswith(("ing", "ed")) and may_be_verb(form, lexicon)
    return lemma_of(form, lexicon, VERB if participle else None)
