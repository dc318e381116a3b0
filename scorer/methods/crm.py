"""Wang et al. (2019): the contextual representation model. docs/methods.md gives each choice's reason."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from scorer.evidence import Evidence, NoEvidenceError, Pool
from scorer.method import Outcome
from scorer.parameters import Parameters
from scorer.representations import Representation
from scorer.similarity import Floats, Rows

_WINDOWS_SHOWN = 5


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
    return weights / weights.sum()  # type: ignore[no-any-return]


def localise(global_context: Floats, local_context: Floats, alpha: float) -> Floats:
    """Equation 2: C(p, s) = α · mean R(all windows) + (1 − α) · mean R(the top K)."""
    return alpha * global_context + (1 - alpha) * local_context


def candidate_weights(similarities: Floats, threshold: float) -> Floats:
    """w_i = sim_i / Σ sim for the candidates above the threshold, and 0 for the others."""
    matched = np.where(similarities > max(threshold, 0), similarities, 0)
    return matched / (matched.sum() or 1)


def adjust(context: Floats, candidates: Rows, weights: Floats, lambda_: float) -> Floats:
    """Equation 3: C(p, D) = λ · C(p, s) + (1 − λ) · Σ w_i R(D_i), or C(p, s) if no candidate matches."""
    return lambda_ * context + (1 - lambda_) * (weights @ candidates) if weights.any() else context


def crm(
    represent: Callable[[Evidence, Parameters], Representation], evidence: Evidence, parameters: Parameters
) -> Outcome:
    """Equation 4: the mean similarity of C(p, D) to the context of each perturbation."""
    pool, texts = evidence.pool, represent(evidence, parameters)
    global_context = texts.windows[: pool.sampled].sum(axis=0) / pool.sampled
    if not global_context.any():
        raise NoEvidenceError("the phrase's windows hold no word that the method can use")

    local_context, size = global_context, round(pool.stands_for.sum())
    fits = texts.similarity(texts.windows, texts.scenario)
    if fits.any():
        size = local_size(size, len(evidence.scenario_words), parameters.min_windows, parameters.base)
        local_context = top_windows(fits, pool.stands_for, size, parameters.min_windows) @ texts.windows
    context = localise(global_context, local_context, parameters.alpha)

    matches = texts.similarity(texts.candidates, context)
    weights = candidate_weights(matches, parameters.threshold)
    similarities = texts.similarity(texts.perturbations, adjust(context, texts.candidates, weights, parameters.lambda_))
    return Outcome(
        float(similarities.mean()),
        lambda: _explain(evidence, pool, size, fits, matches, weights, similarities),
    )


def _explain(
    evidence: Evidence,
    pool: Pool,
    size: int,
    fits: Floats,
    matches: Floats,
    weights: Floats,
    similarities: Floats,
) -> dict[str, Any]:
    best = np.argsort(-fits, kind="stable")[:_WINDOWS_SHOWN]
    return {
        "occurrences": evidence.occurrences,
        "global_windows": pool.sampled,
        "local_windows": size,
        "windows": [asdict(line) for line in evidence.lines([(pool.windows[i], float(fits[i])) for i in best])],
        "candidates": [
            {"kb": each.kb, "similarity": match, "weight": weight, "matched": weight > 0, "text": each.text}
            for each, match, weight in sorted(
                zip(evidence.candidates, matches.tolist(), weights.tolist(), strict=True),
                key=lambda row: -row[1],
            )
        ],
        "perturbations": [
            {"perturbation": each.text, "frequency": each.frequency, "similarity": similarity}
            for each, similarity in zip(evidence.perturbations, similarities.tolist(), strict=True)
        ],
    }
