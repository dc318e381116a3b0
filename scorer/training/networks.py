"""Training `blend` or `skim`: adapting the shipped model to a user's ratings, or building one anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.errors import InputError
from scorer.evaluation import statistics
from scorer.evaluation.ratings import Mask, Ratings
from scorer.networks.model import MEMBERS, READINGS, SHIPPED, Model, folds_of, shipped_model
from scorer.scoring import Scorer
from scorer.training.examples import Examples, gather

_FEWEST_PHRASES_ANEW = 100


@dataclass(frozen=True)
class BlendTraining:
    """Each figure of `files` is cross-validated: a row is scored by the member that never saw its phrase."""

    model: str
    method: str
    rows: int
    phrases: int
    files: list[dict[str, Any]]


def train_blend(scorer: Scorer, rated: Sequence[Ratings], *, from_scratch: bool, seed: int) -> BlendTraining:
    from scorer.training.members import fit

    if (name := scorer.parameters.model) == SHIPPED:
        raise InputError(f"The name {SHIPPED!r} is taken. Give --model another.")
    examples = gather(scorer, rated, with_names=from_scratch)
    phrases = np.unique(examples.phrases[examples.rated])
    if from_scratch and len(phrases) < _FEWEST_PHRASES_ANEW:
        raise InputError(
            f"A model built from scratch needs at least {_FEWEST_PHRASES_ANEW} rated phrases, and these files have "
            f"{len(phrases)}. Without --from-scratch, the shipped model is adapted to them."
        )
    if len(np.unique(folds_of(phrases))) < 2:
        raise InputError(f"Training needs ratings of more different phrases: {2 * MEMBERS} will do.")
    base = None if from_scratch else shipped_model(scorer.method.name)
    packed = fit(examples, base, seed).packed()
    model = Model.unpacked(packed)
    about = {"phrases": list(map(str, model.phrases)), "seed": seed, "from_scratch": from_scratch}
    scorer.index.save_model(
        name, about | {"method": scorer.method.name, "files": [each.name for each in rated]}, packed
    )

    files = []
    for number, ratings in enumerate(rated):
        rows = examples.rated & (examples.files == number)
        compared = {"shipped": base, "trained": model} if base else {"trained": model}
        figures = {which: _figure(each, examples, rows) if rows.any() else None for which, each in compared.items()}
        measure = "macro_f1" if ratings.is_binary else "spearman"
        files.append({"file": ratings.name, "rows": int(rows.sum()), "measure": measure, **figures})
    return BlendTraining(name, scorer.method.name, int(examples.rated.sum()), len(phrases), files)


def _figure(model: Model, examples: Examples, rows: Mask) -> float | None:
    states, clues = examples.states[examples.state_rows[rows, 0]], examples.clues[rows, 0, 0]
    chances = model.chances(states, clues, examples.phrases[rows], held_out=True)
    if examples.binary[rows].all():
        measure = statistics.macro_f1(
            chances.argmax(axis=1) != READINGS.index("idiomatic"), examples.ratings[rows] == 1
        )
    else:
        measure = statistics.spearman(chances[:, READINGS.index("literal")], examples.ratings[rows])
    return statistics.defined(measure(np.ones(len(chances))))
