"""Signs of an idiom that need no model of sentences, and so can be had for every candidate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from indexer.ngrams.counts import LONGEST, Lemmas, Ngrams
from indexer.ngrams.samples import SIDE, Samples
from indexer.tallies.packing import Integers
from scorer.arithmetic import unit
from scorer.discovering.candidates import Candidates, Numbers
from scorer.discovering.vocabulary import Vocabulary
from scorer.encoder.topics import Topics

_SUBSTITUTES = 8
_SUBSTITUTES_AMONG = 10_000
# Smooth inverse frequency (Arora et al. 2017): a word with this share of the corpus weighs one half.
_HALF_WEIGHT = 3e-4
_DOUBTFUL_COUNT = 8
_AT_ONCE = 2_000


@dataclass(frozen=True)
class Signals:
    """Each has a value for each candidate."""

    fixedness: Numbers  # in bits: how much rarer it is with a like word in the place of one of its own
    strangeness: Numbers  # how far its contexts fall short of its most telling word's usual ones
    at_home: Numbers  # how well they fit the word that they fit best


def promise(found: Candidates, signals: Signals, spread: Numbers) -> Numbers:
    """How like an idiom each looks among the others. The weights were set by reading the list, and not fitted."""
    trust = np.sqrt(found.counts / (found.counts + _DOUBTFUL_COUNT))  # a few windows are easily strange by chance
    return (
        trust * (_standard(signals.strangeness) - _standard(signals.at_home))
        + 0.7 * _standard(signals.fixedness)
        + 0.3 * _standard(found.association)
        + 0.3 * _standard(spread)  # a technical term comes in bursts
        + 0.2 * _standard(np.log(found.counts))
    )


def echo(others: Sequence[set[int]]) -> float:
    """How many content words two windows share, on average. A slogan's share many."""
    counts = Counter(lemma for window in others for lemma in window).values()
    return sum(count * (count - 1) for count in counts) / max(len(others) * (len(others) - 1), 1)


def _standard(values: Numbers) -> Numbers:
    return ((values - values.mean()) / (values.std() + 1e-9)).clip(-3, 3)


class Meanings:
    """A vector for each content lemma, from the encoder's table of words."""

    def __init__(self, vocabulary: Vocabulary, ngrams: Ngrams, topics: Topics) -> None:
        self._vocabulary, self._ngrams, self._content = vocabulary, ngrams, vocabulary.content
        self._frequencies = ngrams.count(np.arange(len(vocabulary.lemmas))[:, None])
        self._vectors = np.array([topics.of([lemma]) for lemma in vocabulary.lemmas]) * self._content[:, None]
        shares = self._frequencies / ngrams.words
        self._weights = (self._content * _HALF_WEIGHT / (_HALF_WEIGHT + shares)).astype(np.float32)
        usual = shares * self._weights
        self._background = (usual @ self._vectors / (usual.sum() or 1)).astype(np.float32)

    def signals(self, found: Candidates, samples: Samples, places: Integers) -> Signals:
        """Of the candidates at these places. `samples` are of all the candidates, and then of their words."""
        words = found.words(self._vocabulary)
        directions, usual = np.zeros_like(self._vectors), np.zeros(len(self._vectors))
        for some in _batches(np.arange(len(words))):
            # A word's direction comes from half its windows. It is measured on the others, which noise cannot flatter.
            one, other = self._contexts(samples, len(found.keys) + some, np.ones_like(some))
            directions[words[some]] = unit(unit(one) + self._vectors[words[some]])
            usual[words[some]] = (other * directions[words[some]]).sum(axis=1)
        parts = []
        for some in _batches(places):
            lemmas = found.lemmas[some]
            one, other = self._contexts(samples, some, found[some].lengths)
            fit = np.einsum("nwd,nd->nw", directions[lemmas], one + other) / 2
            parts.append(np.where(self._content[lemmas], [usual[lemmas] - fit, fit], -np.inf).max(axis=2))
        return Signals(self._fixedness(found[places], words), *np.concatenate(parts, axis=1))

    def _contexts(self, samples: Samples, places: Integers, lengths: Integers) -> tuple[Numbers, Numbers]:
        """What each n-gram's even windows are about, and its odd ones, less what the whole corpus is."""
        sizes = samples.sizes[places]
        owners = np.arange(len(places)).repeat(sizes)
        serial = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
        lemmas = self._vocabulary.lemmas_at(samples.windows[samples.starts[places][owners] + serial])
        weights = self._weights[lemmas]
        weights[:, SIDE : SIDE + LONGEST] *= np.arange(LONGEST) >= lengths[owners, None]
        rows, columns = np.nonzero(weights)
        cells = (2 * owners + serial % 2)[rows], lemmas[rows, columns]
        bags = csr_array((weights[rows, columns], cells), shape=(2 * len(places), len(self._vectors)))
        totals = bags.sum(axis=1)[:, None]
        means = (bags @ self._vectors - totals * self._background) / (totals + 1)
        return means[::2], means[1::2]

    def _fixedness(self, found: Candidates, words: Lemmas) -> Numbers:
        """After Fazly and Stevenson (2006): the mean over its content words."""
        pool = np.flatnonzero(self._content)[:_SUBSTITUTES_AMONG]
        vectors, taken = self._vectors[pool].T, min(_SUBSTITUTES + 1, len(pool))
        substitutes = np.zeros((len(self._vectors), taken), np.uint16)
        for some in _batches(words):
            substitutes[some] = pool[np.argpartition(-(self._vectors[some] @ vectors), taken - 1)[:, :taken]]
        bits = np.zeros(found.lemmas.shape)
        content = self._content[found.lemmas]
        for place in range(LONGEST):
            rows = np.flatnonzero(content[:, place])
            word = found.lemmas[rows, place]
            variants = found.lemmas[rows, None].repeat(taken, axis=1)
            variants[..., place] = substitutes[word]
            others = substitutes[word] != word[:, None]
            seen = (self._ngrams.count(variants) * others).sum(axis=1)
            expected = (self._frequencies[substitutes[word]] * others).sum(axis=1) / self._frequencies[word]
            counts = found.counts[rows]
            bits[rows, place] = np.log2((counts * expected.clip(max=_SUBSTITUTES) + 1) / (seen + self._ngrams.fewest))
        return bits.sum(axis=1) / content.sum(axis=1)


def _batches(numbers: Integers) -> list[Integers]:
    return np.array_split(numbers, 1 + len(numbers) // _AT_ONCE)
