"""Makes again what is lost or damaged in the lake, before a run builds anything on it."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from lore_pipelines.errors import DamageError, LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_projection
from lore_pipelines.llm.answers import AnswerStore, read_last_model
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.stages.build import build_stage, delete_partition, lock_stage
from lore_pipelines.stages.stage import Built, Stage

T = TypeVar("T")

AnyStage = Stage | ModelStage[Any, Any]


def outlast_damage(run: Callable[[], T]) -> T:
    """Runs again after meeting damage that only reading shows, for as long as it is new damage."""
    met: set[str] = set()
    while True:
        try:
            return run()
        except DamageError as error:
            if error.message in met:
                raise
            met.add(error.message)


def find_broken(home: Home, stage: AnyStage, *, thorough: bool = False) -> dict[str, str]:
    """By partition, a file that is lost, damaged or without a readable receipt."""
    receipts = home.lake.read_receipts(stage.name)
    unreceipted = {
        partition: home.lake.locate(table, partition)
        for table in stage.tables
        for partition in home.lake.list_partitions(table).keys() - receipts.keys()
    }
    return unreceipted | home.lake.find_damage(stage.name, receipts, thorough=thorough)


def mend_stage(home: Home, stage: AnyStage) -> list[Built]:
    """Asks no model: a model stage's rows are made from the stored answers."""
    broken = set(find_broken(home, stage))
    if isinstance(stage, Stage):
        return list(_rebuild(home, stage, broken))
    is_lost = not home.lake.read_receipts(stage.name)
    if not (broken or is_lost) or not (model_id := read_last_model(home.ledger, stage.task.name)):
        return []
    if is_lost:
        store = AnswerStore(home.ledger, stage.task, model_id)
        broken.update(
            name for name in stage.fingerprint(home) if store.knows_any(stage.list_items(home, name))
        )
    projection = define_projection(stage, model_id, lambda name: stage.list_items(home, name))
    return list(_rebuild(home, projection, broken))


def _rebuild(home: Home, stage: Stage, partitions: set[str]) -> Iterator[Built]:
    if not partitions:
        return
    try:
        yield from build_stage(home, stage, partitions.__contains__)
    except StorageError:
        raise
    except LoreError:
        # Its source is away, which the stage's own run reports. The rest must not wait for it.
        with lock_stage(home, stage.name):
            for partition in find_broken(home, stage):
                delete_partition(home, stage.name, stage.tables, partition)
