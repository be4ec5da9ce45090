"""Dagster's partition definitions, and the mapping from the lake's partitions to their keys."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import dagster as dg

from lore_pipelines.catalog.stages import PLAIN_STAGES
from lore_pipelines.home import Home
from lore_pipelines.months import UNDATED, to_month
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.stages.stage import Grain

MONTHS = dg.MonthlyPartitionsDefinition(start_date=UNDATED, fmt="%Y-%m", end_offset=1)
SOURCES = {family: dg.DynamicPartitionsDefinition(name=f"{family}_sources") for family in Family}


def choose_partitions(grain: Grain | Family) -> dg.PartitionsDefinition[str] | None:
    if isinstance(grain, Family):
        return SOURCES[grain]
    return MONTHS if grain is Grain.MONTH else None


def to_partition_key(grain: Grain | Family, partition: str) -> str | None:
    """Returns Dagster's key. Dagster has no future months, so they map to the current month."""
    if grain is Grain.MONTH:
        return min(partition, to_month(datetime.now(UTC)))
    return None if grain is Grain.WHOLE else partition


def tag_partitions(grain: Grain | Family, partitions: Sequence[str]) -> dict[str, str]:
    """Returns a run's partition tags. Dagster accepts only a range, so they span first to last."""
    keys = [key for partition in partitions if (key := to_partition_key(grain, partition))]
    if not keys:
        return {}
    first, last = keys[0], keys[-1]
    if first == last:
        return {"dagster/partition": first}
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}


def find_source_changes(
    home: Home, instance: dg.DagsterInstance
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yields the name, keys to add and keys to remove of each set of partitions that is out of date."""
    sources = list_sources(home)
    for family, partitions in SOURCES.items():
        name = partitions.name or ""
        expected = {source.name for source in sources if source.family is family}
        known = set(instance.get_dynamic_partitions(name))
        if known - expected:
            # A removed source keeps its partition until a run has deleted its data.
            stages = (stage for stage in PLAIN_STAGES if stage.grain is family)
            expected |= known & {key for stage in stages for key in home.lake.read_receipts(stage.name)}
        if expected != known:
            yield name, sorted(expected - known), sorted(known - expected)


def update_source_partitions(home: Home, instance: dg.DagsterInstance) -> None:
    for name, added, removed in find_source_changes(home, instance):
        instance.add_dynamic_partitions(name, added)
        for source in removed:
            instance.delete_dynamic_partition(name, source)
