"""Finds the partitions that are due, in whatever stages the catalog has."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from lore_pipelines.automation.backoff import Memory, choose_wait
from lore_pipelines.automation.budget import find_allowance, get_midnight
from lore_pipelines.catalog.stages import STAGES, find_followers
from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import PENDING, plan_model_stage
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Stage

_FIRST_BY_GRAIN = {stage.grain: stage for stage in reversed(STAGES)}
MODEL_STAGES = tuple(stage for stage in STAGES if isinstance(stage, ModelStage))
PLAIN_STAGES = tuple(stage for stage in STAGES if isinstance(stage, Stage))
READERS = tuple(
    stage
    for stage in PLAIN_STAGES
    if not stage.reads or (isinstance(stage.grain, Family) and _FIRST_BY_GRAIN[stage.grain] is stage)
)
"""The stages that read a source."""
FOLLOWERS = tuple(stage for stage in PLAIN_STAGES if stage not in READERS)


@dataclass
class Look:
    """One tick of a sensor. It updates the memory as if all that it finds due were started."""

    home: Home
    memory: Memory
    now: float
    running: Collection[str]
    """The stages that have a run under way or in the queue."""
    count_failures: Callable[[str, str], int]
    """How many of the latest runs for a stage and partition failed in a row."""
    due: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Why something is not due, for a person to read."""

    def cover(self, stages: Iterable[Stage | ModelStage[Any, Any]]) -> None:
        """A stage that cannot be examined does not hold up the others."""
        for stage in stages:
            if stage.name in self.running or self.memory.waits(stage.name, self._is_behind(stage), self.now):
                continue
            try:
                due = self._examine(stage) if isinstance(stage, Stage) else self._examine_model(stage)
            except LoreError as error:
                self.notes.append(f"{stage.name}: {error.message}. {error.suggestion}")
            else:
                self.due |= {stage.name: due} if due else {}

    def _is_behind(self, stage: Stage | ModelStage[Any, Any]) -> bool:
        # A model may take hours, and new mail should be searchable meanwhile.
        awaited = [each.name for each in PLAIN_STAGES if each.name in self.running or each.name in self.due]
        return stage.name in find_followers(*awaited)

    def _examine(self, stage: Stage) -> list[str]:
        family = stage.grain if stage in READERS and isinstance(stage.grain, Family) else None
        remote = {each.name for each in list_sources(self.home, family) if each.is_remote} if family else ()
        polled = {name for name in remote if self._may_poll(stage.name, name)}
        self.memory.polled_at |= dict.fromkeys(polled, self.now)
        plan = plan_stage(self.home, stage, lambda name: name in polled or name not in remote)
        local = {name: plan.fingerprints.get(name) for name in plan.stale if name not in polled}
        return [*self._admit(stage.name, local), *(name for name in plan.stale if name in polled)]

    def _may_poll(self, stage: str, source: str) -> bool:
        if (last := self.memory.polled_at.get(source)) is None:
            return True
        usual = 60 * self.home.config.automation.poll_minutes
        if self.now < last + usual:
            return False
        failures = self.count_failures(stage, source)
        if self.now < last + choose_wait(usual, failures):
            self.notes.append(f"{source} is asked less often, as its last runs failed ({failures}).")
            return False
        return True

    def _examine_model(self, stage: ModelStage[Any, Any]) -> list[str]:
        if (backend := choose_backend(self.home, stage.task)) is None:
            return []
        plan = plan_model_stage(self.home, stage, backend.terms.model_id)
        if plan.stale and find_allowance(self.home, backend.terms) == 0:
            self.notes.append(f"{stage.name} waits for tomorrow: automation.dailyBudgetUsd is spent.")
            return []
        # A run that a limit cut short made progress, and a new day or budget allows more: neither is a retry.
        left = sum(each.counts[PENDING] for each in self.home.lake.read_receipts(stage.name).values())
        progress = left, get_midnight(), self.home.config.automation.daily_budget_usd
        return self._admit(
            stage.name, {name: hash_values(plan.fingerprints.get(name), progress) for name in plan.stale}
        )

    def _admit(self, stage: str, stale: dict[str, str | None]) -> list[str]:
        due = self.memory.admit(stage, stale, self.now)
        if held := [name for name in stale if name not in due]:
            self.notes.append(f"{stage} ({', '.join(held[:5])}) is still stale after its last run.")
        return due
