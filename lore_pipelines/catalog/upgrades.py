"""Rebuilds the inputs that an earlier release wrote, before a stage that cannot read them is built.

A whole sync goes through the plain stages in order, but a repair, an action, a sensor, `enrich` or a sync of
some months begins in the middle. A model stage is rebuilt from its stored answers.
"""

from collections import deque
from collections.abc import Iterator

from lore_pipelines.catalog.stages import READERS, STAGES, STAGES_BY_NAME, AnyStage
from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.llm.answers import read_last_model
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import Stage

_TOLERANT = {
    "project_candidates",
    "mail_threads",
    "projects",
    "project_mentions",
    "project_hints",
    "review_queue",
    "triage",
    "search_index",
    "passage_vectors",
}
"""The stages that can read older inputs, so that an approval does not wait for all mail to be read again."""


def upgrade_inputs(home: Home, stage: AnyStage) -> dict[str, LoreError]:
    """Returns the partitions of the stage that must wait, as their source cannot be read, with the cause."""
    names = set(_find_inputs(stage))
    inputs = [
        each for each in STAGES if each.name in names and (isinstance(each, ModelStage) or not each.target)
    ]
    if not any(_list_outdated(home, each) for each in inputs):
        return {}
    waiting: dict[tuple[Family, str], LoreError] = {}
    for each in inputs:
        if (each in READERS.values() or isinstance(each, ModelStage)) and not _list_outdated(home, each):
            continue
        errors = _build(home, each, {name for grain, name in waiting if grain is each.grain})
        if isinstance(each.grain, Family):
            for name in errors.keys() & _list_outdated(home, each):
                waiting.setdefault((each.grain, name), errors[name])
    return {name: error for (grain, name), error in waiting.items() if grain is stage.grain}


def _find_inputs(stage: AnyStage) -> Iterator[str]:
    for name in () if stage.name in _TOLERANT else stage.reads:
        if name in STAGES_BY_NAME:
            yield name
            yield from _find_inputs(STAGES_BY_NAME[name])


def _list_outdated(home: Home, stage: AnyStage) -> list[str]:
    version = (stage if isinstance(stage, Stage) else define_answer_stage(home, stage, "")).version
    receipts = home.lake.read_receipts(stage.name)
    return [partition for partition, receipt in receipts.items() if receipt.stage_version != version]


def _build(home: Home, stage: AnyStage, skipped: set[str]) -> dict[str, LoreError]:
    """Returns the partitions' errors instead of raising them. The stage's own run reports them."""
    if isinstance(stage, ModelStage):
        stage = define_answer_stage(home, stage, read_last_model(home.ledger, stage.task.name) or "")
    errors: dict[str, LoreError] = {}
    try:
        deque(build_stage(home, stage, lambda name: name not in skipped, on_error=errors.__setitem__), 0)
    except StorageError:
        raise
    except LoreError as error:
        return dict.fromkeys(home.lake.stamp_receipts(stage.name), error) | errors
    return errors
