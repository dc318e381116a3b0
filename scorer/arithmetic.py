"""What several methods do to arrays. scipy.special has the last two, but would slow the start of every command."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]


def unit(vectors: Floats, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Each at length one. Zeros stay zeros."""
    vectors = vectors.astype(dtype)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def sigmoid(logits: Floats) -> NDArray[Any]:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: Floats) -> NDArray[Any]:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
