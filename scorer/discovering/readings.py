"""How a model reads a sample of each phrase's sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from indexer import Index
from indexer.corpus.occurrences import in_sentences
from indexer.errors import InputError
from indexer.lexical.kb import WORDNET
from indexer.progress import progress_bar
from indexer.text.locating import Excerpt
from indexer.text.phrases import Phrase, spell
from scorer.methods import AnyMethod
from scorer.scoring import Scorer

_PHRASES_AT_ONCE = 500
_WORDS_A_SIDE = 20
# A sentence shorter than this seldom shows what the phrase means.
_TELLING_CHARACTERS = 60


@dataclass
class Readings:
    sentences: list[Excerpt] = field(default_factory=list)
    chances: list[dict[str, float]] = field(default_factory=list)  # of each reading, in each sentence

    def mean(self, reading: str) -> float:
        return float(np.mean([each[reading] for each in self.chances]))

    @property
    def variation(self) -> float | None:
        scores = [each["literal"] for each in self.chances]
        return round(float(np.std(scores, ddof=1)), 4) if len(scores) > 1 else None

    def example(self, reading: str) -> str:
        """The sentence in which this reading is plainest."""
        merits = [
            (each[reading] > 0.5, len(sentence) >= _TELLING_CHARACTERS, each[reading])
            for sentence, each in zip(self.sentences, self.chances, strict=True)
        ]
        return " ".join(self.sentences[merits.index(max(merits))].split())


class Judge:
    """It reads each sentence once, however often a larger sample is asked for."""

    def __init__(self, index: Index, method: AnyMethod, corpus: str | None, options: dict[str, Any]) -> None:
        if "kbs" in options:
            raise InputError("discover reads only the corpus and WordNet, so it takes no KBs.")
        self._scorer = Scorer(index, method, corpus=corpus, kbs=[WORDNET], run=None, **options)
        # This fails, if anything will, before the corpus is read.
        trial = self._scorer.score("red tape", "The plan was held up by red tape.")
        if trial.chances is None:
            raise InputError(f"The method {trial.method} cannot tell idioms from names. Use skim or blend.")
        self.setup, self._scorer.corpus = trial.setup, trial.corpus
        self.readings: dict[Phrase, Readings] = {}

    def read(self, phrases: Sequence[Phrase], sentences: int) -> None:
        """Have so many different sentences of each phrase read, or all that there are."""
        with progress_bar(f"Scoring {sentences} uses of each", total=len(phrases), unit=" phrases") as bar:
            for start in range(0, len(phrases), _PHRASES_AT_ONCE):
                some = phrases[start : start + _PHRASES_AT_ONCE]
                new = self._unread(some, sentences)
                results = self._scorer.score_many((spell(phrase), sentence) for phrase, sentence in new)
                for (phrase, sentence), result in zip(new, results, strict=True):
                    if result.chances:
                        own = self.readings.setdefault(phrase, Readings())
                        own.sentences.append(sentence)
                        own.chances.append(result.chances)
                bar.update(len(some))

    def _unread(self, phrases: Sequence[Phrase], sentences: int) -> list[tuple[Phrase, Excerpt]]:
        # A smaller sample is the start of a larger one.
        with self._scorer.index.snapshot(self._scorer.corpus) as snapshot:
            width = min(_WORDS_A_SIDE, snapshot.corpus.window)
            new = [
                (phrase, window)
                for phrase, sample in snapshot.samples(phrases, width, sentences)
                for window in islice(sample.windows, len(self.readings.get(phrase, Readings()).sentences), None)
            ]
            occurrences = in_sentences(snapshot.reader, (window for _, window in new), width)
            return [(phrase, each.sentence) for (phrase, _), each in zip(new, occurrences, strict=True)]
