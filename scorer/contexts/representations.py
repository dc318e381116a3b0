"""R(·) of Wang et al., section 4.1: a text as an embedding, or as a ranked list of words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise
from operator import add

import numpy as np
from scipy.sparse import csr_array

from indexer.text.phrases import Phrase
from scorer.arithmetic import Floats
from scorer.contexts.bags import Bags
from scorer.contexts.embeddings import candidate_embeddings, scenario_embedding, window_embeddings
from scorer.contexts.similarity import MEASURES, Rows
from scorer.evidence import Batch, Evidence
from scorer.parameters import Parameters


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
    windows, perturbations = window_embeddings(evidence)
    scenario, candidates = scenario_embedding(evidence), candidate_embeddings(evidence)
    return Representation(windows, scenario, candidates, perturbations, MEASURES[parameters.similarity])


def as_ranked_lists(evidence: Evidence, parameters: Parameters) -> Representation:
    """A text is the TF-IDF weights of its words, of which a context keeps the highest."""
    bags, pool = evidence.vocabulary.bags, evidence.pool
    kept, *perturbations = evidence.for_batch(_bags_of_windows)[evidence.words]
    texts = [
        kept + bags(window.words for window in pool.retrieved),
        *perturbations,
        bags([evidence.scenario_words]),
        bags(each.words for each in evidence.candidates),
    ]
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


def _bags_of_windows(batch: Batch) -> dict[Phrase, list[Bags]]:
    """For each phrase, its kept windows, and then those of each of its perturbations."""
    # Numbered now, so that the counts of all the words come in one query.
    batch.vocabulary.bags(window.words for pool in batch.pools.values() for window in pool.retrieved)
    return {
        phrase: [batch.vocabulary.bags(sample.windows) for sample in (batch.samples[phrase], *theirs)]
        for phrase, theirs in batch.perturbation_samples(batch.samples).items()
    }


def _split(rows: Rows, texts: Sequence[Bags]) -> list[Rows]:
    return [rows[start:end] for start, end in pairwise(accumulate(map(len, texts), initial=0))]
