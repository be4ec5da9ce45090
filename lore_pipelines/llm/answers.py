"""Reads and writes the answers, failures and open batches that the ledger holds for a task."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic

import sqlalchemy as sa
from pydantic import ValidationError

from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.standings import is_local
from lore_pipelines.llm.tables import answered_items, model_answers, model_batches, model_failures
from lore_pipelines.llm.task import In, Item, Out, Task
from lore_pipelines.storage.ledger.database import Ledger, upsert

MAX_ATTEMPTS = 3
_KEYS_IN_A_QUERY = 5000
NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class NewAnswer:
    input_hash: str
    answer: str
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    answered_at: datetime


@dataclass(frozen=True)
class FailedInput:
    input_hash: str
    attempts: int
    reason: str
    failed_at: datetime

    @property
    def is_set_aside(self) -> bool:
        return self.attempts >= MAX_ATTEMPTS


Failures = Mapping[str, FailedInput]
"""The failures on one input, by model ID."""


def list_set_aside(failures: Failures) -> tuple[str, ...]:
    """Returns the models that have set the input aside."""
    return tuple(sorted(model_id for model_id, failure in failures.items() if failure.is_set_aside))


@dataclass(frozen=True)
class OpenBatch:
    id: str
    remote_id: str | None
    requests: Sequence[tuple[str, list[str]]]
    """For each request in order, the input's hash and the partitions that contain the input."""
    submitted_at: datetime


@dataclass(frozen=True)
class StoredAnswer(Generic[Out]):
    answer: Answer[Out]
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


def read_last_model(ledger: Ledger, task: str) -> str | None:
    """Returns the ID of the model that gave the task's latest answer."""
    query = sa.select(model_answers.c.model_id).filter_by(task=task).order_by(sa.desc("answered_at"))
    with ledger.read() as connection:
        model_id: str | None = connection.scalar(query.limit(1))
    return model_id


