"""A row for each item of a partition, from which its counts and costs are summed without reading an item."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import pyarrow as pa

from lore_pipelines.llm.answers import Failures, list_set_aside
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.standings import Standing
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake_table import Table

# Items with the same input share one call, so its cost counts once. An input that failed gets its own row.
_SUMS = """
WITH inputs AS (
    SELECT input_hash, model_id, is_current, list(item_id) AS item_ids,
        max(input_tokens) AS input_tokens, max(output_tokens) AS output_tokens, max(cost_usd) AS cost_usd
    FROM items GROUP BY ALL
)
SELECT model_id, is_current, failed.input_hash AS failed_input, sum(len(item_ids))::BIGINT AS items,
    flatten(list(item_ids) FILTER (failed.input_hash IS NOT NULL)) AS failed_items,
    sum(input_tokens)::BIGINT AS input_tokens, sum(output_tokens)::BIGINT AS output_tokens,
    sum(cost_usd) AS cost_usd, bool_and(cost_usd IS NOT NULL) AS is_priced
FROM inputs LEFT JOIN failed ON failed.input_hash = inputs.input_hash GROUP BY ALL
"""


@dataclass(frozen=True)
class ItemAnswer:
    item_id: Annotated[str, "The item's ID."]
    input_hash: Annotated[str, "The hash of the item's present input."]
    model_id: Annotated[str | None, "The model whose answer to that input is in use. Null if there is none."]
    is_current: Annotated[bool, "False if the task or the local solver has changed since the answer."]
    input_tokens: Annotated[int, "The tokens of the prompt."]
    output_tokens: Annotated[int, "The tokens of the answer."]
    cost_usd: Annotated[float | None, "The answer's cost in US dollars. Null if the price was unknown."]


def define_answers_table(stage: ModelStage[Any, Any]) -> Table[ItemAnswer]:
    """Returns the table that the lake keeps beside the rows of a stage that has an increment."""
    return Table(f"{stage.name}_answers", ItemAnswer)


@dataclass
class Tally:
    standings: Counter[Standing] = field(default_factory=Counter)
    """The number of items with each standing."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0
    """None if a price was unknown."""
    failed: dict[str, tuple[str, Standing]] = field(default_factory=dict)
    """The input hash and the standing of each item on which some model has failed, by item ID."""


def tally_items(items: pa.Table, failures: Mapping[str, Failures]) -> Tally:
    """Sums rows of `ItemAnswer`. `failures` is keyed by input hash."""
    tally = Tally()
    failed = pa.table({"input_hash": pa.array(failures.keys(), pa.string())})
    for row in query(_SUMS, items=items, failed=failed).to_pylist():
        set_aside_by = list_set_aside(failures.get(row["failed_input"], {}))
        standing = Standing(row["model_id"], row["is_current"], set_aside_by)
        tally.standings[standing] += row["items"]
        tally.input_tokens += row["input_tokens"]
        tally.output_tokens += row["output_tokens"]
        is_priced = row["is_priced"] and tally.cost_usd is not None
        tally.cost_usd = tally.cost_usd + row["cost_usd"] if is_priced else None
        tally.failed |= dict.fromkeys(row["failed_items"] or (), (row["failed_input"], standing))
    return tally
