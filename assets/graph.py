"""The asset graph: one asset for each stage, and the ledger."""

import dagster as dg

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.catalog.descriptions import DESCRIPTIONS
from lore_pipelines.catalog.stages import AnyStage
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.planner.marks import LEDGER
from lore_pipelines.stages.stage import Stage
from resources.storage import StorageResource


@dg.observable_source_asset(group_name=DESCRIPTIONS[LEDGER][0], description=DESCRIPTIONS[LEDGER][1])
def ledger(storage: StorageResource) -> dg.DataVersion:
    with storage.open().ledger.read() as connection:
        return dg.DataVersion(str(read_ledger_version(connection)))


def define_stage_asset(stage: AnyStage, first_month: str) -> dg.AssetsDefinition:
    """Returns a stage's asset. A monthly one has a partition for each month from `first_month` to today."""
    return (
        define_asset(stage, first_month)
        if isinstance(stage, Stage)
        else define_model_asset(stage, first_month)
    )
