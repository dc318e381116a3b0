"""From texts to the states of their tokens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from scorer.encoder.checkpoints import Checkpoint, installed

_MOST_TOKENS = 256
_TOKENS_A_CALL = 768
_loading = Lock()

States = NDArray[np.float32]


@dataclass(frozen=True)
class Encoded:
    states: States  # by token, then by layer
    spans: NDArray[np.intp]  # where each token starts and ends in the text


class Transformer:
    def __init__(self, folder: Path, layers: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._layers = layers
        self.tokeniser = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokeniser.no_padding()
        self.tokeniser.enable_truncation(_MOST_TOKENS)
        self.tokeniser.encode_special_tokens = True  # "<s>" in a user's text stays text
        self.tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self._positions = np.load(folder / "positions.npy")
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise take the cores from the servers and the rest of the batch.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(folder / "layers.onnx", options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[int, Encoded]]:
        """Each text's number and its encoding, in no set order."""
        encodings = [self.tokeniser.encode(text) for text in texts]
        by_length = defaultdict(list)
        for number, encoding in enumerate(encodings):
            by_length[len(encoding)].append(number)
        for length, alike in by_length.items():
            for first in range(0, len(alike), size := _TOKENS_A_CALL // length):
                numbers = alike[first : first + size]
                embedded = self.tokens[np.array([encodings[n].ids for n in numbers])] + self._positions[:length]
                (states,) = self._session.run(None, {"embedded": embedded})
                for number, own in zip(numbers, states, strict=True):
                    yield number, Encoded(own.reshape(length, self._layers, -1), np.array(encodings[number].offsets))


def transformer(checkpoint: Checkpoint, data_folder: Path) -> Transformer:
    """One for the whole process, installed on first need."""
    with _loading:
        return _load(checkpoint, data_folder)


@cache
def _load(checkpoint: Checkpoint, data_folder: Path) -> Transformer:
    return Transformer(installed(checkpoint, data_folder), len(checkpoint.layers))
