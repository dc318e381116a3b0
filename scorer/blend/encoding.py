"""What the two encoders make of a use. RoBERTa reads its grammar and case; MiniLM says what it is about."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer.arithmetic import unit
from scorer.encoder.checkpoints import MINILM, ROBERTA
from scorer.encoder.topics import topics_of
from scorer.encoder.transformer import Encoded, States, transformer
from scorer.encoder.uses import MARKS, Use, pooled

Records = NDArray[Any]

_ROBERTA_LAYERS, _MINILM_LAYERS = (5, 9), (4, 6)

MEANING = ("f2", 384)
ENCODING = np.dtype(
    [
        # The phrase in a lower layer; then the phrase, its first word, its last word and the rest, in an upper one.
        ("roberta", "f2", (5, 768)),
        ("minilm", "f2", (3, 384)),  # the phrase, its first word and its last, in a lower layer
        ("whole", *MEANING),
        ("first", *MEANING),
        ("last", *MEANING),
        ("rest", *MEANING),
        ("topic", *MEANING),
        ("marks", "f2", len(MARKS)),
    ]
)


class Encoders:
    def __init__(self, data_folder: Path) -> None:
        self._roberta, self._minilm = transformer(ROBERTA, data_folder), transformer(MINILM, data_folder)
        self.topics = topics_of(data_folder)

    def encode(self, uses: Sequence[Use]) -> Records:
        records = np.zeros(len(uses), ENCODING)
        texts = [use.text for use in uses]
        for number, encoded in self._roberta.encode(texts, _ROBERTA_LAYERS):
            lower, upper = pooled(encoded, uses[number])
            records["roberta"][number] = [lower[0], *upper]
        for number, encoded in self._minilm.encode(texts, _MINILM_LAYERS):
            lower, upper = pooled(encoded, uses[number])
            records["minilm"][number] = lower[:3]
            records["whole"][number] = _meaning(encoded)
            for name, vector in zip(("first", "last", "rest"), unit(upper[1:]), strict=True):
                records[name][number] = vector
        for number, use in enumerate(uses):
            records["topic"][number], records["marks"][number] = self.topics.of(use.context), use.marks
        return records

    def meanings(self, texts: Sequence[str]) -> States:
        """A vector for each text, whose cosine with another's says how alike they are."""
        vectors = np.zeros((len(texts), MEANING[1]), np.float32)
        for number, encoded in self._minilm.encode(texts):
            vectors[number] = _meaning(encoded)
        return vectors


@cache
def encoders(data_folder: Path) -> Encoders:
    return Encoders(data_folder)


def mean_encoding(records: Records) -> Any:
    return np.frombuffer(records.tobytes(), "f2").reshape(len(records), -1).mean(axis=0).view(ENCODING)[0]


def _meaning(encoded: Encoded) -> States:
    return unit(encoded.states[:, -1].mean(axis=0))
