"""Plans the model steps of a command, and reports on each of its targets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from lore_pipelines.attempts.store import forget_backend_problem
from lore_pipelines.errors import LoreError, RateLimitedError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.pending import PendingWork
from lore_pipelines.llm.preview import Preview, Tokens, preview_run
from lore_pipelines.llm.runner import begin_run
from lore_pipelines.llm.runs import Run, make_run_id, save_run
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.planner.answering import record_set_up
from lore_pipelines.planner.caller import Caller
from lore_pipelines.planner.chain import EVERYTHING, Scope, Step
from lore_pipelines.storage.receipt import Failure, Receipt


@dataclass(frozen=True)
class TargetReport:
    target: str
    provider: str | None = None
    """None if enrichment is off for this target."""
    model_id: str | None = None
    project: str | None = None
    total: int = 0
    """The sum of `stale`, `skipped_unchanged` and `set_aside`."""
    stale: int = 0
    """The sum of `enriched`, `errors` and `remaining`."""
    enriched: int = 0
    skipped_unchanged: int = 0
    errors: int = 0
    set_aside: int = 0
    remaining: int = 0
    stopped: str | None = None
    """Why items were left for a later run: `max_items`, `max_cost`, `rate_limited` or `batch_pending`."""
    tokens_used: Tokens = field(default_factory=Tokens)
    cost_usd: float | None = 0
    """None if the price is unknown."""
    results: Mapping[str, int] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    """Every item that is still failing, whether it failed in this run or an earlier one."""
    estimate: Preview | None = None
    """Set only in a dry run."""
    warnings: tuple[str, ...] = ()


class Enrichment:
    """The model stages of one command. Call `choose_backends` and `prepare`, and `report` after the chain."""

    def __init__(
        self, home: Home, stages: Sequence[ModelStage[Any, Any]], provider: str | None = None
    ) -> None:
        self.provider, self._home, self._stages = provider, home, stages
        self.errors: list[LoreError] = []
        """What kept some stage out of the chain. `report` raises the first."""
        self._scope = EVERYTHING
        self._backends: dict[str, Backend[Any, Any]] = {}
        self._options: dict[str, EnrichOptions] = {}
        self._idle: dict[str, PendingWork[Any, Any]] = {}

    def choose_backends(self) -> bool:
        """Returns whether enrichment is on for any of the stages."""
        chosen = {}
        for stage in self._stages:
            with record_set_up(self._home, stage, self.provider):
                chosen[stage.name] = choose_backend(self._home, stage.task, self.provider)
        self._backends = {name: backend for name, backend in chosen.items() if backend}
        return bool(self._backends)

    def prepare(self, options: EnrichOptions, scope: Scope) -> None:
        self._scope = scope
        is_any_hosted = any(backend.info.is_hosted for backend in self._backends.values())
        for name, backend in self._backends.items():
            adjusted = (
                replace(options, batch=False) if is_any_hosted and not backend.info.is_hosted else options
            )
            try:
                adjusted.check(backend.info)
            except LoreError as error:
                self.errors.append(error)
            else:
                self._options[name] = adjusted

    @property
    def config(self) -> dict[str, dict[str, object]]:
        return {name: _to_config(options) for name, options in self._options.items()}

    def plan_step(self, stage: ModelStage[Any, Any]) -> Step | None:
        plan = plan_model_stage(self._home, stage, self._backends[stage.name].info.model_id)
        if any(self._scope.selects(stage, partition) for partition in plan.stale):
            return Step(stage)
        # With no stale partition this is cheap, unless the options ask for more than receipts can tell.
        work = self._idle[stage.name] = self._find_work(stage)
        if not plan.stale:
            forget_backend_problem(self._home, stage.task.name, self._backends[stage.name].info.provider)
        return (
            Step(stage)
            if self._list_receipts(stage) and (work.pending or work.store.read_batches())
            else None
        )

    def report(self, caller: Caller | None) -> tuple[TargetReport, ...]:
        """Reports each target. Without a caller, nothing has run, and the reports have estimates instead."""
        if self.errors:
            raise self.errors[0]
        runs = {run.task: run for run in caller.model_runs} if caller else {}
        reports = [self._report(stage, runs.get(stage.task.name), caller is None) for stage in self._stages]
        if not any(each.stopped == RateLimitedError.code for each in reports):
            return tuple(reports)
        # The hosted tasks after one that was throttled may not have been started.
        return tuple(
            replace(each, stopped=RateLimitedError.code) if each.remaining and not each.stopped else each
            for each in reports
        )

    def _find_work(self, stage: ModelStage[Any, Any]) -> PendingWork[Any, Any]:
        backend, options = self._backends[stage.name], self._options[stage.name]
        return PendingWork(self._home, stage, backend, options, partial(self._scope.selects, stage))

    def _list_receipts(self, stage: ModelStage[Any, Any]) -> list[Receipt]:
        receipts = self._home.lake.read_receipts(stage.name)
        return [receipt for name, receipt in receipts.items() if self._scope.selects(stage, name)]

    def _report(self, stage: ModelStage[Any, Any], run: Run | None, is_dry: bool) -> TargetReport:
        if (backend := self._backends.get(stage.name)) is None:
            return TargetReport(stage.target)
        receipts, estimate = self._list_receipts(stage), None
        if run is None:
            work = self._idle.get(stage.name) or self._find_work(stage)
            run = begin_run(work, backend, make_run_id())
            if is_dry:
                estimate = preview_run(work, backend)
            elif receipts:
                with self._home.ledger.write() as connection:
                    save_run(connection, replace(run, finished_at=datetime.now(UTC)))
        return TargetReport(
            target=stage.target,
            provider=run.provider,
            model_id=run.model_id,
            project=self._options[stage.name].project,
            total=run.stale + run.skipped_unchanged + run.set_aside,
            stale=run.stale,
            enriched=run.enriched,
            skipped_unchanged=run.skipped_unchanged,
            errors=run.errors,
            set_aside=run.set_aside,
            remaining=run.stale - run.enriched - run.errors,
            stopped=run.stopped,
            tokens_used=Tokens(run.input_tokens, run.output_tokens),
            cost_usd=run.cost_usd and round(run.cost_usd, 8),
            results=dict(Counter(run.results).most_common()),
            failures=tuple(failure for receipt in receipts for failure in receipt.failures),
            estimate=estimate,
            warnings=backend.info.warnings,
        )


def _to_config(options: EnrichOptions) -> dict[str, object]:
    config = {**vars(options), **dict([options.entity] if options.entity else [])}
    return {name: value for name, value in config.items() if name != "entity" and value is not None}
