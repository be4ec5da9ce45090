"""Asking through a provider's batches, each of which outlives the run that sent it."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Generic, Protocol, TypeVar, cast, runtime_checkable

from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from lore_pipelines.llm.answers import OpenBatch
from lore_pipelines.llm.backend import Connection, Fault, FaultKind
from lore_pipelines.llm.backends.hosted import HostedBackend, HostedConnection
from lore_pipelines.llm.backends.prompt import Completion, Prompt, estimate_tokens
from lore_pipelines.llm.costs import compute_cost
from lore_pipelines.llm.limits import Budget, choose_wait
from lore_pipelines.llm.pending import Pending, Survey
from lore_pipelines.llm.recorder import Recorder
from lore_pipelines.llm.stop_errors import explain_stop
from lore_pipelines.llm.task import In, Out
from lore_pipelines.progress import track

T = TypeVar("T")

_MOST_REQUESTS = 10_000
_MOST_TOKENS = 40_000_000
"""With JSON's escapes, still under the 256 MB that a batch may have."""
_CLOCK_SKEW = timedelta(minutes=15)
_TRIES = 6
_NOT_SENT = (FaultKind.THROTTLED, FaultKind.UNREACHABLE)
_MAYBE_SENT = (FaultKind.SERVER, FaultKind.LOST)


@runtime_checkable
class BatchClient(Protocol):
    def submit_batch(self, prompts: Mapping[str, Prompt]) -> str | Fault: ...

    def find_batches(self, since: datetime, size: int) -> list[str] | Fault: ...

    def has_ended(self, batch_id: str) -> bool | Fault: ...

    def read_batch(self, batch_id: str) -> dict[str, Completion | Fault | None] | Fault:
        """By request. None if it was cancelled or expired, and so not billed."""


class Batches(Generic[In, Out]):
    def __init__(
        self,
        backend: HostedBackend[In, Out],
        client: BatchClient,
        survey: Survey[In, Out],
        recorder: Recorder[In, Out],
    ) -> None:
        self._backend, self._client, self._survey, self._recorder = backend, client, survey, recorder
        self._terms, self._store = backend.terms, survey.store

    def submit(self, questions: Iterable[tuple[Pending, In]], budget: Budget | None) -> None:
        for group in self._group(questions, budget):
            requests = [(pending.input_hash, pending.partitions) for pending, _ in group]
            batch = OpenBatch(uuid.uuid4().hex, None, requests, datetime.now(UTC))
            prompts = {f"{batch.id}-{place}": prompt for place, (_, prompt) in enumerate(group)}
            # Noted first, so that a run killed before the provider's receipt can still find its batch.
            self._store.save_batch(batch)
            sent = self._persist(partial(self._client.submit_batch, prompts), _NOT_SENT)
            if isinstance(sent, Fault):
                if sent.kind not in _MAYBE_SENT:
                    self._close(batch)
                raise explain_stop(sent, self._terms)
            self._store.save_batch(replace(batch, remote_id=sent))

    def collect(self, *, wait: bool) -> None:
        """Takes in the results of each open batch that has ended."""
        polling = Retrying(
            retry=retry_if_result(lambda is_done: wait and not is_done),
            wait=lambda state: choose_wait(
                max(self._terms.retry_seconds, 1), (state.attempt_number - 1) // 2
            ),
        )
        for batch in track(self._store.read_batches(), f"{self._survey.stage.target}: waiting for batches"):
            polling(self._try_collecting, batch)

    def _group(
        self, questions: Iterable[tuple[Pending, In]], budget: Budget | None
    ) -> Iterator[list[tuple[Pending, Prompt]]]:
        group, tokens = list[tuple[Pending, Prompt]](), 0
        for pending, question in questions:
            prompt = self._backend.write_prompt(question)
            at_most = estimate_tokens(prompt).at_most
            if budget and budget.hold(compute_cost(at_most, self._terms.price, batch=True) or 0) is None:
                self._recorder.run.stopped = "max_cost"
                break
            group.append((pending, prompt))
            tokens += at_most.input
            if len(group) == _MOST_REQUESTS or tokens > _MOST_TOKENS:
                yield group
                group, tokens = [], 0
        if group:
            yield group

    def _try_collecting(self, batch: OpenBatch) -> bool:
        """False while it is, or may be, still under way."""
        find = partial(self._client.find_batches, batch.submitted_at - _CLOCK_SKEW, len(batch.requests))
        is_under_way = False
        for remote_id in [batch.remote_id] if batch.remote_id else self._fetch(find) or []:
            if self._fetch(partial(self._client.has_ended, remote_id)) is False:
                is_under_way = True
                continue
            results = self._fetch(partial(self._client.read_batch, remote_id))
            if results and any(name.startswith(batch.id) for name in results):
                self._record(batch, results)
                return True
        if not is_under_way:
            self._close(batch)
        return not is_under_way

    def _record(self, batch: OpenBatch, results: Mapping[str, Completion | Fault | None]) -> None:
        # A request may be outside this run's scope, or about an item that has changed since.
        wanted = [
            self._survey.pending.get(input_hash) or Pending(input_hash, partitions, items=0)
            for input_hash, partitions in batch.requests
        ]
        self._survey.mark_stale(wanted)
        questions = {pending.input_hash: question for pending, question in self._survey.load(wanted)}
        for place, pending in enumerate(wanted):
            if result := results.get(f"{batch.id}-{place}"):
                outcome = self._backend.read_reply(result)
                cost = self._recorder.charge(outcome, batch=True)
                if pending.input_hash in questions:
                    self._recorder.record(pending, questions[pending.input_hash], outcome, cost)
                self._survey.pending.pop(pending.input_hash, None)
        self._close(batch)

    def _close(self, batch: OpenBatch) -> None:
        self._recorder.commit(also=partial(self._store.delete_batch, batch))

    def _fetch(self, request: Callable[[], T | Fault]) -> T | None:
        """None if the provider has forgotten the batch. Its items are then simply asked again."""
        found = self._persist(request, (*_NOT_SENT, *_MAYBE_SENT))
        if not isinstance(found, Fault):
            return found
        if found.kind is FaultKind.NOT_FOUND:
            return None
        raise explain_stop(found, self._terms)

    def _persist(self, request: Callable[[], T | Fault], retried: tuple[FaultKind, ...]) -> T | Fault:
        patience = self._terms.retry_seconds

        def is_retried(result: T | Fault) -> bool:
            return (
                isinstance(result, Fault) and result.kind in retried and (result.retry_after or 0) <= patience
            )

        return Retrying(
            retry=retry_if_result(is_retried),
            stop=stop_after_attempt(_TRIES),
            wait=lambda state: max(
                _get_fault(state).retry_after or 0, choose_wait(patience, state.attempt_number - 1)
            ),
            retry_error_callback=_get_fault,
        )(request)


def _get_fault(state: RetryCallState) -> Fault:
    assert state.outcome
    return cast(Fault, state.outcome.result())


def open_batches(
    connection: Connection[In, Out], survey: Survey[In, Out], recorder: Recorder[In, Out]
) -> Batches[In, Out] | None:
    """None if the provider has no batches."""
    if isinstance(connection, HostedConnection) and isinstance(connection.client, BatchClient):
        return Batches(connection.backend, connection.client, survey, recorder)
    return None
