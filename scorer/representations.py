"""R(·) of Wang et al., section 4.1: a text as an embedding, or as a ranked list of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise
from operator import add

import numpy as np
from scipy.sparse import csr_array

from scorer.bags import Bags
from scorer.evidence import Evidence
from scorer.parameters import Parameters
from scorer.similarity import MEASURES, Floats, Rows


@dataclass(frozen=True)
class Representation:
    """All the texts that bear on one phrase in one scenario, in one space."""

    windows: Rows  # a row for each window of the phrase's pool
    scenario: Floats
    candidates: Rows
    perturbations: Rows  # for each, the mean of its windows
    measure: str
    list_length: int | None = None

    def similarity(self, rows: Rows, context: Floats) -> Floats:
        return MEASURES[self.measure](rows, prune(context, self.list_length))


def as_embeddings(evidence: Evidence, parameters: Parameters) -> Representation:
    """A text is the mean of its words' vectors."""
    windows, *others = _windows(evidence)
    embed = evidence.vocabulary.embeddings
    (scenario,) = embed(evidence.vocabulary.bags([evidence.scenario_words]))
    candidates = [np.zeros_like(scenario) if each.vector is None else each.vector for each in evidence.candidates]
    return Representation(
        embed(windows),
        scenario,
        np.array(candidates, np.float64).reshape(-1, len(scenario)),
        np.array([block.mean(axis=0) for block in _split(embed(reduce(add, others)), others)]),
        parameters.similarity,
    )


def as_ranked_lists(evidence: Evidence, parameters: Parameters) -> Representation:
    """A text is the TF-IDF weights of its words, of which a context keeps the highest."""
    bags = evidence.vocabulary.bags
    texts = [
        *_windows(evidence),
        bags([evidence.scenario_words]),
        bags(each.words for each in evidence.candidates),
    ]
    windows, *others, scenario, candidates = _split(evidence.vocabulary.tf_idf(reduce(add, texts)), texts)

    def lists(rows: Sequence[Floats]) -> csr_array:
        pruned = [prune(row, parameters.list_length) for row in rows]
        return csr_array(np.array(pruned).reshape(len(rows), windows.shape[1]))

    return Representation(
        windows,
        scenario.toarray()[0],
        lists(candidates.toarray()),
        lists([block.sum(axis=0) / block.shape[0] for block in others]),
        parameters.similarity,
        parameters.list_length,
    )


def prune(weights: Floats, length: int | None) -> Floats:
    """Keep the highest `length` weights, and any that tie with the last of them."""
    if length is None or np.count_nonzero(weights) <= length:
        return weights
    return np.where(weights >= np.partition(weights, -length)[-length], weights, 0)


def _windows(evidence: Evidence) -> list[Bags]:
    return [evidence.pool.bags, *map(evidence.windows_of, evidence.perturbations)]


def _split(rows: Rows, texts: Sequence[Bags]) -> list[Rows]:
    return [rows[start:end] for start, end in pairwise(accumulate(map(len, texts), initial=0))]
