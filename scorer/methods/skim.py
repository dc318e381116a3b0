"""A fast, rougher relative of `blend`, which reads only the words around the phrase. See docs/scan.md."""

from scorer.evidence import Batch, Evidence, NoEvidenceError
from scorer.method import Outcome
from scorer.networks.model import READINGS
from scorer.networks.panel import Panel
from scorer.parameters import Parameters
from scorer.skim import cloze
from scorer.skim.glances import Glances


def skim(evidence: Evidence, parameters: Parameters, *, held_out: bool = False) -> Outcome:
    skimmed, row = evidence.for_batch(_held_out if held_out else _Skimmed), evidence.row
    in_context, chances = bool(skimmed.glances.uses[row].context), skimmed.chances[row]
    if not in_context and skimmed.lexicon.keys().isdisjoint(evidence.words):
        raise NoEvidenceError("there is no scenario, and WordNet lacks the phrase's words")
    explanation = {"first_score": float(chances[0]), "chance_of_the_noun": skimmed.noun_chances.get(row)}
    if row in skimmed.noun_chances:
        chances = cloze.reconsidered(chances, skimmed.noun_chances[row])
    return skimmed.panel.outcome(row, chances, {"scenario": in_context}, lambda: explanation)


class _Skimmed:
    def __init__(self, batch: Batch, *, held_out: bool = False) -> None:
        self.panel, self.glances, self.lexicon = Panel(batch, held_out=held_out), Glances(batch), batch.lexicon
        uses = self.glances.uses
        self.chances = self.panel.chances(self.glances.states, self.glances.clues, range(len(uses)))
        doubted = [
            row
            for row, (phrase, _) in enumerate(batch.rows)
            if READINGS[self.chances[row].argmax()] == "idiomatic"
            and cloze.is_compound(phrase, uses[row], self.lexicon)
        ]
        found = cloze.noun_chances([uses[row] for row in doubted], batch.snapshot.data_folder)
        self.noun_chances = dict(zip(doubted, found.tolist(), strict=True))


def _held_out(batch: Batch) -> _Skimmed:
    return _Skimmed(batch, held_out=True)
