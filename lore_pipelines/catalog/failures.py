"""Lists the items that failed in the latest build of each stage's partitions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.home import Home
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class StageFailure:
    stage: Annotated[str, "The asset that could not handle the item."]
    partition: Annotated[str, "The month or source that was being built."]
    item: Annotated[str, "What failed, such as a file's path or a message's ID."]
    reason: Annotated[str, "What was wrong with it."]
    failed_at: Annotated[datetime, "When the partition was last built."]


FAILURES = Table("failures", StageFailure)


def list_failures(home: Home) -> list[StageFailure]:
    return [
        StageFailure(stage.name, partition, failure.item, failure.reason, receipt.built_at)
        for stage in STAGES
        for partition, receipt in home.lake.read_receipts(stage.name).items()
        for failure in receipt.failures
    ]
