"""What a corpus shows of phrases and words: their counts and samples of their windows.

For training, all of it can be thinned to what a share of the corpus would show.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.snapshot import Snapshot
from indexer.text.inflection import may_be_verb
from indexer.text.phrases import ANY, Phrase
from indexer.text.windows import Window

WINDOWS = 64
_WORDS_A_SIDE = 10
_ARTICLES = ("the", "a")


@dataclass(frozen=True)
class Sighting:
    occurrences: int
    windows: list[Window]
    apart: int = 0  # occurrences with a word in between, which are not among `occurrences`
    first_replaced: tuple[int, ...] = ()  # the frequencies of the perturbations of the first word
    other_replaced: tuple[int, ...] = ()

    def thinned(self, share: float, seed: str) -> "Sighting":
        if share == 1:
            return self
        chance = np.random.default_rng(xxh3_64_intdigest(seed.encode()))
        occurrences, apart = chance.binomial([self.occurrences, self.apart], share).tolist()
        # The sample is in the order of a hash, so its start is a sample too.
        sampled = occurrences if len(self.windows) <= self.occurrences else occurrences + apart
        first, other = (
            tuple(chance.binomial(np.array(counts, int), share).tolist())
            for counts in (self.first_replaced, self.other_replaced)
        )
        return Sighting(occurrences, self.windows[:sampled], apart, first, other)


def sight_words(snapshot: Snapshot, words: Sequence[str]) -> Iterator[Sighting]:
    counts = snapshot.reader.word_counts(words)
    patterns = snapshot.patterns([(word,) for word in words], exact=True)
    for word, sample in zip(words, snapshot.reader.samples(patterns, _width(snapshot), WINDOWS), strict=True):
        yield Sighting(counts.get(word, 0), sample.windows)


def sight_phrases(snapshot: Snapshot, phrases: Sequence[Phrase]) -> Iterator[Sighting]:
    lexicon, frequencies = snapshot.lexicon(phrases), snapshot.frequencies(phrases)
    pairs = {phrase for phrase in phrases if len(phrase) == 2}
    with_verb = {phrase for phrase in pairs if may_be_verb(phrase[0], lexicon)}
    counts = snapshot.counts(
        [*(_parted(pair, ANY) for pair in pairs), *(_parted(pair, word) for pair in with_verb for word in _ARTICLES)]
    )

    def as_it_occurs(phrase: Phrase) -> Phrase:
        """A verb and its object are often cited with no article, as in "make mistake"."""
        with_article = sum(counts[_parted(phrase, word)] for word in _ARTICLES) if phrase in with_verb else 0
        return _parted(phrase, ANY) if 2 * with_article > frequencies[phrase].occurrences else phrase

    samples = snapshot.samples(list(map(as_it_occurs, phrases)), _width(snapshot), WINDOWS)
    for phrase, (_, sample) in zip(phrases, samples, strict=True):
        own = frequencies[phrase]
        yield Sighting(
            own.occurrences,
            sample.windows,
            counts[_parted(phrase, ANY)] if phrase in pairs else 0,
            tuple(each.frequency for each in own.perturbations if each.words[0] != phrase[0]),
            tuple(each.frequency for each in own.perturbations if each.words[0] == phrase[0]),
        )


def _parted(pair: Phrase, word: str) -> Phrase:
    return pair[0], word, pair[1]


def _width(snapshot: Snapshot) -> int:
    return min(_WORDS_A_SIDE, snapshot.corpus.window)
