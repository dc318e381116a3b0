"""Wang et al. (2019): the contextual representation model. docs/methods.md gives each choice's reason."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from indexer.derived.perturbations import Perturbation
from scorer.arithmetic import Floats
from scorer.contexts.representations import Represent
from scorer.contexts.similarity import Rows
from scorer.evidence import Evidence, NoEvidenceError
from scorer.method import Outcome
from scorer.parameters import Parameters

_WINDOWS_SHOWN = 5

# One value, or a column of them: a sweep takes the equations through its whole grid at once.
Weight = float | Floats


@dataclass(frozen=True)
class Contexts:
    """All that the model needs and that α and λ do not change."""

    global_: Floats
    local: Floats
    candidates: Rows
    perturbations: Rows
    perturbed: Sequence[Perturbation]  # what each of those rows stands for
    similarity: Callable[[Rows, Floats], Floats]
    explain: Callable[[], dict[str, Any]]


def local_size(windows: int, scenario_length: int, min_windows: int, base: float) -> int:
    """Equation 1: K = max(N / base^length(s), M), rounded down, and never more than N."""
    return min(windows, max(int(windows * base**-scenario_length + 1e-9), min_windows))


def top_windows(similarities: Floats, stands_for: Floats, size: int, min_windows: int) -> Floats:
    """Each window's weight in the mean of the K most similar: 1/K or 0, when all N are at hand.

    A window of a sample counts for all those that it stands for, but never for so many that fewer than M
    are used.
    """
    order = np.argsort(-similarities.round(9), kind="stable")
    counts = np.minimum(stands_for[order], max(size / min_windows, 1))
    weights = np.empty(len(order))
    weights[order] = np.clip(size - (np.cumsum(counts) - counts), 0, counts)
    return weights / weights.sum()


def localise(contexts: Contexts, alpha: Weight) -> Floats:
    """Equation 2: C(p, s) = α · mean R(all windows) + (1 − α) · mean R(the top K)."""
    return alpha * contexts.global_ + (1 - alpha) * contexts.local


def candidate_weights(contexts: Contexts, localised: Floats, threshold: float) -> Floats:
    """w_i = sim_i / Σ sim for the candidates above the threshold, and 0 for the others."""
    similarities = contexts.similarity(contexts.candidates, localised).T
    matched = np.where(similarities > max(threshold, 0), similarities, 0)
    return matched / np.maximum(matched.sum(axis=-1, keepdims=True), 1e-30)


def adjust(contexts: Contexts, localised: Floats, lambda_: Weight, threshold: float) -> Floats:
    """Equation 3: C(p, D) = λ · C(p, s) + (1 − λ) · Σ w_i R(D_i), or C(p, s) if no candidate matches."""
    weights = candidate_weights(contexts, localised, threshold)
    adjusted = lambda_ * localised + (1 - lambda_) * (weights @ contexts.candidates)
    return np.where(weights.any(axis=-1, keepdims=True), adjusted, localised)


def similarities(contexts: Contexts, alpha: Weight, lambda_: Weight, threshold: float) -> Floats:
    """The terms of equation 4, whose mean is the score: sim(C(p, D), C(p̂)) for each perturbation p̂."""
    return contexts.similarity(contexts.perturbations, adjust(contexts, localise(contexts, alpha), lambda_, threshold))


def window_contexts(represent: Represent, evidence: Evidence, parameters: Parameters) -> Contexts:
    """Section 3.2: the mean of all the phrase's windows, and of those most like the scenario."""
    pool, perturbed = evidence.pool, evidence.perturbations
    texts = represent(evidence, parameters)
    global_ = texts.windows[: pool.sampled].sum(axis=0) / pool.sampled
    if not global_.any():
        raise NoEvidenceError("the phrase's windows hold no word that the method can use")
    local, size = global_, round(pool.stands_for.sum())
    fits = texts.similarity(texts.windows, texts.scenario)
    if fits.any():
        size = local_size(size, len(evidence.scenario_words), parameters.min_windows, parameters.base)
        local = top_windows(fits, pool.stands_for, size, parameters.min_windows) @ texts.windows

    def explain() -> dict[str, Any]:
        windows, best = evidence.whole_windows(), np.argsort(-fits, kind="stable")[:_WINDOWS_SHOWN]
        lines = evidence.lines([(windows[n], float(fits[n]) if fits.any() else None) for n in best])
        return {"global_windows": pool.sampled, "local_windows": size, "windows": [asdict(line) for line in lines]}

    return Contexts(global_, local, texts.candidates, texts.perturbations, perturbed, texts.similarity, explain)


def crm(build: Callable[[Evidence, Parameters], Contexts], evidence: Evidence, parameters: Parameters) -> Outcome:
    contexts = build(evidence, parameters)
    terms = similarities(contexts, parameters.alpha, parameters.lambda_, parameters.threshold)
    return Outcome(float(terms.mean()), lambda: _explain(contexts, terms, evidence, parameters))


def perturbation_rows(contexts: Contexts, terms: Floats) -> list[dict[str, Any]]:
    return [
        {"perturbation": each.text, "frequency": each.frequency, "similarity": similarity}
        for each, similarity in zip(contexts.perturbed, terms.tolist(), strict=True)
    ]


def _explain(contexts: Contexts, terms: Floats, evidence: Evidence, parameters: Parameters) -> dict[str, Any]:
    localised = localise(contexts, parameters.alpha)
    fits = contexts.similarity(contexts.candidates, localised).tolist()
    weights = candidate_weights(contexts, localised, parameters.threshold).tolist()
    candidates = [
        {"kb": each.kb, "similarity": fit, "weight": weight, "matched": weight > 0, "text": each.text}
        for each, fit, weight in zip(evidence.candidates, fits, weights, strict=True)
    ]
    return {
        "occurrences": evidence.occurrences,
        **contexts.explain(),
        "candidates": sorted(candidates, key=lambda row: -row["similarity"]),
        "perturbations": perturbation_rows(contexts, terms),
    }
