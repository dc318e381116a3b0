"""A phrase's profile: all that `blend` takes from the corpus, summed up once and kept in Postgres."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from indexer.snapshot import Snapshot
from indexer.text.inflection import UNKNOWN, verbs_among
from indexer.text.locating import Text
from indexer.text.phrases import Phrase, content_words, spell
from indexer.text.windows import Window
from scorer.blend.encoding import ENCODING, MEANING, Encoders, Records, encoders, mean_encoding
from scorer.blend.sightings import Sighting, sight_phrases, sight_words
from scorer.encoder.transformer import States
from scorer.encoder.uses import use_in
from scorer.networks.model import RECIPE

USUAL_WINDOWS = 6  # how many are encoded, when there is no scenario
_USUAL_WORDS_A_SIDE = 8
_WINDOWS_AS_WRITTEN = 16
_SENSE_WORDS = 24
# Their windows are those of any word, which shows what the whole corpus is about.
_EVERYDAY_WORDS = ("the", "of", "and", "to", "in", "a", "is", "that")
_BACKGROUND_PRIOR_WINDOWS = 20

_WORD = np.dtype(
    [
        ("occurrences", "f4"),
        ("windows", "f4"),
        ("topic", *MEANING),  # the mean of its windows'
        ("vector", *MEANING),
        ("meaning", *MEANING),
        ("parts of speech", "f2", 4),
        ("tagged", "f4"),
    ]
)
PROFILE = np.dtype(
    [
        *((name, "f4") for name in ("corpus words", "occurrences", "apart", "windows", "words", "verb")),
        *((name, "f4") for name in ("perturbations", "attested", "first replaced", "other replaced")),
        *((name, "f4") for name in ("capitals", "hyphens", "first again", "last again")),
        ("topic", *MEANING),
        ("background", *MEANING),
        ("first", _WORD),
        ("last", _WORD),
        ("alone", ENCODING),
    ]
)
USUAL = np.dtype([("windows", "f4"), ("encoding", ENCODING)])

Subject = TypeVar("Subject", bound=Hashable)


class Profiler:
    """Each answer has a record for each of `shares`: the parts of the corpus to act as if there were."""

    def __init__(self, snapshot: Snapshot, shares: Sequence[float] = (1,)) -> None:
        self._snapshot, self._shares = snapshot, shares
        self._sightings: dict[Phrase, Sighting] = {}

    @cached_property
    def encoders(self) -> Encoders:
        return encoders(self._snapshot.data_folder)

    def profiles(self, phrases: Iterable[Phrase]) -> dict[Phrase, Records]:
        return self._kept("phrase", PROFILE, self._shares, phrases, self._profiles)

    def usual(self, phrases: Iterable[Phrase]) -> dict[Phrase, Records]:
        """The mean encoding of a few of each phrase's windows."""
        return self._kept("usual", USUAL, self._shares, phrases, self._usual)

    def meanings(self, texts: Iterable[str]) -> dict[str, States]:
        """Of the start of each of a KB's texts."""

        def encode(new: list[str]) -> States:
            starts = [" ".join(text.split(maxsplit=_SENSE_WORDS)[:_SENSE_WORDS]) for text in new]
            return self.encoders.meanings(starts).astype(MEANING[0])[:, None]

        return {text: own[0] for text, own in self._kept("sense", np.dtype(MEANING), [1], texts, encode).items()}

    def windows(self, phrase: Phrase) -> list[Window]:
        return self._sighted([phrase])[0][0].windows

    def _kept(
        self,
        kind: str,
        layout: np.dtype[Any],
        shares: Sequence[float],
        subjects: Iterable[Subject],
        make: Callable[[list[Subject]], Iterable[Records]],
    ) -> dict[Subject, Records]:
        kept = self._snapshot.kept(
            f"{kind} {RECIPE} {[*shares]}", subjects, lambda new: (r.tobytes() for r in make(new))
        )
        return {subject: np.frombuffer(data, layout) for subject, data in kept.items()}

    def _sighted(self, phrases: Sequence[Phrase]) -> list[list[Sighting]]:
        new = [phrase for phrase in phrases if phrase not in self._sightings]
        self._sightings.update(zip(new, sight_phrases(self._snapshot, new), strict=True))
        return [[self._sightings[each].thinned(share, spell(each)) for share in self._shares] for each in phrases]

    def _topics(self, windows: Sequence[Window]) -> States:
        return np.array([self.encoders.topics.of(window.words) for window in windows]).reshape(-1, MEANING[1])

    def _words(self, words: list[str]) -> Iterator[Records]:
        lexicon = self._snapshot.lexicon([(word,) for word in words])
        for word, meaning, whole in zip(
            words, self.encoders.meanings(words), sight_words(self._snapshot, words), strict=True
        ):
            known, topics = lexicon.get(word, UNKNOWN), self._topics(whole.windows)
            tagged = sum(lemma.tag_count for lemma in known.lemmas)
            fixed = (self.encoders.topics.of([word]), meaning, list(known.share.values()), tagged)
            thinned = (whole.thinned(share, word) for share in self._shares)
            yield np.array(
                [(each.occurrences, len(each.windows), _mean(topics[: len(each.windows)]), *fixed) for each in thinned],
                _WORD,
            )

    def _profiles(self, phrases: list[Phrase]) -> Iterator[Records]:
        lexicon = self._snapshot.lexicon(phrases)
        ends = {phrase: (content_words(phrase)[0], content_words(phrase)[-1]) for phrase in phrases}
        wanted = {*_EVERYDAY_WORDS, *(word for pair in ends.values() for word in pair)}
        words = self._kept("word", _WORD, self._shares, sorted(wanted), self._words)
        everyday = np.stack([words[word] for word in _EVERYDAY_WORDS])
        weights = everyday["windows"] / (everyday["windows"].sum(axis=0) + _BACKGROUND_PRIOR_WINDOWS)
        alone = self.encoders.encode([use_in(phrase, None, lexicon) for phrase in phrases])

        for phrase, encoding, sightings in zip(phrases, alone, self._sighted(phrases), strict=True):
            records = np.zeros(len(self._shares), PROFILE)
            records["corpus words"] = np.multiply(self._shares, self._snapshot.corpus.words)
            records["words"], records["verb"] = len(phrase), verbs_among(phrase, lexicon)[0]
            records["background"] = (weights[..., None] * everyday["topic"]).sum(axis=0)
            records["first"], records["last"] = (words[word] for word in ends[phrase])
            records["alone"] = encoding
            windows = self._sightings[phrase].windows
            written = [window.as_written()[1] for window in windows[:_WINDOWS_AS_WRITTEN]]
            by_window = {
                "topic": self._topics(windows),
                "capitals": np.array([text.split()[-1][0].isupper() for text in written]),
                "hyphens": np.array(["-" in text for text in written]),
                "first again": np.array([ends[phrase][0] in window.words for window in windows]),
                "last again": np.array([ends[phrase][1] in window.words for window in windows]),
            }
            for record, sighting in zip(records, sightings, strict=True):
                _fill(record, sighting, by_window)
            yield records

    def _usual(self, phrases: list[Phrase]) -> Iterator[Records]:
        lexicon, sighted = self._snapshot.lexicon(phrases), self._sighted(phrases)
        each = [self._sightings[phrase].windows[:USUAL_WINDOWS] for phrase in phrases]
        uses = [
            use_in(phrase, Text.of("".join(window.as_written())), lexicon, _USUAL_WORDS_A_SIDE)
            for phrase, windows in zip(phrases, each, strict=True)
            for window in windows
        ]
        encoded = np.split(self.encoders.encode(uses), np.cumsum(list(map(len, each)))[:-1])
        for encodings, sightings in zip(encoded, sighted, strict=True):
            records = np.zeros(len(self._shares), USUAL)
            for record, sighting in zip(records, sightings, strict=True):
                if len(read := encodings[: len(sighting.windows)]):
                    record["windows"], record["encoding"] = len(read), mean_encoding(read)
            yield records


def _fill(record: Any, sighting: Sighting, by_window: dict[str, Any]) -> None:
    frequencies = sighting.first_replaced + sighting.other_replaced
    record["occurrences"], record["apart"] = sighting.occurrences, sighting.apart
    record["perturbations"], record["attested"] = len(frequencies), np.count_nonzero(frequencies)
    record["first replaced"], record["other replaced"] = sum(sighting.first_replaced), sum(sighting.other_replaced)
    record["windows"] = len(sighting.windows)
    for name, values in by_window.items():
        record[name] = _mean(values[: len(sighting.windows)])


def _mean(rows: States) -> States:
    return rows.sum(axis=0) / max(len(rows), 1)
