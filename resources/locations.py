"""Asks a running code server about a user's definitions."""

import dagster as dg
from dagster._core.errors import DagsterUserCodeProcessError
from dagster._core.remote_origin import GrpcServerCodeLocationOrigin

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.errors import ConfigError


def has_lore_assets(name: str, host: str, port: int) -> bool:
    """Returns whether the definitions build all of Lore's assets. Raises if they cannot be loaded."""
    origin = GrpcServerCodeLocationOrigin(host, port, location_name=name)
    try:
        with dg.DagsterInstance.ephemeral() as instance, origin.create_location(instance) as location:
            graphs = [repository.asset_graph for repository in location.get_repositories().values()]
            built = {key for graph in graphs for key in graph.materializable_asset_keys}
    except DagsterUserCodeProcessError as error:
        cause = error.user_code_process_error_infos[0]
        while cause.cause:
            cause = cause.cause
        raise ConfigError(
            f'The definitions "{name}" cannot be loaded: {cause.message.strip()}',
            "Dagster's messages above have the traceback.",
        ) from error
    return built >= {dg.AssetKey(stage.name) for stage in STAGES}
