"""Defines `ModelStage`, with which a subject declares a stage that needs a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.llm.task import In, Item, Out, Task
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import Changes, Grain, Output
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
class ModelIncrement(Generic[In, Out]):
    """How a model stage asks about, and builds, only the items that changed.

    The runner does the counting. It still uses `list_items` and `build` for a first build, for a run with
    `--force`, `--replace`, `--retry-failed` or a scope, and while unchanged items wait for an answer.
    """

    list_keys: Callable[[Home, str], pa.Table]
    """Lists a partition cheaply, as a `key` that is an `Item.id`, and a `digest`. A key may have no item.

    The digest must change whenever the item's `input_hash`, its `retrained_at` or its rows would.
    """
    list_changed: Callable[[Home, str, frozenset[str]], Sequence[Item[In]]]
    """Lists the items of these keys, as `list_items` would."""
    update: Callable[[Home, str, Sequence[tuple[Item[In], Answer[Out]]], Changes], Output]
    """Returns the partition's whole content, given the answered items among `changes.changed`.

    `stages.changes.replace_rows(home, table, partition, column, changes.keys, rows)` keeps the other keys'
    rows. The output's counts must be those of the whole partition. A table that is left out stays as it is.
    """
    is_exact: bool = True
    """Works like `Increment.is_exact`."""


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
    """Works like `Stage.fingerprint`. The runner adds the task's version."""
    list_items: Callable[[Home, str], Sequence[Item[In]]]
    """Lists all of a partition's items, answered or not, with the most useful first."""
    build: Callable[[Home, str, Sequence[tuple[Item[In], Answer[Out]]]], Output]
    """Builds a partition's rows from its answered items, each with the answer that is in use."""
    version: int = 1
    fits: Callable[[In, Out], bool] | None = None
    """Tells whether a stored answer still fits its item. A local answer that does not is replaced."""
    increment: ModelIncrement[In, Out] | None = None
