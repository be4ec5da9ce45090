"""Makes a hosted backend's calls concurrently.

Worker threads only make the calls. Retries and the budget are handled on the calling thread. A retry goes
back into a queue instead of sleeping, because it must obey the same throttle and budget as every new call.
"""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from lore_pipelines.llm.backend import Backend, Connection, Fault, FaultKind, Reply, compute_cost
from lore_pipelines.llm.backends.faults import explain_stop
from lore_pipelines.llm.limits import Budget, Throttle, choose_wait
from lore_pipelines.llm.pending import PendingInput
from lore_pipelines.llm.runs import Recorder
from lore_pipelines.llm.task import In, Out

_MAX_ATTEMPTS = 4
_TRANSIENT = (FaultKind.SERVER, FaultKind.LOST, FaultKind.UNREACHABLE)
_TICK_SECONDS = 0.1
_GRACE_SECONDS = 3
"""How long a run that is stopping waits for calls in flight, which are billed anyway."""


@dataclass(eq=False)
class _Call(Generic[In]):
    pending: PendingInput
    question: In
    errors: int = 0
    throttles: int = 0
    not_before: float = 0
    started_at: float = 0
    reserved: float = 0


class Dispatcher(Generic[In, Out]):
    def __init__(
        self,
        backend: Backend[In, Out],
        connection: Connection[In, Out],
        recorder: Recorder[In, Out],
        budget: Budget | None,
        total: int,
    ) -> None:
        self._backend, self._connection, self._recorder, self._budget = backend, connection, recorder, budget
        self._info = backend.info
        self._throttle = Throttle(self._info.concurrency, self._info.retry_seconds)
        self._outcomes = queue.SimpleQueue[tuple[_Call[In], Reply[Out] | Fault | Exception]]()
        self._waiting: list[_Call[In]] = []
        self._in_flight = 0
        self._stop: Exception | None = None
        self._has_answered = False
        # When this many items fail in a row, the cause is the service and not the items.
        self._max_failures = min(max(total, 3), 8)
        self._server_failures: list[tuple[_Call[In], Fault]] = []

    def ask(
        self, questions: Iterator[tuple[PendingInput, In]], when_idle: Callable[[], None]
    ) -> Generator[PendingInput, None, None]:
        """Yields each input once its outcome is committed. Calls `when_idle` while no answer arrives."""
        try:
            while self._start_calls(questions):
                arrived = self._handle_outcomes()
                # New calls start before the commit, so that they run while the disk is written.
                self._start_calls(questions)
                if arrived:
                    yield from self._recorder.commit()
                else:
                    when_idle()
        finally:
            deadline = time.monotonic() + _GRACE_SECONDS
            while self._in_flight and time.monotonic() < deadline:
                self._handle_outcomes()
        if self._stop:
            raise self._stop
        self._record_server_failures()
        self._recorder.conclude()

    def _start_calls(self, questions: Iterator[tuple[PendingInput, In]]) -> bool:
        """Starts as many calls as the limits allow. Returns False when the run is over."""
        while not self._stop and self._in_flight < self._get_concurrency():
            now = time.monotonic()
            if now < self._throttle.paused_until:
                return True
            call = self._choose_call(questions, now)
            if call is None:
                return bool(self._in_flight or self._waiting)
            if not self._reserve_budget(call):
                self._waiting.append(call)
                if not self._in_flight:
                    self._recorder.run.stopped = "max_cost"
                return bool(self._in_flight)
            call.started_at = now
            # A daemon thread, so that a call that hangs cannot keep the process from exiting.
            threading.Thread(target=self._call, args=(call,), daemon=True).start()
            self._in_flight += 1
        return not self._stop

    def _get_concurrency(self) -> int:
        # Under a budget the first call runs alone, to learn what the service charges for a call.
        if self._budget and not self._has_answered:
            return 1
        trials_left = self._recorder.held.trials_left
        return min(self._throttle.concurrency, trials_left or self._throttle.concurrency)

    def _choose_call(self, questions: Iterator[tuple[PendingInput, In]], now: float) -> _Call[In] | None:
        if due := next((call for call in self._waiting if call.not_before <= now), None):
            self._waiting.remove(due)
            return due
        # A call that awaits a retry keeps its slot. Otherwise an outage would fail a call for every item.
        if self._in_flight + sum(1 for call in self._waiting if call.errors) >= self._throttle.concurrency:
            return None
        return next((_Call(pending, question) for pending, question in questions), None)

    def _reserve_budget(self, call: _Call[In]) -> bool:
        if self._budget is None:
            return True
        at_most = compute_cost(self._backend.estimate(call.question).at_most, self._info.price)
        reserved = self._budget.reserve(at_most or 0)
        call.reserved = reserved or 0
        return reserved is not None

    def _call(self, call: _Call[In]) -> None:
        try:
            self._outcomes.put((call, self._connection.ask(call.question)))
        except Exception as error:
            self._outcomes.put((call, error))

    def _handle_outcomes(self) -> bool:
        """Waits briefly for calls to finish and handles them. Returns False if none finished."""
        arrived = False
        with suppress(queue.Empty):
            while True:
                call, outcome = self._outcomes.get(block=not arrived, timeout=self._choose_timeout())
                self._in_flight -= 1
                arrived = True
                if isinstance(outcome, Exception):
                    self._stop = self._stop or outcome
                else:
                    self._handle_outcome(call, outcome)
                    self._stop = self._stop or self._recorder.held.find_stop()
        return arrived

    def _choose_timeout(self) -> float:
        now = time.monotonic()
        times = (self._throttle.paused_until, *(call.not_before for call in self._waiting))
        return min([_TICK_SECONDS, *(due - now for due in times if due > now)])

    def _handle_outcome(self, call: _Call[In], outcome: Reply[Out] | Fault) -> None:
        cost = self._recorder.charge(outcome)
        if self._budget:
            may_be_billed = isinstance(outcome, Fault) and outcome.kind is FaultKind.LOST
            self._budget.settle(call.reserved, call.reserved if may_be_billed else cost or 0)
        if isinstance(outcome, Fault) and outcome.kind is not FaultKind.INVALID:
            if not self._recover(call, outcome):
                self._stop = self._stop or explain_stop(outcome, self._info)
            return
        self._has_answered = self._has_answered or outcome.usage.input > 0
        self._throttle.speed_up()
        self._record_server_failures()
        self._recorder.record(call.pending, call.question, outcome, cost)

    def _recover(self, call: _Call[In], fault: Fault) -> bool:
        """Schedules a retry or fails the item. Returns False if the run must stop."""
        now, retry_seconds = time.monotonic(), self._info.retry_seconds
        if fault.kind is FaultKind.THROTTLED:
            call.not_before = now + choose_wait(retry_seconds, call.throttles) / 2
            call.throttles += 1
            self._waiting.append(call)
            return self._throttle.slow_down(call.started_at, now, fault.retry_after)
        if fault.kind in _TRANSIENT and call.errors + 1 < _MAX_ATTEMPTS:
            requested_wait = min(fault.retry_after or 0, retry_seconds)
            call.not_before = now + max(choose_wait(retry_seconds, call.errors) / 2, requested_wait)
            call.errors += 1
            self._waiting.append(call)
            return True
        if fault.kind in (FaultKind.SERVER, FaultKind.LOST):
            self._server_failures.append((call, fault))
            held = self._recorder.held
            held.note_trouble()
            return (
                sum(held.is_sampled(each.pending) for each, _ in self._server_failures) < self._max_failures
            )
        if fault.kind is FaultKind.REJECTED:
            self._recorder.record(call.pending, call.question, fault, 0)
            return True
        return False

    def _record_server_failures(self) -> None:
        """Records the server errors as final. Call it only once an outage is ruled out."""
        for call, fault in self._server_failures:
            self._recorder.record(call.pending, call.question, fault, 0)
        self._server_failures.clear()
