"""The jobs with which a home is set up from the Dagster UI alone. The sensors then read the new sources."""

from pathlib import Path

import dagster as dg
from pydantic import Field

from assets.partitions import update_source_partitions
from assets.steps import to_failure
from lore_pipelines import sources
from lore_pipelines.catalog import sources as catalog
from lore_pipelines.catalog.sample import install_sample
from lore_pipelines.errors import LoreError, UsageError
from lore_pipelines.tracker.chat.plugin import load_kind
from resources.executor import on_this_host
from resources.storage import StorageResource

_NAMED_BY_PROJECT = ("github", "gitlab")
"""The kinds whose location may be `owner/name`."""


class SourceConfig(dg.Config):
    kind: str = Field(description=f"One of: {', '.join(sources.FAMILIES)}, or a kind that a plugin adds.")
    location: str = Field(
        description="The absolute path of a file or folder on the machine that runs Lore, or a server's"
        " address. Never put a password or token here, as Dagster stores a run's configuration."
    )
    name: str = Field(
        default="", description="By default it is taken from the location. A tracker's is its project path."
    )
    scope: str | None = Field(default=None, description="For a vault: the folder that holds the work log.")
    project: str | None = Field(
        default=None, description="For a repository: its tracker's name, if its remote does not show it."
    )
    secret_env: str | None = Field(
        default=None,
        description="The name of the variable, in the environment of `lore ui`, with the password or token.",
    )


@dg.op
def save_source(context: dg.OpExecutionContext, config: SourceConfig, storage: StorageResource) -> None:
    """Checks the source, and adds it to the home."""
    home = storage.open()
    try:
        if config.kind not in sources.FAMILIES:
            load_kind(config.kind)
        # A relative path would start from the folder in which Dagster's processes happen to run.
        is_path = "://" not in config.location and config.kind not in _NAMED_BY_PROJECT
        if is_path and not Path(config.location).expanduser().is_absolute():
            raise UsageError(
                f'"{config.location}" is not an absolute path', "Give a whole path, or a server's address."
            )
        source = catalog.add_source(home, sources.Source(**config.model_dump()))
    except LoreError as error:
        raise to_failure(error) from error
    update_source_partitions(home, context.instance)
    context.log.info(f'Added the {source.kind} source "{source.name}". Its sensor reads it shortly.')


# The Launchpad opens with these settings. By itself it would leave out the required ones.
@dg.job(
    executor_def=on_this_host, config={"ops": {"save_source": {"config": {"kind": "mail", "location": ""}}}}
)
def add_source() -> None:
    """Adds a source, like `lore source add`. Describe it in the Launchpad."""
    save_source()


@dg.op
def copy_sample(context: dg.OpExecutionContext, storage: StorageResource) -> None:
    """Copies the sample into the home, and adds its sources and Projects."""
    home = storage.open()
    try:
        install_sample(home)
    except LoreError as error:
        raise to_failure(error) from error
    update_source_partitions(home, context.instance)
    context.log.info("Added the sample's sources. The sensors read them shortly.")


@dg.job(executor_def=on_this_host)
def load_sample() -> None:
    """Adds the sources of an invented company, as `lore demo` does. It refuses a home with your own data."""
    copy_sample()
