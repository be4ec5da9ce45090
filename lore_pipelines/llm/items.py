"""Reads a model stage's keys and items, so that one run's search, calls and build all see the same ones."""

from collections.abc import Sequence
from typing import Generic

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import In, Item, Out

_MAX_CACHED_ITEMS = 20_000


class ItemReader(Generic[In, Out]):
    def __init__(self, home: Home, stage: ModelStage[In, Out]) -> None:
        self._home, self._stage = home, stage
        self._keys: dict[str, pa.Table] = {}
        self._items: dict[tuple[str, frozenset[str] | None], Sequence[Item[In]]] = {}

    def list_keys(self, partition: str) -> pa.Table:
        assert self._stage.increment
        if partition not in self._keys:
            self._keys[partition] = self._stage.increment.list_keys(self._home, partition)
        return self._keys[partition]

    def list_items(self, partition: str, keys: frozenset[str] | None = None) -> Sequence[Item[In]]:
        """Returns the items of some keys, or of all. The cache is bounded, so some may be read again."""
        if (partition, keys) not in self._items:
            if sum(map(len, self._items.values())) > _MAX_CACHED_ITEMS:
                self._items.popitem()
            self._items[partition, keys] = self._read(partition, keys)
        return self._items[partition, keys]

    def _read(self, partition: str, keys: frozenset[str] | None) -> Sequence[Item[In]]:
        if increment := self._stage.increment:
            # Keys come first: if a sync changes an item in between, the next run then finds it changed.
            self.list_keys(partition)
            if keys is not None:
                return increment.list_changed(self._home, partition, keys) if keys else ()
        return self._stage.list_items(self._home, partition)
