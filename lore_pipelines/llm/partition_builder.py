"""Decides when, in a run, each partition is built from its answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Generic

from lore_pipelines.llm.answer_stage import define_projection
from lore_pipelines.llm.pending import Pending, Survey
from lore_pipelines.llm.task import In, Out
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import Built


class Projector(Generic[In, Out]):
    def __init__(self, survey: Survey[In, Out], wanted: Callable[[str], bool]) -> None:
        self._survey, self._wanted = survey, wanted
        self._stage = define_projection(survey.stage, survey.store.model_id, survey.list_items)
        self._awaited: Counter[str] = Counter()
        self._built: dict[str, Built] = {}

    def expect(self, chosen: Iterable[Pending]) -> None:
        self._awaited.update(partition for pending in chosen for partition in pending.partitions)

    def settle(self, committed: Pending) -> None:
        self._awaited.subtract(committed.partitions)

    def catch_up(self) -> None:
        """Builds the partitions that wait for nothing more, while the service is busy with the rest."""
        ready = {name for name, count in self._awaited.items() if not count and name not in self._built}
        if ready:
            for built in build_stage(self._survey.home, self._stage, ready.__contains__):
                self._built[built.partition] = built

    def finish(self) -> Iterator[Built]:
        """Builds the rest, and yields every wanted partition that has anything to show."""
        yield from self._built.values()
        survey = self._survey
        waiting = {name for pending in survey.pending.values() for name in pending.partitions}
        unbuilt = waiting.difference(survey.home.lake.read_receipts(survey.stage.name))
        left_out = {*self._built, *filter(self._is_untouched, unbuilt)}
        yield from build_stage(
            survey.home, self._stage, lambda name: self._wanted(name) and name not in left_out
        )

    def _is_untouched(self, partition: str) -> bool:
        """A month that a capped run did not reach stays missing, rather than looking built and empty."""
        return not self._survey.store.knows_any(self._survey.list_items(partition))
