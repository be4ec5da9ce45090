"""What each of Dagster's partitions holds and whether it is stale, according to the lake's receipts."""

from collections.abc import Collection
from dataclasses import dataclass, field

from lore_pipelines.catalog.stages import AnyStage
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.planner.span import to_partition_key
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Stage
from lore_pipelines.storage.receipt import Receipt

EMPTY = "empty"
"""The data version of a partition with no input."""


@dataclass
class Holding:
    """One of Dagster's partitions. The first and the last month can hold several of the lake's."""

    receipts: dict[str, Receipt] = field(default_factory=dict)
    is_stale: bool = False

    @property
    def version(self) -> str:
        versions = [receipt.version for receipt in self.receipts.values()]
        return hash_values(*versions) if len(versions) > 1 else next(iter(versions), EMPTY)


def read_holdings(home: Home, stage: AnyStage, first_month: str) -> dict[str | None, Holding]:
    """Returns, by Dagster's key, each partition that has data or input."""
    found: dict[str | None, Holding] = {}
    for partition, receipt in home.lake.read_receipts(stage.name).items():
        key = to_partition_key(stage.grain, partition, first_month)
        found.setdefault(key, Holding()).receipts[partition] = receipt
    for partition in _find_stale(home, stage):
        found.setdefault(to_partition_key(stage.grain, partition, first_month), Holding()).is_stale = True
    return found


def _find_stale(home: Home, stage: AnyStage) -> Collection[str]:
    if isinstance(stage.grain, Family) and not stage.reads:
        # Only its own run looks at a source, which may be large or on a server.
        added = {source.name for source in list_sources(home, stage.grain)}
        return added - home.lake.read_receipts(stage.name).keys()
    if isinstance(stage, Stage):
        return plan_stage(home, stage).stale
    # An answer from any backend satisfies the local one, so this plan holds whichever resource was used.
    local = choose_backend(home, stage.task, "local")
    assert local
    return plan_model_stage(home, stage, local.info.model_id).stale
