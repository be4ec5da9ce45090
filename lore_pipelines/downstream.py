"""What another Dagster project imports to build on Lore's assets. docs/downstream.md has an example.

Such a project may have its own `assets` and `resources`, so nothing here imports Lore's.
"""

from typing import TYPE_CHECKING, Any

import dagster as dg
import pyarrow as pa
from pydantic import Field

from lore_pipelines.catalog.descriptions import DESCRIPTIONS
from lore_pipelines.catalog.sql import Parameters, PartitionFilter, find_views, query_arrow
from lore_pipelines.catalog.stages import STAGES, STAGES_BY_NAME
from lore_pipelines.errors import NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.months import UNDATED
from lore_pipelines.planner.span import find_first_month, to_partition_key
from lore_pipelines.specs import define_spec, find_home, find_home_folder

if TYPE_CHECKING:
    import pandas

__all__ = ["LakeIOManager", "LakeResource", "get_asset_spec"]

_HOME = "By default LORE_HOME, else the home that contains DAGSTER_HOME, else the default home."


def get_asset_spec(name: str, home: str | None = None) -> dg.AssetSpec:
    """Returns one of Lore's assets as an external asset, with the partitions that it has in the home."""
    if name not in DESCRIPTIONS:
        shown = [stage.name for stage in STAGES if name in find_views(stage)]
        advice = f"That is a view of {shown[0]}." if shown else f"The assets are {', '.join(DESCRIPTIONS)}."
        raise NotFoundError(f'Lore has no asset "{name}". {advice}')
    # With its dependencies, the asset would bring placeholders for them into the other project.
    return define_spec(name, find_first_month(find_home(home))).replace_attributes(deps=[])


class LakeResource(dg.ConfigurableResource["LakeResource"]):
    """Runs read-only DuckDB SQL over Lore's views. Parameters fill the query's `?` or `$name`."""

    home: str | None = Field(default=None, description=_HOME)

    def query(self, sql: str, parameters: Parameters = None) -> "pandas.DataFrame":
        frame: pandas.DataFrame = self.query_arrow(sql, parameters).to_pandas()
        return frame

    def query_arrow(self, sql: str, parameters: Parameters = None) -> pa.Table:
        return query_arrow(_open_home(self.home), sql, parameters)


class LakeIOManager(dg.ConfigurableIOManager):
    """Loads partitions of a Lore asset as a pandas frame, or as an Arrow table if the input has that type.

    The input's metadata may name another of the asset's views as `view`, and a list of `columns`. Any other
    asset is stored and loaded as Dagster does by default, so this can be a project's only I/O manager.
    """

    home: str | None = Field(default=None, description=_HOME)

    def load_input(self, context: dg.InputContext) -> Any:
        name = context.asset_key.to_user_string() if context.has_asset_key else None
        if name not in DESCRIPTIONS:
            return _open_default(context).load_input(context)
        sql = _select_view(name, context)
        partitions = _select_partitions(name, context) if context.has_asset_partitions else None
        table = query_arrow(_open_home(self.home), sql, partitions=partitions)
        return table if context.dagster_type.typing_type is pa.Table else table.to_pandas()

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        _open_default(context).handle_output(context, obj)


def _select_view(name: str, context: dg.InputContext) -> str:
    views = find_views(STAGES_BY_NAME[name]) if name in STAGES_BY_NAME else []
    if not views:
        raise UsageError(f"{name} has no view to load. List it in `deps`, and query with LakeResource.")
    options = context.definition_metadata
    if (view := options.get("view", views[0])) not in views:
        raise UsageError(f'"{view}" is not a view of {name}, which has {", ".join(views)}.')
    columns = ('"' + column.replace('"', '""') + '"' for column in options.get("columns", ()))
    return f"SELECT {', '.join(columns) or '*'} FROM {view}"


def _select_partitions(name: str, context: dg.InputContext) -> PartitionFilter:
    """Limits only the asset's own tables. Those that its view joins are read whole."""
    keys, definition = set(context.asset_partition_keys), context.asset_partitions_def
    is_monthly = isinstance(definition, dg.TimeWindowPartitionsDefinition)
    first_month = (is_monthly and definition.get_first_partition_key()) or UNDATED
    return lambda stage, each: stage.name != name or to_partition_key(stage.grain, each, first_month) in keys


def _open_home(given: str | None) -> Home:
    """Creates no home, as an empty one would hide a wrong path behind empty results."""
    if home := find_home(given):
        return home
    folder = Home.locate(find_home_folder(given)).root
    raise NotFoundError(f"{folder} is not a Lore home. Name one with LORE_HOME, or the resource's `home`.")


def _open_default(context: dg.InputContext | dg.OutputContext) -> dg.IOManager:
    initial = dg.build_init_resource_context(instance=context.step_context.instance)
    return dg.FilesystemIOManager().create_io_manager(initial)
