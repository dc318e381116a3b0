"""Gathering what a report shows, and filling its page."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from indexer import Index
from indexer.derived.perturbations import Frequencies
from indexer.errors import InputError
from indexer.formats.files import AnyPath
from indexer.lexical.kb import Candidate
from indexer.snapshot import Snapshot
from indexer.text.phrases import parse_phrase
from scorer.blend.senses import worth_reading
from scorer.networks.model import READINGS
from scorer.pages.rendering import page_file, render
from scorer.phrase_lists import names_a_file
from scorer.reporting.senses import Sense, find_senses
from scorer.reporting.uses import uses_in
from scorer.studying.findings import Finding
from scorer.studying.study import Study, study

# Not the default run, where a report's small sample would replace a long study of the same phrase.
RUN = "reports"
SAMPLE = 200
MAX_SAMPLE = 2_000
_BINS = 20
_PERTURBATIONS = 12


@dataclass(frozen=True)
class Report:
    phrase: str
    study: Study
    senses: list[Sense]
    perturbations: dict[str, dict[str, int]]  # those that occur, the most frequent first, with their counts by corpus
    html: str = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {
            "phrase": self.phrase,
            "corpora": [asdict(row) for row in self.study],
            "senses": [sense.as_dict() for sense in self.senses],
            "perturbations": self.perturbations,
        }


def report(
    index: Index,
    phrase: str,
    *,
    output: AnyPath | None = None,
    sample: int = SAMPLE,
    run: str | None = RUN,
    **options: Any,
) -> Report:
    """Study one phrase, group its uses into senses, and make a page. The other keywords are those of `study`."""
    words = parse_phrase(phrase)
    if names_a_file(phrase):
        raise InputError(f"A report is of one phrase, and {phrase!r} names a file. `literality study` takes files.")
    if sample is None or not 1 <= sample <= MAX_SAMPLE:
        raise InputError(f"A report's sample has 1 to {MAX_SAMPLE:,} occurrences of each corpus, not {sample!r}.")
    with nullcontext() if output is None else page_file(output) as write:
        found = study(index, phrase, sample=sample, run=run, **options)
        uses = uses_in(found.findings)
        nearby = Counter(word for use in uses for _ in use.places for word in use.context)
        background, frequencies = {}, {}
        for corpus in dict.fromkeys(finding.scope.corpus for finding in found.findings):
            kbs = options.get("kbs")
            with index.snapshot(corpus, [kbs] if isinstance(kbs, str) else kbs) as snapshot:
                background[corpus] = _chances_elsewhere(snapshot, nearby, uses[0].occurrence.width) if uses else {}
                frequencies[corpus] = snapshot.frequencies([words])[words]
                candidates = worth_reading(snapshot.candidates([words])[words])
        senses = find_senses(uses, candidates, background, index.data_folder)
        perturbations = _perturbations(frequencies)
        html = render(
            "report.html",
            phrase=phrase,
            findings=found.findings,
            setup=found.setup,
            readings=READINGS,
            contrasts=_contrasts(found.findings),
            spread=_spread(found.findings),
            forms=Counter(" ".join(use.occurrence.match.split()) for use in uses for _ in use.places).most_common(),
            senses=senses,
            candidates=candidates,
            unmatched=_unmatched(candidates, senses),
            frequencies=frequencies,
            perturbations=list(perturbations.items())[:_PERTURBATIONS],
            attested=len(perturbations),
        )
        if write:
            write(html)
    return Report(phrase, found, senses, perturbations, html)


def page_name(phrase: str) -> str:
    return "-".join(re.findall(r"\w+", re.sub("['’]", "", phrase.lower())))[:60] + ".html"


def _chances_elsewhere(snapshot: Snapshot, nearby: Counter[str], width: int) -> dict[str, float]:
    """That a window holds each word, less the sampled windows, which may be much of a small corpus."""
    counts, chance = snapshot.reader.word_counts(nearby), snapshot.reader.chance_in_window
    return {word: chance(max(counts.get(word, 0) - seen, 0), width) for word, seen in nearby.items()}


def _perturbations(frequencies: dict[str, Frequencies]) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {}
    for corpus, own in frequencies.items():
        for each in own.perturbations:
            if each.frequency:
                counts.setdefault(each.text, dict.fromkeys(frequencies, 0))[corpus] = each.frequency
    return dict(sorted(counts.items(), key=lambda pair: (-sum(pair[1].values()), pair[0])))


def _unmatched(candidates: Sequence[Candidate], senses: Sequence[Sense]) -> list[Candidate]:
    return [each for each in candidates if all(each is not sense.candidate for sense in senses)]


def _contrasts(findings: Sequence[Finding]) -> list[str]:
    """The extremes of the rate and of each reading's share, where their intervals do not overlap."""
    measures = {"more frequent": [(each.per_million, each.scope.label) for each in findings if each.per_million]}
    for name in READINGS:
        wording = f"more often {'a name' if name == 'name' else name}"
        measures[wording] = [(each.shares[name], each.scope.label) for each in findings if each.shares]
    said: dict[str, list[str]] = {}
    for wording, estimates in measures.items():
        if estimates:
            (low, there), (high, here) = (pick(estimates, key=lambda pair: pair[0].value) for pick in (min, max))
            if high.apart_from(low):
                said.setdefault(f"in {here} than in {there}", []).append(wording)
    return [f"{' and '.join(wordings)} {places}" for places, wordings in said.items()]


def _spread(findings: Sequence[Finding]) -> dict[str, Any] | None:
    """A histogram of each finding's scores by reading, all on one scale."""
    verdicts = [[verdict for _, verdict in each.sample if verdict.score is not None] for each in findings]
    if not (scores := [verdict.score for own in verdicts for verdict in own if verdict.score is not None]):
        return None
    edges = np.linspace(min(0, *scores), max(1, *scores), _BINS + 1)
    histograms = []
    for finding, own in zip(findings, verdicts, strict=True):
        bins: list[Counter[str | None]] = [Counter() for _ in range(_BINS)]
        for verdict in own:
            bins[int(np.searchsorted(edges[1:-1], verdict.score or 0, "right"))][verdict.reading] += 1
        if own:
            histograms.append((finding, bins))
    tallest = max(each.total() / finding.scored for finding, bins in histograms for each in bins)
    return {"edges": edges.tolist(), "histograms": histograms, "tallest": tallest}
