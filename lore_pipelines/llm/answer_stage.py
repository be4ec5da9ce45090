"""Wraps a model stage in an ordinary stage, which builds rows from stored answers and calls no model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.answers import AnswerStore, FailedInput
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import In, Item, Out
from lore_pipelines.stages.build import Plan, plan_stage
from lore_pipelines.stages.stage import Output, Stage
from lore_pipelines.storage.receipt import Failure

ITEMS, PENDING, SET_ASIDE = "items", "items_pending", "items_set_aside"
"""The names of the counts that every model stage puts in its receipts."""


def plan_model_stage(home: Home, stage: ModelStage[Any, Any], model_id: str) -> Plan:
    """Finds the stale partitions. In a fresh one, every item is answered by this model or set aside."""
    return plan_stage(home, define_answer_stage(stage, model_id, lambda name: stage.list_items(home, name)))


def define_answer_stage(
    stage: ModelStage[In, Out], model_id: str, list_items: Callable[[str], Sequence[Item[In]]]
) -> Stage:
    def fingerprint(home: Home) -> dict[str, str]:
        found = stage.fingerprint(home)
        return {name: hash_values(inputs, stage.task.version, model_id) for name, inputs in found.items()}

    def build(home: Home, partition: str) -> Output:
        return _build_from_answers(home, stage, model_id, partition, list_items(partition))

    return Stage(stage.name, stage.grain, stage.reads, stage.tables, fingerprint, build, stage.version)


def _build_from_answers(
    home: Home, stage: ModelStage[In, Out], model_id: str, partition: str, items: Sequence[Item[In]]
) -> Output:
    """Builds a partition's rows, and adds the counts, cost and failures of its answers to the output."""
    store = AnswerStore(home.ledger, stage.task, model_id)
    best, failed = store.read_best(items), store.read_failures()
    output = stage.build(home, partition, [(item, best[item.id].answer) for item in items if item.id in best])
    current = {item_id: stored for item_id, stored in best.items() if stored.is_current}
    unanswered = [failed.get(item.input_hash) for item in items if item.id not in current]
    set_aside = sum(1 for failure in unanswered if failure and failure.is_set_aside)
    paid = {stored.answer.input_hash: stored for stored in current.values()}.values()
    counts = {
        ITEMS: len(items),
        PENDING: len(unanswered) - set_aside,
        SET_ASIDE: set_aside,
        "input_tokens": sum(stored.input_tokens for stored in paid),
        "output_tokens": sum(stored.output_tokens for stored in paid),
    }
    if all(stored.cost_usd is not None for stored in paid):
        counts["cost_microdollars"] = round(1e6 * sum(stored.cost_usd or 0 for stored in paid))
    failures = [
        Failure(item.id, _explain_failure(failed[item.input_hash], stage.target, item.id in current))
        for item in items
        if item.input_hash in failed
    ]
    return replace(
        output,
        counts={**output.counts, **counts},
        failures=(*output.failures, *failures),
        complete=output.complete and not counts[PENDING],
    )


def _explain_failure(failure: FailedInput, target: str, has_answer: bool) -> str:
    if has_answer:
        return f"{failure.reason} (its earlier answer is kept)"
    if failure.is_set_aside:
        return f"{failure.reason} (set aside until `lore enrich {target} --retry-failed`)"
    return failure.reason
