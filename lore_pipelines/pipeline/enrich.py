"""`lore enrich` and `lore run`: runs the stages that need a model, and then the stages downstream of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from lore_pipelines.ask.stages import PASSAGE_VECTORS
from lore_pipelines.catalog.stages import ENRICH_TARGETS, MODEL_STAGES, find_downstream
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import AmbiguousError, LoreError, NotFoundError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.backends.faults import ThrottledError
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.pipeline import sync
from lore_pipelines.pipeline.chains import run_chain
from lore_pipelines.pipeline.enrich_passages import PassageReport, check_passage_request, report_passages
from lore_pipelines.pipeline.enrich_target import Enrichment, TargetReport
from lore_pipelines.pipeline.sync import PLAIN, StageReport, SyncReport, report_stages
from lore_pipelines.text.names import match_name
from lore_pipelines.triage.stages import ISSUE_VECTORS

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
class EnrichReport:
    targets: tuple[TargetReport, ...]
    followers: tuple[StageReport, ...]
    """The downstream stages that were built after the model stages."""
    passages: PassageReport | None = None
    """How far the passage vectors are, if the target includes them."""


@dataclass(frozen=True)
class RunReport:
    sync: SyncReport
    enrich: EnrichReport


def enrich(home: Home, target: str = ALL, request: EnrichRequest = EnrichRequest()) -> EnrichReport:
    """Runs the model stages of a target, and then the stages downstream of them.

    An error that stops the calls is raised last, so the answers already received still reach those stages.
    """
    targets = [*ENRICH_TARGETS, ALL]
    if target not in targets:
        raise UsageError(f'"{target}" is not something to enrich', f"Choose from: {', '.join(targets)}.")
    if target == PASSAGE_VECTORS.target:
        check_passage_request(home, request.options)
    stages = [stage for stage in MODEL_STAGES if target in (ALL, stage.target)]
    names = PLAIN & find_downstream(*(stage.name for stage in stages))
    return _run(home, stages, names, request, with_passages=target in (ALL, PASSAGE_VECTORS.target))


def run_all(home: Home, request: EnrichRequest = EnrichRequest()) -> RunReport:
    """Runs `sync` and `enrich all` as one chain, which goes ahead even if a source cannot be read."""
    first = None
    # A scope may name an item that is new, and a batch may take hours, so these need a sync of their own.
    if (request.options.is_scoped or request.options.batch) and not request.dry_run:
        first = run_chain(home, PLAIN, sync.select_months(request.since, request.until))
    names = PLAIN & find_downstream(*(stage.name for stage in MODEL_STAGES)) if first else PLAIN
    try:
        report = _run(home, MODEL_STAGES, names, request, with_passages=True)
    finally:
        if first:
            first.raise_first_error()
    built = (*(report_stages(first) if first else ()), *report.followers)
    return RunReport(sync.report_sync(home, built), replace(report, followers=()))


def _run(
    home: Home,
    stages: Sequence[ModelStage[Any, Any]],
    names: Collection[str],
    request: EnrichRequest,
    *,
    with_passages: bool,
) -> EnrichReport:
    """Runs the model stages and the named plain ones. If no model can be set up, the plain ones still run."""
    scope = sync.select_months(request.since, request.until)
    models = Enrichment(home, stages, request.provider)
    encoded = {PASSAGE_VECTORS.name} if with_passages else set()
    if with_passages or any(stage.target == ISSUE_VECTORS.target for stage in stages):
        encoded.add(ISSUE_VECTORS.name)
    try:
        is_on = models.choose_backends()
        # A run that the user has limited must not go on to encode the whole record.
        if encoded and (is_on or not stages) and not request.options.is_limited and find_encoder(home):
            names = {*names, *encoded, *(PLAIN & find_downstream(*encoded))}
        if is_on:
            project, listed = _resolve_scope(home, stages, request.options)
            scope = replace(scope, listed=listed)
            models.prepare(replace(request.options, project=project), scope)
    except StorageError:
        raise
    except LoreError as error:
        models.errors.append(error)
    caller = None if request.dry_run else run_chain(home, names, scope, models)
    if caller:
        # The tasks share one rate limit, so an earlier task's answers are progress for a later one.
        if any(run.enriched and run.provider != "local" for run in caller.model_runs):
            caller.errors[:] = [error for error in caller.errors if not isinstance(error, ThrottledError)]
        caller.raise_first_error()
    targets = models.report(caller)
    followers = report_stages(caller, {*models.config, *encoded}) if caller else ()
    return EnrichReport(targets, followers, report_passages(home, caller) if with_passages else None)


def _resolve_scope(
    home: Home, stages: Sequence[ModelStage[Any, Any]], options: EnrichOptions
) -> tuple[str | None, dict[str, frozenset[str]]]:
    """Matches `-p`, `--issue` and `--mr`. Returns the project, and each stage's partitions with the item."""
    if not options.is_scoped:
        return None, {}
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
        return project, {}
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
    holding = {key for _, key in matches}
    return projects[0], {
        each.name: frozenset(name for stage, name in holding if stage == each.name) for each in stages
    }
