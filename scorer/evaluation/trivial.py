"""Predictors that know nothing of meaning. On some rated sets they beat the papers, so a method must beat them."""

from collections.abc import Callable, Mapping
from math import log1p

from indexer.text.inflection import UNKNOWN, VERB
from indexer.text.phrases import Phrase
from scorer.evidence import Batch, Evidence
from scorer.method import Method, Outcome


def _occurrences(batch: Batch) -> Mapping[Phrase, int]:
    return batch.snapshot.counts(batch.phrases)


def _first_word_counts(batch: Batch) -> Mapping[str, int]:
    forms = {word: batch.lexicon.get(word, UNKNOWN).forms[VERB] | {word} for word, *_ in batch.phrases}
    counts = batch.snapshot.reader.word_counts(frozenset().union(*forms.values()))
    return {word: sum(counts.get(form, 0) for form in own) for word, own in forms.items()}


_PREDICTORS: dict[str, Callable[[Evidence], float]] = {
    "short scenario": lambda evidence: -len(evidence.whole_scenario),
    "few KB senses": lambda evidence: -len(evidence.candidates),
    "rare first word": lambda evidence: -log1p(evidence.for_batch(_first_word_counts)[evidence.words[0]]),
    "frequent phrase": lambda evidence: log1p(evidence.for_batch(_occurrences)[evidence.words]),
}


def _method(name: str, predict: Callable[[Evidence], float]) -> Method:
    return Method(name, lambda evidence, _: Outcome(predict(evidence)), {}, uses_windows=False, uses_vectors=False)


TRIVIAL = [_method(name, predict) for name, predict in _PREDICTORS.items()]
