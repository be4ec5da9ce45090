"""Turns texts into vectors with ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open

from lore_pipelines.llm.encoder.tokens import Vocabulary
from lore_pipelines.llm.weights import Array

_MAX_THREADS = 8


class Network:
    """The loaded model: its tokenizer, its token embeddings, and an ONNX session for its layers."""

    def __init__(self, folder: Path, graph: bytes) -> None:
        self._tensors = safe_open(folder / "model.safetensors", "np")
        read: Callable[[str], Array] = self._tensors.get_tensor
        self._positions: Array = read("embeddings.position_embeddings.weight")
        self._positions += read("embeddings.token_type_embeddings.weight")[0]
        self._vocabulary = Vocabulary(folder / "tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def run(self, texts: Sequence[str]) -> list[Array]:
        """Encodes each text by itself, several at a time on separate threads.

        Texts are not batched, because the rounding of a text's vector would then depend on the other texts.
        """
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
            return list(threads.map(self._run_one, self._vocabulary.encode(texts)))

    def _run_one(self, ids: Sequence[int]) -> Array:
        table = self._tensors.get_slice("embeddings.word_embeddings.weight")
        tokens = np.concatenate([table[id : id + 1] for id in ids]) + self._positions[: len(ids)]
        (states,) = self._session.run(None, {self._input: tokens[np.newaxis]})
        mean: Array = states[0].mean(axis=0)
        return mean / np.linalg.norm(mean)
