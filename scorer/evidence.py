"""What the stores know of a phrase in its scenario.

A method asks one `Evidence` for what it needs. The first to be asked for each kind of evidence fetches it
for its whole batch, so a method reads as if it scored one phrase, and pays only for what it uses.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from indexer.concordance import Line, lines
from indexer.corpus.reader import Sample
from indexer.lexical.kb import Candidate
from indexer.perturbations import Frequencies, Perturbation
from indexer.snapshot import Snapshot
from indexer.text.inflection import Lexicon
from indexer.text.phrases import Phrase, opens, patterns_of, spell
from indexer.text.tokens import words_of, words_of_each
from indexer.text.windows import Window
from scorer.bags import Bags, Vocabulary
from scorer.lemmatising import lemmatised
from scorer.method import Method
from scorer.parameters import Parameters
from scorer.similarity import Floats

# How many passages the search server offers for a scenario, for each window that must be chosen.
_PASSAGES_A_WINDOW = 10

Fetched = TypeVar("Fetched")


class NoEvidenceError(Exception):
    """Raised by a method to give a null score. The message is the reason."""


@dataclass(frozen=True)
class Pool:
    """The windows that a phrase's contexts are made from: a uniform sample, then any retrieved for the scenario."""

    windows: list[Window]
    bags: Bags
    sampled: int  # how many are the sample
    stands_for: Floats  # for each, how many of the corpus's windows it stands for


class Batch:
    """Each kind of evidence adds its words to the vocabulary, so that their vectors are fetched together."""

    def __init__(
        self, snapshot: Snapshot, rows: Sequence[tuple[Phrase, str | None]], method: Method, parameters: Parameters
    ) -> None:
        self.snapshot, self.rows, self.method, self.parameters = snapshot, rows, method, parameters
        self.phrases = list(dict.fromkeys(phrase for phrase, _ in rows))
        self.scenarios = words_of_each([scenario or "" for _, scenario in rows])
        self.vocabulary = Vocabulary(snapshot)
        self.vocabulary.bags([*self.phrases, *self.scenarios])
        self.fetched: dict[object, object] = {}
        self._sampled: dict[Phrase, Bags] = {}
        # Only the batch's own phrases keep their windows' text.
        self._samples = dict.fromkeys(self.phrases, Sample([], complete=True, occurrences=0))

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.snapshot.lexicon(self.phrases)

    @cached_property
    def scenario_words(self) -> list[list[str]]:
        rests = []
        for (phrase, _), words in zip(self.rows, self.scenarios, strict=True):
            taken = {
                start + offset
                for pattern in patterns_of(phrase, self.lexicon)
                for start in range(len(words))
                if opens(pattern, words[start : start + len(pattern)])
                for offset in range(len(pattern))
            }
            rests.append([word for position, word in enumerate(words) if position not in taken])
        return rests

    @cached_property
    def frequencies(self) -> Mapping[Phrase, Frequencies]:
        found = self.snapshot.frequencies(self.phrases, self._count_by_sampling if self.method.uses_windows else None)
        self.vocabulary.bags(each.words for own in found.values() for each in own.perturbations)
        return found

    def most_frequent(self, phrase: Phrase) -> list[Perturbation]:
        ranked = self.frequencies[phrase].perturbations[: self.parameters.perturbations]
        return [perturbation for perturbation in ranked if perturbation.frequency]

    @cached_property
    def sampled(self) -> Mapping[Phrase, Bags]:
        """The sampled windows of each phrase that occurs, and of its most frequent perturbations."""
        occurring = [phrase for phrase in self.phrases if self.frequencies[phrase].occurrences]
        wanted = [*occurring, *(each.words for phrase in occurring for each in self.most_frequent(phrase))]
        self._sample([phrase for phrase in dict.fromkeys(wanted) if phrase not in self._sampled])
        return self._sampled

    def _sample(self, phrases: Sequence[Phrase]) -> dict[Phrase, int]:
        """Returns the counts of those that are so rare that their sample tells."""
        counts = {}
        for phrase, sample in self.snapshot.samples(phrases, self.parameters.window, self.parameters.max_windows):
            self._sampled[phrase] = self._bags(sample.windows)
            if phrase in self._samples:
                self._samples[phrase] = sample
            if sample.occurrences is not None:
                counts[phrase] = sample.occurrences
        return counts

    def _count_by_sampling(self, phrases: Sequence[Phrase]) -> dict[Phrase, int]:
        """Most perturbations are rare, so one search gives both their windows and their count."""
        counts = self._sample(phrases)
        return counts | self.snapshot.counts([phrase for phrase in phrases if phrase not in counts])

    @cached_property
    def pools(self) -> list[Pool]:
        sampled = self.sampled
        # A sample that holds every window needs no retrieval.
        wanted = [
            (phrase, [] if self._samples[phrase].complete else words)
            for (phrase, _), words in zip(self.rows, self.scenario_words, strict=True)
        ]
        passages = _PASSAGES_A_WINDOW * self.parameters.min_windows
        retrieved = self.snapshot.windows_like(wanted, self.parameters.window, passages)
        return [
            self._pool(phrase, sampled.get(phrase) or self._bags([]), found)
            for (phrase, _), found in zip(wanted, retrieved, strict=True)
        ]

    def _pool(self, phrase: Phrase, bags: Bags, found: list[Window]) -> Pool:
        sample = self._samples[phrase]
        if sample.complete:
            return Pool(sample.windows, bags, len(bags), np.ones(len(bags)))
        # A retrieved window stands for itself alone, and the rest of the sample for all the others.
        retrieved = {window.context: window for window in found}
        others = max(self.frequencies[phrase].occurrences - len(retrieved), 0)
        in_both = np.array([retrieved.pop(window.context, None) is not None for window in sample.windows])
        each = max(others / max(int((~in_both).sum()), 1), 1)
        added = list(retrieved.values())
        stands_for = np.concatenate([np.where(in_both, 1.0, each), np.ones(len(added))])
        return Pool(sample.windows + added, bags + self._bags(added), len(bags), stands_for)

    @cached_property
    def candidates(self) -> Mapping[Phrase, list[Candidate]]:
        found = self.snapshot.candidates(self.phrases)
        self.vocabulary.bags(candidate.words for own in found.values() for candidate in own)
        return found

    def _bags(self, windows: Sequence[Window]) -> Bags:
        return self.vocabulary.bags(window.words for window in windows)


