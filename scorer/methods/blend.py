"""The default method: a trained network that weighs the scenario, the corpus and the KBs. See docs/blend.md."""

from functools import partial

from scorer.blend.explanation import explain
from scorer.blend.verdicts import Verdicts
from scorer.evidence import Batch, Evidence, NoEvidenceError
from scorer.method import Outcome
from scorer.parameters import Parameters


def blend(evidence: Evidence, parameters: Parameters, *, held_out: bool = False) -> Outcome:
    """The score is the chance that the phrase is meant literally, or the rating that people would give it."""
    verdicts = evidence.for_batch(_held_out_verdicts if held_out else Verdicts)
    case = verdicts.cases.by_row[evidence.row][0]
    words = (case.profile["first"], case.profile["last"])
    known = any(word["occurrences"] or word["parts of speech"].any() for word in words)
    if not (case.scenario or case.senses.candidates or known):
        raise NoEvidenceError("there is no scenario, and the phrase's words are in neither the corpus nor WordNet")
    amounts = {
        "scenario": case.scenario,
        "occurrences": int(case.profile["occurrences"]),
        "windows": int(case.profile["windows"]),
        "perturbations": int(case.profile["attested"]),
        "candidates": len(case.senses.candidates),
    }
    chances = verdicts.chances[evidence.row]
    return verdicts.panel.outcome(evidence.row, chances, amounts, partial(explain, evidence, verdicts))


def _held_out_verdicts(batch: Batch) -> Verdicts:
    return Verdicts(batch, held_out=True)
