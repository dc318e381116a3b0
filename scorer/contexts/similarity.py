"""Equations 5 and 6 of Wang et al.: each row of a matrix against one vector, or against each of several."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from scorer.arithmetic import Floats

# A dense array of embeddings, or a sparse one of ranked lists.
Rows = Any

_outer = np.multiply.outer


def cosine(rows: Rows, vectors: Floats) -> Floats:
    """a·b / (|a| |b|), and 0 beside a vector of zeros."""
    return _ratio(rows @ vectors.T, _outer(_squares(rows), _squares(vectors)))


def pearson(rows: Rows, vectors: Floats) -> Floats:
    """The cosine of the deviations from the means. Two ranked lists are compared on the words in either."""
    size: Any = vectors.shape[-1]
    if issparse(rows):
        size = np.maximum((rows != 0) @ (vectors == 0).T.astype(float) + np.count_nonzero(vectors, axis=-1), 1)
    sums, totals = rows.sum(axis=1), vectors.sum(axis=-1)
    each = np.ones_like(totals)
    row_spread = _outer(_squares(rows), each) - _outer(sums**2, each) / size
    covariance = rows @ vectors.T - _outer(sums, totals) / size
    return _ratio(covariance, row_spread * (_squares(vectors) - totals**2 / size))


def _squares(rows: Rows) -> Any:
    return (rows * rows).sum(axis=-1) if issparse(rows) else np.vecdot(rows, rows)


def _ratio(product: Floats, squares: Floats) -> Floats:
    return np.clip(product / np.sqrt(np.where(squares > 1e-30, squares, np.inf)), -1, 1)


MEASURES: dict[str, Callable[[Rows, Floats], Floats]] = {"cosine": cosine, "pearson": pearson}
