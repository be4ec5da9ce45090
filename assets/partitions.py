"""The keys of Dagster's partitions, and keeping one partition for each source."""

from collections.abc import Iterator

import dagster as dg

from lore_pipelines.catalog.stages import PLAIN_STAGES
from lore_pipelines.home import Home
from lore_pipelines.planner.span import list_months
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.specs import SOURCES
from lore_pipelines.stages.stage import Grain


def list_keys(instance: dg.DagsterInstance, grain: Grain | Family, first_month: str) -> list[str | None]:
    """Returns the keys of an asset's partitions. An unpartitioned asset has the one key None."""
    if isinstance(grain, Family):
        return [*sorted(instance.get_dynamic_partitions(SOURCES[grain].name or ""))]
    return [*list_months(first_month)] if grain is Grain.MONTH else [None]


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
