"""The jobs that belong to no single asset, with what starts them: the seed import and the nightly sweep."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg
from tzlocal import get_localzone_name

from assets.partitions import update_source_partitions
from assets.runs import EVERY_STAGE, STAGE_TAG
from assets.stage_asset import describe_materialization, to_failure
from lore_pipelines.errors import LoreError
from lore_pipelines.planner.sweep import sweep_home
from lore_pipelines.projects.seeds.importer import import_seeds
from resources.executor import on_this_host
from resources.storage import StorageResource

_SETTLE_SECONDS = 3


@dg.op
def import_projects(context: dg.OpExecutionContext, storage: StorageResource) -> None:
    home = storage.open()
    try:
        result = import_seeds(home, home.seed_path)
    except LoreError as error:
        raise to_failure(error) from error
    changes = {name: len(getattr(result, name)) for name in ("created", "updated", "merged", "removed")}
    context.log_event(dg.AssetObservation("ledger", "The seed file was imported.", changes))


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
    update_source_partitions(home, instance)
    earlier = instance.get_run_records(dg.RunsFilter(job_name=context.job_name), limit=2)[1:]
    since = earlier[0].create_timestamp if earlier else datetime.now(UTC) - timedelta(days=1)
    try:
        for stage, built in sweep_home(home, since):
            context.log_event(describe_materialization(home, stage, built))
    except LoreError as error:
        raise to_failure(error) from error


@dg.job(executor_def=on_this_host, run_tags={STAGE_TAG: EVERY_STAGE})
def sweep() -> None:
    """Reads every source, even one that seems unchanged, and builds all stale partitions. Calls no model."""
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
