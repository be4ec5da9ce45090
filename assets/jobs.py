"""The named jobs, with what starts them: backfills, the seed import and the nightly sweep."""

import time
from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition
from tzlocal import get_localzone_name

from assets.record import Reporter
from assets.runs import CHAIN, EVERY_STAGE, STAGE_TAG
from assets.steps import Selection, report_results, to_failure
from lore_pipelines.catalog.stages import PLAIN_STAGES, find_downstream
from lore_pipelines.errors import LoreError
from lore_pipelines.planner.caller import hand_errors_to_caller
from lore_pipelines.planner.marks import LEDGER
from lore_pipelines.planner.sweep import sweep_home
from lore_pipelines.projects.seeds.importer import import_seeds
from lore_pipelines.sources import Family
from resources.executor import on_this_host
from resources.storage import StorageResource

_SETTLE_SECONDS = 3


def _define_backfill(name: str, first: str, description: str) -> UnresolvedAssetJobDefinition:
    """Returns a job for a range of months: one asset, and those that follow it and need no model."""
    following = find_downstream(first)
    names = (
        each.name for each in PLAIN_STAGES if each.name in following and not isinstance(each.grain, Family)
    )
    return dg.define_asset_job(
        name, dg.AssetSelection.assets(first, *names).without_checks(), description=description
    )


BACKFILLS = [
    _define_backfill("backfill_work_logs", "worklog_links", "Reads the work logs of a range of months."),
    _define_backfill("backfill_mail", "mail_archive", "Archives, threads and indexes a range of months."),
    _define_backfill("backfill_discussions", "discussions", "Splits a range of months from the trackers."),
    _define_backfill("backfill_mail_classification", "mail_classification", "Asks a model about mail."),
    _define_backfill("backfill_discussion_analysis", "discussion_analysis", "Asks a model about threads."),
]


@dg.op
def import_projects(context: dg.OpExecutionContext, storage: StorageResource) -> None:
    home = storage.open()
    try:
        result = import_seeds(home, home.seed_path)
    except LoreError as error:
        raise to_failure(error) from error
    changes = {name: len(getattr(result, name)) for name in ("created", "updated", "merged", "removed")}
    context.log.info(f"The seed file was imported: {changes}")
    Reporter(home, context.instance).catch_up([LEDGER])


@dg.job(executor_def=on_this_host)
def import_seed_file() -> None:
    """Imports the seed file, like `lore seeds import`. A bad row fails the import, and the error names it."""
    import_projects()


@dg.sensor(job=import_seed_file, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def watch_seed_file(
    context: dg.SensorEvaluationContext, storage: StorageResource
) -> dg.RunRequest | dg.SkipReason:
    """Imports `projects.csv` in the home each time it is saved."""
    try:
        status = storage.open().seed_path.stat()
    except FileNotFoundError:
        return dg.SkipReason("There is no seed file. `lore seeds extract` writes one.")
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    if stamp == context.cursor:
        return dg.SkipReason("The seed file has not changed.")
    if abs(time.time() - status.st_mtime) < _SETTLE_SECONDS:
        return dg.SkipReason("The seed file may still be being written.")
    context.update_cursor(stamp)
    return dg.RunRequest()


@dg.op
def sweep_stages(context: dg.OpExecutionContext, storage: StorageResource) -> None:
    home, instance = storage.open(), context.instance
    earlier = instance.get_run_records(dg.RunsFilter(job_name=context.job_name), limit=2)[1:]
    since = earlier[0].create_timestamp if earlier else datetime.now(UTC) - timedelta(days=1)
    try:
        with hand_errors_to_caller():
            sweep_home(home, since, partial(report_results, context, home, selection=Selection()))
    except LoreError as error:
        raise to_failure(error) from error


@dg.job(executor_def=on_this_host, run_tags={**CHAIN, STAGE_TAG: EVERY_STAGE})
def sweep() -> None:
    """Reads every source anew, builds what is stale and renews global statistics. Calls no model."""
    sweep_stages()


def _find_timezone() -> str:
    try:
        return ZoneInfo(get_localzone_name() or "UTC").key
    except (LookupError, ValueError, OSError):
        return "UTC"


nightly_sweep = dg.ScheduleDefinition(
    name="nightly_sweep",
    job=sweep,
    cron_schedule="17 3 * * *",
    execution_timezone=_find_timezone(),
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
