"""Records which inputs the shipped weights were trained on, so that `lore eval` can warn of an overlap."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.llm.task import In, Task

_FILE_NAME = "seen.txt"


def save_training_inputs(folder: Path, task: Task[In, Any], inputs: Iterable[In]) -> None:
    """Writes a short hash of each input into the folder of the weights."""
    lines = sorted({f"{_hash(task, each)}\n" for each in inputs})
    (folder / _FILE_NAME).write_text("".join(lines), encoding="ascii")


def count_training_inputs(folder: Path, task: Task[In, Any], inputs: Iterable[In]) -> int:
    """Returns how many of the inputs the weights in the folder were trained on."""
    hashes = set((folder / _FILE_NAME).read_text(encoding="ascii").split())
    return sum(_hash(task, each) in hashes for each in inputs)


def _hash(task: Task[In, Any], input: In) -> str:
    return hash_bytes(task.render(input).encode(errors="replace"))[:10]
