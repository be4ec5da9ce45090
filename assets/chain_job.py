"""The job that builds a chain of assets in one run, whatever their partitions."""

from collections.abc import Iterable, Mapping

import dagster as dg

from assets.runs import CHAIN, CHAIN_JOB


def define_chain_job(
    assets: Iterable[dg.AssetsDefinition],
    resources: Mapping[str, object],
    executor: dg.ExecutorDefinition,
    loggers: Mapping[str, dg.LoggerDefinition],
) -> dg.JobDefinition:
    """Returns a job with the assets' own steps, which find their stale partitions themselves.

    A Dagster run has one range of one kind of partition, but a chain goes from sources to months and back. So
    this job sees the assets as unpartitioned. Its steps still record an event for each partition.
    """
    job = dg.define_asset_job(
        CHAIN_JOB, description="Builds whatever is stale, like `lore run`.", run_tags=CHAIN
    )
    whole = [each.map_asset_specs(_drop_partitions) for each in assets]
    definitions = dg.Definitions(whole, jobs=[job], resources=resources, executor=executor, loggers=loggers)
    return definitions.resolve_job_def(CHAIN_JOB)


def _drop_partitions(spec: dg.AssetSpec) -> dg.AssetSpec:
    return spec.replace_attributes(partitions_def=None, deps=[each.asset_key for each in spec.deps])
