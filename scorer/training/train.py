"""Fitting a supervised method to rated files."""

from collections.abc import Sequence
from importlib.util import find_spec

from indexer.errors import InputError, LiteralityError
from indexer.formats.files import AnyPath
from indexer.names import checked_name
from scorer.evaluation.ratings import read_each
from scorer.methods import STEPS
from scorer.networks.model import SHIPPED_FILES
from scorer.scoring import Scorer
from scorer.training.lstm import LstmTraining, train_lstm
from scorer.training.networks import BlendTraining, train_blend


def train(
    scorer: Scorer,
    files: AnyPath | Sequence[AnyPath],
    *,
    from_scratch: bool = False,
    seed: int = 0,
    seeds: int = 5,
    **columns: str | None,
) -> BlendTraining | LstmTraining:
    """Train the scorer's method, and store the model under the name that its parameter `model` gives.

    `blend` and `skim` start from the shipped model unless `from_scratch`. An LSTM is fitted `seeds` times.
    """
    method = scorer.method.name
    if method not in (*SHIPPED_FILES, *STEPS):
        raise InputError(
            f"{method} is not a method that is trained. Choose --method blend, skim, {' or '.join(STEPS)}."
        )
    if seeds < 1 or not 0 <= seed < 2**32:
        raise InputError("--seeds must be at least 1, and --seed from 0 to 4,294,967,295.")
    checked_name(scorer.parameters.model, "model")
    if find_spec("torch") is None:
        raise LiteralityError("Training needs PyTorch. In Literality's folder, run: pip install '.[train]'")
    rated = read_each(files, **columns)
    if method in STEPS:
        return train_lstm(scorer, rated, range(seed, seed + seeds))
    return train_blend(scorer, rated, from_scratch=from_scratch, seed=seed)
