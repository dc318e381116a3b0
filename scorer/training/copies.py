"""Rows that no one rated, which keep the network from learning the accidents of the rated sets."""

from collections.abc import Iterator

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.text.locating import Text, locate
from indexer.text.phrases import spell, split_phrases
from scorer.scoring import Scorer

Pair = tuple[str, str | None]

_SHORT_WORDS = 7
_FILLERS = (
    "We can come back to this later on.",
    "There is not much else to add here.",
    "This came up again the other day.",
    "It was mentioned once or twice, I think.",
    "Some of them had heard about it already.",
    "Well, there it is, for what it may be worth.",
    "They went over it at some length.",
    "Nobody had anything further to say.",
    "Here is one more example of the same kind.",
    "You may have noticed this yourself.",
)
_LOWER_CASE_SHARE, _QUERY_SHARE = 0.15, 0.3
_NAMES_TRIED, _NAMES = 1_200, 300


def row_hash(pair: Pair) -> int:
    """An order of rows that has nothing to do with their file's."""
    return xxh3_64_intdigest(f"{pair[0]}\t{pair[1] or ''}".encode())


def padded(phrase: str, scenario: str) -> Iterator[str]:
    """Short scenarios happen to be rated as more literal."""
    if len(scenario.split()) <= _SHORT_WORDS:
        chance = np.random.default_rng(row_hash((phrase, scenario)))
        before, *after = chance.choice(_FILLERS, 3, replace=False)
        yield " ".join([*[before] * chance.integers(2), f"{scenario.rstrip('. ')}.", *after[: chance.integers(1, 3)]])


def without_capitals(phrase: str, scenario: str, *, name: bool) -> Iterator[str]:
    """A name must not be known by its capitals alone, nor a search query be taken for a name."""
    chance = np.random.default_rng(row_hash((scenario, phrase)))
    if name or chance.random() < _LOWER_CASE_SHARE:
        yield scenario.lower()
    text = Text.of(scenario)
    if chance.random() < _QUERY_SHARE and (place := locate(split_phrases([phrase])[0], text, {})):
        before, after = int(chance.integers(2)), int(chance.integers(1, 4))
        yield spell(text.words[max(min(place.positions) - before, 0) : max(place.positions) + 1 + after])


def plain_names(scorer: Scorer) -> Iterator[Pair]:
    """WordNet's people and places, where the corpus has them. The rated sets' names are all idioms reused."""
    with scorer.index.snapshot(scorer.corpus) as snapshot:
        phrases = split_phrases(snapshot.wordnet_names(_NAMES_TRIED))
        samples = snapshot.samples(phrases, snapshot.corpus.window, 1)
        found = [(spell(phrase), window.as_written()) for phrase, sample in samples for window in sample.windows]
    for number, (phrase, written) in enumerate([each for each in found if each[1][1].istitle()][:_NAMES]):
        yield phrase, "".join(written)
        if number % 4 == 0:
            yield phrase, "".join(written).lower()
        if number % 4 == 1:
            yield phrase, None
