"""The CRM as its authors' program runs it: over the vectors of words, where the paper's text has windows."""

from indexer.text.function_words import STOP_WORDS
from scorer.contexts.embeddings import candidate_embeddings
from scorer.contexts.similarity import MEASURES
from scorer.evidence import Evidence, NoEvidenceError
from scorer.methods.crm import Contexts
from scorer.parameters import Parameters


def word_contexts(evidence: Evidence, parameters: Parameters) -> Contexts:
    """The global context is the phrase's own words, and the local one is the scenario's content words.

    A perturbation is its words too. The corpus only chooses among them, so if none occurs, all tie and all are used.
    """
    content = [word for word in evidence.whole_scenario if word not in STOP_WORDS]
    chosen = evidence.perturbations if evidence.all_perturbations[0].frequency else evidence.all_perturbations
    texts = evidence.vectors([evidence.words, content, *(each.words for each in chosen)])
    phrase, scenario, perturbations = texts[0], texts[1], texts[2:]
    if not phrase.any():
        raise NoEvidenceError("none of the phrase's words has a vector")
    return Contexts(
        phrase,
        scenario if scenario.any() else phrase,
        candidate_embeddings(evidence),
        perturbations,
        chosen,
        MEASURES[parameters.similarity],
        lambda: {"content_words": " ".join(content) or None},
    )
