"""`lore enrich` and `lore run`: runs the stages that need a model, and then the stages downstream of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any

from lore_pipelines.catalog.stages import MODEL_STAGES, STAGES, find_downstream
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import AmbiguousError, LoreError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.pipeline import sync
from lore_pipelines.pipeline.enrich_target import TargetReport, enrich_target
from lore_pipelines.pipeline.sync import StageReport, SyncReport
from lore_pipelines.text.names import match_name

ALL = "all"


@dataclass(frozen=True)
class EnrichRequest:
    """The options that the user gave to `lore enrich` or `lore run`."""

    options: EnrichOptions = field(default_factory=EnrichOptions)
    """Here `options.project` may be any part of a project's name."""
    provider: Provider | None = None
    dry_run: bool = False
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        sync.select_months(self.since, self.until)  # Raises if the dates are in the wrong order.


@dataclass(frozen=True)
class EnrichScope:
    project: str | None = None
    """The full name of the chosen project."""
    partitions: frozenset[tuple[str, str]] | None = None
    """The (stage, partition) pairs that hold the chosen issue or merge request. None means all of them."""


@dataclass(frozen=True)
class EnrichReport:
    targets: tuple[TargetReport, ...]
    followers: tuple[StageReport, ...]
    """The downstream stages that were built after the model stages."""


@dataclass(frozen=True)
class RunReport:
    sync: SyncReport
    enrich: EnrichReport


def enrich(home: Home, target: str = ALL, request: EnrichRequest = EnrichRequest()) -> EnrichReport:
    """Runs the model stages of a target, and then the stages downstream of them.

    An error that stops the calls is raised last, so the answers already received still reach those stages.
    """
    stages = [stage for stage in MODEL_STAGES if target in (ALL, stage.target)]
    if not stages and target != ALL:
        names = ", ".join([*(stage.target for stage in MODEL_STAGES), ALL])
        raise UsageError(f'"{target}" is not something to enrich', f"Choose from: {names}.")
    errors: list[LoreError] = []
    _sync(home, request, set(), errors)  # Builds no stage, and only repairs the lake.
    targets = _enrich_each(home, stages, request, errors)
    followers = _sync(home, request, find_downstream(*(stage.name for stage in stages)), errors)
    if errors:
        raise errors[0]
    return EnrichReport(targets, followers)


def run_all(home: Home, request: EnrichRequest = EnrichRequest()) -> RunReport:
    """Runs `sync` and then `enrich all`, which goes ahead even if one of the sources could not be read."""
    downstream = find_downstream(*(stage.name for stage in MODEL_STAGES))
    # A stage that reads model answers and feeds no model stage, such as the index, is built only at the end.
    first = {
        stage.name
        for stage in STAGES
        if stage.name not in downstream
        or any(model.name in find_downstream(stage.name) for model in MODEL_STAGES)
    }
    errors: list[LoreError] = []
    before = _sync(home, request, first | downstream if request.options.batch else first, errors)
    targets = _enrich_each(home, MODEL_STAGES, request, errors)
    after = _sync(home, request, downstream, errors)
    if errors:
        raise errors[0]
    return RunReport(sync.report_sync(home, (*before, *after)), EnrichReport(targets, ()))


def _sync(
    home: Home, request: EnrichRequest, names: set[str], errors: list[LoreError]
) -> tuple[StageReport, ...]:
    """Repairs the lake and builds the named stages that need no model. An error is added to `errors`."""
    is_in_period = sync.select_months(request.since, request.until)
    try:
        return () if request.dry_run else sync.run_stages(home, is_in_period, among=names)
    except LoreError as error:
        sync.defer_error(error, errors)
        return ()


def _enrich_each(
    home: Home, stages: Sequence[ModelStage[Any, Any]], request: EnrichRequest, errors: list[LoreError]
) -> tuple[TargetReport, ...]:
    """Runs each model stage with what is left of the budget. Errors are added to `errors`."""
    try:
        backends = [choose_backend(home, stage.task, request.provider) for stage in stages]
        scope = _resolve_scope(home, stages, request.options) if any(backends) else EnrichScope()
    except LoreError as error:
        sync.defer_error(error, errors)
        return ()
    is_in_period = sync.select_months(request.since, request.until)

    def selects(stage: ModelStage[Any, Any], partition: str) -> bool:
        is_in_scope = scope.partitions is None or (stage.name, partition) in scope.partitions
        return is_in_scope and is_in_period(stage, partition)

    options = replace(request.options, project=scope.project)
    hosted = [backend for backend in backends if backend and backend.info.is_hosted]
    reports, has_stopped = [], False
    for stage, backend in zip(stages, backends, strict=True):
        # The error that stopped one hosted task would stop the next, and the remaining budget is unknown.
        if has_stopped and backend in hosted:
            continue
        adjusted = replace(options, batch=False) if hosted and backend not in hosted else options
        try:
            report = enrich_target(
                home, stage, backend, adjusted, partial(selects, stage), dry_run=request.dry_run
            )
        except LoreError as error:
            sync.defer_error(error, errors)
            has_stopped = has_stopped or backend in hosted
            continue
        reports.append(report)
        if options.max_cost is not None:
            options = replace(options, max_cost=max(0, options.max_cost - (report.cost_usd or 0)))
    return tuple(reports)


def _resolve_scope(home: Home, stages: Sequence[ModelStage[Any, Any]], options: EnrichOptions) -> EnrichScope:
    """Matches the options `-p`, `--issue` and `--mr` against the items that exist."""
    if not options.is_scoped:
        return EnrichScope()
    found = {
        (item.project, item.entity, (stage.name, partition))
        for stage in stages
        for partition in stage.fingerprint(home)
        for item in stage.list_items(home, partition)
        if item.project
    }
    project = options.project
    if project is not None:
        project = match_name(project, (name for name, _, _ in found), "project")
    if options.entity is None:
        return EnrichScope(project)
    matches = {
        (name, key) for name, entity, key in found if entity == options.entity and project in (None, name)
    }
    projects = sorted({name for name, _ in matches})
    kind, iid = options.entity
    title = f"issue #{iid}" if kind == "issue" else f"merge request !{iid}"
    if not projects:
        raise NotFoundError(
            f"There is nothing to enrich for {title}" + (f" of {project}" if project else ""),
            "Check its number, and whether it is an --issue or an --mr. `lore sync` reads new ones.",
        )
    if len(projects) > 1:
        raise AmbiguousError(f"Several projects have {title}: {', '.join(projects)}", "Choose one with -p.")
    return EnrichScope(projects[0], frozenset(key for _, key in matches))
