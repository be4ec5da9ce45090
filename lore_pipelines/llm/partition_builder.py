"""Builds each partition of a model stage as soon as all of its answers have arrived."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Generic

from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.llm.pending import PendingInput, PendingWork
from lore_pipelines.llm.task import In, Out
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import BuildResult


class PartitionBuilder(Generic[In, Out]):
    def __init__(self, work: PendingWork[In, Out], is_selected: Callable[[str], bool]) -> None:
        self._work, self._is_selected = work, is_selected
        self._stage = define_answer_stage(work.stage, work.store.model_id, work.list_items)
        self._awaited: Counter[str] = Counter()
        self._built: dict[str, BuildResult] = {}

    def expect(self, chosen: Iterable[PendingInput]) -> None:
        self._awaited.update(partition for pending in chosen for partition in pending.partitions)

    def mark_done(self, committed: PendingInput) -> None:
        self._awaited.subtract(committed.partitions)

    def build_ready(self) -> None:
        """Builds the partitions whose answers have all arrived, while other calls are in flight."""
        ready = {name for name, count in self._awaited.items() if not count and name not in self._built}
        if ready:
            for built in build_stage(self._work.home, self._stage, ready.__contains__):
                self._built[built.partition] = built

    def finish(self) -> Iterator[BuildResult]:
        """Builds the remaining partitions, and yields every selected one that a run has reached."""
        yield from self._built.values()
        work = self._work
        waiting = {name for pending in work.pending.values() for name in pending.partitions}
        unbuilt = waiting.difference(work.home.lake.read_receipts(work.stage.name))
        left_out = {*self._built, *filter(self._is_untouched, unbuilt)}
        yield from build_stage(
            work.home, self._stage, lambda name: self._is_selected(name) and name not in left_out
        )

    def _is_untouched(self, partition: str) -> bool:
        """Returns whether no run has reached the partition. Building it would make it look done."""
        return not self._work.store.has_tried_any(self._work.list_items(partition))
