"""Runs the stages that need a model, and what follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any

from lore_pipelines.catalog.stages import STAGES, find_followers
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import LoreError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.months import to_month
from lore_pipelines.pipeline.enrich_target import TargetReport, enrich_target
from lore_pipelines.pipeline.scope import Scope, resolve_scope
from lore_pipelines.pipeline.sync import StageReport, SyncReport, report_sync, run_stages
from lore_pipelines.stages.stage import Grain, Stage

ALL = "all"
MODEL_STAGES = tuple(stage for stage in STAGES if isinstance(stage, ModelStage))


@dataclass(frozen=True)
class Request:
    options: EnrichOptions = field(default_factory=EnrichOptions)
    """Its project may be any part of a name."""
    provider: Provider | None = None
    dry_run: bool = False
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"--since {self.since} is after --until {self.until}", "Swap them.")

    def wants(self, stage: Stage | ModelStage[Any, Any], partition: str) -> bool:
        first, last = to_month(self.since), to_month(self.until or date.max)
        return stage.grain is not Grain.MONTH or first <= partition <= last


@dataclass(frozen=True)
class EnrichReport:
    targets: tuple[TargetReport, ...]
    followers: tuple[StageReport, ...]
    """The stages that were brought up to date afterwards."""


@dataclass(frozen=True)
class RunReport:
    sync: SyncReport
    enrich: EnrichReport


def enrich(home: Home, target: str = ALL, request: Request = Request()) -> EnrichReport:
    """An error that stops the calls is raised after what follows has taken in the finished answers."""
    stages = [stage for stage in MODEL_STAGES if target in (ALL, stage.target)]
    if not stages and target != ALL:
        names = ", ".join([*(stage.target for stage in MODEL_STAGES), ALL])
        raise UsageError(f'"{target}" is not something to enrich', f"Choose from: {names}.")
    errors: list[LoreError] = []
    _sync(home, request, set(), errors)
    targets = _enrich_each(home, stages, request, errors)
    followers = _sync(home, request, find_followers(*(stage.name for stage in stages)), errors)
    if errors:
        raise errors[0]
    return EnrichReport(targets, followers)


def run_all(home: Home, request: Request = Request()) -> RunReport:
    """`sync`, then `enrich all`. What was read is enriched even if another source could not be."""
    followers = find_followers(*(stage.name for stage in MODEL_STAGES))
    # What no model stage needs and every answer changes, such as the index, is built once, at the end.
    first = {
        stage.name
        for stage in STAGES
        if stage.name not in followers
        or any(model.name in find_followers(stage.name) for model in MODEL_STAGES)
    }
    errors: list[LoreError] = []
    before = _sync(home, request, first | followers if request.options.batch else first, errors)
    targets = _enrich_each(home, MODEL_STAGES, request, errors)
    after = _sync(home, request, followers, errors)
    if errors:
        raise errors[0]
    return RunReport(report_sync(home, (*before, *after)), EnrichReport(targets, ()))


def _sync(home: Home, request: Request, names: set[str], errors: list[LoreError]) -> tuple[StageReport, ...]:
    """Whatever stages are named, it also mends the lake."""
    try:
        return () if request.dry_run else run_stages(home, request.wants, among=names)
    except LoreError as error:
        _keep(error, errors)
        return ()


def _enrich_each(
    home: Home, stages: Sequence[ModelStage[Any, Any]], request: Request, errors: list[LoreError]
) -> tuple[TargetReport, ...]:
    try:
        backends = [choose_backend(home, stage.task, request.provider) for stage in stages]
        scope = resolve_scope(home, stages, request.options) if any(backends) else Scope()
    except LoreError as error:
        _keep(error, errors)
        return ()

    def wants(stage: ModelStage[Any, Any], partition: str) -> bool:
        return request.wants(stage, partition) and scope.covers(stage.name, partition)

    options = replace(request.options, project=scope.project)
    hosted = [backend for backend in backends if backend and backend.terms.is_hosted]
    reports, has_stopped = [], False
    for stage, backend in zip(stages, backends, strict=True):
        # What stopped one hosted task would stop the next, and what it spent is no longer known.
        if has_stopped and backend in hosted:
            continue
        own = replace(options, batch=False) if hosted and backend not in hosted else options
        try:
            report = enrich_target(home, stage, backend, own, partial(wants, stage), dry_run=request.dry_run)
        except LoreError as error:
            _keep(error, errors)
            has_stopped = has_stopped or backend in hosted
            continue
        reports.append(report)
        if options.max_cost is not None:
            options = replace(options, max_cost=max(0, options.max_cost - (report.cost_usd or 0)))
    return tuple(reports)


def _keep(error: LoreError, errors: list[LoreError]) -> None:
    if isinstance(error, StorageError):
        raise error
    errors.append(error)
