"""Turns texts into vectors with ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

from lore_pipelines.llm.encoder.onnx_graph import INPUT, Array, Shape, build_graph

_MAX_TOKENS = 128
_MAX_THREADS = 8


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
        graph = build_graph(Shape.model_validate_json((folder / "config.json").read_bytes()), read)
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
        (states,) = self._session.run(None, {INPUT: tokens[np.newaxis]})
        mean: Array = states[0].mean(axis=0)
        return mean / np.linalg.norm(mean)
