"""Finds the partitions for which a sensor should request a run. Times are seconds since the epoch."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from lore_pipelines.attempts.store import forget_backend_problem
from lore_pipelines.catalog.stages import PLAIN_STAGES, STAGES, AnyStage, find_downstream
from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import PENDING, plan_model_stage
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.daily_budget import get_midnight, read_remaining_budget
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import Task
from lore_pipelines.llm.track_record import check_worth_asking
from lore_pipelines.planner.answering import record_set_up
from lore_pipelines.planner.chain import DERIVED_STAGES, SOURCE_STAGES, Step, list_in_use, plan_chain
from lore_pipelines.planner.readings import probe_stage
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.stages.stage import Stage
from lore_pipelines.tracker.backlog import list_resumptions

RETRY_SECONDS = 60
MAX_RETRIES = 5
MAX_WAIT_SECONDS = 600


def compute_backoff(base: float, failures: int) -> float:
    """Returns the seconds to wait, which triple with each failure and are infinite at the retry limit.

    Past that limit, only a changed input or the nightly sweep starts another run.
    """
    return base * 3.0**failures if failures < MAX_RETRIES else math.inf


class Attempt(BaseModel):
    """The latest run that a sensor requested for one partition."""

    mark: str | None
    """A fingerprint of the partition's inputs. Another run with the same fingerprint is a retry."""
    at: float
    retries: int = 0


class SensorState(BaseModel):
    """The state that a sensor keeps between ticks. Dagster stores it as the sensor's cursor, in JSON."""

    attempts: dict[str, dict[str, Attempt]] = {}
    """The latest attempt by stage and partition, kept for as long as the partition stays stale."""
    polled_at: dict[str, float] = {}
    """When each remote source was last polled."""
    waiting_since: dict[str, float] = {}
    """When each stage began to wait for the stages upstream of it."""
    rest_until: float = 0
    """The time until which the sensor skips its ticks, to save CPU."""
    seen: str = ""
    """A hash of what the sensor saw on its last tick, from which it tells whether anything has changed."""

    def select_due(self, stage: str, stale: Mapping[str, str | None], now: float) -> list[str]:
        """Returns the stale partitions that are new or due for a retry, and records an attempt for each.

        `stale` maps each partition to the fingerprint of its inputs.
        """
        earlier, attempts, due = self.attempts.pop(stage, {}), {}, []
        for partition, mark in stale.items():
            last = earlier.get(partition)
            if last is None or last.mark != mark:
                attempts[partition] = Attempt(mark=mark, at=now)
            elif now >= last.at + compute_backoff(RETRY_SECONDS, last.retries):
                attempts[partition] = Attempt(mark=mark, at=now, retries=last.retries + 1)
            else:
                attempts[partition] = last
                continue
            due.append(partition)
        if attempts:
            self.attempts[stage] = attempts
        return due

    def should_wait(self, stage: str, is_upstream_busy: bool, now: float) -> bool:
        """Makes a stage wait for upstream work, but only for a time, because mail may never stop arriving."""
        if is_upstream_busy and now - self.waiting_since.setdefault(stage, now) < MAX_WAIT_SECONDS:
            return True
        self.waiting_since.pop(stage, None)
        return False


