"""The sensors, which request runs. `lore_pipelines.planner` decides which partitions are due."""

import time
from collections.abc import Sequence
from functools import partial

import dagster as dg

from assets import runs
from assets.checks import run_checks
from assets.partitions import find_source_changes
from assets.record import Reporter
from lore_pipelines.catalog.stages import ENRICHED_STAGES, MODEL_STAGES, STAGES, AnyStage, find_downstream
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.daily_budget import get_midnight
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.planner.chain import DERIVED_STAGES, SOURCE_STAGES
from lore_pipelines.planner.marks import ASSETS
from lore_pipelines.planner.pacing import SensorState, SensorTick
from lore_pipelines.sources import list_sources
from lore_pipelines.stages.stage import Stage
from resources.models import ModelResource
from resources.storage import StorageResource

_RUNNING = dg.DefaultSensorStatus.RUNNING
_Context = dg.SensorEvaluationContext
_Stages = Sequence[AnyStage]

# A sensor pauses this many times as long as its last check took, so large sources use little CPU.
_PAUSE_FACTOR = 20
_IDLE_SECONDS = 120
_QUIET_SECONDS = 60
_CHECK_EVERY_SECONDS = 900
_NO_SOURCES = "No sources yet. Launch the job `load_sample` or `add_source`, or run `lore source add`."


def _read_cursor(context: _Context) -> SensorState:
    return SensorState.model_validate_json(context.cursor or "{}")


def _is_untouched(home: Home) -> bool:
    """Returns whether nobody has added a source or decided anything, so that there is nothing to build."""
    with home.ledger.read() as connection:
        if read_ledger_version(connection) or list_sources(home):
            return False
    # The data of a removed source has yet to be deleted.
    return not any(home.lake.stamp_receipts(stage.name) for stage in STAGES)


def _request_due_runs(
    context: _Context, home: Home, state: SensorState, stages: _Stages, model: ModelResource | None = None
) -> dg.SensorResult:
    if _is_untouched(home):
        return dg.SensorResult(skip_reason=_NO_SOURCES)
    running = runs.find_running_stages(context.instance)
    tick = SensorTick(home, state, time.time(), running, partial(runs.count_failures, context.instance))
    if model:
        tick.open_backend = model.open
    chain = tick.plan(stages)
    budgeted = {stage.name: {"within_daily_budget": True} for stage in MODEL_STAGES}
    requests = list(runs.request_runs(home, chain, budgeted))
    idle = "Nothing is due." if list_sources(home) else _NO_SOURCES
    return dg.SensorResult(requests, skip_reason=None if requests else " ".join(tick.notes) or idle)


def _define_watcher(stage: Stage) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"watch_{stage.name}",
        description=f"When a source of `{stage.name}` changes, builds it and all that follows.",
        job_name=runs.CHAIN_JOB,
        minimum_interval_seconds=30,
        default_status=_RUNNING,
    )
    def watch(context: _Context, storage: StorageResource) -> dg.SensorResult | dg.SkipReason:
        state, began = _read_cursor(context), time.thread_time()
        if time.time() < state.rest_until:
            return dg.SkipReason("The source is large, and was looked at a moment ago.")
        result = _request_due_runs(context, storage.open(), state, [stage])
        state.rest_until = time.time() + _PAUSE_FACTOR * (time.thread_time() - began)
        context.update_cursor(state.model_dump_json())
        return result

    return watch


def _request_after_changes(
    context: _Context, home: Home, stages: _Stages, model: ModelResource | None = None
) -> dg.SensorResult | dg.SkipReason:
    """Looks for due work after a run or a ledger change, and periodically for retries and new settings."""
    state = _read_cursor(context)
    with home.ledger.read() as connection:
        fingerprint = hash_values(read_ledger_version(connection), runs.read_last_activity(context.instance))
    if fingerprint == state.seen and time.time() < state.rest_until and not _is_untouched(home):
        return dg.SkipReason("Nothing has happened since the last look.")
    result = _request_due_runs(context, home, state, stages, model)
    state.seen, state.rest_until = fingerprint, time.time() + _IDLE_SECONDS
    context.update_cursor(state.model_dump_json())
    return result


