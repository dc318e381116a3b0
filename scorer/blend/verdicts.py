"""The answers of `blend` for a whole batch."""

from collections.abc import Sequence

from scorer.blend.cases import Cases
from scorer.blend.clues import Case, clues_of, states_of
from scorer.encoder.transformer import States
from scorer.evidence import Batch
from scorer.networks.panel import Panel


class Verdicts:
    def __init__(self, batch: Batch, *, held_out: bool = False) -> None:
        self.batch, self.panel, self.cases = batch, Panel(batch, held_out=held_out), Cases(batch)
        self.chances = self.weigh([own[0] for own in self.cases.by_row], range(len(batch.rows)))

    def weigh(self, cases: Sequence[Case], rows: Sequence[int]) -> States:
        return self.panel.chances(states_of(cases), clues_of(cases), rows)
