"""Rebuilds the lake's lost or damaged partitions before a run builds anything from them."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from tenacity import Retrying, retry_if_exception

from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.catalog.upgrades import upgrade_inputs
from lore_pipelines.errors import DamageError, LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.llm.answers import AnswerStore, read_last_model
from lore_pipelines.llm.items import ItemReader
from lore_pipelines.stages.build import build_stage, delete_partition, lock_stage
from lore_pipelines.stages.stage import BuildResult, Stage
from lore_pipelines.storage.lake_table import Table


def retry_after_damage(run: Callable[[], object]) -> None:
    """Calls `run` again after each `DamageError`, and gives up when the same error comes a second time.

    Some damage shows only when a file is read. The reader marks that file, so the next attempt repairs it.
    """
    seen: Counter[str] = Counter()

    def is_new_damage(error: BaseException) -> bool:
        seen[str(error)] += 1
        return isinstance(error, DamageError) and seen[str(error)] == 1

    Retrying(retry=retry_if_exception(is_new_damage))(run)


def find_damaged(home: Home, stage: AnyStage, *, thorough: bool = False) -> dict[str, str]:
    """Maps each partition to a file of its own that is lost, damaged or has no readable receipt."""
    receipts = home.lake.read_receipts(stage.name)
    without_receipt = {
        partition: home.lake.locate(table, partition)
        for table in stage.tables
        for partition in home.lake.list_partitions(table).keys() - receipts.keys()
        if not _has_moved(home, stage, table, partition)
    }
    return without_receipt | home.lake.find_damage(stage.name, receipts, thorough=thorough)


def _has_moved(home: Home, stage: AnyStage, table: Table[Any], partition: str) -> bool:
    """Returns whether the file is in the receipt of another stage, which wrote it in an earlier release."""
    others = (home.lake.read_receipts(each.name) for each in STAGES if each.grain is stage.grain)
    return any(partition in receipts and table.name in receipts[partition].sizes for receipts in others)


def repair_stage(home: Home, stage: AnyStage) -> list[BuildResult]:
    """Rebuilds a stage's damaged partitions. A model stage uses its stored answers and calls no model."""
    damaged = set(find_damaged(home, stage))
    if isinstance(stage, Stage) and stage.target:
        # Building it might run the encoder, so that is left to `lore enrich`.
        if damaged:
            _delete_damaged(home, stage)
        return []
    if isinstance(stage, Stage):
        return list(_rebuild(home, stage, damaged))
    has_no_receipts = not home.lake.stamp_receipts(stage.name)
    if not (damaged or has_no_receipts) or not (model_id := read_last_model(home.ledger, stage.task.name)):
        return []
    upgrade_inputs(home, stage)
    reader = ItemReader(home, stage)
    if has_no_receipts:
        store = AnswerStore(home.ledger, stage.task, model_id)
        damaged.update(
            name for name in stage.fingerprint(home) if store.has_tried_any(reader.list_items(name))
        )
    return list(_rebuild(home, define_answer_stage(home, stage, model_id, reader), damaged))


def _rebuild(home: Home, stage: Stage, partitions: set[str]) -> Iterator[BuildResult]:
    if not partitions:
        return
    try:
        waiting = partitions.intersection(upgrade_inputs(home, stage))
        yield from build_stage(home, stage, (partitions - waiting).__contains__)
        if waiting:
            _delete_damaged(home, stage)
    except StorageError:
        raise
    except LoreError:
        # The source is unreachable, which the stage's own run reports. Deleting the damaged partitions
        # lets the later stages go on without them.
        _delete_damaged(home, stage)


def _delete_damaged(home: Home, stage: Stage) -> None:
    """Looks again under the lock, as a partition that is being written has no receipt either."""
    with lock_stage(home, stage.name):
        for partition in find_damaged(home, stage):
            delete_partition(home, stage.name, stage.tables, partition)
