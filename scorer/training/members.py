"""Fitting the members of a `blend` or `skim` model, from nothing or from another model's weights."""

from collections.abc import Mapping

import numpy as np
import torch
from torch.nn import functional

from indexer.progress import with_progress
from scorer.encoder.transformer import States
from scorer.evaluation.ratings import Integers
from scorer.networks.model import MEMBERS, Model, folds_of, standardised
from scorer.training.examples import Examples

# A member is trained as this many separate networks, whose mean is then written as one.
_STRANDS, _STRAND_WIDTH = 4, 48
_COMPONENTS = 512
_BATCH = 256
_EPOCHS = 24
_LEARNING_RATE, _WARM_UP_STEPS = 3e-3, 20
_DECAY, _STATE_DECAY = 0.05, 1.0
_CLUE_DROPOUT, _HIDDEN_DROPOUT = 0.2, 0.1
# Noise on the states keeps the network from knowing a training phrase by heart. Rows drawn more often get more.
_NOISE, _MOST_NOISE = 0.75, 1.5
# Where a file does not mark names, there are few.
_NAME_PENALTY = 0.02
_NAME_BIAS = -2.0
# An adapted model takes few, small steps, and more of them only if there are more rows.
_ADAPTING_EPOCHS, _ADAPTING_BATCH, _ADAPTING_RATE = 12, 32, 4e-4


def fit(examples: Examples, base: Model | None, seed: int) -> Model:
    folds, members = folds_of(examples.phrases), []
    for member in with_progress(range(MEMBERS), "Training", total=MEMBERS):
        with torch.random.fork_rng():
            torch.manual_seed(seed * MEMBERS + member)
            start = {name: array[member] for name, array in base.weights.items()} if base else None
            members.append(_fit_member(examples, np.flatnonzero(folds != member), start))
    phrases = np.union1d(examples.phrases, base.phrases if base else examples.phrases)
    return Model({name: np.stack([member[name] for member in members]) for name in members[0]}, phrases)


def _fit_member(examples: Examples, rows: Integers, base: Mapping[str, States] | None) -> dict[str, States]:
    """What is learned is a change to `base`, so weight decay draws the member back to it."""
    own = examples.states[examples.state_rows[rows, 0]].astype(np.float32)
    start = dict(base or _blank(own, examples.clues[rows]))
    projection = _projection(own - start["state_centre"])
    centred = torch.from_numpy(examples.states.astype(np.float32) - start["state_centre"])
    components, from_base = centred @ projection, centred @ torch.from_numpy(start["states"])
    clues = torch.from_numpy(standardised(examples.clues, start["clue_centre"], start["clue_spread"]))

    # The layers that each strand has for itself are kept apart while training, and averaged at the end.
    width = _STRANDS * _STRAND_WIDTH
    shapes = {
        "states": ((projection.shape[1], width), 0.3 * projection.shape[1] ** -0.5),
        "clues": ((clues.shape[-1], width), 0.6 * clues.shape[-1] ** -0.5),
        "hidden_bias": ((width,), 0),
        "output": ((_STRANDS, _STRAND_WIDTH, 2), 0.05),
        "direct": ((_STRANDS, clues.shape[-1], 2), 0),
        "output_bias": ((_STRANDS, 1, 2), 0),
    }
    change = {
        name: (torch.randn(shape) * (0 if base else spread)).requires_grad_()
        for name, (shape, spread) in shapes.items()
    }
    fixed = {name: torch.from_numpy(start[name]) for name in change if name != "states"}
    fixed["output"] = fixed["output"].view(shapes["output"][0]) * _STRANDS

    size, epochs, rate = (
        (_ADAPTING_BATCH, _ADAPTING_EPOCHS, _ADAPTING_RATE) if base else (_BATCH, _EPOCHS, _LEARNING_RATE)
    )
    steps = epochs * len(rows) // size + 1
    groups = [
        {"params": [change["states"]], "lr": rate * (64 / _COMPONENTS) ** 0.5, "weight_decay": _STATE_DECAY},
        {"params": [change[name] for name in fixed], "lr": rate, "weight_decay": _DECAY},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / _WARM_UP_STEPS, 1 - n / steps))
    noise = torch.from_numpy(np.minimum(_NOISE * examples.weights**0.5, _MOST_NOISE))
    chances = (examples.weights[rows], examples.share_chances, examples.kb_chances)
    draws = [torch.multinomial(torch.tensor(each), steps * size, replacement=True).view(steps, -1) for each in chances]
    for drawn, share, kbs in zip(*(each.numpy() for each in draws), strict=True):
        batch = rows[drawn]
        at, weights = examples.state_rows[batch, share], {name: fixed[name] + change[name] for name in fixed}
        noisy = components[at] + torch.randn(size, components.shape[1]) * noise[batch, None]
        inputs = functional.dropout(clues[batch, share, kbs], _CLUE_DROPOUT)
        hidden = (from_base[at] + noisy @ change["states"] + inputs @ weights["clues"] + weights["hidden_bias"]).relu()
        hidden = functional.dropout(hidden, _HIDDEN_DROPOUT).view(size, _STRANDS, -1).transpose(0, 1)
        logits = hidden @ weights["output"] + inputs @ weights["direct"] + weights["output_bias"]
        optimiser.zero_grad()
        _loss(logits, examples, batch).backward()
        optimiser.step()
        schedule.step()

    learned = {name: tensor.detach() for name, tensor in change.items()}
    learned["states"] = projection @ learned["states"]
    learned["output"] = learned["output"].view(width, 2) / _STRANDS
    learned["direct"], learned["output_bias"] = learned["direct"].mean(0), learned["output_bias"].mean((0, 1))
    return start | {name: start[name] + tensor.numpy() for name, tensor in learned.items()}


