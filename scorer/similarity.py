"""Equations 5 and 6 of Wang et al., between each row of a matrix and one vector."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

Floats = NDArray[np.floating[Any]]
# A dense array of embeddings, or a sparse one of ranked lists.
Rows = Any


def cosine(rows: Rows, vector: Floats) -> Floats:
    """a·b / (|a| |b|), and 0 beside a vector of zeros."""
    return _ratio(rows @ vector, (rows * rows).sum(axis=1) * (vector @ vector))


def pearson(rows: Rows, vector: Floats) -> Floats:
    """The cosine of the deviations from the means. Two ranked lists are compared on the words in either."""
    size: Any = len(vector)
    if issparse(rows):
        listed = rows != 0
        size = np.maximum(listed @ (vector == 0).astype(float) + np.count_nonzero(vector), 1)
    sums, total = rows.sum(axis=1), vector.sum()
    covariance = rows @ vector - sums * total / size
    return _ratio(covariance, ((rows * rows).sum(axis=1) - sums**2 / size) * (vector @ vector - total**2 / size))


def _ratio(product: Floats, squares: Floats) -> Floats:
    return np.clip(product / np.sqrt(np.where(squares > 1e-30, squares, np.inf)), -1, 1)


MEASURES: dict[str, Callable[[Rows, Floats], Floats]] = {"cosine": cosine, "pearson": pearson}
