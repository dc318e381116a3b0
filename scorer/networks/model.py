"""The trained part of `blend` or `skim`: five small networks, each of which never saw one fold of the phrases.

A score comes from all five. A test of a phrase that was trained on comes from the one that never saw it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from indexer.errors import InputError
from indexer.snapshot import Snapshot
from scorer.arithmetic import sigmoid
from scorer.encoder.transformer import States

# Raise this whenever the same stores would give `blend` or `skim` other evidence. Profiles and models record it.
RECIPE = 1
READINGS = ("literal", "idiomatic", "name")
MEMBERS = 5
SHIPPED = "shipped"
SHIPPED_FILES = {method: Path(__file__).parents[1] / method / "shipped.safetensors" for method in ("blend", "skim")}
_MOST_DEVIATIONS = 4

Hashes = NDArray[np.uint64]

_last_stored: dict[tuple[str, str, datetime | None], "Model"] = {}


def hashes_of(lemmatised: Iterable[str]) -> Hashes:
    return np.array([xxh3_64_intdigest(phrase.encode()) for phrase in lemmatised], np.uint64)


def folds_of(hashes: Hashes) -> NDArray[np.intp]:
    return (hashes % MEMBERS).astype(np.intp)


def standardised(clues: States, centre: States, spread: States) -> States:
    """Each clue in standard deviations, or 0 if it is unknown; then which are unknown."""
    deviations = np.clip((clues - centre) / spread, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return np.concatenate([np.nan_to_num(deviations), np.isnan(deviations)], axis=-1, dtype=np.float32)


def chances_of(logits: States) -> States:
    """From "is it literal, if it is no name?" and "is it a name?", the chance of each of READINGS."""
    literal, name = np.moveaxis(sigmoid(logits), -1, 0)
    return np.stack([(1 - name) * literal, (1 - name) * (1 - literal), name], axis=-1)


@dataclass(frozen=True)
class Model:
    """Each array of `weights` has the members on its first axis."""

    weights: Mapping[str, States]
    phrases: Hashes  # of those that it was trained on, in order
    digest: str = ""  # of its packed form

    @classmethod
    def unpacked(cls, packed: bytes) -> "Model":
        arrays = load(packed)
        phrases = arrays.pop("phrases")
        if arrays.pop("recipe") != RECIPE:
            raise InputError("The model was trained by another version of Literality. Run `literality train` again.")
        return cls(
            {name: array.astype(np.float32) for name, array in arrays.items()}, phrases, xxh3_64_hexdigest(packed)[:8]
        )

    def packed(self) -> bytes:
        """As safetensors, which runs no code on loading."""
        halved = {
            name: array.astype(np.float16 if name == "states" else np.float32, order="C")
            for name, array in self.weights.items()
        }
        return save({**halved, "phrases": self.phrases, "recipe": np.array([RECIPE])})

    def has_seen(self, hashes: Hashes) -> NDArray[np.bool_]:
        return np.isin(hashes, self.phrases)

    @cached_property
    def _hidden_bias(self) -> States:
        """With the states' centring folded in."""
        return self.weights["hidden_bias"][:, None] - self.weights["state_centre"][:, None] @ self.weights["states"]

    def logits(self, states: States, clues: States) -> States:
        """By member, then by row."""
        w = self.weights
        inputs = standardised(clues, w["clue_centre"][:, None], w["clue_spread"][:, None])
        hidden = np.maximum(states.astype(np.float32) @ w["states"] + inputs @ w["clues"] + self._hidden_bias, 0)
        return hidden @ w["output"] + inputs @ w["direct"] + w["output_bias"][:, None]

    def chances(self, states: States, clues: States, hashes: Hashes, *, held_out: bool) -> States:
        """For each row, the chance of each of READINGS."""
        logits = self.logits(states, clues)
        own = logits[folds_of(hashes), np.arange(len(hashes))]
        return chances_of(np.where((held_out & self.has_seen(hashes))[:, None], own, logits.mean(axis=0)))


@cache
def shipped_model(method: str) -> Model:
    return Model.unpacked(SHIPPED_FILES[method].read_bytes())


def chosen_model(snapshot: Snapshot, method: str, wanted: str) -> tuple[str, Model]:
    """The user's own under the method's name, if there is one, or else ours. `name@digest` insists on weights."""
    name, _, digest = wanted.partition("@")
    stored_at = None if name == SHIPPED else snapshot.model_stored_at(name)
    if stored_at is None and name in (SHIPPED, method):
        name, model = SHIPPED, shipped_model(method)
    elif known := _last_stored.get((method, name, stored_at)):
        model = known
    else:
        if (stored := snapshot.model(name)) is None or stored.about["method"] != method:
            raise InputError(
                f"{method} has no model named {name!r}. Run `literality train FILE --method {method} --model {name}`."
            )
        _last_stored.clear()
        _last_stored[method, name, stored_at] = model = Model.unpacked(stored.weights)
    if digest not in ("", model.digest):
        raise InputError(f"The model is now {name}@{model.digest}, not {wanted}. To use it, give --model {name}.")
    return f"{name}@{model.digest}", model
