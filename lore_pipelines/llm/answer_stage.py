"""Wraps a model stage in an ordinary stage, which builds rows from stored answers and calls no model.

The rows and the fingerprint are the same whichever model is chosen. The receipt says who answered the items,
and from that alone a plan tells whether a given model has anything to do.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from lore_pipelines.home import Home
from lore_pipelines.llm.answers import AnswerStore, Failures, StoredAnswer
from lore_pipelines.llm.items import ItemReader
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.standings import Verdict, count_verdicts, encode_standings, read_standings
from lore_pipelines.llm.tally import ItemAnswer, Tally, define_answers_table, tally_items
from lore_pipelines.llm.task import In, Item, Out
from lore_pipelines.stages.build import Plan, plan_stage
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Increment, Output, Stage
from lore_pipelines.storage.receipt import Failure

ITEMS, PENDING, SET_ASIDE = "items", "items_pending", "items_set_aside"
"""The names of the counts that every model stage puts in its receipts, as the last model to run saw them."""


def plan_model_stage(home: Home, stage: ModelStage[Any, Any], model_id: str) -> Plan:
    """Finds the stale partitions. In a fresh one, this model has no item to answer; see `Standing.judge`."""
    plan = plan_stage(home, define_answer_stage(home, stage, model_id))
    unfinished = {
        partition: receipt
        for partition, receipt in plan.fresh.items()
        if count_verdicts(read_standings(receipt), model_id)[Verdict.PENDING]
    }
    return replace(
        plan,
        fresh={
            partition: receipt for partition, receipt in plan.fresh.items() if partition not in unfinished
        },
        stale=tuple(sorted([*plan.stale, *unfinished])),
        outdated={**plan.outdated, **unfinished},
    )


def count_kept(home: Home, stage: ModelStage[Any, Any], model_id: str) -> int:
    """Counts the items that this model leaves alone because another hosted model has answered them."""
    receipts = home.lake.read_receipts(stage.name).values()
    return sum(count_verdicts(read_standings(receipt), model_id)[Verdict.KEPT] for receipt in receipts)


def define_answer_stage(
    home: Home, stage: ModelStage[In, Out], model_id: str, reader: ItemReader[In, Out] | None = None
) -> Stage:
    """Returns a stage for one build. `model_id` affects only the counts and failures in its receipts."""
    items = reader or ItemReader(home, stage)
    build = partial(_build_from_answers, stage, model_id, items)
    # A change to either version makes every partition stale, and rules out an update.
    version = 1000 * stage.task.version + stage.version
    plain = Stage(stage.name, stage.grain, stage.reads, stage.tables, stage.fingerprint, build, version)
    if not stage.increment:
        return plain
    increment = Increment(lambda _, partition: items.list_keys(partition), build, stage.increment.is_exact)
    return replace(plain, tables=(*stage.tables, define_answers_table(stage)), increment=increment)


def _build_from_answers(
    stage: ModelStage[In, Out],
    model_id: str,
    reader: ItemReader[In, Out],
    home: Home,
    partition: str,
    changes: Changes | None = None,
) -> Output:
    """Builds or updates a partition's rows, and adds the counts, cost and failures of its answers."""
    store, table = AnswerStore(home.ledger, stage.task, model_id), define_answers_table(stage)
    items = reader.list_items(partition, changes.changed if changes else None)
    best, failures = store.read_best(items), store.read_all_failures()
    answered = [(item, best[item.id].answer) for item in items if item.id in best]
    rows = [
        _describe_item(store, item, best.get(item.id)) for item in sorted(items, key=lambda item: item.id)
    ]
    if stage.increment and changes:
        output = stage.increment.update(home, partition, answered, changes)
        all_rows = replace_rows(home, table, partition, "item_id", changes.keys, rows)
    else:
        output, all_rows = stage.build(home, partition, answered), table.to_arrow(rows)
    tally = tally_items(all_rows, failures)
    is_unanswered = any(not (each.model_id or each.set_aside_by) for each in tally.standings)
    return replace(
        output,
        rows={**output.rows, table: all_rows},
        counts={**output.counts, **_count(tally, model_id)},
        failures=(*output.failures, *_list_failures(tally, failures, model_id, stage.target)),
        complete=output.complete and not is_unanswered,
        details=encode_standings(tally.standings),
    )


def _describe_item(
    store: AnswerStore[In, Out], item: Item[In], stored: StoredAnswer[Out] | None
) -> ItemAnswer:
    if stored is None or stored.answer.input_hash != item.input_hash:
        return ItemAnswer(item.id, item.input_hash, None, False, 0, 0, 0)
    model_id, is_current = stored.answer.model_id, store.is_current(item, stored.answer)
    return ItemAnswer(
        item.id,
        item.input_hash,
        model_id,
        is_current,
        stored.input_tokens,
        stored.output_tokens,
        stored.cost_usd,
    )


def _count(tally: Tally, model_id: str) -> dict[str, int]:
    verdicts = count_verdicts(tally.standings, model_id)
    counts = {
        ITEMS: verdicts.total(),
        PENDING: verdicts[Verdict.PENDING],
        SET_ASIDE: verdicts[Verdict.SET_ASIDE],
        "input_tokens": tally.input_tokens,
        "output_tokens": tally.output_tokens,
    }
    return counts if tally.cost_usd is None else {**counts, "cost_microdollars": round(1e6 * tally.cost_usd)}


def _list_failures(
    tally: Tally, failures: Mapping[str, Failures], model_id: str, target: str
) -> Iterator[Failure]:
    """Yields this model's failures, and those of another model for which this one leaves an item aside."""
    for item_id, (input_hash, standing) in sorted(tally.failed.items()):
        verdict, by_model = standing.judge(model_id), failures[input_hash]
        if verdict is Verdict.SET_ASIDE:
            failure = by_model[model_id if model_id in standing.set_aside_by else standing.set_aside_by[0]]
            yield Failure(
                item_id, f"{failure.reason} (set aside until `lore enrich {target} --retry-failed`)"
            )
        elif model_id in by_model:
            note = "" if verdict is Verdict.PENDING else " (its earlier answer is kept)"
            yield Failure(item_id, by_model[model_id].reason + note)