@dg.sensor(job_name=runs.CHAIN_JOB, minimum_interval_seconds=5, default_status=_RUNNING)
def follow_changes(context: _Context, storage: StorageResource) -> dg.SensorResult | dg.SkipReason:
    """Requests the partitions that a run or a person's change made stale, up to the search index."""
    return _request_after_changes(context, storage.open(), DERIVED_STAGES)


@dg.sensor(job_name=runs.CHAIN_JOB, minimum_interval_seconds=30)
def enrich_within_budget(
    context: _Context, storage: StorageResource, model: ModelResource
) -> dg.SensorResult | dg.SkipReason:
    """Runs the `model` resource and the encoder on new items, within `automation.dailyBudgetUsd` a day."""
    return _request_after_changes(context, storage.open(), ENRICHED_STAGES, model)


@dg.sensor(minimum_interval_seconds=10, default_status=_RUNNING)
def report_changes(context: _Context, storage: StorageResource) -> dg.SkipReason:
    """Observes the ledger, and records what people's actions built or made stale. It starts no run."""
    running = runs.find_running_stages(context.instance)
    busy = running | find_downstream(*running)
    settled = (name for name in ASSETS if name not in busy)
    return dg.SkipReason(f"Assets looked at: {Reporter(storage.open(), context.instance).catch_up(settled)}.")


@dg.sensor(job=run_checks, minimum_interval_seconds=60, default_status=_RUNNING)
def check_when_quiet(context: _Context, storage: StorageResource) -> dg.RunRequest | dg.SkipReason:
    """Runs the asset checks after data changes, at most every 15 minutes, and at least once a day."""
    state, instance, now, home = _read_cursor(context), context.instance, time.time(), storage.open()
    if _is_untouched(home):
        return dg.SkipReason(_NO_SOURCES)
    if now < state.rest_until:
        return dg.SkipReason("The checks ran a short while ago.")
    if runs.find_running_stages(instance) or now < runs.read_last_activity(instance) + _QUIET_SECONDS:
        return dg.SkipReason("Runs are under way.")
    fingerprint = hash_values([home.lake.read_versions(stage.name) for stage in STAGES], get_midnight())
    if fingerprint == state.seen:
        return dg.SkipReason("No data has changed since today's checks.")
    state.seen, state.rest_until = fingerprint, now + _CHECK_EVERY_SECONDS
    context.update_cursor(state.model_dump_json())
    return dg.RunRequest()


@dg.sensor(minimum_interval_seconds=30, default_status=_RUNNING)
def source_partitions(context: _Context, storage: StorageResource) -> dg.SensorResult:
    """Keeps one partition for each source that `lore source add` has saved. It starts no run."""
    requests: list[dg.AddDynamicPartitionsRequest | dg.DeleteDynamicPartitionsRequest] = []
    for name, added, removed in find_source_changes(storage.open(), context.instance):
        requests.append(dg.AddDynamicPartitionsRequest(name, added))
        requests.append(dg.DeleteDynamicPartitionsRequest(name, removed))
    reason = None if requests else "Each source has its partition."
    return dg.SensorResult(skip_reason=reason, dynamic_partitions_requests=requests)


@dg.sensor(minimum_interval_seconds=30, default_status=_RUNNING)
def killed_runs(context: _Context, storage: StorageResource) -> dg.SkipReason:
    """Marks a run as failed if its process is gone, which frees its place in the queue. It starts no run."""
    return dg.SkipReason(f"Killed runs found: {runs.fail_killed_runs(storage.open(), context.instance)}.")


SENSORS = [
    *map(_define_watcher, SOURCE_STAGES),
    follow_changes,
    enrich_within_budget,
    report_changes,
    check_when_quiet,
    source_partitions,
    killed_runs,
]
