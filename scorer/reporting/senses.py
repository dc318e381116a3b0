"""A phrase's senses, as its uses show them: each with typical lines, telling words and a KB candidate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from indexer.lexical.kb import Candidate
from indexer.text.function_words import STOP_WORDS
from indexer.text.tokens import words_of
from scorer.arithmetic import unit
from scorer.encoder.transformer import States
from scorer.networks.model import READINGS
from scorer.reporting.clustering import cluster
from scorer.reporting.fitting import fitting
from scorer.reporting.uses import Use, vectors_of
from scorer.studying import intervals
from scorer.studying.findings import Scope
from scorer.studying.intervals import Estimate

_LINES = 4
_WORDS = 8
_NEARLY_THE_SAME = 0.9
_TELLING_RATIO = 3

# For each corpus, the chance that any window holds each word.
Background = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Sense:
    occurrences: int  # in the samples
    shares: dict[Scope, Estimate]  # of each scope's occurrences
    readings: dict[str, float]  # the share of each, the largest first
    score: float | None  # the mean
    words: list[str]
    candidate: Candidate | None
    typical: list[Use]
    uses: list[Use]

    @property
    def reading(self) -> str | None:
        return next(iter(self.readings), None)

    def as_dict(self) -> dict[str, Any]:
        return {
            "occurrences": self.occurrences,
            "shares": {scope.label: share.value for scope, share in self.shares.items()},
            "reading": self.reading,
            "score": self.score,
            "words": self.words,
            "candidate": self.candidate and {"kb": self.candidate.kb, "text": self.candidate.text},
            "lines": [str(use.occurrence.sentence) for use in self.typical],
        }


def find_senses(
    uses: Sequence[Use], candidates: Sequence[Candidate], background: Background, data_folder: Path
) -> list[Sense]:
    """The most frequent first."""
    if not uses:
        return []
    views = vectors_of([use.occurrence.sentence for use in uses], [use.context for use in uses], data_folder)
    vectors = unit(views.reshape(len(uses), -1))
    numbers: dict[object, int] = {}
    documents = np.array([numbers.setdefault(use.occurrence.stretch, len(numbers)) for use in uses])
    groups = cluster(vectors, np.array([_chances(use) for use in uses], np.float32), documents)
    readings = [next(iter(_readings([uses[number] for number in group])), None) for group in groups]
    fitted = fitting(candidates, [views[group] for group in groups], readings, data_folder)
    # Groups that one candidate describes, in one reading, are topics of one sense.
    joined: dict[object, tuple[Candidate | None, list[int]]] = {}
    for group, reading, candidate in zip(groups, readings, fitted, strict=True):
        key = (candidate.kb, candidate.text, reading) if candidate and reading else len(joined)
        joined.setdefault(key, (candidate, []))[1].extend(group)
    senses = [_sense(uses, members, vectors, candidate, background) for candidate, members in joined.values()]
    return sorted(senses, key=lambda sense: -sense.occurrences)


def _sense(
    uses: Sequence[Use], members: list[int], vectors: States, candidate: Candidate | None, background: Background
) -> Sense:
    own = [uses[number] for number in members]
    others = [uses[number] for number in sorted(set(range(len(uses))) - set(members))]
    scores = [use.verdict.score for use in own for _ in use.places if use.verdict.score is not None]
    readings = _readings(own)
    return Sense(
        occurrences=sum(len(use.places) for use in own),
        shares=_shares(own, uses),
        readings=readings,
        score=fmean(scores) if scores else None,
        words=_telling_words(own, others, background),
        candidate=candidate,
        typical=_typical(own, vectors[members], next(iter(readings), None)),
        uses=sorted(own, key=lambda use: -(use.verdict.score or 0)),
    )


def _readings(uses: Sequence[Use]) -> dict[str, float]:
    counts = Counter(use.verdict.reading for use in uses for _ in use.places if use.verdict.reading)
    return {name: count / counts.total() for name, count in counts.most_common()}


def _chances(use: Use) -> list[float]:
    chances = use.verdict.chances or {}
    return [chances.get(name, 0) for name in READINGS]


def _shares(own: Sequence[Use], uses: Sequence[Use]) -> dict[Scope, Estimate]:
    hits, sizes = (Counter(place for use in each for place in use.places) for each in (own, uses))
    places = {scope: [place for place in sizes if place[0] == scope] for scope, _ in sizes}
    return {scope: intervals.share([hits[p] for p in at], [sizes[p] for p in at]) for scope, at in places.items()}


def _telling_words(own: Sequence[Use], others: Sequence[Use], background: Background) -> list[str]:
    """Those that stand near this sense far more often than near the others, or in the corpus at large."""
    (here, documents), (elsewhere, _) = _spread(own), _spread(others)
    corpora = Counter(use.scope.corpus for use in own)
    phrase = {word.removesuffix("s") for use in own for word in words_of(use.occurrence.match)}
    weights = {}
    for word, share in here.items():
        usual = sum(count * background[corpus][word] for corpus, count in corpora.items()) / len(own)
        ratio = share / max(usual, elsewhere.get(word, 0), 1e-3)
        if ratio >= _TELLING_RATIO and documents[word] >= min(2, len(own)) and word.removesuffix("s") not in phrase:
            weights[word] = share * log(ratio)
    stems: dict[str, str] = {}
    for word in sorted(weights, key=lambda word: (-weights[word], word)):
        stems.setdefault(word.removesuffix("s")[:5], word)
    return list(stems.values())[:_WORDS]


def _spread(uses: Sequence[Use]) -> tuple[dict[str, float], Counter[str]]:
    """The share of the uses that each content word is near, with each document counting once; and their number."""
    in_document = Counter(use.occurrence.stretch for use in uses)
    shares: dict[str, float] = {}
    counts: Counter[str] = Counter()
    for use in uses:
        for word in set(use.context) - STOP_WORDS:
            if len(word) > 2 and word.isalpha():
                shares[word] = shares.get(word, 0) + 1 / in_document[use.occurrence.stretch] / len(in_document)
                counts[word] += 1
    return shares, counts


def _typical(uses: Sequence[Use], vectors: States, reading: str | None) -> list[Use]:
    """Near the centre, whole and of the sense's reading; and unlike each other in words, document and corpus."""
    merit = vectors @ unit(vectors.mean(axis=0))
    merit -= [0.04 * sum(use.cut) + 0.1 * (use.verdict.reading != reading) for use in uses]
    chosen: list[Use] = []
    while len(chosen) < _LINES and np.isfinite(merit.max()):
        chosen.append(use := uses[best := int(merit.argmax())])
        merit -= [
            0.15 * (each.occurrence.stretch == use.occurrence.stretch) + 0.03 * (each.scope == use.scope)
            for each in uses
        ]
        merit -= 0.3 * (vectors @ vectors[best] > _NEARLY_THE_SAME)
        merit[best] = -np.inf
    return chosen
