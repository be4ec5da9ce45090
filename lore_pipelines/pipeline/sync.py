"""Runs the stages that need no model, for what changed."""

import time
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date

from lore_pipelines.catalog.failures import StageFailure, list_failures
from lore_pipelines.catalog.repair import mend_stage, outlast_damage
from lore_pipelines.catalog.stages import SEARCH_INDEX, STAGES, find_followers
from lore_pipelines.errors import LoreError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.months import to_month
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Built, Grain, Stage
from lore_pipelines.stages.workers import start_workers

_LARGE_IMPORT = 200

Selection = Callable[[Stage, str], bool]
"""Whether a partition of a stage is wanted."""


@dataclass(frozen=True)
class StageReport:
    stage: str
    partitions: tuple[str, ...]
    """Those that were computed or deleted."""
    counts: Mapping[str, int]
    """Summed over those partitions."""
    seconds: float


@dataclass(frozen=True)
class SyncReport:
    stages: tuple[StageReport, ...]
    """Only those that had something to do."""
    failures: tuple[StageFailure, ...]
    """All that stand, from this run or an earlier one."""
    suggestions: tuple[str, ...] = ()


def sync(
    home: Home, *, since: date | None = None, until: date | None = None, index_only: bool = False
) -> SyncReport:
    """Dates limit the monthly stages to the months that they touch."""
    if since and until and since > until:
        raise UsageError(f"--since {since} is after --until {until}", "Swap them.")
    first, last = to_month(since), to_month(until or date.max)
    stages = run_stages(
        home,
        lambda stage, name: stage.grain is not Grain.MONTH or first <= name <= last,
        among={SEARCH_INDEX.name} if index_only else None,
    )
    return report_sync(home, stages)


def report_sync(home: Home, stages: Sequence[StageReport]) -> SyncReport:
    new_mail = sum(stage.counts.get("new", 0) for stage in stages if stage.stage == "mail_inventory")
    suggestions = []
    if new_mail >= _LARGE_IMPORT and not home.config.mail.active_since:
        suggestions.append(
            f"{new_mail:,} messages are new. To keep the old ones searchable but out of the review queue, "
            f"set mail.activeSince to a date in {home.config_path}."
        )
    return SyncReport(tuple(stages), tuple(list_failures(home)), tuple(suggestions))


def run_followers(home: Home, *names: str) -> tuple[StageReport, ...]:
    """Brings up to date what follows from the named assets, without a model."""
    followers = find_followers(*names)
    return run_stages(home, lambda stage, _: True, among=followers)


def run_stages(
    home: Home, wanted: Selection, *, among: Container[str] | None = None, force: bool = False
) -> tuple[StageReport, ...]:
    """Builds the wanted stale partitions of each stage that needs no model, or of those among the named.

    One unreachable source does not hold up the others: its error is raised at the end.
    """
    home.check_stores()
    home.config  # noqa: B018 - a broken configuration should stop the run before it starts
    home.files.folder.sweep_drafts()
    home.lake.folder.sweep_drafts()
    reports: list[StageReport] = []
    outlast_damage(lambda: _run_due(home, wanted, among, force, reports))
    return tuple(reports)


def _run_due(
    home: Home, wanted: Selection, among: Container[str] | None, force: bool, reports: list[StageReport]
) -> None:
    errors = []
    with ExitStack() as workers:
        for stage in STAGES:
            started = time.monotonic()
            if mended := mend_stage(home, stage):
                reports.append(summarise(stage.name, mended, time.monotonic() - started))
            if not isinstance(stage, Stage) or (among is not None and stage.name not in among):
                continue
            try:
                plan = plan_stage(home, stage)
                if due := [
                    name for name in (*plan.stale, *(plan.fresh if force else ())) if wanted(stage, name)
                ]:
                    _prepare_first_import(home, stage, workers)
                    reports.append(_run_stage(home, stage, due, force))
            except StorageError:
                raise
            except LoreError as error:
                errors.append(error)
    if errors:
        raise errors[0]


def _prepare_first_import(home: Home, due: Stage, workers: ExitStack) -> None:
    """If a parallel stage is about to build for the first time, its workers start while Dagster loads."""
    for stage in STAGES:
        is_next = isinstance(stage, Stage) and stage.parallel and due.name in stage.reads
        if is_next and not home.lake.read_receipts(stage.name):
            # Arrow imports pandas when it first builds an array.
            workers.enter_context(start_workers(due.build.__module__, stage.build.__module__, "pandas"))


def _run_stage(home: Home, stage: Stage, partitions: Sequence[str], force: bool) -> StageReport:
    # Imported here, so that finding that nothing changed does not wait for Dagster.
    from lore_pipelines.pipeline.launch import launch

    started = time.monotonic()
    built = launch(home, stage.name, partitions, {"force": force})
    return summarise(stage.name, built, time.monotonic() - started)


def summarise(stage: str, built: Sequence[Built], seconds: float) -> StageReport:
    counts: Counter[str] = Counter()
    for result in built:
        if result.recomputed and result.receipt:
            counts.update(result.receipt.counts)
    partitions = sorted(result.partition for result in built if result.recomputed)
    return StageReport(stage, tuple(partitions), dict(counts), round(seconds, 2))
