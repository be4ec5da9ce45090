"""Says what is missing when Dagster was started without the instance in Lore's home."""

import logging
import os
from pathlib import Path

import dagster as dg

from lore_pipelines.home import Home
from lore_pipelines.specs import find_home_folder
from resources.storage import StorageResource

_TEMPORARY_PREFIX = ".tmp_dagster_home"


class InstanceError(Exception):
    """Dagster's instance lacks something that Lore relies on."""


def warn_without_dagster_home() -> None:
    """Warns on the terminal of a bare `dagster dev`, as soon as it loads the definitions."""
    if os.environ.get("DAGSTER_IS_DEV_CLI") and not os.environ.get("DAGSTER_HOME"):
        logging.getLogger("dagster").warning(_describe_temporary(Home.locate(find_home_folder())))


@dg.sensor(minimum_interval_seconds=3600, default_status=dg.DefaultSensorStatus.RUNNING)
def check_instance(context: dg.SensorEvaluationContext, storage: StorageResource) -> dg.SkipReason:
    """Fails, and says what to do, if this Dagster instance lacks Lore's history or settings."""
    home, folder = storage.open(), Path(context.instance.root_directory).resolve()
    if folder == home.dagster_path.resolve():
        return dg.SkipReason(f"This is the instance of the home {home.root}.")
    if folder.name.startswith(_TEMPORARY_PREFIX):
        raise InstanceError(_describe_temporary(home))
    if not context.instance.get_settings("concurrency").get("pools"):
        raise InstanceError(
            f"{folder / 'dagster.yaml'} lacks `concurrency.pools`, so runs that call a model may overlap and"
            f" exceed the daily budget. Copy the settings from {home.dagster_path / 'dagster.yaml'}, or set"
            f" DAGSTER_HOME={home.dagster_path}."
        )
    return dg.SkipReason(f"The runs of `lore` commands are recorded in {home.dagster_path}, and not here.")


def _describe_temporary(home: Home) -> str:
    return (
        "DAGSTER_HOME is not set, so Dagster is using a temporary instance. It lacks the record of what Lore"
        " has built, and Lore's limits on concurrent runs and model calls. Stop it and run `lore ui`, or set"
        f" DAGSTER_HOME={home.dagster_path}."
    )
