"""`lore sync`: builds the stale partitions of the stages that need no model."""

import time
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date

from lore_pipelines.catalog.failures import StageFailure, list_failures
from lore_pipelines.catalog.repair import repair_stage, retry_after_damage
from lore_pipelines.catalog.stages import PLAIN_STAGES, SEARCH_INDEX, STAGES, AnyStage, find_downstream
from lore_pipelines.errors import LoreError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.months import to_month
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import BuildResult, Grain, Stage
from lore_pipelines.stages.workers import start_workers

_LARGE_IMPORT = 200

Selection = Callable[[AnyStage, str], bool]
"""Given a stage and a partition, returns whether the run should include that partition."""


@dataclass(frozen=True)
class StageReport:
    stage: str
    partitions: tuple[str, ...]
    """The partitions that were built or deleted."""
    counts: Mapping[str, int]
    """The stage's counts, summed over `partitions`."""
    seconds: float


@dataclass(frozen=True)
class SyncReport:
    stages: tuple[StageReport, ...]
    """Only the stages that had work to do."""
    failures: tuple[StageFailure, ...]
    """Every item that is still failing, whether it failed in this run or an earlier one."""
    suggestions: tuple[str, ...] = ()


def sync(
    home: Home, *, since: date | None = None, until: date | None = None, index_only: bool = False
) -> SyncReport:
    """Builds what is stale. `since` and `until` limit the monthly stages to the months that they touch."""
    stages = run_stages(home, select_months(since, until), among={SEARCH_INDEX.name} if index_only else None)
    return report_sync(home, stages)


def select_months(since: date | None, until: date | None) -> Selection:
    """Selects the months that the period touches, and every partition that is not a month."""
    if since and until and since > until:
        raise UsageError(f"--since {since} is after --until {until}", "Swap them.")
    first, last = to_month(since), to_month(until or date.max)
    return lambda stage, partition: stage.grain is not Grain.MONTH or first <= partition <= last


def report_sync(home: Home, stages: Sequence[StageReport]) -> SyncReport:
    new_mail = sum(stage.counts.get("new", 0) for stage in stages if stage.stage == "mail_inventory")
    suggestions = []
    if new_mail >= _LARGE_IMPORT and not home.config.mail.active_since:
        suggestions.append(
            f"{new_mail:,} messages are new. To keep the old ones searchable but out of the review queue, "
            f"set mail.activeSince to a date in {home.config_path}."
        )
    return SyncReport(tuple(stages), tuple(list_failures(home)), tuple(suggestions))


def run_downstream(home: Home, *names: str) -> tuple[StageReport, ...]:
    """Builds the stale stages downstream of the named assets, except those that need a model."""
    return run_stages(home, lambda *_: True, among=find_downstream(*names))


def run_stages(
    home: Home, selects: Selection, *, among: Container[str] | None = None
) -> tuple[StageReport, ...]:
    """Repairs the lake, and builds the selected stale partitions of the stages that need no model.

    `among` limits the build to the named stages. If a source is unreachable, the other stages still run and
    the error is raised at the end.
    """
    home.check_stores()
    home.config  # noqa: B018 - a broken configuration should stop the run before it starts
    home.files.folder.delete_old_drafts()
    home.lake.folder.delete_old_drafts()
    reports: list[StageReport] = []
    retry_after_damage(lambda: _run_due(home, selects, among, reports))
    return tuple(reports)


def _run_due(
    home: Home, selects: Selection, among: Container[str] | None, reports: list[StageReport]
) -> None:
    errors: list[LoreError] = []
    with ExitStack() as workers:
        for stage in STAGES:
            started = time.monotonic()
            if repaired := repair_stage(home, stage):
                reports.append(report_stage(stage.name, repaired, time.monotonic() - started))
            if not isinstance(stage, Stage) or (among is not None and stage.name not in among):
                continue
            try:
                if due := [name for name in plan_stage(home, stage).stale if selects(stage, name)]:
                    _prepare_first_import(home, stage, workers)
                    reports.append(_run_stage(home, stage, due))
            except LoreError as error:
                defer_error(error, errors)
    if errors:
        raise errors[0]


def defer_error(error: LoreError, errors: list[LoreError]) -> None:
    """Saves an error to be raised later. A storage error is raised at once, as no stage could continue."""
    if isinstance(error, StorageError):
        raise error
    errors.append(error)


def _prepare_first_import(home: Home, due: Stage, workers: ExitStack) -> None:
    """Starts the workers of a parallel stage that is about to run for the first time, while Dagster loads."""
    for stage in PLAIN_STAGES:
        if stage.parallel and due.name in stage.reads and not home.lake.read_receipts(stage.name):
            # Workers preload pandas, because Arrow imports it when it first builds an array.
            workers.enter_context(start_workers(due.build.__module__, stage.build.__module__, "pandas"))


def _run_stage(home: Home, stage: Stage, partitions: Sequence[str]) -> StageReport:
    # Imported here so that a run with nothing to build does not load Dagster.
    from lore_pipelines.pipeline.launch import launch

    started = time.monotonic()
    built = launch(home, stage.name, partitions, {})
    return report_stage(stage.name, built, time.monotonic() - started)


def report_stage(stage: str, built: Sequence[BuildResult], seconds: float) -> StageReport:
    counts: Counter[str] = Counter()
    for result in built:
        if result.recomputed and result.receipt:
            counts.update(result.receipt.counts)
    partitions = sorted(result.partition for result in built if result.recomputed)
    return StageReport(stage, tuple(partitions), dict(counts), round(seconds, 2))