@dataclass
class SensorTick:
    """One tick of a sensor. It updates the sensor's state as if every due partition had been started."""

    home: Home
    state: SensorState
    now: float
    running: Collection[str]
    """The stages that have a run in progress or queued."""
    count_failures: Callable[[str, str], int]
    """Given a stage and a partition, returns how many of their latest runs failed in a row."""
    open_backend: Callable[[Home, Task[Any, Any]], Backend[Any, Any] | None] = choose_backend
    notes: list[str] = field(default_factory=list)
    """Why stale work was not requested. Dagster shows these as the reason for a skipped tick."""

    def plan(self, watched: Collection[AnyStage]) -> list[Step]:
        """Returns the chain from the watched stages that are due to the derived stages that follow them."""
        stages = list_in_use(
            self.home, (each for each in STAGES if each in watched or each in DERIVED_STAGES)
        )
        return plan_chain(stages, lambda stage: self._plan_step(stage) if stage in watched else None)

    def _plan_step(self, stage: AnyStage) -> Step | None:
        is_blocked = self._is_upstream_busy(stage)
        if stage.name in self.running or self.state.should_wait(stage.name, is_blocked, self.now):
            return None
        try:
            due = self._find_due(stage) if isinstance(stage, Stage) else self._find_due_for_model(stage)
        except LoreError as error:
            self.notes.append(f"{stage.name}: {error.message}. {error.suggestion}")
            return None
        return Step(stage, tuple(due)) if due else None

    def _is_upstream_busy(self, stage: AnyStage) -> bool:
        # No stage waits for a model stage: a model may take hours, and new mail should be searchable.
        busy = [each.name for each in PLAIN_STAGES if each.name in self.running]
        return stage.name in find_downstream(*busy)

    def _find_due(self, stage: Stage) -> list[str]:
        family = stage.grain if stage in SOURCE_STAGES and isinstance(stage.grain, Family) else None
        remote = {each.name for each in list_sources(self.home, family) if each.is_remote} if family else ()
        resumptions = list_resumptions(self.home) if remote and family is Family.TRACKER else {}
        polled = {name for name in remote if self._may_poll(stage.name, name, resumptions.get(name))}
        self.state.polled_at |= dict.fromkeys(polled, self.now)
        plan = probe_stage(self.home, stage, lambda name: name in polled or name not in remote)
        local = {name: plan.fingerprints.get(name) for name in plan.stale if name not in polled}
        return [*self._select_due(stage.name, local), *(name for name in plan.stale if name in polled)]

    def _may_poll(self, stage: str, source: str, resumes_at: datetime | None) -> bool:
        """A partly read tracker is asked once as soon as it can go on, whatever came before."""
        if resumes_at and self.now < resumes_at.timestamp():
            self.notes.append(f"{source} goes on when its rate limit resets, at {resumes_at:%H:%M} UTC.")
            return False
        last = self.state.polled_at.get(source)
        if last is None or (resumes_at and last < resumes_at.timestamp()):
            return True
        interval = 60 * self.home.config.automation.poll_minutes
        if self.now < last + interval:
            return False
        failures = self.count_failures(stage, source)
        if self.now < last + compute_backoff(interval, failures):
            self.notes.append(f"{source} is asked less often, as its last runs failed ({failures}).")
            return False
        return True

    def _find_due_for_model(self, stage: ModelStage[Any, Any]) -> list[str]:
        with record_set_up(self.home, stage):
            backend = self.open_backend(self.home, stage.task)
        if backend is None:
            return []
        plan = plan_model_stage(self.home, stage, backend.info.model_id)
        if plan.stale:
            check_worth_asking(self.home, stage, backend)
        else:
            forget_backend_problem(self.home, stage.task.name, backend.info.provider)
        if plan.stale and read_remaining_budget(self.home, backend.info) == 0:
            self.notes.append(f"{stage.name} waits for tomorrow: automation.dailyBudgetUsd is spent.")
            return []
        # These values go into the fingerprint so that a run does not count as a retry when the last run made
        # progress before it hit a limit, or when a new day or a new budget allows more calls.
        pending = sum(each.counts[PENDING] for each in self.home.lake.read_receipts(stage.name).values())
        progress = pending, get_midnight(), self.home.config.automation.daily_budget_usd
        stale = {name: hash_values(plan.fingerprints.get(name), progress) for name in plan.stale}
        return self._select_due(stage.name, stale)

    def _select_due(self, stage: str, stale: Mapping[str, str | None]) -> list[str]:
        due = self.state.select_due(stage, stale, self.now)
        if postponed := [name for name in stale if name not in due]:
            self.notes.append(f"{stage} ({', '.join(postponed[:5])}) is still stale after its last run.")
        return due
