"""The lower layers of a BERT or RoBERTa checkpoint, as an ONNX graph.

It has no attention mask: the texts of one call have the same length, so no text's states depend on another's.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

_OPSET, _IR_VERSION = 20, 9


def encoder_graph(weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any], layers: Sequence[int]) -> ModelProto:
    """From `embedded`, each token's word and position embeddings added up, to the states after these layers."""
    graph = _Graph(weights, config)
    states = [graph.normalise("embedded", "embeddings.LayerNorm")]
    for number in range(max(layers)):
        states.append(graph.layer(states[-1], f"encoder.layer.{number}"))
    joined = graph.add("Concat", *(states[layer] for layer in layers), axis=-1)
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 3)] for name in ("embedded", joined))
    body = helper.make_graph(graph.nodes, "encoder", next(ends), next(ends), graph.constants)
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[Any]], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output := f"node{len(self.nodes)}"], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, name := f"constant{len(self.constants)}"))
        return name

    def normalise(self, x: str, name: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, gain, bias, epsilon=self._config["layer_norm_eps"])

    def linear(self, x: str, name: str, scale: float = 1) -> str:
        weight, bias = (self._weights[f"{name}.{part}"] * np.float32(scale) for part in ("weight", "bias"))
        return self.add("Add", self.add("MatMul", x, weight.T), bias)

    def attention(self, x: str, name: str) -> str:
        width = self._config["hidden_size"] // self._config["num_attention_heads"]

        def by_head(part: str, order: list[int], scale: float = 1) -> str:
            split = self.add("Reshape", self.linear(x, f"{name}.{part}", scale), np.array([0, 0, -1, width]))
            return self.add("Transpose", split, perm=order)

        scores = self.add("MatMul", by_head("query", [0, 2, 1, 3], width**-0.5), by_head("key", [0, 2, 3, 1]))
        mixed = self.add("MatMul", self.add("Softmax", scores), by_head("value", [0, 2, 1, 3]))
        return self.add("Reshape", self.add("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, -1]))

    def layer(self, x: str, name: str) -> str:
        attended = self.linear(self.attention(x, f"{name}.attention.self"), f"{name}.attention.output.dense")
        x = self.normalise(self.add("Add", x, attended), f"{name}.attention.output.LayerNorm")
        fed = self.linear(self.add("Gelu", self.linear(x, f"{name}.intermediate.dense")), f"{name}.output.dense")
        return self.normalise(self.add("Add", x, fed), f"{name}.output.LayerNorm")
