"""What the stores know of a phrase in its scenario.

A method asks one `Evidence` for what it needs. The first to be asked for each kind of evidence fetches it
for its whole batch, so a method reads as if it scored one phrase, and pays only for what it uses.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np

from indexer.concordance import Line, lines
from indexer.derived.perturbations import Frequencies, Perturbation
from indexer.derived.profiles import KeptSample
from indexer.lexical.kb import Candidate
from indexer.snapshot import Snapshot
from indexer.text.inflection import Lexicon
from indexer.text.phrases import Phrase, opens, patterns_of, spell
from indexer.text.tokens import words_of, words_of_each
from indexer.text.windows import Window
from scorer.arithmetic import Floats
from scorer.contexts.bags import Vocabulary
from scorer.lemmatising import lemmatised
from scorer.method import Method
from scorer.parameters import Parameters

# How many passages the search server offers for a scenario, for each window that must be chosen.
_PASSAGES_A_WINDOW = 10
# A phrase that occurs no more often than this has all its windows kept, so that no scenario needs a search.
_MOST_KEPT = 500

Fetched = TypeVar("Fetched")


class NoEvidenceError(Exception):
    """Raised by a method to give a null score. The message is the reason."""


@dataclass(frozen=True)
class Pool:
    """The windows that a phrase's contexts are made from: those kept, then any retrieved for the scenario."""

    kept: KeptSample
    sampled: int  # the first so many are the uniform sample
    retrieved: list[Window]
    stands_for: Floats  # for each window, how many of the corpus's it stands for


class _Lazy(cached_property[Fetched]):
    """Python 3.11 has one lock for a property of all instances, which would make threads' batches take turns."""

    def __init__(self, fetch: Callable[[Any], Fetched]) -> None:
        super().__init__(fetch)
        self.lock = nullcontext()


