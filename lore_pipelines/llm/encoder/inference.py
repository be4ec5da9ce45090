"""Turns texts into vectors with ONNX Runtime, from a BERT model's safetensors file.

The model's layers become an ONNX graph with 8-bit weights. Building it takes a fraction of a second, so the
graph is never stored. The graph's input is the tokens' vectors, not their IDs: the embedding table is four
fifths of the file, and a text needs only a few of its rows.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from pydantic import BaseModel
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

from lore_pipelines.llm.weights import Array

_MAX_TOKENS = 128
_MAX_THREADS = 8
_INPUT = "tokens"
_RUNTIME = "com.microsoft"
# With all eight bits, sums overflow on processors without VNNI, and vectors would differ between machines.
_LARGEST_WEIGHT = 63


class Network:
    """The loaded model: its tokenizer, its token embeddings, and an ONNX session for its layers."""

    def __init__(self, folder: Path) -> None:
        self._tensors = safe_open(folder / "model.safetensors", "np")
        read: Callable[[str], Array] = self._tensors.get_tensor
        self._positions: Array = read("embeddings.position_embeddings.weight")
        self._positions += read("embeddings.token_type_embeddings.weight")[0]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = _build_graph(_Shape.model_validate_json((folder / "config.json").read_bytes()), read)
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def run(self, texts: Sequence[str]) -> list[Array]:
        """Encodes each text by itself, several at a time on separate threads.

        Texts are not batched, because the rounding of a text's vector would then depend on the other texts.
        """
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
            return list(threads.map(self._run_one, texts))

    def _run_one(self, text: str) -> Array:
        ids = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS)).ids
        table = self._tensors.get_slice("embeddings.word_embeddings.weight")
        tokens = np.concatenate([table[id : id + 1] for id in ids]) + self._positions[: len(ids)]
        (states,) = self._session.run(None, {_INPUT: tokens[np.newaxis]})
        mean: Array = states[0].mean(axis=0)
        return mean / np.linalg.norm(mean)


class _Shape(BaseModel):
    """The fields of the model's config.json that the graph needs."""

    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


def _build_graph(shape: _Shape, read: Callable[[str], Array]) -> bytes:
    """Returns the serialised graph from a text's token vectors to its final states.

    `read` returns the model's tensor of a given name.
    """
    graph = _Graph(shape, read)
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
