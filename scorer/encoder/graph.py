"""A BERT or RoBERTa checkpoint as ONNX graphs, one a layer, so that each caller pays only for the depth it reads.

There is no attention mask: the texts of one call have the same length, so no text's states depend on another's.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

_OPSET, _IR_VERSION = 20, 9


def encoder_graphs(weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> Iterator[tuple[str, ModelProto]]:
    """By name. "0" normalises the embeddings, and "head" readies a state for comparing with them."""
    graph = _Graph(weights, config)
    yield "0", graph.finished(graph.normalise("states", "embeddings.LayerNorm"), "states")
    for number in range(config["num_hidden_layers"]):
        yield str(number + 1), graph.finished(graph.layer(f"encoder.layer.{number}"), "states", "context")
    if "lm_head.dense.weight" in weights:
        readied = graph.normalise(graph.add("Gelu", graph.linear("states", "lm_head.dense")), "lm_head.layer_norm")
        yield "head", graph.finished(readied, "states")


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def finished(self, output: str, *inputs: str) -> ModelProto:
        """All that was added since the last call."""
        *given, made = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [None] * 3) for n in (*inputs, output))
        body = helper.make_graph(self._nodes, "encoder", given, [made], self._constants)
        self._nodes, self._constants = [], []
        return helper.make_model(body, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [output := f"node{len(self._nodes)}"], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := f"constant{len(self._constants)}"))
        return name

    def normalise(self, x: str, name: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, gain, bias, epsilon=self._config["layer_norm_eps"])

    def linear(self, x: str, name: str, scale: float = 1) -> str:
        weight, bias = (self._weights[f"{name}.{part}"] * np.float32(scale) for part in ("weight", "bias"))
        return self.add("Add", self.add("MatMul", x, weight.T), bias)

    def attention(self, name: str) -> str:
        width = self._config["hidden_size"] // self._config["num_attention_heads"]

        def by_head(x: str, part: str, order: list[int], scale: float = 1) -> str:
            split = self.add("Reshape", self.linear(x, f"{name}.{part}", scale), np.array([0, 0, -1, width]))
            return self.add("Transpose", split, perm=order)

        queries = by_head("states", "query", [0, 2, 1, 3], width**-0.5)
        scores = self.add("MatMul", queries, by_head("context", "key", [0, 2, 3, 1]))
        mixed = self.add("MatMul", self.add("Softmax", scores), by_head("context", "value", [0, 2, 1, 3]))
        return self.add("Reshape", self.add("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, -1]))

    def layer(self, name: str) -> str:
        """The next states of the tokens in `states`, which are some or all of those in `context`."""
        attended = self.linear(self.attention(f"{name}.attention.self"), f"{name}.attention.output.dense")
        x = self.normalise(self.add("Add", "states", attended), f"{name}.attention.output.LayerNorm")
        fed = self.linear(self.add("Gelu", self.linear(x, f"{name}.intermediate.dense")), f"{name}.output.dense")
        return self.normalise(self.add("Add", x, fed), f"{name}.output.LayerNorm")
