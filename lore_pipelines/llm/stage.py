"""Defines `ModelStage`, with which a subject declares a stage that needs a model."""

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
    """The hash of the input that was answered. It differs from the item's if the item has changed."""
    task_version: int
    model_id: str
    answered_at: datetime


@dataclass(frozen=True)
class ModelStage(Generic[In, Out]):
    name: str
    target: str
    """The stage's name in `lore enrich`, such as `discussions`, `mail` or `decisions`."""
    grain: Grain | Family
    reads: tuple[str, ...]
    tables: tuple[Table[Any], ...]
    task: Task[In, Out]
    fingerprint: Callable[[Home], Mapping[str, str]]
    """Works like `Stage.fingerprint`. The runner adds the task's version and the model's ID."""
    list_items: Callable[[Home, str], Sequence[Item[In]]]
    """Lists all of a partition's items, answered or not, with the most useful first."""
    build: Callable[[Home, str, Sequence[tuple[Item[In], Answer[Out]]]], Output]
    """Builds a partition's rows from its answered items, each with its current or else latest answer."""
    version: int = 1
    fits: Callable[[In, Out], bool] | None = None
    """Tells whether a stored answer still fits its item. A local answer that does not is replaced."""
