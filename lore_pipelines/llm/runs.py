"""The stored record of each model run, and the recorder that commits the run's answers and costs."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic

import sqlalchemy as sa

from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.answers import AnswerStore, FailedInput, NewAnswer
from lore_pipelines.llm.backend import Backend, BackendInfo, Fault, FaultKind, Reply, compute_cost
from lore_pipelines.llm.pending import PendingInput
from lore_pipelines.llm.tables import model_runs
from lore_pipelines.llm.task import In, InvalidAnswerError, Out
from lore_pipelines.llm.unusable import HeldFailures
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.text.characters import mend
from lore_pipelines.text.sentences import shorten

_REASON_LENGTH = 300


def make_run_id() -> str:
    return uuid.uuid4().hex


@dataclass
class Run:
    """One run of a task. Most counts are of items, and items with the same input share one call."""

    id: str
    task: str
    provider: str
    model_id: str
    stale: int = 0
    skipped_unchanged: int = 0
    set_aside: int = 0
    cost_usd: float | None = None
    """None if the price is unknown."""
    enriched: int = 0
    errors: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    results: dict[str, int] = field(default_factory=dict)
    stopped: str | None = None
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    finished_at: datetime | None = None


@dataclass(frozen=True)
class Spend:
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float
    """The cost of the calls whose price was known."""
    unpriced_calls: int


def make_run(backend: Backend[Any, Any], run_id: str) -> Run:
    info = backend.info
    return Run(run_id, backend.task.name, info.provider, info.model_id, cost_usd=0 if info.price else None)


class Recorder(Generic[In, Out]):
    """Verifies the outcome of each call, and commits it to the ledger together with its cost."""

    def __init__(self, store: AnswerStore[In, Out], info: BackendInfo, run: Run) -> None:
        self.store, self._info, self.run = store, info, run
        self._answers: list[NewAnswer] = []
        self._failures: list[FailedInput] = []
        self._recovered: list[str] = []
        self._recorded: list[PendingInput] = []
        self.last_fault: Fault | None = None
        """Why the latest input that failed did so."""
        self.held = HeldFailures(info, run.task, cache(store.has_own_answer))

    def charge(self, outcome: Reply[Out] | Fault, *, batch: bool = False) -> float | None:
        """Adds a call's tokens and cost to the run, even if the call failed, and returns the cost."""
        cost = compute_cost(outcome.usage, self._info.price, batch=batch)
        self.run.calls += 1
        self.run.input_tokens += outcome.usage.input
        self.run.output_tokens += outcome.usage.output
        if cost is not None:
            self.run.cost_usd = (self.run.cost_usd or 0) + cost
        return cost

    def record(
        self, pending: PendingInput, question: In, outcome: Reply[Out] | Fault, cost: float | None
    ) -> None:
        """Verifies an input's final outcome in this run, and buffers it until `commit`."""
        if isinstance(outcome, Fault):
            self._fail(pending, outcome)
            return
        task, items, usage = self.store.task, pending.items, outcome.usage
        try:
            value = task.verify(question, outcome.value)
            text = value.model_dump_json()
        except (InvalidAnswerError, ValueError, LookupError) as error:
            self._fail(pending, Fault(FaultKind.INVALID, str(error)))
            return
        self._blame(self.held.acquit_model(pending))
        self._recorded.append(pending)
        now = datetime.now(UTC)
        self._answers.append(NewAnswer(pending.input_hash, text, usage.input, usage.output, cost, now))
        if pending.has_failed:
            self._recovered.append(pending.input_hash)
        self.run.enriched += items
        if task.label and items:
            label = str(task.label(value))
            self.run.results[label] = self.run.results.get(label, 0) + items

    def release_failures(self) -> None:
        """Buffers the held failures, if they are their items' fault."""
        self._blame(self.held.release())

    def conclude(self) -> None:
        """Call it after the last outcome. Raises if the failures point at the model and not at the items."""
        self.release_failures()
        if stop := self.held.find_stop(is_last=True):
            raise stop

    def commit(self, also: Callable[[sa.Connection], object] | None = None) -> list[PendingInput]:
        """Stores the buffered outcomes and returns their inputs. `also` runs in the same transaction."""
        with self.store.ledger.write() as connection:
            self.store.save(connection, self._answers, self._failures)
            self.store.delete_failures(connection, self._recovered)
            save_run(connection, self.run)
            if also:
                also(connection)
        recorded = self._recorded
        self._answers, self._failures, self._recovered, self._recorded = [], [], [], []
        return recorded

    def finish(self, stop: BaseException | None) -> None:
        """Commits the end of the run, with the code of the error that stopped it, if one did."""
        self.release_failures()
        # What is still held counts as no attempt, but goes last in the next run.
        self._failures += [_describe(each, fault, 0) for each, fault in self.held.take() if not each.attempts]
        if isinstance(stop, LoreError):
            self.run.stopped = stop.code
        elif stop:
            self.run.stopped = LoreError.code if isinstance(stop, Exception) else "interrupted"
        self.run.finished_at = datetime.now(UTC)
        self.commit()

    def _fail(self, pending: PendingInput, fault: Fault) -> None:
        self.last_fault = fault
        if not (self._info.is_hosted and self.held.hold(pending, fault)):
            self._blame([(pending, fault)])

    def _blame(self, failed: Iterable[tuple[PendingInput, Fault]]) -> None:
        for pending, fault in failed:
            self._failures.append(_describe(pending, fault, pending.attempts + 1))
            self._recorded.append(pending)
            self.run.errors += pending.items


def _describe(pending: PendingInput, fault: Fault, attempts: int) -> FailedInput:
    reason = shorten(mend(fault.reason), _REASON_LENGTH)
    return FailedInput(pending.input_hash, attempts, reason, datetime.now(UTC))


def save_run(connection: sa.Connection, run: Run) -> None:
    upsert(connection, model_runs, [vars(run)])


def read_run(home: Home, run_id: str) -> Run | None:
    with home.ledger.read() as connection:
        row = connection.execute(sa.select(model_runs).where(model_runs.c.id == run_id)).mappings().first()
    return Run(**row) if row else None


def read_spend(home: Home, since: datetime | None = None) -> Spend:
    """Sums the home's calls to hosted backends, over all runs or the runs that started since a time."""
    runs = model_runs.c
    unpriced = sa.case((runs.cost_usd.is_(None), runs.calls), else_=0)
    columns = (runs.calls, runs.input_tokens, runs.output_tokens, runs.cost_usd, unpriced)
    query = sa.select(*(sa.func.coalesce(sa.func.sum(column), 0) for column in columns))
    query = query.where(runs.provider != "local", runs.started_at >= since if since else sa.true())
    with home.ledger.read() as connection:
        calls, tokens_in, tokens_out, cost, unknown = connection.execute(query).one()
    return Spend(int(calls), int(tokens_in), int(tokens_out), round(cost, 6), int(unknown))
