"""Everything that a batch of questions reads, from one moment of both stores."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from indexer.corpus.reader import CorpusReader, Sample
from indexer.derived import perturbations, profiles
from indexer.derived.perturbations import Frequencies
from indexer.derived.profiles import KeptSample
from indexer.lexical import kb, wordnet
from indexer.lexical.vectors import Vector, VectorCache, VectorSet
from indexer.saved import models
from indexer.stores.postgres import Connection, can_write, locked
from indexer.text.inflection import Lexicon, Word
from indexer.text.phrases import Pattern, Phrase, patterns_of
from indexer.text.windows import Window

if TYPE_CHECKING:
    from indexer.cooccurrence.matrix import Matrix

Counting = Callable[[Sequence[Phrase]], Mapping[Phrase, int]]
Subject = TypeVar("Subject", bound=Hashable)


class Snapshot:
    """Made by `Index.snapshot`. Each method takes a batch, since the stores answer many as fast as one."""

    def __init__(
        self,
        db: Connection,
        reader: CorpusReader,
        kbs: tuple[str, ...],
        vector_set: VectorSet | None,
        vector_cache: VectorCache,
        cooccurrence: "Matrix | None",
        data_folder: Path,
    ) -> None:
        self._db, self._vector_cache = db, vector_cache
        self.reader, self.corpus, self.kbs, self.vector_set = reader, reader.corpus, kbs, vector_set
        self.cooccurrence, self.data_folder = cooccurrence, data_folder
        self._newly_profiled: dict[str, bytes] = {}
        self._newly_counted: dict[Phrase, Frequencies] = {}
        self._lexicon: dict[str, Word] = {}
        self._looked_up: set[str] = set()
        self._inflected: dict[Phrase, list[Pattern]] = {}
        self._patterns: dict[Phrase, list[Pattern]] = {}

    def keep_derived(self) -> None:
        """Store what was worked out, if this role may. It is called once the reading has ended."""
        db, corpus = self._db, self.corpus
        if (self._newly_counted or self._newly_profiled) and can_write(db):
            # Two scorers that met the same phrases in different orders would otherwise deadlock.
            with locked(db, f"derived.{corpus.id}"), db.transaction():
                db.execute("SET LOCAL synchronous_commit = off")  # a crash can lose only what can be made again
                # An ingest that has changed the corpus, or is changing it now, would leave these rows behind.
                unchanged = "SELECT FROM corpus WHERE id = %s AND state = %s FOR SHARE SKIP LOCKED"
                if db.execute(unchanged, [corpus.id, corpus.state]).rowcount:
                    perturbations.store_frequencies(db, corpus, self._newly_counted)
                    profiles.store_profiles(db, corpus, self._newly_profiled)

    def lexicon(self, phrases: Collection[Phrase]) -> Lexicon:
        """What WordNet knows of these phrases and their words."""
        if new := {word for phrase in phrases for word in (*phrase, " ".join(phrase))} - self._looked_up:
            self._lexicon.update(wordnet.lexicon_of(self._db, new))
            self._looked_up |= new
        return self._lexicon

    def siblings(self, lemmas: Collection[str], pos: str) -> Mapping[str, list[str]]:
        return wordnet.siblings_of(self._db, lemmas, pos)

    def wordnet_names(self, limit: int) -> list[str]:
        return wordnet.names(self._db, limit)

    def patterns(self, phrases: Sequence[Phrase], *, exact: bool = False) -> list[list[Pattern]]:
        """What to search the corpus for."""
        if exact:
            return self.reader.attested([patterns_of(phrase, None) for phrase in phrases])
        if new := list(set(phrases) - self._patterns.keys()):
            lexicon = self.lexicon(new)
            inflected = [patterns_of(phrase, lexicon) for phrase in new]
            self._inflected.update(zip(new, inflected, strict=True))
            self._patterns.update(zip(new, self.reader.attested(inflected), strict=True))
        return [self._patterns[phrase] for phrase in phrases]

    def frequencies(self, phrases: Collection[Phrase], count: Counting | None = None) -> dict[Phrase, Frequencies]:
        """How often each phrase occurs, and each of its perturbations.

        What is not stored yet is counted by `count`, for a caller that has a cheaper way than `counts`.
        """
        known = perturbations.stored_frequencies(self._db, self.corpus, phrases)
        known |= {phrase: self._newly_counted[phrase] for phrase in phrases if phrase in self._newly_counted}
        if new := [phrase for phrase in phrases if phrase not in known]:
            counted = self._count_with_perturbations(new, count or self.counts)
            self._newly_counted.update(counted)
            known.update(counted)
        return known

    def _count_with_perturbations(self, phrases: Sequence[Phrase], count: Counting) -> dict[Phrase, Frequencies]:
        synonyms = wordnet.synonyms_of(self._db, {word for phrase in phrases for word in phrase})
        made = {phrase: list(perturbations.perturb(phrase, synonyms)) for phrase in phrases}
        everything = list(dict.fromkeys([*phrases, *(each.words for own in made.values() for each in own)]))
        counts = count(list(compress(everything, self.patterns(everything))))
        counted = {}
        for phrase, own in made.items():
            own = [replace(each, frequency=counts[each.words]) if each.words in counts else each for each in own]
            own.sort(key=lambda each: (-each.frequency, each.words))
            counted[phrase] = Frequencies(counts.get(phrase, 0), perturbations.distinct(phrase, own, self._inflected))
        return counted

    def counts(self, phrases: Sequence[Phrase]) -> dict[Phrase, int]:
        return dict(zip(phrases, self.reader.counts(self.patterns(phrases)), strict=True))

    def samples(
        self, phrases: Sequence[Phrase], width: int, limit: int, whole: int | None = None
    ) -> Iterator[tuple[Phrase, Sample]]:
        """A uniform sample of each phrase's different windows, as `CorpusReader.samples` has it."""
        return zip(phrases, self.reader.samples(self.patterns(phrases), width, limit, whole), strict=True)

    def kept_samples(self, phrases: Iterable[Phrase], width: int, limit: int, whole: int) -> dict[Phrase, KeptSample]:
        """The words of `samples`, for which the search server is asked only once."""

        def sample(new: list[Phrase]) -> Iterator[bytes]:
            return (profiles.pack_sample(sample) for _, sample in self.samples(new, width, limit, whole))

        kept = self.kept(f"sample {width} {limit} {whole}", phrases, sample)
        return {phrase: profiles.unpack_sample(data) for phrase, data in kept.items()}

    def windows_like(
        self, wanted: Sequence[tuple[Phrase, Sequence[str]]], width: int, passages: int
    ) -> Iterator[list[Window]]:
        """For each (phrase, scenario's words), the windows that the search server finds most promising."""
        patterns = self.patterns([phrase for phrase, _ in wanted])
        return self.reader.windows_like(
            list(zip(patterns, (words for _, words in wanted), strict=True)), width, passages
        )

    def candidates(self, phrases: Collection[Phrase]) -> Mapping[Phrase, list[kb.Candidate]]:
        vector_set = self.vector_set.id if self.vector_set else None
        return kb.candidates_of(self._db, phrases, self.lexicon(phrases), self.kbs, vector_set)

    def kb_files(self) -> list[int]:
        """For the key of a profile that was made from the KBs."""
        return profiles.kb_files(self._db, self.kbs)

    def kept(
        self, kind: str, subjects: Iterable[Subject], make: Callable[[list[Subject]], Iterable[bytes]]
    ) -> dict[Subject, bytes]:
        """A profile of each subject. `make` gives those that are not stored yet, in order.

        `kind` names all that they are made from, other than the subject and the corpus.
        """
        keys = {subject: f"{kind} {subject}" for subject in subjects}
        others = (key for key in keys.values() if key not in self._newly_profiled)
        kept = profiles.stored_profiles(self._db, self.corpus, others) | self._newly_profiled
        if new := [subject for subject, key in keys.items() if key not in kept]:
            made = {keys[subject]: data for subject, data in zip(new, make(new), strict=True)}
            self._newly_profiled |= made
            kept |= made
        return {subject: kept[key] for subject, key in keys.items()}

    def model_stored_at(self, name: str) -> datetime | None:
        return models.stored_at(self._db, name)

    def model(self, name: str) -> models.StoredModel | None:
        return models.find_model(self._db, name)

    def vectors(self, words: Sequence[str]) -> Vector:
        """A row a word, of zeros if it has no vector."""
        assert self.vector_set is not None
        return self._vector_cache.matrix(self._db, self.vector_set, words)
