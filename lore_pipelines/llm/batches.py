"""Sends questions through a provider's batch API. A later run can collect an earlier run's batch."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Generic, Protocol, TypeVar, cast, runtime_checkable

from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from lore_pipelines.llm.answers import OpenBatch
from lore_pipelines.llm.backend import Connection, Fault, FaultKind, compute_cost
from lore_pipelines.llm.backends.faults import explain_stop
from lore_pipelines.llm.backends.hosted import (
    Completion,
    HostedBackend,
    HostedConnection,
    Prompt,
    estimate_tokens,
)
from lore_pipelines.llm.limits import Budget, choose_wait
from lore_pipelines.llm.pending import PendingInput, PendingWork
from lore_pipelines.llm.runs import Recorder
from lore_pipelines.llm.task import In, Out
from lore_pipelines.llm.unusable import ABOUT_THE_REQUEST, TRIAL_CALLS, order_as_sample, spread
from lore_pipelines.progress import track

T = TypeVar("T")

_MAX_REQUESTS = 10_000
_MAX_TOKENS = 40_000_000
"""Keeps a batch under the provider's limit of 256 MB, even after JSON escaping."""
_CLOCK_SKEW = timedelta(minutes=15)
_MAX_ATTEMPTS = 6
_NOT_SENT = (FaultKind.THROTTLED, FaultKind.UNREACHABLE)
_MAYBE_SENT = (FaultKind.SERVER, FaultKind.LOST)
_PASSING = (*_NOT_SENT, *_MAYBE_SENT)


@runtime_checkable
class BatchClient(Protocol):
    def submit_batch(self, prompts: Mapping[str, Prompt]) -> str | Fault: ...

    def find_batches(self, since: datetime, size: int) -> list[str] | Fault: ...

    def has_ended(self, batch_id: str) -> bool | Fault: ...

    def read_batch(self, batch_id: str) -> dict[str, Completion | Fault | None] | Fault:
        """Returns the results by request ID, with None for a cancelled or expired (unbilled) request.

        An archived batch has no results.
        """

    def adapt(self, fault: Fault) -> bool:
        """Changes the form of later requests if the fault is a refusal of the form, and says if it did."""


