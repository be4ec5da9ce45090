"""The nightly sweep: one run that checks every source and stage, even if all sensors are stopped."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg
from tzlocal import get_localzone_name

from assets.partitions import update_source_partitions
from assets.runs import EVERY_STAGE, STAGE_TAG
from assets.stage_asset import describe_materialization, to_failure
from lore_pipelines.automation.sweep import sweep_home
from lore_pipelines.errors import LoreError
from resources.executor import on_this_host
from resources.storage import StorageResource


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
