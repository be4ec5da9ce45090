"""Reads the weights of a BERT model from its safetensors file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from lore_pipelines.llm.weights import Array


class Tensors:
    def __init__(self, folder: Path) -> None:
        self._file = safe_open(folder / "model.safetensors", "np")
        # A model with a classifier on top has this before the names of its other weights.
        self._names = {name.removeprefix("bert."): name for name in self._file.keys()}  # noqa: SIM118

    def read(self, name: str) -> Array:
        tensor: Array = self._file.get_tensor(self._names[name])
        return tensor

    def read_rows(self, name: str, rows: Iterable[int]) -> Array:
        table = self._file.get_slice(self._names[name])
        return np.concatenate([table[row : row + 1] for row in rows])
