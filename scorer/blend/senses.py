"""What a phrase's KB candidates say, each weighted by how well it fits the use."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

import numpy as np

from indexer.lexical.kb import Candidate
from indexer.text.phrases import Phrase, content_words
from scorer.arithmetic import softmax, unit
from scorer.encoder.transformer import States

# Each is encoded when first met, and a disambiguation page can list hundreds.
_MOST_OF_A_KB = 20
A_NAME = "a song, album, film, novel, band, game or company"
_SHARPNESS = 10
_FIGURATIVE_TAGS = frozenset({"idiomatic", "figuratively", "slang"})
_TRAITS = ("like first", "like last", "like phrase", "like a name", "has first", "has last", "title", "tag", "verb")
SENSE_CLUES = (*_TRAITS, "candidates", "best fit", "gain in fit", "least like phrase", "most like a name")


@dataclass(frozen=True)
class Senses:
    candidates: Sequence[Candidate]
    meanings: States
    traits: States  # a row a candidate

    @classmethod
    def of(cls, phrase: Phrase, profile: Any, found: Sequence[Candidate], meanings: Mapping[str, States]) -> "Senses":
        anchors = [profile["first"]["meaning"], profile["last"]["meaning"], profile["alone"]["whole"], meanings[A_NAME]]
        own = np.array([meanings[each.text] for each in found], np.float32).reshape(len(found), len(anchors[0]))
        written = np.array([_written_traits(phrase, each) for each in found], np.float32).reshape(len(found), 5)
        return cls(found, own, np.hstack([own @ unit(np.array(anchors)).T, written]))

    def only(self, kbs: Container[str]) -> "Senses":
        rows = [row for row, each in enumerate(self.candidates) if each.kb in kbs]
        return Senses([self.candidates[row] for row in rows], self.meanings[rows], self.traits[rows])

    def weights(self, use: Any) -> States:
        return softmax(_SHARPNESS * self._fits(use))

    def clues(self, use: Any, profile: Any) -> list[float]:
        """In the order of SENSE_CLUES. Without a candidate, only their number is known."""
        if not self.candidates:
            return [0 if name == "candidates" else np.nan for name in SENSE_CLUES]
        best = self._fits(use).max()
        return [
            *self.weights(use) @ self.traits,
            np.log1p(len(self.candidates)),
            best,
            best - unit(use["whole"]) @ unit(profile["alone"]["whole"]),
            self.traits[:, _TRAITS.index("like phrase")].min(),
            self.traits[:, _TRAITS.index("like a name")].max(),
        ]

    def _fits(self, use: Any) -> States:
        return self.meanings @ unit(use["whole"])


def worth_reading(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Wiktionary's literal-use sense has the same text in every entry, so it says nothing of what fits."""
    by_kb = attrgetter("kb")
    telling = sorted((each for each in candidates if not each.text.startswith("Used other than")), key=by_kb)
    return [each for _, own in groupby(telling, by_kb) for each in islice(own, _MOST_OF_A_KB)]


def is_figurative(candidate: Candidate) -> bool:
    tags = candidate.fields.get("tags")
    return not _FIGURATIVE_TAGS.isdisjoint(map(str, tags if isinstance(tags, list) else [tags]))


def _written_traits(phrase: Phrase, candidate: Candidate) -> list[bool]:
    def mentions(word: str) -> bool:
        stem = word[: max(4, len(word) - 2)]
        return any(other.startswith(stem) for other in candidate.words[:60])

    words = content_words(phrase)
    return [
        mentions(words[0]),
        mentions(words[-1]),
        candidate.title.istitle(),
        is_figurative(candidate),
        candidate.fields.get("pos") in ("v", "verb"),
    ]
