"""The baselines of Wang et al.'s Table 1: perturbations, with no scenario and no KB."""

from scorer.contexts.representations import Represent
from scorer.evidence import Evidence
from scorer.method import Outcome
from scorer.methods.crm import perturbation_rows, window_contexts
from scorer.parameters import Parameters


def baseline(represent: Represent, evidence: Evidence, parameters: Parameters) -> Outcome:
    """The mean similarity of the phrase's global context to that of each perturbation."""
    contexts = window_contexts(represent, evidence, parameters)
    terms = contexts.similarity(contexts.perturbations, contexts.global_)
    return Outcome(
        float(terms.mean()),
        lambda: {
            "occurrences": evidence.occurrences,
            "windows": contexts.explain()["windows"],
            "perturbations": perturbation_rows(contexts, terms),
        },
    )