class AnswerStore(Generic[In, Out]):
    """One task's stored answers. A model's *own* answers are those it gave to this version of the task.

    Of all the answers to an input, the one *in use* is the one that was last stored or chosen.
    """

    def __init__(self, ledger: Ledger, task: Task[In, Out], model_id: str) -> None:
        self.ledger, self.task, self.model_id = ledger, task, model_id
        self._key = {"task": task.name, "task_version": task.version, "model_id": model_id}

    def read_answer_times(self, hashes: Collection[str]) -> dict[str, datetime]:
        """Returns when each input was answered, for the inputs that have an own answer."""
        query = sa.select(*model_answers.c["input_hash", "answered_at"]).filter_by(**self._key)
        rows = self._select_by_keys(query, model_answers.c.input_hash, hashes)
        return {row.input_hash: row.answered_at for row in rows}

    def has_own_answer(self) -> bool:
        with self.ledger.read() as connection:
            query = sa.select(model_answers.c.input_hash).filter_by(**self._key).limit(1)
            return connection.scalar(query) is not None

    def read_failures(self) -> dict[str, FailedInput]:
        """Returns this model's failures by input hash."""
        failures = self.read_all_failures().items()
        return {key: by_model[self.model_id] for key, by_model in failures if self.model_id in by_model}

    def read_all_failures(self) -> dict[str, dict[str, FailedInput]]:
        """Returns every model's failures by input hash and model ID."""
        columns = model_failures.c["model_id", "input_hash", "attempts", "reason", "failed_at"]
        query = sa.select(*columns).filter_by(task=self.task.name, task_version=self.task.version)
        found: dict[str, dict[str, FailedInput]] = {}
        with self.ledger.read() as connection:
            for row in connection.execute(query.where(model_failures.c.attempts > 0)):
                found.setdefault(row.input_hash, {})[row.model_id] = FailedInput(*row[1:])
        return found

    def read_doubted(self) -> dict[str, datetime]:
        """Returns when each input failed that has done so only in runs that were stopped for the model."""
        query = sa.select(*model_failures.c["input_hash", "failed_at"]).filter_by(**self._key, attempts=0)
        with self.ledger.read() as connection:
            return {row.input_hash: row.failed_at for row in connection.execute(query)}

    def is_current(self, item: Item[In], answer: Answer[Out]) -> bool:
        """Returns False if the task, or the local solver that answered, has changed since the answer."""
        is_retrained = is_local(answer.model_id) and answer.answered_at < (item.retrained_at or NEVER)
        return answer.task_version == self.task.version and not is_retrained

    def read_best(self, items: Sequence[Item[In]]) -> dict[str, StoredAnswer[Out]]:
        """Returns the answer in use by item ID, or else the item's answer from before it was edited.

        It also records which input each item was last answered for.
        """
        earlier = self._read_last_answered(items)
        by_hash = self.read_in_use({*earlier.values(), *(item.input_hash for item in items)})
        best = {
            item.id: found
            for item in items
            if (found := by_hash.get(item.input_hash) or by_hash.get(earlier.get(item.id, "")))
        }
        changed = [
            {"task": self.task.name, "item_id": item.id, "input_hash": item.input_hash}
            for item in items
            if item.input_hash in by_hash and earlier.get(item.id) != item.input_hash
        ]
        if changed:
            with self.ledger.write() as connection:
                upsert(connection, answered_items, changed)
        return best

    def has_tried_any(self, items: Sequence[Item[In]]) -> bool:
        """Returns whether any model has answered one of the items, or this model failed on one."""
        hashes = {item.input_hash for item in items}
        query = sa.select(model_answers.c.input_hash).where(model_answers.c.task == self.task.name)
        answered = self._select_by_keys(query, model_answers.c.input_hash, hashes)
        return bool(list(answered) or self._read_last_answered(items) or hashes & self.read_failures().keys())

    def save(
        self, connection: sa.Connection, answers: Sequence[NewAnswer], failures: Sequence[FailedInput]
    ) -> None:
        rows = [{**self._key, **vars(answer), "chosen_at": answer.answered_at} for answer in answers]
        upsert(connection, model_answers, rows)
        upsert(connection, model_failures, [{**self._key, **vars(failure)} for failure in failures])

    def choose_own(self, hashes: Collection[str]) -> None:
        """Puts this model's stored answers to the inputs back in use."""
        query = sa.update(model_answers).filter_by(**self._key, input_hash=sa.bindparam("key"))
        with self.ledger.write() as connection:
            connection.execute(query.values(chosen_at=datetime.now(UTC)), [{"key": key} for key in hashes])

    def delete_failures(self, connection: sa.Connection, hashes: Collection[str]) -> None:
        for input_hash in hashes:
            connection.execute(sa.delete(model_failures).filter_by(**self._key, input_hash=input_hash))

    def read_batches(self) -> list[OpenBatch]:
        query = sa.select(*model_batches.c["id", "remote_id", "requests", "submitted_at"])
        with self.ledger.read() as connection:
            return [OpenBatch(*row) for row in connection.execute(query.filter_by(**self._key))]

    def save_batch(self, batch: OpenBatch) -> None:
        with self.ledger.write() as connection:
            upsert(connection, model_batches, [{**self._key, **vars(batch)}])

    def delete_batch(self, batch: OpenBatch, connection: sa.Connection) -> None:
        connection.execute(sa.delete(model_batches).where(model_batches.c.id == batch.id))

    def _read_last_answered(self, items: Sequence[Item[In]]) -> Mapping[str, str]:
        query = sa.select(answered_items).where(answered_items.c.task == self.task.name)
        rows = self._select_by_keys(query, answered_items.c.item_id, [item.id for item in items])
        return {row.item_id: row.input_hash for row in rows}

    def read_in_use(self, hashes: Collection[str]) -> dict[str, StoredAnswer[Out]]:
        return self._read_answers(hashes, {"task": self.task.name})

    def read_own(self, hashes: Collection[str]) -> dict[str, StoredAnswer[Out]]:
        return self._read_answers(hashes, self._key)

    def _read_answers(
        self, hashes: Collection[str], key: Mapping[str, object]
    ) -> dict[str, StoredAnswer[Out]]:
        """Returns each input's last chosen answer that still fits the answer type."""

        def rank(row: sa.Row[Any]) -> tuple[datetime, bool, datetime]:
            # Release 0.1.0 recorded no choice. Among its answers, a paid one goes first.
            return row.chosen_at or NEVER, not is_local(row.model_id), row.answered_at

        query = sa.select(model_answers).filter_by(**key)
        found: dict[str, StoredAnswer[Out]] = {}
        rows = self._select_by_keys(query, model_answers.c.input_hash, hashes)
        for row in sorted(rows, key=rank, reverse=True):
            if row.input_hash in found:
                continue
            # An answer to another version of the task may have another shape.
            with suppress(ValidationError):
                value = self.task.answer_type.model_validate_json(row.answer)
                answer = Answer(value, row.input_hash, row.task_version, row.model_id, row.answered_at)
                found[row.input_hash] = StoredAnswer(
                    answer, row.input_tokens, row.output_tokens, row.cost_usd
                )
        return found

    def _select_by_keys(
        self, query: sa.Select[Any], column: sa.ColumnElement[str], keys: Collection[str]
    ) -> Iterator[sa.Row[Any]]:
        listed = list(keys)
        with self.ledger.read() as connection:
            for start in range(0, len(listed), _KEYS_IN_A_QUERY):
                some_keys = listed[start : start + _KEYS_IN_A_QUERY]
                yield from connection.execute(query.where(column.in_(some_keys))).all()
