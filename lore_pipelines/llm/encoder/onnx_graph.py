"""A BERT's layers as an ONNX graph with 8-bit weights, built from its safetensors file.

Building takes a fraction of a second, so the graph is never stored. It starts from the tokens' vectors:
their table is four fifths of the file, and a text needs only a few of its rows.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from pydantic import BaseModel

INPUT = "tokens"

_RUNTIME = "com.microsoft"
# With all eight bits, sums overflow on processors without VNNI, and vectors would differ between machines.
_LARGEST_WEIGHT = 63

Array = NDArray[np.float32]


class Shape(BaseModel):
    """What the graph needs of a model's config.json."""

    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


def build_graph(shape: Shape, read: Callable[[str], Array]) -> bytes:
    """The graph from one text's embedded tokens to their final states. `read` gives a tensor by name."""
    graph = _Graph(shape, read)
    states = graph.normalise(INPUT, "embeddings.LayerNorm")
    for layer in range(shape.num_hidden_layers):
        states = graph.add_layer(states, f"encoder.layer.{layer}")
    given, result = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "length", shape.hidden_size])
        for name in (INPUT, states)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [given], [result], graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, shape: Shape, read: Callable[[str], Array]) -> None:
        self._shape, self._read = shape, read
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add_layer(self, states: str, name: str) -> str:
        parts = [self._project(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heard = self._apply("MultiHeadAttention", parts, _RUNTIME, num_heads=self._shape.num_attention_heads)
        states = self._merge(states, heard, f"{name}.attention.output")
        widened = self._apply("Gelu", [self._project(states, f"{name}.intermediate.dense")])
        return self._merge(states, widened, f"{name}.output")

    def normalise(self, states: str, name: str) -> str:
        scale, bias = (self._hold(self._read(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._apply("LayerNormalization", [states, scale, bias], epsilon=self._shape.layer_norm_eps)

    def _merge(self, states: str, change: str, name: str) -> str:
        summed = self._apply("Add", [self._project(change, f"{name}.dense"), states])
        return self.normalise(summed, f"{name}.LayerNorm")

    def _project(self, states: str, name: str) -> str:
        weights = self._read(f"{name}.weight").T
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-9) / np.float32(_LARGEST_WEIGHT)
        rounded = np.rint(weights / scales).astype(np.int8)
        inputs = [states, self._hold(rounded), self._hold(scales), "", self._hold(self._read(f"{name}.bias"))]
        return self._apply("DynamicQuantizeMatMul", inputs, _RUNTIME)

    def _hold(self, values: NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def _apply(self, operator: str, inputs: list[str], domain: str = "", **settings: float) -> str:
        result = f"result{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [result], None, None, domain, None, **settings))
        return result
