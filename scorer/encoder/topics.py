"""What a run of words is about, as one vector.

It comes from the encoder's table of token embeddings, without its layers, so thousands of windows cost
less than one encoded sentence. It is the same whichever word vectors the user has loaded.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from indexer.text.function_words import STOP_WORDS
from scorer.arithmetic import unit
from scorer.encoder.checkpoints import MINILM
from scorer.encoder.transformer import States, Transformer, transformer

# BERT's vocabulary lists whole words from here on, the most frequent first.
_FIRST_WORD = 1996
_COMMON_WORDS = 10_000
# Smooth inverse frequency (Arora et al. 2017) under Zipf's law: the word of this rank weighs one half.
_HALF_WEIGHT_RANK = 1_000
_WORDS_CACHED = 50_000


class Topics:
    def __init__(self, transformer: Transformer) -> None:
        self._tokeniser, self._table = transformer.tokeniser, np.asarray(transformer.tokens)
        self._centre = unit(self._table[_FIRST_WORD : _FIRST_WORD + _COMMON_WORDS]).mean(axis=0)
        self._weighted = lru_cache(_WORDS_CACHED)(self._weighted_vector)

    def of(self, words: Sequence[str]) -> States:
        """At length one, or zeros if there are only function words."""
        return unit(self.of_each(words).sum(axis=0))

    def of_each(self, words: Sequence[str]) -> States:
        """A row for each content word, longer the rarer it is."""
        rows = [self._weighted(word) for word in words if word not in STOP_WORDS and word.isalpha()]
        return np.array(rows, np.float32).reshape(len(rows), len(self._centre))

    def _weighted_vector(self, word: str) -> States:
        pieces = self._tokeniser.encode(word, add_special_tokens=False).ids
        if not pieces:
            return np.zeros_like(self._centre)
        rank = max(pieces[0] - _FIRST_WORD, 0) if len(pieces) == 1 else len(self._table)
        return (unit(self._table[pieces].sum(axis=0)) - self._centre) * np.float32(rank / (rank + _HALF_WEIGHT_RANK))


@cache
def topics_of(data_folder: Path) -> Topics:
    return Topics(transformer(MINILM, data_folder))
