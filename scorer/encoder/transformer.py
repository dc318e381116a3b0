"""From texts to the states of their tokens, and to the chance of a word in its place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorer.arithmetic import softmax
from scorer.encoder.checkpoints import Checkpoint, installed

_MOST_TOKENS = 256
_TOKENS_A_CALL = 768
_CLOZE_TOKENS = 13
_loading = Lock()

States = NDArray[np.float32]
Integers = NDArray[np.intp]
Span = tuple[int, int]


@dataclass(frozen=True)
class Encoded:
    states: States  # by token, then by layer
    spans: Integers  # where each token starts and ends in the text


def tokens_in(spans: Sequence[Span], tokens: Integers) -> NDArray[np.bool_]:
    """For each span of the text, which tokens overlap it."""
    return (tokens[:, 0] < np.array(spans)[:, 1:]) & (tokens[:, 1] > np.array(spans)[:, :1])


class Transformer:
    def __init__(self, folder: Path, checkpoint: Checkpoint) -> None:
        from tokenizers import Tokenizer

        self._folder, self._depth = folder, checkpoint.depth
        self.tokeniser = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokeniser.no_padding()
        self.tokeniser.enable_truncation(_MOST_TOKENS)
        self.tokeniser.encode_special_tokens = True  # "<s>" in a user's text stays text
        self.tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self._positions = np.load(folder / "positions.npy")

    @cached_property
    def _bias(self) -> States:
        """Only a language model has one."""
        bias: States = np.load(self._folder / "bias.npy")
        return bias

    def encode(
        self, texts: Sequence[str], layers: Sequence[int] = (), only: Sequence[Sequence[Span]] | None = None
    ) -> Iterator[tuple[int, Encoded]]:
        """Each text's number and its states after these layers, or after the top one, in no set order.

        The last layer is far cheaper given `only`: tokens outside these spans keep their states from the one below.
        """
        ids, spans = self._tokenised(texts)
        for numbers in _batches(ids):
            wanted = only and np.array([tokens_in(only[n], spans[n]).any(axis=0) for n in numbers])
            states = self._states(np.array([ids[n] for n in numbers]), layers or [self._depth], wanted)
            yield from ((n, Encoded(own, spans[n])) for n, own in zip(numbers, np.stack(states, axis=2), strict=True))

    def cloze(self, texts: Sequence[str], blanks: Sequence[Span]) -> States:
        """For each text, the chance that the language model would fill the blank with what stands there."""
        ids, spans = self._tokenised(texts)
        hidden = [tokens_in([blank], own)[0] for blank, own in zip(blanks, spans, strict=True)]
        kept = list(map(_nearest_tokens, hidden))
        chances = np.array([own.any() for own in hidden], np.float32)
        for numbers in _batches(kept):
            own, blank = (np.array([each[n][kept[n]] for n in numbers]) for each in (ids, hidden))
            (top,) = self._states(np.where(blank, self.tokeniser.token_to_id("<mask>") or 0, own), [self._depth], blank)
            logits = self._run("head", states=top[blank][None])[0] @ self.tokens.T + self._bias
            of_pieces = softmax(logits)[np.arange(len(logits)), own[blank]]
            np.multiply.at(chances, np.repeat(numbers, blank.sum(axis=1)), of_pieces)
        return chances

    def _tokenised(self, texts: Sequence[str]) -> tuple[list[Integers], list[Integers]]:
        encodings = [self.tokeniser.encode(text) for text in texts]
        return [np.array(each.ids) for each in encodings], [np.array(each.offsets) for each in encodings]

    def _states(self, ids: Integers, layers: Sequence[int], wanted: Any) -> list[States]:
        states = [self._run("0", states=self.tokens[ids] + self._positions[: ids.shape[1]])]
        for layer in range(1, max(layers) + (wanted is None)):
            states.append(self._run(str(layer), states=states[-1], context=states[-1]))
        if wanted is not None:
            below = states[-1]
            places = np.argsort(~wanted, axis=1, kind="stable")[:, : max(wanted.sum(axis=1).max(), 1), None]
            above = below.copy()
            own = self._run(str(max(layers)), states=np.take_along_axis(below, places, 1), context=below)
            np.put_along_axis(above, places, own, 1)
            states.append(np.where(wanted[..., None], above, below))
        return [states[layer] for layer in layers]

    def _run(self, name: str, **inputs: States) -> States:
        with _loading:
            session = _session(self._folder / f"{name}.onnx")
        return session.run(None, inputs)[0]


def _batches(sequences: Sequence[Integers]) -> Iterator[list[int]]:
    """The numbers of sequences of one length."""
    by_length = defaultdict(list)
    for number, sequence in enumerate(sequences):
        by_length[len(sequence)].append(number)
    for length, alike in by_length.items():
        yield from (alike[at : at + _TOKENS_A_CALL // length] for at in range(0, len(alike), _TOKENS_A_CALL // length))


def _nearest_tokens(blank: NDArray[np.bool_]) -> Integers:
    """The two end marks, and the tokens around the blank. Most texts then have one length, and share a call."""
    last = len(blank) - 1
    first = max(1, min(int(blank.argmax()) - _CLOZE_TOKENS * 3 // 5, last - _CLOZE_TOKENS))
    return np.r_[0, first : min(first + _CLOZE_TOKENS, last), last]


def transformer(checkpoint: Checkpoint, data_folder: Path) -> Transformer:
    """One for the whole process, installed on first need."""
    with _loading:
        return _load(checkpoint, data_folder)


@cache
def _load(checkpoint: Checkpoint, data_folder: Path) -> Transformer:
    return Transformer(installed(checkpoint, data_folder), checkpoint)


@cache
def _session(graph: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise take the cores from the servers and the rest of the batch.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
