"""Executes a command's run in this process, and records it in the home's Dagster instance."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.events import RunFailureReason
from dagster._core.execution.api import create_execution_plan, execute_run
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin

from assets.chain_job import define_chain_job
from assets.graph import define_stage_asset
from assets.history import prune_history
from assets.partitions import update_source_partitions
from assets.record import Reporter
from assets.runs import STAGE_TAG, configure_steps, fail_killed_runs
from assets.stage_asset import MODEL_POOL
from lore_pipelines.home import Home
from lore_pipelines.planner.caller import Caller, report_to
from lore_pipelines.planner.chain import Step
from lore_pipelines.planner.marks import ASSETS
from lore_pipelines.planner.span import get_current_month
from resources.executor import HOLDS_LOCK
from resources.instance import configure_instance, open_instance
from resources.models import ModelResource
from resources.storage import StorageResource

_BY_COMMAND = {"lore/launched_by": "command"}
_LOCATION = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("lore"), "__repository__")
"""Where `lore ui` has the same jobs. A run that names it can be re-executed from there."""
_SILENT = {"console": dg.colored_console_logger.configured({"log_level": "CRITICAL"})}


def launch_chain(
    caller: Caller, chain: Sequence[Step], config: Mapping[str, Mapping[str, object]], provider: str | None
) -> None:
    """Builds a chain in one run. `config` and `provider` are what Dagster's Launchpad would take."""
    # Only the chain's own assets are defined, as all of Lore's definitions take much longer to load.
    assets = (define_stage_asset(step.stage, get_current_month()) for step in chain)
    resources = {"storage": StorageResource(), "model": ModelResource()}
    job = define_chain_job(assets, resources, dg.in_process_executor, _SILENT)
    run_config: dict[str, object] = {"ops": configure_steps(chain, config)}
    if provider and "model" in job.required_resource_keys:
        run_config["resources"] = {"model": {"config": {"provider": provider}}}
    _execute(caller, job, run_config, {**job.run_tags, STAGE_TAG: chain[0].stage.name})


def launch_sweep(caller: Caller) -> None:
    from assets.jobs import sweep

    resources = {"storage": StorageResource()}
    job = sweep.graph.to_job(
        resource_defs=resources, logger_defs=_SILENT, executor_def=dg.in_process_executor
    )
    _execute(caller, job, {}, sweep.run_tags)


def _execute(
    caller: Caller, job: dg.JobDefinition, run_config: Mapping[str, object], tags: Mapping[str, str]
) -> None:
    """Raises an error that stops every step. The error of a single step is left with the caller."""
    run_config = {**run_config, "loggers": {name: {} for name in _SILENT}}
    instance, run_id, known = prepare_instance(caller.home), str(uuid.uuid4()), len(caller.errors)
    try:
        with caller.home.locks.claim(run_id), report_to(caller):
            run = instance.create_run_for_job(
                job,
                create_execution_plan(job, run_config),
                run_id,
                run_config,
                tags={**_BY_COMMAND, **HOLDS_LOCK, **tags},
                asset_selection=set(job.asset_layer.executable_asset_keys) or None,
                remote_job_origin=RemoteJobOrigin(_LOCATION, job.name),
            )
            result = execute_run(InMemoryJob(job), run, instance)
            if fatal := caller.find_fatal():
                raise fatal
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    if not result.success and len(caller.errors) == known:
        end = result.all_events[-1]
        if (
            not end.is_run_failure
            or end.job_failure_data.failure_reason is RunFailureReason.UNEXPECTED_TERMINATION
        ):
            raise KeyboardInterrupt
        reasons = (str(event.event_specific_data) for event in result.all_events if event.is_failure)
        raise RuntimeError(f"Dagster run {run_id} failed: {' '.join(reasons)}")
    prune_history(caller.home, instance)


def report_assets(home: Home) -> None:
    Reporter(home, prepare_instance(home)).catch_up(ASSETS)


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
