"""Kiela and Clark (2013): the average distance to phrases made with a word's neighbours.

docs/neighbours.md gives each choice's reason.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from statistics import fmean
from typing import Any

import numpy as np

from indexer.text.inflection import VERB
from indexer.text.phrases import Phrase, spell
from scorer.arithmetic import Floats, unit
from scorer.cooccurrence.space import Space
from scorer.cooccurrence.substitutions import Substitution, Substitutions
from scorer.evidence import Evidence, NoEvidenceError
from scorer.method import Outcome
from scorer.parameters import Parameters

# A substitution, one of its neighbours, what ranked that neighbour, and the distance that it makes.
Distance = tuple[Substitution, str, float, float]


def compose(vectors: Iterable[Floats]) -> Floats:
    """eat ⊙ hat, at length 1."""
    # Scaling changes no cosine, and keeps long products from vanishing.
    return reduce(lambda product, vector: unit(product * vector, float), (each.astype(float) for each in vectors))


def distances(space: Space, substitution: Substitution) -> Iterator[Distance]:
    """dist(eat ⊙ hat, neighbour ⊙ hat) = 1 − their cosine. A product of zeros has no direction, and is left out."""
    hat = compose(map(space.vector, substitution.others))
    shared = np.flatnonzero(hat)
    hat = hat[shared]
    phrase = compose([space.vector(substitution.lemma)[shared], hat])
    if not phrase.any():
        raise NoEvidenceError("the phrase's words share no context word")
    for neighbour, rank in substitution.neighbours:
        substituted = compose([space.vector(neighbour)[shared], hat])
        if substituted.any():
            yield substitution, neighbour, rank, max(1 - float((substituted * phrase).sum()), 0)


def neighbours(evidence: Evidence, parameters: Parameters) -> Outcome:
    """Section 3.1: s_c is the mean distance from the phrase to each of its substituted phrases."""
    found = evidence.for_batch(Substitutions)
    planned = found.of(evidence.words)
    table = [row for substitution in planned for row in distances(found.space, substitution)]
    if not table:
        raise NoEvidenceError("no neighbour shares a context word with the rest of the phrase")
    return Outcome(fmean(row[-1] for row in table), lambda: _explain(evidence.words, planned, table, parameters))


def _explain(
    words: Phrase, planned: Sequence[Substitution], table: Sequence[Distance], parameters: Parameters
) -> dict[str, Any]:
    ranked_by = "similarity" if parameters.neighbours_from == "vectors" else "cooccurrences"
    return {
        "substituted": ", ".join(f"the {'verb' if each.pos == VERB else 'noun'} {each.entry}" for each in planned),
        "neighbours": [
            {
                "neighbour": neighbour,
                "phrase": spell([*words[: each.position], neighbour, *words[each.position + 1 :]]),
                ranked_by: rank,
                "distance": distance,
            }
            for each, neighbour, rank, distance in table
        ],
    }
