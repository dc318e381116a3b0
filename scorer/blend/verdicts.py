"""The model's answers for a whole batch."""

from collections.abc import Sequence

from scorer.blend.cases import Cases
from scorer.blend.clues import Case, clues_of, states_of
from scorer.blend.model import chosen_model, hashes_of
from scorer.encoder.transformer import States
from scorer.evidence import Batch
from scorer.lemmatising import lemmatised


class Verdicts:
    def __init__(self, batch: Batch, *, held_out: bool = False) -> None:
        self.batch, self._held_out = batch, held_out
        self.model_name, self._model = chosen_model(batch.snapshot, batch.parameters.model)
        self._hashes = hashes_of(lemmatised(phrase, batch.lexicon) for phrase, _ in batch.rows)
        self.seen = self._model.has_seen(self._hashes)
        self.cases = Cases(batch)
        self.chances = self.weigh([own[0] for own in self.cases.by_row], range(len(batch.rows)))

    def weigh(self, cases: Sequence[Case], rows: Sequence[int]) -> States:
        """The chance of each reading, for cases of the phrases of these rows."""
        return self._model.chances(states_of(cases), clues_of(cases), self._hashes[list(rows)], held_out=self._held_out)
