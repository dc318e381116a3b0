"""Wang et al., section 3.4: an LSTM over word vectors, with or without the CRM's contexts.

Scoring needs only NumPy. `scorer.training` fits the weights.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.errors import InputError
from scorer.arithmetic import Floats, sigmoid, softmax, unit
from scorer.contexts.representations import as_embeddings
from scorer.evidence import Batch, Evidence, NoEvidenceError
from scorer.method import Outcome
from scorer.methods.crm import candidate_weights, localise, window_contexts
from scorer.parameters import Parameters

GRADES = ("non-compositional", "mostly non-compositional", "ambiguous", "mostly compositional", "compositional")

Steps = Callable[[Evidence, Parameters], Floats]
Weights = Mapping[str, Floats]


def word_steps(evidence: Evidence, parameters: Parameters) -> Floats:
    """The vector of each word of the phrase."""
    vectors = evidence.vectors([[word] for word in evidence.words])
    if not vectors.any():
        raise NoEvidenceError("none of the phrase's words has a vector")
    return vectors


def context_steps(evidence: Evidence, parameters: Parameters) -> Floats:
    """The scenario, global, local, KB and perturbations' contexts, then the phrase's words.

    A context that the stores lack is a step of zeros. The words come last, or the LSTM forgets them.
    """
    words, (scenario,) = word_steps(evidence, parameters), evidence.vectors([evidence.scenario_words])
    try:
        contexts = window_contexts(as_embeddings, evidence, parameters)
    except NoEvidenceError:
        return np.vstack([scenario, np.zeros((4, len(scenario))), words])
    kb = candidate_weights(contexts, localise(contexts, parameters.alpha), parameters.threshold) @ contexts.candidates
    return np.vstack([scenario, contexts.global_, contexts.local, kb, contexts.perturbations.mean(axis=0), words])


def normalised(steps: Floats) -> Floats:
    """A mean of many vectors is far shorter than a word's, so each step is scaled to length one."""
    return unit(steps, float)


def probabilities(weights: Weights, steps: Floats) -> Floats:
    """The softmax over the five grades, from the LSTM's last hidden state."""
    hidden = cell = np.zeros(weights["recurrent"].shape[1])
    for step in normalised(steps):
        gates = weights["input"] @ step + weights["recurrent"] @ hidden + weights["bias"]
        keep_new, keep_old, new, show = np.split(gates, 4)
        cell = sigmoid(keep_old) * cell + sigmoid(keep_new) * np.tanh(new)
        hidden = sigmoid(show) * np.tanh(cell)
    return softmax(weights["output"] @ hidden + weights["output_bias"])


def expected_grade(chances: Floats) -> float:
    """From 0, for non-compositional, to 1."""
    return float(chances @ np.linspace(0, 1, len(GRADES)))


def lstm(steps: Steps, evidence: Evidence, parameters: Parameters) -> Outcome:
    model = evidence.for_batch(_load)
    chances = probabilities(model.weights, steps(evidence, parameters))
    return Outcome(
        expected_grade(chances),
        lambda: {"grades": [{"grade": g, "probability": p} for g, p in zip(GRADES, chances.tolist(), strict=True)]},
        seen_in_training=evidence.lemmatised in model.phrases,
    )


def inputs_of(batch: Batch) -> dict[str, Any]:
    """What the steps were made from. A model means nothing on steps made another way."""
    vectors = batch.snapshot.vector_set
    assert vectors is not None
    parameters = {name: value for name, value in batch.method.values(batch.parameters).items() if name != "model"}
    return {"method": batch.method.name, "vectors": vectors.name, "load of the vectors": vectors.id, **parameters}


@dataclass(frozen=True)
class _Model:
    weights: Weights
    phrases: frozenset[str]


def _load(batch: Batch) -> _Model:
    name, method = batch.parameters.model, batch.method.name
    train = f"literality train FILE --method {method}" + f" --model {name}" * (name != method)
    if (stored := batch.snapshot.model(name)) is None:
        raise InputError(f"There is no trained model named {name!r}. Run `{train}` on a file of ratings.")
    for what, value in inputs_of(batch).items():
        if (trained := stored.about.get(what)) != value:
            raise InputError(
                f"The model {name!r} was trained with {what} {trained}, not {value}. Use the same, or run `{train}`."
            )
    with np.load(io.BytesIO(stored.weights), allow_pickle=False) as arrays:
        return _Model(dict(arrays), frozenset(stored.about["phrases"]))
