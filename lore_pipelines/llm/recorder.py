"""Verifies the outcome of each call, and commits it to the ledger together with its cost."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Generic

import sqlalchemy as sa

from lore_pipelines.llm.answers import AnswerStore, FailedInput, NewAnswer
from lore_pipelines.llm.backend import BackendInfo, Fault, Reply
from lore_pipelines.llm.costs import compute_cost
from lore_pipelines.llm.pending import PendingInput
from lore_pipelines.llm.runs import Run, save_run
from lore_pipelines.llm.task import In, InvalidAnswerError, Out
from lore_pipelines.text.sentences import shorten

_REASON_LENGTH = 300


class Recorder(Generic[In, Out]):
    def __init__(self, store: AnswerStore[In, Out], info: BackendInfo, run: Run) -> None:
        self.store, self._info, self.run = store, info, run
        self._answers: list[NewAnswer] = []
        self._failures: list[FailedInput] = []
        self._recovered: list[str] = []
        self._recorded: list[PendingInput] = []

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
        self._recorded.append(pending)
        if isinstance(outcome, Fault):
            self._fail(pending, outcome.reason)
            return
        task, items, usage = self.store.task, pending.items, outcome.usage
        try:
            value = task.verify(question, outcome.value)
            text = value.model_dump_json()
        except (InvalidAnswerError, ValueError, LookupError) as error:
            self._fail(pending, str(error))
            return
        now = datetime.now(UTC)
        self._answers.append(NewAnswer(pending.input_hash, text, usage.input, usage.output, cost, now))
        if pending.attempts:
            self._recovered.append(pending.input_hash)
        self.run.enriched += items
        if task.label and items:
            label = str(task.label(value))
            self.run.results[label] = self.run.results.get(label, 0) + items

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

    def _fail(self, pending: PendingInput, reason: str) -> None:
        reason = shorten(reason.encode(errors="replace").decode(), _REASON_LENGTH)
        self._failures.append(
            FailedInput(pending.input_hash, pending.attempts + 1, reason, datetime.now(UTC))
        )
        self.run.errors += pending.items
