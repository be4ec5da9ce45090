"""The contract between a subject and the runner: a stage that needs a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic

from lore_pipelines.home import Home
from lore_pipelines.llm.task import In, Item, Out, Task
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import Grain, Output
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class Answer(Generic[Out]):
    """A validated answer from the ledger."""

    value: Out
    input_hash: str
    """Of the input that was answered. It differs from the item's if the item has changed since."""
    task_version: int
    model_id: str
    answered_at: datetime


@dataclass(frozen=True)
class ModelStage(Generic[In, Out]):
    name: str
    target: str
    """What `lore enrich` calls it: `discussions`, `mail` or `decisions`."""
    grain: Grain | Family
    reads: tuple[str, ...]
    tables: tuple[Table[Any], ...]
    task: Task[In, Out]
    fingerprint: Callable[[Home], Mapping[str, str]]
    """As for a `Stage`; the task's version and the model are added to it."""
    list_items: Callable[[Home, str], Sequence[Item[In]]]
    """All of a partition's items, answered or not, the most useful first."""
    build: Callable[[Home, str, Sequence[tuple[Item[In], Answer[Out]]]], Output]
    """Makes a partition's rows from each item that has an answer: its current one, else its latest."""
    version: int = 1
