"""What a study finds: scored occurrences, and their summary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from indexer.corpus.occurrences import Draw, Occurrence
from indexer.spool import Kept
from scorer.networks.model import READINGS
from scorer.studying import intervals
from scorer.studying.intervals import Estimate

OCCURRENCE_COLUMNS = (
    *("phrase", "corpus", "where", "score", "reading", "confidence", "text", "left", "match", "right"),
    *("document", "title", "url", "fields", "reason", "method", "evidence_corpus"),
)
# Beyond this, documents are tallied in random groups, which gives the same variance in bounded memory.
_MOST_TALLIES = 2**18


@dataclass(frozen=True, slots=True)
class Verdict:
    score: float | None
    reading: str | None
    confidence: float | None
    chances: dict[str, float] | None
    reason: str | None


Scored = tuple[Occurrence, Verdict]


@dataclass(frozen=True)
class Scope:
    """The documents of one corpus that meet some conditions."""

    corpus: str
    conditions: tuple[str, ...] = ()
    group: str | None = None  # the last of the conditions, if it comes from a breakdown by a field

    @property
    def label(self) -> str:
        return f"{self.corpus}, {self.group}" if self.group else self.corpus


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A finding as one flat row. `_low` and `_high` bound a 95% interval."""

    phrase: str
    corpus: str
    where: str | None
    count: int
    words: int
    per_million: float | None
    per_million_low: float | None
    per_million_high: float | None
    sampled: int
    scored: int
    literal_share: float | None
    literal_share_low: float | None
    literal_share_high: float | None
    idiomatic_share: float | None
    idiomatic_share_low: float | None
    idiomatic_share_high: float | None
    name_share: float | None
    name_share_low: float | None
    name_share_high: float | None
    mean_score: float | None
    mean_score_low: float | None
    mean_score_high: float | None
    reason: str | None
    method: str
    evidence_corpus: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One phrase in one scope."""

    phrase: str
    scope: Scope
    count: int
    words: int
    per_million: Estimate | None  # None if no document is in the scope
    scored: int
    shares: dict[str, Estimate]  # of each reading, if the method gives readings
    score: Estimate | None  # the mean
    reason: str | None  # why an occurrence has no score, if one has none
    method: str
    evidence_corpus: str
    sample: Kept[Scored] = field(repr=False, compare=False)

    @property
    def summary(self) -> Summary:
        estimates = {"per_million": self.per_million, "mean_score": self.score}
        estimates |= {f"{name}_share": self.shares.get(name) for name in READINGS}
        figures: dict[str, Any] = {
            name + suffix: estimate and getattr(estimate, part)
            for name, estimate in estimates.items()
            for suffix, part in (("", "value"), ("_low", "low"), ("_high", "high"))
        }
        counts = {"count": self.count, "words": self.words, "sampled": len(self.sample), "scored": self.scored}
        figures.update(counts)
        return Summary(**self._subject, **figures, reason=self.reason)

    def occurrences(self) -> Iterator[dict[str, Any]]:
        for occurrence, verdict in self.sample:
            known = self._subject | {"text": str(occurrence.sentence)}
            yield {
                name: known[name] if name in known else getattr(verdict if hasattr(verdict, name) else occurrence, name)
                for name in OCCURRENCE_COLUMNS
            }

    @property
    def _subject(self) -> dict[str, Any]:
        return {
            "phrase": self.phrase,
            "corpus": self.scope.corpus,
            "where": " and ".join(self.scope.conditions) or None,
            "method": self.method,
            "evidence_corpus": self.evidence_corpus,
        }


def summarise(phrase: str, scope: Scope, draw: Draw, sample: Kept[Scored], method: str, evidence: str) -> Finding:
    sizes, totals, *hits = _by_document(sample)
    read = any(own.any() for own in hits)
    return Finding(
        phrase=phrase,
        scope=scope,
        count=draw.count,
        words=draw.words,
        per_million=intervals.rate_per_million(draw.count, draw.words, draw.burstiness) if draw.words else None,
        scored=int(sizes.sum()),
        shares={name: intervals.share(own, sizes) for name, own in zip(READINGS, hits, strict=True) if read},
        score=intervals.mean(totals, sizes, (0, 1) if read else (-np.inf, np.inf)) if len(sizes) else None,
        reason=next((verdict.reason for _, verdict in sample if verdict.reason), None),
        method=method,
        evidence_corpus=evidence,
        sample=sample,
    )


def _by_document(sample: Iterable[Scored]) -> Any:
    """Rows of: how many occurrences were scored, the sum of their scores, and how many had each reading."""
    tallies: dict[int, Any] = defaultdict(lambda: np.zeros(2 + len(READINGS)))
    for occurrence, verdict in sample:
        if verdict.score is not None:
            readings = [verdict.reading == name for name in READINGS]
            tallies[hash(occurrence.stretch) % _MOST_TALLIES] += [1, verdict.score, *readings]
    return np.array(list(tallies.values())).reshape(-1, 2 + len(READINGS)).T
