"""Rebuilds the lake's lost or damaged partitions before a run builds anything from them."""

from collections import Counter
from collections.abc import Callable, Iterator

from tenacity import Retrying, retry_if_exception

from lore_pipelines.catalog.stages import AnyStage
from lore_pipelines.errors import DamageError, LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.llm.answers import AnswerStore, read_last_model
from lore_pipelines.llm.items import ItemReader
from lore_pipelines.stages.build import build_stage, delete_partition, lock_stage
from lore_pipelines.stages.stage import BuildResult, Stage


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
    }
    return without_receipt | home.lake.find_damage(stage.name, receipts, thorough=thorough)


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
        yield from build_stage(home, stage, partitions.__contains__)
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
