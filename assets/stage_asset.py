"""Defines the Dagster asset for a stage: its options, its dependencies and the metadata that it reports."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import dagster as dg
from pydantic import Field

from assets.metadata import describe_partition, describe_tables
from assets.partitions import choose_partitions, to_partition_key
from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import BuildResult, Grain, Stage
from resources.executor import SERVING_QUEUE
from resources.storage import StorageResource, get_caller

MODEL_POOL = "models"
_WRITING_TO_HOME = ("decision_graph", "search_index")

Results = Iterator[dg.MaterializeResult[None]]


class BuildConfig(dg.Config):
    force: bool = Field(default=False, description="Rebuild partitions even if they are up to date.")
    partitions: list[str] | None = Field(
        default=None, description="Set by commands: partitions to build, which need not form a range."
    )


def declare_asset(
    stage: AnyStage, group: str, description: str
) -> Callable[[Callable[..., Results]], dg.AssetsDefinition]:
    """Returns the `@dg.asset` decorator with the arguments that follow from the stage."""
    return dg.asset(
        name=stage.name,
        group_name=group,
        description=description,
        deps=[_define_dependency(stage.grain, name) for name in stage.reads],
        partitions_def=choose_partitions(stage.grain),
        backfill_policy=None if stage.grain is Grain.WHOLE else dg.BackfillPolicy.single_run(),
        code_version=str(stage.version),
        kinds={"parquet" if stage.tables else "sqlite"},
        metadata=describe_tables(stage.tables),
        output_required=False,
        pool=MODEL_POOL if isinstance(stage, ModelStage) else None,
        op_tags={"dagster-celery/queue": SERVING_QUEUE} if stage.name in _WRITING_TO_HOME else None,
    )


def _define_dependency(grain: Grain | Family, upstream: str) -> dg.AssetDep:
    """Maps each partition to the same one upstream if the grains match, and otherwise to all of them."""
    upstream_grain = next((stage.grain for stage in STAGES if stage.name == upstream), Grain.WHOLE)
    reads_all = grain is not upstream_grain and Grain.WHOLE not in (grain, upstream_grain)
    return dg.AssetDep(upstream, partition_mapping=dg.AllPartitionMapping() if reads_all else None)


def define_asset(stage: Stage, group: str, description: str) -> dg.AssetsDefinition:
    """Returns the asset for a stage that needs no model. Start `description` with "One row per"."""

    @declare_asset(stage, group, description)
    def build(context: dg.AssetExecutionContext, config: BuildConfig, storage: StorageResource) -> Results:
        home = storage.open()
        is_selected = select_partitions(context, config, stage)
        yield from report(context, home, stage, build_stage(home, stage, is_selected, force=config.force))

    return build


def select_partitions(
    context: dg.AssetExecutionContext, config: BuildConfig, stage: AnyStage
) -> Callable[[str], bool]:
    """Returns a filter for this run's partitions: those listed in its config, else those in its range."""
    if config.partitions is not None:
        return set(config.partitions).__contains__
    keys = set(_get_partition_keys(context, stage))
    return lambda partition: not keys or to_partition_key(stage.grain, partition) in keys


def _get_partition_keys(context: dg.AssetExecutionContext, stage: AnyStage) -> Sequence[str]:
    return [] if stage.grain is Grain.WHOLE else context.partition_keys


def report(
    context: dg.AssetExecutionContext, home: Home, stage: AnyStage, results: Iterable[BuildResult]
) -> Results:
    """Consumes `results`, and records a materialization with its own metadata for each partition."""
    caller = get_caller()
    # A `MaterializeResult` marks a whole range, so listed partitions each need an event instead.
    is_listed = context.op_execution_context.op_config.get("partitions") is not None
    by_event = stage.grain is not Grain.WHOLE and is_listed
    version = None
    try:
        for built in results:
            version = built.receipt and built.receipt.version
            if by_event:
                context.log_event(describe_materialization(home, stage, built))
            else:
                key = to_partition_key(stage.grain, built.partition)
                context.add_asset_metadata(describe_partition(home, stage.tables, built), partition_key=key)
            if caller:
                caller.built.append(built)
    except BaseException as error:
        if caller:
            caller.error = error
        if isinstance(error, LoreError):
            raise to_failure(error) from error
        raise
    if not by_event:
        is_single = len(_get_partition_keys(context, stage)) <= 1
        yield dg.MaterializeResult(data_version=dg.DataVersion(version) if version and is_single else None)


def describe_materialization(home: Home, stage: AnyStage, built: BuildResult) -> dg.AssetMaterialization:
    version = built.receipt.version if built.receipt else "empty"
    return dg.AssetMaterialization(
        stage.name,
        metadata=describe_partition(home, stage.tables, built),
        partition=to_partition_key(stage.grain, built.partition),
        tags={"dagster/data_version": version, "dagster/code_version": str(stage.version)},
    )


def to_failure(error: LoreError) -> dg.Failure:
    return dg.Failure(f"{error.message}\n{error.suggestion}", allow_retries=False)