class Batch:
    """Rows that are scored together, by one thread. Nothing is worked out or fetched until it is asked for."""

    def __init__(
        self, snapshot: Snapshot, rows: Sequence[tuple[Phrase, str | None]], method: Method, parameters: Parameters
    ) -> None:
        self.snapshot, self.rows, self.method, self.parameters = snapshot, rows, method, parameters
        self.phrases = list(dict.fromkeys(phrase for phrase, _ in rows))
        self.most_kept = max(parameters.max_windows, _MOST_KEPT if method.uses_scenario and method.uses_windows else 0)
        self.fetched: dict[object, object] = {}

    @_Lazy
    def scenarios(self) -> list[list[str]]:
        return words_of_each([scenario or "" for _, scenario in self.rows])

    @_Lazy
    def vocabulary(self) -> Vocabulary:
        """Evidence adds its words to this as it comes, so that their vectors are fetched together."""
        vocabulary = Vocabulary(self.snapshot)
        vocabulary.bags([*self.phrases, *self.scenarios])
        return vocabulary

    @_Lazy
    def lexicon(self) -> Lexicon:
        return self.snapshot.lexicon(self.phrases)

    @_Lazy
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

    @_Lazy
    def frequencies(self) -> Mapping[Phrase, Frequencies]:
        if self.method.uses_windows:
            return self.snapshot.frequencies(self.phrases, self._count_by_sampling)
        # A method that reads no windows of the perturbations may embed their words.
        found = self.snapshot.frequencies(self.phrases)
        self.vocabulary.bags(each.words for own in found.values() for each in own.perturbations)
        return found

    def _count_by_sampling(self, phrases: Sequence[Phrase]) -> dict[Phrase, int]:
        """One search gives both the windows and the count, for little more than the count alone would cost."""
        own = set(self.phrases)
        samples = self._kept_samples((each for each in phrases if each in own), self.most_kept)
        samples |= self._kept_samples((each for each in phrases if each not in own), self.parameters.max_windows)
        return {each: sample.occurrences for each, sample in samples.items()}

    def most_frequent(self, phrase: Phrase) -> list[Perturbation]:
        ranked = self.frequencies[phrase].perturbations[: self.parameters.perturbations]
        return [perturbation for perturbation in ranked if perturbation.frequency]

    @_Lazy
    def samples(self) -> Mapping[Phrase, KeptSample]:
        """Of each phrase that occurs."""
        occurring = (phrase for phrase in self.phrases if self.frequencies[phrase].occurrences)
        return self._kept_samples(occurring, self.most_kept)

    def perturbation_samples(self, phrases: Iterable[Phrase]) -> dict[Phrase, list[KeptSample]]:
        """Of the most frequent perturbations of each of these."""
        chosen = {phrase: [each.words for each in self.most_frequent(phrase)] for phrase in phrases}
        samples = self._kept_samples(chain.from_iterable(chosen.values()), self.parameters.max_windows)
        return {phrase: [samples[each] for each in own] for phrase, own in chosen.items()}

    def _kept_samples(self, phrases: Iterable[Phrase], whole: int) -> dict[Phrase, KeptSample]:
        return self.snapshot.kept_samples(phrases, self.parameters.window, self.parameters.max_windows, whole)

    @_Lazy
    def pools(self) -> dict[int, Pool]:
        """By row, where the phrase occurs. The search server is asked only about windows that are not kept."""
        phrases = {row: phrase for row, (phrase, _) in enumerate(self.rows) if phrase in self.samples}
        wanted = {
            row: (phrase, self.scenario_words[row])
            for row, phrase in phrases.items()
            if not self.samples[phrase].complete and self.scenario_words[row]
        }
        passages = _PASSAGES_A_WINDOW * self.parameters.min_windows
        found = self.snapshot.windows_like([*wanted.values()], self.parameters.window, passages) if wanted else ()
        retrieved = dict(zip(wanted, found, strict=True))
        return {row: self._pool(phrase, retrieved.get(row, [])) for row, phrase in phrases.items()}

    def _pool(self, phrase: Phrase, found: list[Window]) -> Pool:
        kept = self.samples[phrase]
        sampled = min(kept.size, self.parameters.max_windows)
        if kept.complete:
            return Pool(kept, sampled, [], np.ones(kept.size))
        # A retrieved window stands for itself alone, and the rest of the sample for all the others.
        retrieved = {window.context: window for window in found}
        others = max(self.frequencies[phrase].occurrences - len(retrieved), 0)
        in_both = np.array([retrieved.pop(context, None) is not None for context in kept.contexts])
        each = max(others / max(int((~in_both).sum()), 1), 1)
        stands_for = np.concatenate([np.where(in_both, 1.0, each), np.ones(len(retrieved))])
        return Pool(kept, sampled, list(retrieved.values()), stands_for)

    @_Lazy
    def candidates(self) -> Mapping[Phrase, list[Candidate]]:
        found = self.snapshot.candidates(self.phrases)
        self.vocabulary.bags(candidate.words for own in found.values() for candidate in own)
        return found


class Evidence:
    """One phrase in one scenario."""

    def __init__(self, batch: Batch, row: int) -> None:
        self._batch, self.row = batch, row
        self.words, self.scenario = batch.rows[row]
        self.phrase = spell(self.words)

    @property
    def vocabulary(self) -> Vocabulary:
        return self._batch.vocabulary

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
        return self.pool.kept.windows[: self.pool.sampled]

    def whole_windows(self) -> list[Window]:
        """The pool's windows with their text and documents, which takes a search: only their words are kept."""
        batch, parameters = self._batch, self._batch.parameters
        ((_, sample),) = batch.snapshot.samples(
            [self.words], parameters.window, parameters.max_windows, batch.most_kept
        )
        return sample.windows + self.pool.retrieved

    def vectors(self, texts: Iterable[str | Sequence[str]]) -> Floats:
        """For each string, or list of the tokeniser's words, the mean of their vectors; zeros if none has one."""
        texts = [texts] if isinstance(texts, str) else texts
        return self.vocabulary.embeddings(self.vocabulary.bags(words_of(t) if isinstance(t, str) else t for t in texts))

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
