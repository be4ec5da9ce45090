"""Runs a model with ONNX Runtime, to turn texts into vectors or to score them as answers."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime

from lore_pipelines.llm.encoder.tensors import Tensors
from lore_pipelines.llm.encoder.tokens import Vocabulary
from lore_pipelines.llm.weights import Array

T = TypeVar("T")

_MAX_THREADS = 8
_MAX_QUESTION_TOKENS = 48


class Network:
    """The loaded model: its tokenizer, its token embeddings, and an ONNX session for its layers."""

    def __init__(self, folder: Path, graph: bytes) -> None:
        self._tensors = Tensors(folder)
        self._positions = self._tensors.read("embeddings.position_embeddings.weight")
        self._types = self._tensors.read("embeddings.token_type_embeddings.weight")
        self._positions += self._types[0]
        self._vocabulary = Vocabulary(folder / "tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def embed(self, texts: Sequence[str]) -> list[Array]:
        def embed_one(ids: list[int]) -> Array:
            mean: Array = self._run(ids).mean(axis=0)
            return mean / np.linalg.norm(mean)

        return _map_on_threads(embed_one, self._vocabulary.encode(texts))

    def score_answers(self, question: str, texts: Sequence[str]) -> list[float]:
        asked, *answers = self._vocabulary.encode([question, *texts])
        asked = asked[:-1][:_MAX_QUESTION_TOKENS] + asked[-1:]
        # Each text starts with the token whose state sums it up, and a pair needs only the question's.
        states = np.array(_map_on_threads(lambda ids: self._run(asked, ids[1:])[0], answers))
        read = self._tensors.read
        pooled = np.tanh(states @ read("pooler.dense.weight").T + read("pooler.dense.bias"))
        return [float(each) for each in pooled @ read("classifier.weight")[0] + read("classifier.bias")]

    def _run(self, first: Sequence[int], second: Sequence[int] = ()) -> Array:
        """Returns the final state of each token of a text, or of a pair of texts."""
        tokens = self._tensors.read_rows("embeddings.word_embeddings.weight", [*first, *second])
        tokens += self._positions[: len(tokens)]
        tokens[len(first) :] += self._types[1] - self._types[0]
        states: Array = self._session.run(None, {self._input: tokens[np.newaxis]})[0][0]
        return states


def _map_on_threads(run: Callable[[list[int]], T], texts: Iterable[list[int]]) -> list[T]:
    """Texts are not batched, because the rounding of a text's result would then depend on the other texts."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
        return list(threads.map(run, texts))
