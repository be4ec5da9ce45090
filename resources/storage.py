"""The resource through which assets reach a home."""

import dagster as dg
from pydantic import Field

from lore_pipelines.home import Home
from lore_pipelines.planner.caller import get_caller
from lore_pipelines.specs import find_home_folder


class StorageResource(dg.ConfigurableResource["StorageResource"]):
    """The home whose files, ledger, lake and index the assets read and write."""

    home: str | None = Field(
        default=None,
        description="By default LORE_HOME, else the home that contains DAGSTER_HOME, else the default home.",
    )

    def open(self) -> Home:
        caller = get_caller()
        return caller.home if caller else Home.open(find_home_folder(self.home))
