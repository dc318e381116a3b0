"""R(·) of Wang et al., section 4.1: a text as an embedding, or as a ranked list of words."""

from collections.abc import Callable, Sequence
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
    similarity: Callable[[Rows, Floats], Floats]


Represent = Callable[[Evidence, Parameters], Representation]


def as_embeddings(evidence: Evidence, parameters: Parameters) -> Representation:
    """A text is the mean of its words' vectors."""
    texts = _windows_and_scenario(evidence)
    windows, *others, (scenario,) = _split(evidence.vocabulary.embeddings(reduce(add, texts)), texts)
    return Representation(
        windows,
        scenario,
        candidate_embeddings(evidence, len(scenario)),
        np.array([block.mean(axis=0) for block in others]),
        MEASURES[parameters.similarity],
    )


def candidate_embeddings(evidence: Evidence, dimensions: int) -> Floats:
    vectors = [np.zeros(dimensions) if each.vector is None else each.vector for each in evidence.candidates]
    return np.array(vectors, np.float64).reshape(-1, dimensions)


def as_ranked_lists(evidence: Evidence, parameters: Parameters) -> Representation:
    """A text is the TF-IDF weights of its words, of which a context keeps the highest."""
    texts = [*_windows_and_scenario(evidence), evidence.vocabulary.bags(each.words for each in evidence.candidates)]
    windows, *others, scenario, candidates = _split(evidence.vocabulary.tf_idf(reduce(add, texts)), texts)
    means = np.array([block.sum(axis=0) / block.shape[0] for block in others])
    return Representation(
        windows,
        scenario.toarray()[0],
        csr_array(prune(candidates.toarray(), parameters.list_length)),
        csr_array(prune(means, parameters.list_length)),
        lambda rows, contexts: MEASURES[parameters.similarity](rows, prune(contexts, parameters.list_length)),
    )


def prune(weights: Floats, length: int) -> Floats:
    """Keep the highest `length` weights of each list, and any that tie with the last of them."""
    if weights.shape[-1] <= length:
        return weights
    return np.where(weights >= np.partition(weights, -length)[..., -length, None], weights, 0)


def _windows_and_scenario(evidence: Evidence) -> list[Bags]:
    windows = [evidence.pool.bags, *map(evidence.windows_of, evidence.perturbations)]
    return [*windows, evidence.vocabulary.bags([evidence.scenario_words])]


def _split(rows: Rows, texts: Sequence[Bags]) -> list[Rows]:
    return [rows[start:end] for start, end in pairwise(accumulate(map(len, texts), initial=0))]
