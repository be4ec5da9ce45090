"""Which inputs the shipped weights learnt from, so that a score on them is not taken for a test."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.llm.task import In, Task


def save_seen(path: Path, task: Task[In, Any], inputs: Iterable[In]) -> None:
    path.write_text("".join(sorted({f"{_hash(task, each)}\n" for each in inputs})), encoding="ascii")


def count_seen(path: Path, task: Task[In, Any], inputs: Iterable[In]) -> int:
    seen = set(path.read_text(encoding="ascii").split())
    return sum(_hash(task, each) in seen for each in inputs)


def _hash(task: Task[In, Any], question: In) -> str:
    return hash_bytes(task.render(question).encode(errors="replace"))[:10]
