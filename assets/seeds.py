"""The job and the sensor that import the seed file, `projects.csv`, whenever it is saved."""

import time

import dagster as dg

from assets.stage_asset import to_failure
from lore_pipelines.errors import LoreError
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
