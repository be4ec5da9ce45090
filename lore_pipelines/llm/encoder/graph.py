"""Builds an ONNX graph with 8-bit weights from the layers in a BERT model's safetensors file.

The graph's input is the tokens' vectors, not their IDs: the embedding table is four fifths of the file, and a
text needs only a few of its rows.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from pydantic import BaseModel
from safetensors import safe_open

from lore_pipelines.llm.weights import Array

_INPUT = "tokens"
_RUNTIME = "com.microsoft"
# With all eight bits, sums overflow on processors without VNNI, and vectors would differ between machines.
_LARGEST_WEIGHT = 63


class _Shape(BaseModel):
    """The fields of the model's config.json that the graph needs."""

    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


def build_graph(folder: Path) -> bytes:
    """Returns the serialised graph from a text's token vectors to its final states."""
    shape = _Shape.model_validate_json((folder / "config.json").read_bytes())
    graph = _Graph(shape, safe_open(folder / "model.safetensors", "np").get_tensor)
    states = graph.normalise(_INPUT, "embeddings.LayerNorm")
    for layer in range(shape.num_hidden_layers):
        states = graph.add_layer(states, f"encoder.layer.{layer}")
    graph_input, graph_output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "length", shape.hidden_size])
        for name in (_INPUT, states)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [graph_input], [graph_output], graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, shape: _Shape, read: Callable[[str], Array]) -> None:
        self._shape, self._read = shape, read
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add_layer(self, states: str, name: str) -> str:
        parts = [self._project(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attention = self._add_node(
            "MultiHeadAttention", parts, _RUNTIME, num_heads=self._shape.num_attention_heads
        )
        states = self._add_residual(states, attention, f"{name}.attention.output")
        widened = self._add_node("Gelu", [self._project(states, f"{name}.intermediate.dense")])
        return self._add_residual(states, widened, f"{name}.output")

    def normalise(self, states: str, name: str) -> str:
        scale, bias = (self._add_constant(self._read(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._add_node("LayerNormalization", [states, scale, bias], epsilon=self._shape.layer_norm_eps)

    def _add_residual(self, states: str, change: str, name: str) -> str:
        summed = self._add_node("Add", [self._project(change, f"{name}.dense"), states])
        return self.normalise(summed, f"{name}.LayerNorm")

    def _project(self, states: str, name: str) -> str:
        weights = self._read(f"{name}.weight").T
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-9) / np.float32(_LARGEST_WEIGHT)
        rounded = np.rint(weights / scales).astype(np.int8)
        constants = list(map(self._add_constant, (rounded, scales)))
        no_zero_point, bias = "", self._add_constant(self._read(f"{name}.bias"))
        return self._add_node("DynamicQuantizeMatMul", [states, *constants, no_zero_point, bias], _RUNTIME)

    def _add_constant(self, values: NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def _add_node(self, operator: str, inputs: list[str], domain: str = "", **settings: float) -> str:
        result = f"result{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [result], None, None, domain, None, **settings))
        return result
