"""The sensors, which request runs. `lore_pipelines.automation` decides which partitions are due."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import dagster as dg

from assets.checks import check_promises
from assets.partitions import SOURCES, find_source_changes
from assets.runs import (
    count_failures,
    fail_killed_runs,
    find_running_stages,
    read_last_activity,
    request_runs,
)
from lore_pipelines.automation.budget import get_midnight
from lore_pipelines.automation.due_work import (
    DERIVED_STAGES,
    SOURCE_STAGES,
    SensorState,
    SensorTick,
)
from lore_pipelines.catalog.stages import MODEL_STAGES, STAGES
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.stages.stage import Stage
from resources.storage import StorageResource

_RUNNING = dg.DefaultSensorStatus.RUNNING
_Context = dg.SensorEvaluationContext
_Stages = Sequence[Stage | ModelStage[Any, Any]]

# A sensor pauses this many times as long as its last check took, so large sources use little CPU.
_PAUSE_FACTOR = 20
_IDLE_SECONDS = 120
_QUIET_SECONDS = 60
_CHECK_EVERY_SECONDS = 900


def _read_cursor(context: _Context) -> SensorState:
    return SensorState.model_validate_json(context.cursor or "{}")


def _select(stages: _Stages) -> dg.AssetSelection:
    return dg.AssetSelection.assets(*(stage.name for stage in stages)).without_checks()


def _request_due_runs(
    context: _Context, home: Home, memory: SensorState, stages: _Stages, **config: object
) -> dg.SensorResult:
    instance = context.instance
    look = SensorTick(
        home, memory, time.time(), find_running_stages(instance), partial(count_failures, instance)
    )
    look.examine(stages)
    requests = [run for name, due in look.due.items() for run in request_runs(home, name, due, config)]
    return dg.SensorResult(
        requests,
        skip_reason=None if requests else " ".join(look.notes) or "Nothing is due.",
        dynamic_partitions_requests=_request_partitions(stages, look.due),
    )


def _request_partitions(
    stages: _Stages, due: Mapping[str, list[str]]
) -> list[dg.AddDynamicPartitionsRequest]:
    """Adds the partitions of due sources, as `source_partitions` may not have seen a new source yet."""
    return [
        partitions.build_add_request(due[stage.name])
        for family, partitions in SOURCES.items()
        for stage in stages
        if stage.grain is family and stage in SOURCE_STAGES and stage.name in due
    ]


def _define_watcher(stage: Stage) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"watch_{stage.name}",
        description=f"Requests the partitions of `{stage.name}` whose source has changed.",
        asset_selection=_select([stage]),
        minimum_interval_seconds=30,
        default_status=_RUNNING,
    )
    def watch(context: _Context, storage: StorageResource) -> dg.SensorResult | dg.SkipReason:
        memory, began = _read_cursor(context), time.thread_time()
        if time.time() < memory.rest_until:
            return dg.SkipReason("The source is large, and was looked at a moment ago.")
        result = _request_due_runs(context, storage.open(), memory, [stage])
        memory.rest_until = time.time() + _PAUSE_FACTOR * (time.thread_time() - began)
        context.update_cursor(memory.model_dump_json())
        return result

    return watch


def _request_after_changes(
    context: _Context, home: Home, stages: _Stages, **config: object
) -> dg.SensorResult | dg.SkipReason:
    """Looks for due work after a run or a ledger change, and periodically for retries and new settings."""
    memory = _read_cursor(context)
    with home.ledger.read() as connection:
        state = hash_values(read_ledger_version(connection), read_last_activity(context.instance))
    if state == memory.seen and time.time() < memory.rest_until:
        return dg.SkipReason("Nothing has happened since the last look.")
    result = _request_due_runs(context, home, memory, stages, **config)
    memory.seen, memory.rest_until = state, time.time() + _IDLE_SECONDS
    context.update_cursor(memory.model_dump_json())
    return result


@dg.sensor(asset_selection=_select(DERIVED_STAGES), minimum_interval_seconds=5, default_status=_RUNNING)
def follow_changes(context: _Context, storage: StorageResource) -> dg.SensorResult | dg.SkipReason:
    """Requests the partitions that a run or a person's change made stale, up to the search index."""
    return _request_after_changes(context, storage.open(), DERIVED_STAGES)


@dg.sensor(asset_selection=_select(MODEL_STAGES), minimum_interval_seconds=30)
def enrich_within_budget(context: _Context, storage: StorageResource) -> dg.SensorResult | dg.SkipReason:
    """Runs the configured model on new items, spending at most `automation.dailyBudgetUsd` a day."""
    return _request_after_changes(context, storage.open(), MODEL_STAGES, within_daily_budget=True)


@dg.sensor(job=check_promises, minimum_interval_seconds=60, default_status=_RUNNING)
def check_when_quiet(context: _Context, storage: StorageResource) -> dg.RunRequest | dg.SkipReason:
    """Runs the asset checks after data changes, at most every 15 minutes, and at least once a day."""
    memory, instance, now = _read_cursor(context), context.instance, time.time()
    if now < memory.rest_until:
        return dg.SkipReason("The checks ran a short while ago.")
    if find_running_stages(instance) or now < read_last_activity(instance) + _QUIET_SECONDS:
        return dg.SkipReason("Runs are under way.")
    lake = storage.open().lake
    state = hash_values([lake.read_versions(stage.name) for stage in STAGES], get_midnight())
    if state == memory.seen:
        return dg.SkipReason("No data has changed since today's checks.")
    context.update_cursor(SensorState(seen=state, rest_until=now + _CHECK_EVERY_SECONDS).model_dump_json())
    return dg.RunRequest()


@dg.sensor(minimum_interval_seconds=30, default_status=_RUNNING)
def source_partitions(context: _Context, storage: StorageResource) -> dg.SensorResult:
    """Keeps one partition for each source that `lore source add` has saved. It starts no run."""
    requests: list[dg.AddDynamicPartitionsRequest | dg.DeleteDynamicPartitionsRequest] = []
    for name, added, removed in find_source_changes(storage.open(), context.instance):
        requests += [
            dg.AddDynamicPartitionsRequest(name, added),
            dg.DeleteDynamicPartitionsRequest(name, removed),
        ]
    return dg.SensorResult(dynamic_partitions_requests=requests)


@dg.sensor(minimum_interval_seconds=30, default_status=_RUNNING)
def killed_runs(context: _Context, storage: StorageResource) -> dg.SkipReason:
    """Marks a run as failed if its process is gone, which frees its place in the queue. It starts no run."""
    return dg.SkipReason(f"Killed runs found: {fail_killed_runs(storage.open(), context.instance)}.")


SENSORS = [
    *map(_define_watcher, SOURCE_STAGES),
    follow_changes,
    enrich_within_budget,
    check_when_quiet,
    source_partitions,
    killed_runs,
]
