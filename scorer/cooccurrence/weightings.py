"""Kiela and Clark's four weightings of co-occurrence counts.

Each takes one target word's counts f_ij with the context words j that it occurs with. The other cells stay 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexer.cooccurrence.matrix import Contexts
from indexer.tallies.packing import Integers
from scorer.arithmetic import Floats


@dataclass(frozen=True)
class Margins:
    """What the weightings need of the whole matrix."""

    contexts: Contexts
    words: int  # N, the size of the corpus

    @cached_property
    def ltu_factors(self) -> Floats:
        n = self.contexts.frequencies
        return np.log(self.words / n) / (0.8 + 0.2 * n * len(n) / n.sum())

    @cached_property
    def pairs(self) -> int:
        return int(self.contexts.totals.sum())

    @cached_property
    def p_context(self) -> Floats:
        return self.contexts.totals / max(self.pairs, 1)


def ltu(f: Integers, j: Integers, margins: Margins) -> Floats:
    """(log f_ij + 1) · log(N / n_j) / (0.8 + 0.2 · n_j / the mean of n)"""
    return (np.log(f) + 1) * margins.ltu_factors[j]


def ratio(f: Integers, j: Integers, margins: Margins) -> Floats:
    """p(j | i) / p(j)"""
    return f / f.sum() / margins.p_context[j]


def ppmi(f: Integers, j: Integers, margins: Margins) -> Floats:
    """max(0, log(p(i, j) / (p(i) p(j))))"""
    return np.maximum(np.log(ratio(f, j, margins)), 0)


def t_test(f: Integers, j: Integers, margins: Margins) -> Floats:
    """(p(i, j) − p(i) p(j)) / √(p(i) p(j))"""
    p = f / margins.pairs
    by_chance = p.sum() * margins.p_context[j]
    return (p - by_chance) / np.sqrt(by_chance)


WEIGHTINGS: dict[str, Callable[[Integers, Integers, Margins], Floats]] = {
    "ltu": ltu,
    "ppmi": ppmi,
    "t-test": t_test,
    "ratio": ratio,
}