class Batches(Generic[In, Out]):
    def __init__(
        self,
        backend: HostedBackend[In, Out],
        client: BatchClient,
        work: PendingWork[In, Out],
        recorder: Recorder[In, Out],
    ) -> None:
        self._backend, self._client, self._work, self._recorder = backend, client, work, recorder
        self._info, self._store = backend.info, work.store
        self._service_faults: list[Fault] = []
        """Why the service did not get to some requests. Those were not billed, and stay pending."""
        self._has_adapted = False

    def ask(self, chosen: Sequence[PendingInput], budget: Budget | None, *, is_working: bool) -> None:
        """Sends the inputs and waits. A model that is not known to work gets small samples of them first."""
        held, left = self._recorder.held, list(chosen)
        is_sure = is_working or len(chosen) <= 2 * TRIAL_CALLS
        while True:
            part = order_as_sample(left)[:TRIAL_CALLS] if held.is_suspect and not is_sure else left
            self._send_and_wait(part, budget)
            self._raise_service_fault()
            sent = {pending.input_hash for pending in part}
            left = [pending for pending in left if pending.input_hash not in sent]
            if not left or self._recorder.run.stopped == "max_cost":
                return self._recorder.conclude()

    def _send_and_wait(self, part: Sequence[PendingInput], budget: Budget | None) -> None:
        while True:
            self._service_faults.clear()
            self._has_adapted = False
            unsent = {pending.input_hash for pending in self._work.list_unsent()}
            self._submit(self._work.load([each for each in part if each.input_hash in unsent]), budget)
            self.collect(wait=True)
            if budget:
                budget.spent, budget.reserved = self._recorder.run.cost_usd or 0, 0
            if not self._has_adapted:
                return

    def _raise_service_fault(self) -> None:
        """Raises the gravest. A server error among usable answers only leaves its item for the next run."""
        found = [
            fault
            for fault in self._service_faults
            if not (fault.kind in _MAYBE_SENT and self._recorder.held.is_model_proven)
        ]
        if found:
            raise explain_stop(min(found, key=lambda fault: fault.kind in _PASSING), self._info)

    def _submit(self, questions: Iterable[tuple[PendingInput, In]], budget: Budget | None) -> None:
        for group in self._group(questions, budget):
            requests = [(pending.input_hash, pending.partitions) for pending, _ in group]
            batch = OpenBatch(uuid.uuid4().hex, None, requests, datetime.now(UTC))
            prompts = {f"{batch.id}-{index}": prompt for index, (_, prompt) in enumerate(group)}
            # Saved before it is sent, so the batch can be found even if the run is killed while sending.
            self._store.save_batch(batch)
            sent = self._retry(partial(self._client.submit_batch, prompts), _NOT_SENT)
            if isinstance(sent, Fault):
                if sent.kind not in _MAYBE_SENT:
                    self._close(batch)
                raise explain_stop(sent, self._info)
            self._store.save_batch(replace(batch, remote_id=sent))

    def collect(self, *, wait: bool) -> None:
        """Stores the results of each open batch that has ended. With `wait`, polls until all have."""
        polling = Retrying(
            retry=retry_if_result(lambda is_done: wait and not is_done),
            wait=lambda state: choose_wait(max(self._info.retry_seconds, 1), (state.attempt_number - 1) // 2),
        )
        for batch in track(self._store.read_batches(), f"{self._work.stage.target}: waiting for batches"):
            polling(self._try_collecting, batch)
        if stop := self._recorder.held.find_stop():
            raise stop

    def _group(
        self, questions: Iterable[tuple[PendingInput, In]], budget: Budget | None
    ) -> Iterator[list[tuple[PendingInput, Prompt]]]:
        group, tokens = list[tuple[PendingInput, Prompt]](), 0
        for pending, question in questions:
            prompt = self._backend.build_prompt(question)
            at_most = estimate_tokens(prompt).at_most
            if budget and budget.reserve(compute_cost(at_most, self._info.price, batch=True) or 0) is None:
                self._recorder.run.stopped = "max_cost"
                break
            group.append((pending, prompt))
            tokens += at_most.input
            if len(group) == _MAX_REQUESTS or tokens > _MAX_TOKENS:
                yield group
                group, tokens = [], 0
        if group:
            yield group

    def _try_collecting(self, batch: OpenBatch) -> bool:
        """Stores the batch's results if it has ended. Returns False if it may still be running."""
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
        requested = [
            self._work.pending.get(input_hash) or PendingInput(input_hash, partitions, items=0)
            for input_hash, partitions in batch.requests
        ]
        self._work.mark_stale(requested)
        questions = {pending.input_hash: question for pending, question in self._work.load(requested)}
        outcomes = [
            (pending, self._backend.read_reply(result))
            for index, pending in enumerate(requested)
            if (result := results.get(f"{batch.id}-{index}"))
        ]
        faults = [outcome for _, outcome in outcomes if isinstance(outcome, Fault)]
        self._service_faults += [fault for fault in faults if fault.kind not in ABOUT_THE_REQUEST]
        is_form_refused = self._has_adapted = self._has_adapted or any(map(self._client.adapt, faults))
        for pending, outcome in sorted(spread(outcomes), key=lambda each: each[0].has_failed):
            kind = outcome.kind if isinstance(outcome, Fault) else None
            if kind not in (None, *ABOUT_THE_REQUEST) or (kind is FaultKind.REJECTED and is_form_refused):
                continue
            cost = self._recorder.charge(outcome, batch=True)
            if pending.input_hash in questions:
                self._recorder.record(pending, questions[pending.input_hash], outcome, cost)
            self._work.pending.pop(pending.input_hash, None)
        if not self._recorder.held.is_suspect:
            self._recorder.release_failures()
        self._close(batch)

    def _close(self, batch: OpenBatch) -> None:
        self._recorder.commit(also=partial(self._store.delete_batch, batch))

    def _fetch(self, request: Callable[[], T | Fault]) -> T | None:
        """Returns the response, or None if the provider lost the batch, whose items are asked again."""
        found = self._retry(request, _PASSING)
        if not isinstance(found, Fault):
            return found
        if found.kind is FaultKind.NOT_FOUND:
            return None
        raise explain_stop(found, self._info)

    def _retry(self, request: Callable[[], T | Fault], retried: tuple[FaultKind, ...]) -> T | Fault:
        retry_seconds = self._info.retry_seconds

        def is_retried(result: T | Fault) -> bool:
            if not isinstance(result, Fault):
                return False
            return result.kind in retried and (result.retry_after or 0) <= retry_seconds

        return Retrying(
            retry=retry_if_result(is_retried),
            stop=stop_after_attempt(_MAX_ATTEMPTS),
            wait=lambda state: max(
                _get_fault(state).retry_after or 0, choose_wait(retry_seconds, state.attempt_number - 1)
            ),
            retry_error_callback=_get_fault,
        )(request)


def _get_fault(state: RetryCallState) -> Fault:
    assert state.outcome
    return cast(Fault, state.outcome.result())


def open_batches(
    connection: Connection[In, Out], work: PendingWork[In, Out], recorder: Recorder[In, Out]
) -> Batches[In, Out] | None:
    """Returns the connection's batch API, or None if its provider has none."""
    if isinstance(connection, HostedConnection) and isinstance(connection.client, BatchClient):
        return Batches(connection.backend, connection.client, work, recorder)
    return None