def _blank(states: States, clues: States) -> dict[str, States]:
    known = np.ma.masked_invalid(clues.reshape(-1, clues.shape[-1]).astype(float))
    width, inputs = _STRANDS * _STRAND_WIDTH, 2 * clues.shape[-1]
    arrays = {
        "state_centre": states.mean(axis=0),
        "clue_centre": known.mean(axis=0).filled(0),
        "clue_spread": np.maximum(known.std(axis=0).filled(1), 1e-3),
        "states": np.zeros((states.shape[1], width)),
        "clues": np.zeros((inputs, width)),
        "hidden_bias": np.zeros(width),
        "output": np.zeros((width, 2)),
        "direct": np.zeros((inputs, 2)),
        "output_bias": np.array([0, _NAME_BIAS]),
    }
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _projection(centred: States) -> torch.Tensor:
    """Onto the main axes of the standardised states. Training there is ten times faster, and no worse."""
    spread = torch.from_numpy(np.sqrt((centred**2).mean(axis=0)) + 1e-3)
    _, lengths, axes = torch.svd_lowrank(torch.from_numpy(centred) / spread, min(_COMPONENTS, len(centred)), niter=1)
    return axes / spread[:, None] / (lengths.square().sum() / len(centred) / _COMPONENTS + 1e-9).sqrt()


def _loss(logits: torch.Tensor, examples: Examples, batch: Integers) -> torch.Tensor:
    """Cross-entropy. A graded rating is the chance of "literal"; a binary one, of "not idiomatic"."""
    literal, name = logits.sigmoid().unbind(-1)
    ratings, binary, names = (
        torch.from_numpy(each[batch]) for each in (examples.ratings, examples.binary, examples.names)
    )

    def entropy(chance: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return -(truth * (chance + 1e-7).log() + (1 - truth) * (1 - chance + 1e-7).log())

    unmarked, names = names.isnan(), names.nan_to_num()
    either = ((1 - name) * literal + binary * name).clamp(max=1)
    marked = entropy(name, names) + (1 - names) * entropy(literal, ratings)
    return torch.where(unmarked, entropy(either, ratings) + _NAME_PENALTY * name, marked).mean()
