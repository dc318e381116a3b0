"""The n-grams that have the shape of an expression, and whose words keep company more than chance would have it."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.ngrams.counts import LONGEST, PLACE_VALUES, Lemmas, Ngrams, lemmas_in
from indexer.tallies.packing import Integers
from indexer.text.function_words import PREPOSITIONS
from indexer.text.inflection import UNKNOWN, VERB, may_be_verb
from scorer.discovering.vocabulary import NUMERALS, ONESELF, OWNER, Vocabulary

Numbers = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

# Their windows are held in memory.
MOST_CANDIDATES = 300_000

DETERMINING = {"a", "the", "no", OWNER}
# The function words that an expression may open with, hold and close with. It never opens with an article.
_OPENERS = PREPOSITIONS | {"no", "all", "so"}
_LIGHT_VERBS = {"have", "do"}
_INSIDE = _OPENERS | DETERMINING | {"'s", ONESELF, "and", "or", "it", "than", "too", "other", "more"}
_CLOSERS = {ONESELF, "all", "again"}
_PARTICLES = {"up", "down", "out", "off", "away"}
# These follow nouns as readily as verbs: "impact on".
_WEAK_PARTICLES = {"over", "around", "through", "along", "about", "on", "in"}

# A closing preposition belongs to an expression that it follows this often, as in "shed light on".
_GOVERNED = 0.6
# The least association, as a share of the most that a corpus of its size allows: 3 bits in 100 million words.
_ASSOCIATED = 1 / 9


@dataclass(frozen=True)
class Candidates:
    keys: Integers  # rising
    lemmas: Lemmas  # a row of four for each
    counts: Integers
    association: Numbers
    verbal: Flags  # its first word may be a verb

    def __getitem__(self, chosen: Flags | Integers) -> "Candidates":
        return Candidates(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @property
    def lengths(self) -> Integers:
        return np.count_nonzero(self.lemmas, axis=1)

    @property
    def last(self) -> Lemmas:
        return self.lemmas[np.arange(len(self.lemmas)), self.lengths - 1]

    @property
    def strength(self) -> Numbers:
        """Association alone would favour the rare, and with more weight on frequency "two years" would lead."""
        return self.association * np.cbrt(self.counts)

    def words(self, vocabulary: Vocabulary) -> Lemmas:
        """All their content lemmas, rising."""
        return np.unique(self.lemmas[vocabulary.content[self.lemmas]])


def find_candidates(ngrams: Ngrams, vocabulary: Vocabulary, fewest: int) -> Candidates:
    kept = (ngrams.counts >= fewest) & (ngrams.keys % PLACE_VALUES[0] > 0)
    keys, counts = ngrams.keys[kept], ngrams.counts[kept]
    lemmas = lemmas_in(keys)
    found = Candidates(keys, lemmas, counts, np.zeros(len(keys)), _verbs(vocabulary)[lemmas[:, 0]])
    found = found[_well_formed(found, ngrams, vocabulary)]
    found.association[:] = _association(found, ngrams)
    found = found[found.association >= _ASSOCIATED * np.log2(ngrams.words)]
    return found[np.sort(np.argsort(-found.association * np.log(found.counts), kind="stable")[:MOST_CANDIDATES])]


def stretch(lemmas: Lemmas, starts: Integers | int, ends: Integers | int) -> Lemmas:
    """Of each row, the part between these columns."""
    columns = np.reshape(starts, (-1, 1)) + np.arange(LONGEST)
    moved = np.take_along_axis(lemmas, np.broadcast_to(columns.clip(max=LONGEST - 1), lemmas.shape), axis=1)
    return moved * (columns < np.reshape(ends, (-1, 1)))


def _verbs(vocabulary: Vocabulary) -> Flags:
    return np.array([may_be_verb(lemma, vocabulary.lexicon) for lemma in vocabulary.lemmas])


def _association(found: Candidates, ngrams: Ngrams) -> Numbers:
    """Pointwise mutual information, in bits, across the weakest joint: log2(f(ab) N / f(a) f(b))."""
    weakest = np.zeros(len(found.keys))
    for joint in range(1, LONGEST):
        parts = ngrams.count(stretch(found.lemmas, 0, joint)) * ngrams.count(stretch(found.lemmas, joint, LONGEST))
        weakest = np.maximum(weakest, parts)
    return np.log2(found.counts * float(ngrams.words) / weakest)


def _well_formed(found: Candidates, ngrams: Ngrams, vocabulary: Vocabulary) -> Flags:
    among, content, lemmas, lengths = vocabulary.among, vocabulary.content, found.lemmas, found.lengths
    first, second, last = lemmas[:, 0], lemmas[:, 1], found.last
    usually_verbs = np.array([vocabulary.lexicon.get(each, UNKNOWN).share[VERB] > 0.5 for each in vocabulary.lemmas])
    infinitive = among({"to"})[first] & np.where(lengths == 2, usually_verbs[second], _verbs(vocabulary)[second])
    opens = (content & ~among(NUMERALS) | among(_OPENERS))[first] & ~infinitive
    opens |= among(_LIGHT_VERBS)[first] & among(DETERMINING)[second]

    inside = (content | among(_INSIDE))[lemmas] | (np.arange(LONGEST) >= lengths[:, None] - 1)
    # After a function word, 's is "is" or "us".
    inside[:, 1:] &= ~among({"'s"})[lemmas[:, 1:]] | content[lemmas[:, :-1]]
    inside[:, 1:] &= ~(among({OWNER})[lemmas[:, 1:]] & among({"and", "or"})[lemmas[:, :-1]])

    governed = found.counts >= _GOVERNED * ngrams.count(stretch(lemmas, 0, lengths - 1))
    governs = (lengths > 2) & (found.verbal | among(PREPOSITIONS)[first])
    phrasal = among(_PARTICLES)[last] & found.verbal | among(_WEAK_PARTICLES)[last] & usually_verbs[first]
    closes = (
        (content | among(_CLOSERS))[last]
        | phrasal & ((lengths == 2) | among({"it", ONESELF})[second])
        | among(PREPOSITIONS)[last] & governs & governed
    )
    return opens & inside[:, 1:].all(axis=1) & closes & content[lemmas].any(axis=1)
