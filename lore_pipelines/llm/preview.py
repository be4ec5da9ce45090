"""What a run would ask and cost, found without a call or a write."""

from dataclasses import dataclass

from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.costs import compute_cost
from lore_pipelines.llm.pending import Survey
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
    """If every prompt and every answer were as long as it can be."""


def preview_run(survey: Survey[In, Out], backend: Backend[In, Out]) -> Preview:
    terms, batch = backend.terms, survey.options.batch
    chosen = survey.choose(survey.options.choose_cap(terms))
    estimates = [backend.estimate(question) for _, question in survey.load(chosen)]
    likely = sum(compute_cost(each.likely, terms.price, batch=batch) or 0 for each in estimates)
    at_most = sum(compute_cost(each.at_most, terms.price, batch=batch) or 0 for each in estimates)
    return Preview(
        items=sum(pending.items for pending in chosen),
        calls=len(chosen),
        tokens=Tokens(
            sum(each.likely.input for each in estimates), sum(each.likely.output for each in estimates)
        ),
        cost_usd=round(likely, 6) if terms.price else None,
        cost_usd_at_most=round(at_most, 6) if terms.price else None,
    )
