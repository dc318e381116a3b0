"""A model, applied to the rows of a batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scorer.encoder.transformer import States
from scorer.evidence import Batch
from scorer.lemmatising import lemmatised
from scorer.method import Outcome
from scorer.networks.model import READINGS, chosen_model, hashes_of

# The encoders' states are kept to about this precision.
_DIGITS = 4


class Panel:
    """The chosen model of the batch's method. With `held_out`, a phrase goes to the member that never saw it."""

    def __init__(self, batch: Batch, *, held_out: bool) -> None:
        self._held_out = held_out
        self._name, self._model = chosen_model(batch.snapshot, batch.method.name, batch.parameters.model)
        self._hashes = hashes_of(lemmatised(phrase, batch.lexicon) for phrase, _ in batch.rows)
        self._seen = self._model.has_seen(self._hashes)

    def chances(self, states: States, clues: States, rows: Sequence[int]) -> States:
        """Of each reading, for uses of the phrases of these rows."""
        return self._model.chances(states, clues, self._hashes[list(rows)], held_out=self._held_out)

    def outcome(
        self, row: int, chances: States, amounts: Mapping[str, int], explain: Callable[[], dict[str, Any]]
    ) -> Outcome:
        by_reading = {reading: round(own, _DIGITS) for reading, own in zip(READINGS, chances.tolist(), strict=True)}
        reading, seen = max(by_reading, key=by_reading.__getitem__), bool(self._seen[row])
        return Outcome(
            by_reading["literal"],
            explain,
            seen_in_training=seen and not self._held_out,
            details={"reading": reading, "confidence": by_reading[reading], "chances": by_reading, "evidence": amounts},
            parameters={"model": self._name} | ({"held_out": seen} if self._held_out else {}),
        )