class Evidence:
    """One phrase in one scenario."""

    def __init__(self, batch: Batch, row: int) -> None:
        self._batch, self.row = batch, row
        self.words, self.scenario = batch.rows[row]
        self.phrase = spell(self.words)
        self.vocabulary = batch.vocabulary

    @property
    def lemmatised(self) -> str:
        """A spelling that the phrase shares with all its inflections."""
        return lemmatised(self.words, self._batch.lexicon)

    @property
    def whole_scenario(self) -> list[str]:
        return self._batch.scenarios[self.row]

    @property
    def scenario_words(self) -> list[str]:
        """The scenario's words, less the phrase wherever it stands in it."""
        return self._batch.scenario_words[self.row]

    @property
    def occurrences(self) -> int:
        return self._batch.frequencies[self.words].occurrences

    @property
    def perturbations(self) -> list[Perturbation]:
        """The most frequent of those that occur. If none does, there is no score."""
        if most_frequent := self._batch.most_frequent(self.words):
            return most_frequent
        raise NoEvidenceError(f"none of the phrase's {len(self.all_perturbations)} perturbations occurs in the corpus")

    @property
    def all_perturbations(self) -> list[Perturbation]:
        """The most frequent first, whether or not they occur. If there is none, there is no score."""
        if every := self._batch.frequencies[self.words].perturbations:
            return every
        raise NoEvidenceError("WordNet has no synonym for any word of the phrase")

    @property
    def pool(self) -> Pool:
        """The phrase's windows. If it has none, there is no score."""
        if not self.occurrences:
            raise NoEvidenceError("the phrase does not occur in the corpus")
        return self._batch.pools[self.row]

    @property
    def windows(self) -> list[list[str]]:
        """The words around the phrase, in a uniform sample of its occurrences."""
        return [window.words for window in self.pool.windows[: self.pool.sampled]]

    def vectors(self, texts: Iterable[str | Sequence[str]]) -> Floats:
        """For each string, or list of the tokeniser's words, the mean of their vectors; zeros if none has one."""
        texts = [texts] if isinstance(texts, str) else texts
        return self.vocabulary.embeddings(self.vocabulary.bags(words_of(t) if isinstance(t, str) else t for t in texts))

    def windows_of(self, perturbation: Perturbation) -> Bags:
        return self._batch.sampled[perturbation.words]

    @property
    def candidates(self) -> list[Candidate]:
        return self._batch.candidates[self.words]

    def for_batch(self, fetch: Callable[[Batch], Fetched]) -> Fetched:
        """What `fetch` gives for this row's whole batch. It is called once, by the first row to ask."""
        if fetch not in self._batch.fetched:
            self._batch.fetched[fetch] = fetch(self._batch)
        return cast("Fetched", self._batch.fetched[fetch])

    def lines(self, ranked: Sequence[tuple[Window, float | None]]) -> list[Line]:
        """Windows as they were written, with their documents."""
        return lines(self._batch.snapshot, ranked)
