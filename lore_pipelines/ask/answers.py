"""`lore ask --write`: a hosted model words an answer from the passages, and each sentence is checked."""

from dataclasses import dataclass

from lore_pipelines.ask.findings import Findings
from lore_pipelines.ask.model.schema import Draft, Inquiry
from lore_pipelines.ask.model.task import ANSWER_TASK, HOW_TO_CHOOSE, find_evidence
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import ConfigError, RateLimitedError
from lore_pipelines.home import Home
from lore_pipelines.llm.ad_hoc import ask_once
from lore_pipelines.llm.backend import Backend, compute_cost
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.daily_budget import read_remaining_budget
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.text.sentences import squash

_NO_PASSAGES = "Not on record: no passage fits the question."
_NOT_ON_RECORD = "Not on record: the passages that were found do not answer the question."
_NONE_LEFT = "The model wrote an answer, but none of its quotations is in the passage that it cites."


@dataclass(frozen=True)
class Sentence:
    text: str
    passage: int
    """The place of the cited passage among the findings, from 1."""
    kind: str
    id: str
    """The record that has the quotation: the passage's own, or one in its story."""
    quote: str
    url: str | None


@dataclass(frozen=True)
class WrittenAnswer:
    text: str
    """The sentences, each followed by its passage's number as in `[1]`, or else why there are none."""
    on_record: bool
    """False if no passage was found, or the model says that none answers. Dropping does not change it."""
    sentences: tuple[Sentence, ...]
    dropped: int
    """The number of sentences that failed the check."""
    model_id: str | None
    """None if there was no passage to ask a model about."""
    cost_usd: float
    """What was spent now, which is nothing if the answer was stored."""


def choose_writer(
    home: Home, provider: Provider | None = None, max_cost: float | None = None
) -> Backend[Inquiry, Draft]:
    """Returns the backend that writes answers, or raises `ConfigError`. It sends nothing."""
    backend = choose_backend(home, ANSWER_TASK, provider)
    if backend is None:
        raise ConfigError("--write needs a hosted model, and no provider is set", HOW_TO_CHOOSE)
    # Both of these refuse a model whose price is unknown.
    EnrichOptions(max_cost=max_cost).check(backend.info)
    read_remaining_budget(home, backend.info)
    return backend


def write_answer(
    home: Home, findings: Findings, *, provider: Provider | None = None, max_cost: float | None = None
) -> WrittenAnswer:
    """Has the hosted backend answer from the passages, within `max_cost` and the daily budget."""
    backend = choose_writer(home, provider, max_cost)
    if not findings.passages:
        return WrittenAnswer(_NO_PASSAGES, False, (), 0, None, 0)
    inquiry = Inquiry(findings.question, findings.passages)
    # A second asker waits here, and then finds the first one's answer and what it left of the budget.
    with home.locks.hold("written_answers"):
        left_today = read_remaining_budget(home, backend.info)
        limit = min((each for each in (max_cost, left_today) if each is not None), default=None)
        draft, cost = ask_once(home, backend, inquiry, limit)
    if draft is None:
        raise _explain_limit(backend, inquiry, limit or 0, is_daily=limit == left_today)
    sentences = []
    for claim in draft.sentences:
        if evidence := find_evidence(inquiry, claim):
            it, quote = evidence
            sentences.append(Sentence(squash(claim.text), claim.passage, it.kind, it.id, quote, it.url))
    text = " ".join(f"{each.text} [{each.passage}]" for each in sentences)
    return WrittenAnswer(
        text=text or (_NONE_LEFT if draft.on_record else _NOT_ON_RECORD),
        on_record=draft.on_record,
        sentences=tuple(sentences),
        dropped=len(draft.sentences) - len(sentences),
        model_id=backend.info.model_id,
        cost_usd=round(cost or 0, 8),
    )


def _explain_limit(
    backend: Backend[Inquiry, Draft], inquiry: Inquiry, limit: float, *, is_daily: bool
) -> RateLimitedError:
    at_most = compute_cost(backend.estimate(inquiry).at_most, backend.info.price) or 0
    problem = f"No answer was written: a call may cost ${at_most:.4f}, and"
    if is_daily:
        return RateLimitedError(
            f"{problem} ${limit:.4f} is left of automation.dailyBudgetUsd",
            "All of today's hosted calls count against it. Raise it in config.json, or ask tomorrow.",
        )
    return RateLimitedError(
        f"{problem} --max-cost is ${limit:.4f}", "Raise it, or send fewer passages with -n."
    )
