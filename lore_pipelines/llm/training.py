"""The data that each task's `train(data, output)` is given, and the record of which inputs it used.

The record lets `lore eval` warn when it scores the shipped weights on their own training examples.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lore_pipelines.errors import UsageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.task import In, Task

EXAMPLES = Path(__file__).parents[2] / "data" / "training"

_INPUTS_FILE = "seen.txt"


@dataclass(frozen=True)
class TrainingData:
    encoder: Encoder
    public_folders: tuple[Path, ...] = ()
    """Folders with other people's labelled files and repositories, which are not part of this project."""
    examples_folder: Path = EXAMPLES
    """This project's own model-written and model-labelled examples."""

    def locate_public(self, name: str) -> Path:
        """Returns the file or clone of that name from the first public folder that has one."""
        for folder in self.public_folders:
            if (folder / name).exists():
                return folder / name
        raise UsageError(
            f"Training needs {name}, which is in no folder given with --data",
            "data/training/README.md says where it comes from.",
        )


def save_training_inputs(folder: Path, task: Task[In, Any], inputs: Iterable[In]) -> None:
    """Writes a short hash of each input into the folder of the weights."""
    lines = sorted({f"{_hash_input(task, each)}\n" for each in inputs})
    (folder / _INPUTS_FILE).write_text("".join(lines), encoding="ascii")


def count_training_inputs(folder: Path, task: Task[In, Any], inputs: Iterable[In]) -> int:
    """Returns how many of the inputs the weights in the folder were trained on."""
    hashes = set((folder / _INPUTS_FILE).read_text(encoding="ascii").split())
    return sum(_hash_input(task, each) in hashes for each in inputs)


def _hash_input(task: Task[In, Any], input: In) -> str:
    return hash_bytes(task.render(input).encode(errors="replace"))[:10]
