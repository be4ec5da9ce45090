"""Materializes one asset in this process, as a run in the home's Dagster instance."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import dagster as dg

from assets.partitions import SOURCES, tag_partitions, update_source_partitions
from assets.runs import STAGE_TAG, fail_killed_runs
from assets.stage_asset import MODEL_POOL
from lore_pipelines.catalog.stages import STAGES_BY_NAME
from lore_pipelines.definitions import defs
from lore_pipelines.home import Home
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import BuildResult
from resources.executor import HOLDS_LOCK
from resources.instance import configure_instance, open_instance
from resources.storage import Caller, report_to

_BY_COMMAND = {"lore/launched_by": "command"}


def launch(
    home: Home,
    asset: str,
    partitions: Sequence[str],
    config: Mapping[str, object],
    resources: Mapping[str, Mapping[str, object]] | None = None,
) -> list[BuildResult]:
    """Materializes an asset's partitions, and re-raises the asset's own error if it fails.

    `config` and `resources` are the values that Dagster's Launchpad would take.
    """
    instance = prepare_instance(home)
    caller, run_id = Caller(home), str(uuid.uuid4())
    run_config = {
        "ops": {asset: {"config": {**config, "partitions": list(partitions)}}},
        "resources": {name: {"config": dict(values)} for name, values in (resources or {}).items()},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    tags = {**_BY_COMMAND, **HOLDS_LOCK, STAGE_TAG: asset, **_tag_range(instance, asset, partitions)}
    try:
        with home.locks.claim(run_id), report_to(caller):
            result = _make_job(asset).execute_in_process(
                run_config, instance, run_id=run_id, tags=tags, raise_on_error=False
            )
            if caller.error:
                raise caller.error
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    if not result.success:
        reasons = (str(event.step_failure_data.error) for event in result.get_step_failure_events())
        raise RuntimeError(f"Dagster run {result.run_id} failed: {' '.join(reasons)}")
    return caller.built


def _tag_range(instance: dg.DagsterInstance, asset: str, partitions: Sequence[str]) -> dict[str, str]:
    grain = STAGES_BY_NAME[asset].grain
    if not isinstance(grain, Family):
        return tag_partitions(grain, sorted(partitions))
    # A source may be removed before Dagster learns of it. The run that deletes its data needs a partition.
    name = SOURCES[grain].name or ""
    instance.add_dynamic_partitions(name, sorted(partitions))
    return tag_partitions(grain, [key for key in instance.get_dynamic_partitions(name) if key in partitions])


def prepare_instance(home: Home) -> dg.DagsterInstance:
    """Opens the home's Dagster instance, adds a partition for each source and marks killed runs as failed."""
    # Dagster creates its tables on first use, and fails if another process is doing the same.
    with home.locks.hold("dagster"):
        instance = _open_instance(home.dagster_path, home.cluster.dagster if home.cluster else None)
    update_source_partitions(home, instance)
    fail_killed_runs(home, instance)
    return instance


@cache
def _open_instance(folder: Path, database: str | None) -> dg.DagsterInstance:
    configure_instance(folder, database)
    instance = open_instance(folder)
    # Left to itself, Dagster applies the pool's default limit only after the first runs have started.
    if MODEL_POOL not in instance.event_log_storage.get_concurrency_keys():
        instance.event_log_storage.initialize_concurrency_limit_to_default(MODEL_POOL)
    return instance


@cache
def _make_job(asset: str) -> dg.JobDefinition:
    job = dg.define_asset_job(f"build_{asset}", selection=dg.AssetSelection.assets(asset).without_checks())
    return job.resolve(
        defs.resolve_asset_graph(),
        dg.in_process_executor,
        defs.get_repository_def().get_top_level_resources(),
    )
