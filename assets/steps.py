"""Runs a stage as a step of a Dagster run, and reports what it built and what failed."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial

import dagster as dg
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.events import AssetMaterializationPlannedData

from assets.partitions import list_keys
from assets.record import Emit, Key, Reporter
from assets.runs import is_chain
from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.catalog.upgrades import upgrade_inputs
from lore_pipelines.errors import LoreError, NetworkError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.planner.caller import get_caller, hand_errors_to_caller
from lore_pipelines.planner.chain import list_model_inputs
from lore_pipelines.planner.span import to_partition_key
from lore_pipelines.progress import report_in_lines, watch_progress
from lore_pipelines.stages.stage import BuildResult, Grain
from resources.instance import store_materializations

_NETWORK_RETRIES = 2
_RETRY_SECONDS = 5

Results = Iterator[dg.MaterializeResult[None]]
Context = dg.AssetExecutionContext | dg.OpExecutionContext


@dataclass(frozen=True)
class Selection:
    includes: Callable[[str], bool] = lambda _: True
    """Tells whether the step builds a partition of the lake."""
    asked: Collection[Key] = ()
    """The partitions that Dagster announced for the run. It expects an event for each, even if unchanged."""


def run_step(
    context: dg.AssetExecutionContext,
    home: Home,
    stage: AnyStage,
    selection: Selection,
    build: Callable[[Callable[[str], bool]], Iterable[BuildResult]],
) -> Results:
    caller = get_caller()
    if caller:
        if caller.find_fatal():
            return
        caller.begun.add(stage.name)
    try:
        # A command draws its own progress.
        logged = nullcontext() if caller else watch_progress(report_in_lines(context.log.info))
        with hand_errors_to_caller(), logged:
            if isinstance(stage, ModelStage):
                # Answers about items that the upgrade then changes would be paid for twice.
                upgrade_inputs(home, stage)
            # The run may not include these, and a lost one would read as if no model had answered.
            for upstream in list_model_inputs(stage):
                if (repaired := repair_stage(home, upstream)) and caller:
                    caller.add(upstream.name, repaired, 0)
            report_results(context, home, stage, build(selection.includes), selection)
    except LoreError as error:
        if isinstance(error, NetworkError) and not caller and context.retry_number < _NETWORK_RETRIES:
            raise dg.RetryRequested(_NETWORK_RETRIES, _RETRY_SECONDS) from error
        raise to_failure(error) from error
    if not caller:
        # What reads this asset may now be stale. A command reports that once, after its run.
        in_run = {key.to_user_string() for key in context.job_def.asset_layer.executable_asset_keys}
        readers = (each.name for each in STAGES if stage.name in each.reads and each.name not in in_run)
        Reporter(home, context.instance).catch_up(readers)
    # A result lets the later steps run. This key keeps Dagster from adding an event with one version for all.
    yield dg.MaterializeResult(metadata={SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def report_results(
    context: Context, home: Home, stage: AnyStage, results: Iterable[BuildResult], selection: Selection
) -> None:
    """Consumes `results`, and reports the stage. If some partitions fail, the others are still reported."""
    built: list[BuildResult] = []
    started, failed = time.monotonic(), None
    try:
        built.extend(results)
    except StorageError:
        raise
    except LoreError as error:
        failed = error
    finally:
        if caller := get_caller():
            caller.add(stage.name, built, time.monotonic() - started)
    reporter = Reporter(home, context.instance)
    to_key = partial(to_partition_key, stage.grain, first_month=reporter.first_month)
    rebuilt = {to_key(each.partition) for each in built if each.recomputed}
    reached = {to_key(each.partition) for each in built}
    emit = _choose_emit(context, selection.asked)
    if failed is None:
        reporter.report(stage, emit, rebuilt, selection.asked)
        return
    # A month with no result may just be empty, so only the stale ones count.
    keys = (
        [] if stage.grain is Grain.MONTH else list_keys(context.instance, stage.grain, reporter.first_month)
    )
    unbuilt = set(keys) - reached
    with suppress(LoreError):
        unbuilt |= reporter.report(stage, emit, rebuilt, reached.intersection(selection.asked))
    if is_chain(context.run):
        _announce(context, stage, (key for key in unbuilt if key is None or selection.includes(key)))
    raise failed


def _choose_emit(context: Context, asked: Collection[Key]) -> Emit:
    """Returns a function that stores events in the run, except those for partitions outside its range."""

    def emit(events: Sequence[dg.AssetMaterialization]) -> None:
        for event in events:
            if event.partition in asked or not asked:
                context.log_event(event)
        if others := [event for event in events if asked and event.partition not in asked]:
            store_materializations(context.instance, others)

    if is_chain(context.run):
        return partial(store_materializations, context.instance, run=context.run)
    return emit


def _announce(context: Context, stage: AnyStage, keys: Iterable[Key]) -> None:
    """Makes the UI show partitions as failed, as it does those that a failed run announced."""
    for key in keys:
        planned = AssetMaterializationPlannedData(dg.AssetKey(stage.name), key)
        event = dg.DagsterEvent.build_asset_materialization_planned_event(
            context.job_name, stage.name, planned
        )
        context.instance.report_dagster_event(event, context.run.run_id)


def to_failure(error: LoreError) -> dg.Failure:
    return dg.Failure(f"{error.message}\n{error.suggestion}", allow_retries=False)
