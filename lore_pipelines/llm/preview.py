"""Estimates what a run would ask and cost, without calling a model or writing anything."""

from dataclasses import dataclass

from lore_pipelines.llm.backend import Backend, compute_cost
from lore_pipelines.llm.pending import PendingWork
from lore_pipelines.llm.task import In, Out


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0


@dataclass(frozen=True)
class Preview:
    items: int
    calls: int
    tokens: Tokens
    cost_usd: float | None
    """None if the price is unknown."""
    cost_usd_at_most: float | None
    """The cost if every prompt and every answer had the most tokens possible."""


def preview_run(work: PendingWork[In, Out], backend: Backend[In, Out]) -> Preview:
    info, batch = backend.info, work.options.batch
    chosen = work.choose(work.options.choose_cap(info))
    estimates = [backend.estimate(question) for _, question in work.load(chosen)]
    usages = [each.likely for each in estimates]
    likely = sum(compute_cost(usage, info.price, batch=batch) or 0 for usage in usages)
    at_most = sum(compute_cost(each.at_most, info.price, batch=batch) or 0 for each in estimates)
    return Preview(
        items=sum(pending.items for pending in chosen),
        calls=len(chosen),
        tokens=Tokens(sum(each.input for each in usages), sum(each.output for each in usages)),
        cost_usd=round(likely, 6) if info.price else None,
        cost_usd_at_most=round(at_most, 6) if info.price else None,
    )
