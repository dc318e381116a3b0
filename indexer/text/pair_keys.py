"""Index keys for pairs of common words, which spare the search server the long lists of both words' passages.

To find "family time" it must otherwise walk through most passages with "family". A key is a hash, so it only narrows
the search: the phrase query still decides what matches. The words, the function words and the hash are part of the
stored format.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.text.codes import vocabulary
from indexer.text.function_words import STOP_WORDS
from indexer.text.tokens import Flags
from indexer.text.word_arrays import Offsets

# In place of a passage's keys, this lets every search through.
UNKEYED = "*"
# Below this many words the search server is not the bottleneck, and keys would only cost time and disk.
_FROM_WORDS = 128_000_000
_COMMON_WORDS = 8192
_FARTHEST = 2  # so one function word may stand between the two
_BITS = 19
_FIRST_KEY = 0x40000  # a key is one character


class Signs(NamedTuple):
    """A passage that holds the pattern has one of these keys, or one of these words, or is unkeyed."""

    keys: set[str]
    words: set[str]


def worth_keys(corpus_words: int) -> bool:
    return corpus_words >= _FROM_WORDS


def keys_between(ranks: NDArray[np.int32], opens_sentence: Flags, spans: Offsets) -> list[str]:
    """For each (first word, end), the keys of the pairs that start there. `ranks` are as `Coded` has them."""
    content = np.flatnonzero(~_is_function_word()[ranks])
    common = (ranks[content] >= 0) & (ranks[content] < _COMMON_WORDS)
    paired = np.flatnonzero(common[:-1] & common[1:] & (np.diff(content) <= _FARTHEST) & ~opens_sentence[content[1:]])
    ones, others = content[paired], content[paired + 1]
    keys = _key(ranks[ones].astype(np.int64), ranks[others], others - ones)
    text = keys.astype("<u4").tobytes().decode("utf-32-le")
    return [text[start:end] for start, end in ones.searchsorted(spans).tolist()]


def signs_of(pattern: tuple[frozenset[str] | None, ...]) -> Signs | None:
    """Those of the pattern's pair of common words that has the fewest. None if it has no such pair."""
    return min(_signs_of_pairs(pattern), key=lambda signs: len(signs.keys) + len(signs.words), default=None)


def _signs_of_pairs(pattern: tuple[frozenset[str] | None, ...]) -> Iterator[Signs]:
    ranks = _common_ranks()
    content = [(at, forms or frozenset()) for at, forms in enumerate(pattern) if not (forms and forms <= STOP_WORDS)]
    for (here, ones), (there, others) in pairwise(content):
        pairs = product(ones & ranks.keys(), others & ranks.keys()) if there - here <= _FARTHEST else ()
        if keys := {chr(_key(ranks[one], ranks[other], there - here)) for one, other in pairs}:
            yield Signs(keys, {word for word in ones | others if word not in ranks})


def _key(one: Any, other: Any, distance: Any) -> Any:
    """Of numbers or of arrays, by Knuth's multiplicative hash."""
    pair = (one * _COMMON_WORDS + other) * _FARTHEST + distance
    return _FIRST_KEY + (pair * 2654435761 % 2**32 >> 32 - _BITS)


@cache
def _common_ranks() -> dict[str, int]:
    return {word: rank for rank, word in enumerate(vocabulary().split()[:_COMMON_WORDS]) if word not in STOP_WORDS}


@cache
def _is_function_word() -> Flags:
    """By rank, in which -1 is a word that the vocabulary lacks."""
    return np.array([*(word in STOP_WORDS for word in vocabulary().split()), False])
