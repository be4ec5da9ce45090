"""Each asset as Dagster sees it, without the code that builds it. `assets/` and `downstream` share these."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from lore_pipelines.catalog.descriptions import DESCRIPTIONS
from lore_pipelines.catalog.sql import find_views, list_shown_tables
from lore_pipelines.catalog.stages import STAGES_BY_NAME, AnyStage
from lore_pipelines.home import Home
from lore_pipelines.planner.marks import LEDGER
from lore_pipelines.planner.span import list_months
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import Grain
from lore_pipelines.storage.lake_table import Table

SOURCES = {family: dg.DynamicPartitionsDefinition(name=f"{family}_sources") for family in Family}
MAX_COMPARED = 99
"""Dagster looks for changes in an input only if the input has no more partitions than this."""


def find_home_folder(given: str | None = None) -> str | Path | None:
    """Returns `given`, else LORE_HOME, else the home that contains DAGSTER_HOME. None means the default."""
    instance = Path(os.environ.get("DAGSTER_HOME", ""))
    is_in_home = instance.name == "dagster" and (instance.parent / "config.json").exists()
    return given or os.environ.get("LORE_HOME") or (instance.parent if is_in_home else None)


def find_home(given: str | None = None) -> Home | None:
    """Returns the home that definitions are loaded for, or None if it does not exist. It creates none."""
    home = Home.locate(find_home_folder(given))
    return home if home.config_path.exists() else None


def define_spec(name: str, first_month: str) -> dg.AssetSpec:
    group, description = DESCRIPTIONS[name]
    if name == LEDGER:
        return dg.AssetSpec(name, group_name=group, description=description)
    stage = STAGES_BY_NAME[name]
    tables = list_shown_tables(stage)
    return dg.AssetSpec(
        name,
        group_name=group,
        description=description,
        deps=[_define_dependency(stage, upstream, first_month) for upstream in stage.reads],
        partitions_def=_define_partitions(stage.grain, first_month),
        code_version=str(stage.version),
        kinds={"parquet" if tables else "sqlite"},
        metadata={**_name_relations(tables, find_views(stage)), **_describe_tables(tables)},
    )


def _define_partitions(grain: Grain | Family, first_month: str) -> dg.PartitionsDefinition[str] | None:
    if isinstance(grain, Family):
        return SOURCES[grain]
    if grain is Grain.MONTH:
        return dg.MonthlyPartitionsDefinition(start_date=first_month, fmt="%Y-%m", end_offset=1)
    return None


def _define_dependency(stage: AnyStage, upstream: str, first_month: str) -> dg.AssetDep:
    """Maps each partition to the same one upstream if the grains match, and otherwise to all of them."""
    grain = STAGES_BY_NAME[upstream].grain if upstream in STAGES_BY_NAME else Grain.WHOLE
    if grain in (stage.grain, Grain.WHOLE):
        return dg.AssetDep(upstream)
    # Dagster notices a change in a month only if the mapping names that month.
    if grain is Grain.MONTH and len(months := list(list_months(first_month))) <= MAX_COMPARED:
        return dg.AssetDep(upstream, partition_mapping=dg.SpecificPartitionsPartitionMapping(months))
    return dg.AssetDep(upstream, partition_mapping=dg.AllPartitionMapping())


def _name_relations(tables: Sequence[Table[Any]], views: Sequence[str]) -> dict[str, str]:
    # The UI shows the columns and the row count as those of `table_name`. A view may filter or rename them.
    stored = {"dagster/table_name": f"lake.{tables[0].name}"} if tables else {}
    return {**stored, "views": ", ".join(views)} if views else {}


def _describe_tables(tables: Sequence[Table[Any]]) -> dict[str, dg.TableSchema]:
    return {
        f"{table.name} columns" if index else "dagster/column_schema": dg.TableSchema(
            [
                dg.TableColumn(field.name, str(field.type), table.describe(field.name) or None)
                for field in table.schema
            ]
        )
        for index, table in enumerate(tables)
    }
