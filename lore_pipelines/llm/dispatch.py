"""Keeps a hosted backend's calls in flight. Threads only call; every decision is made on the caller's."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from lore_pipelines.llm.backend import Backend, Connection, Fault, FaultKind, Reply
from lore_pipelines.llm.costs import compute_cost
from lore_pipelines.llm.limits import Budget, Pace, choose_wait
from lore_pipelines.llm.pending import Pending
from lore_pipelines.llm.recorder import Recorder
from lore_pipelines.llm.stop_errors import explain_stop
from lore_pipelines.llm.task import In, Out

_TRIES = 4
_TRANSIENT = (FaultKind.SERVER, FaultKind.LOST, FaultKind.UNREACHABLE)
_TICK_SECONDS = 0.1
_GRACE_SECONDS = 3
"""How long a run that must stop waits for calls that are already paid for."""


@dataclass(eq=False)
class _Call(Generic[In]):
    pending: Pending
    question: In
    errors: int = 0
    throttles: int = 0
    not_before: float = 0
    started_at: float = 0
    held: float = 0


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
        self._terms = backend.terms
        self._pace = Pace(self._terms.concurrency, self._terms.retry_seconds)
        self._outcomes: queue.SimpleQueue[tuple[_Call[In], Reply[Out] | Fault | Exception]] = (
            queue.SimpleQueue()
        )
        self._waiting: list[_Call[In]] = []
        self._flying = 0
        self._stop: Exception | None = None
        self._has_answered = False
        # So many items failing in a row are the service's fault or the settings', not their own.
        self._too_many = min(max(total, 3), 8)
        self._rejected = 0
        self._unserved: list[tuple[_Call[In], Fault]] = []

    def ask(
        self, questions: Iterator[tuple[Pending, In]], when_idle: Callable[[], None]
    ) -> Generator[Pending, None, None]:
        """Yields each input once its outcome is committed. Other work gets the moments between answers."""
        try:
            while self._start_calls(questions):
                arrived = self._take_outcomes()
                # Before the commit, so that no slot stands empty while the disk is written.
                self._start_calls(questions)
                if arrived:
                    yield from self._recorder.commit()
                else:
                    when_idle()
        finally:
            deadline = time.monotonic() + _GRACE_SECONDS
            while self._flying and time.monotonic() < deadline:
                self._take_outcomes()
        if self._stop:
            raise self._stop
        self._blame_unserved()

    def _start_calls(self, questions: Iterator[tuple[Pending, In]]) -> bool:
        """False when nothing more will happen."""
        while not self._stop and self._flying < self._get_width():
            now = time.monotonic()
            if now < self._pace.paused_until:
                return True
            call = self._choose_call(questions, now)
            if call is None:
                return bool(self._flying or self._waiting)
            if not self._hold(call):
                self._waiting.append(call)
                if not self._flying:
                    self._recorder.run.stopped = "max_cost"
                return bool(self._flying)
            call.started_at = now
            # A daemon, so that a call that hangs cannot keep the process from ending.
            threading.Thread(target=self._call, args=(call,), daemon=True).start()
            self._flying += 1
        return not self._stop

    def _get_width(self) -> int:
        # Under a budget the first call goes alone, to show what this service charges for one.
        return 1 if self._budget and not self._has_answered else self._pace.width

    def _choose_call(self, questions: Iterator[tuple[Pending, In]], now: float) -> _Call[In] | None:
        if due := next((call for call in self._waiting if call.not_before <= now), None):
            self._waiting.remove(due)
            return due
        # A failed call keeps its slot while it waits, or an outage would be tried on every item.
        if self._flying + sum(1 for call in self._waiting if call.errors) >= self._pace.width:
            return None
        return next((_Call(pending, question) for pending, question in questions), None)

    def _hold(self, call: _Call[In]) -> bool:
        if self._budget is None:
            return True
        at_most = compute_cost(self._backend.estimate(call.question).at_most, self._terms.price)
        held = self._budget.hold(at_most or 0)
        call.held = held or 0
        return held is not None

    def _call(self, call: _Call[In]) -> None:
        try:
            self._outcomes.put((call, self._connection.ask(call.question)))
        except Exception as error:
            self._outcomes.put((call, error))

    def _take_outcomes(self) -> bool:
        """Waits a moment for the first. False if none came."""
        arrived = False
        with suppress(queue.Empty):
            while True:
                call, outcome = self._outcomes.get(block=not arrived, timeout=self._choose_timeout())
                self._flying -= 1
                arrived = True
                if isinstance(outcome, Exception):
                    self._stop = self._stop or outcome
                else:
                    self._take(call, outcome)
        return arrived

    def _choose_timeout(self) -> float:
        now = time.monotonic()
        moments = (self._pace.paused_until, *(call.not_before for call in self._waiting))
        return min([_TICK_SECONDS, *(moment - now for moment in moments if moment > now)])

    def _take(self, call: _Call[In], outcome: Reply[Out] | Fault) -> None:
        cost = self._recorder.charge(outcome)
        if self._budget:
            may_be_billed = isinstance(outcome, Fault) and outcome.kind is FaultKind.LOST
            self._budget.settle(call.held, call.held if may_be_billed else cost or 0)
        if isinstance(outcome, Fault) and outcome.kind is not FaultKind.INVALID:
            if not self._recover(call, outcome):
                self._stop = self._stop or explain_stop(outcome, self._terms)
            return
        self._has_answered = self._has_answered or outcome.usage.input > 0
        self._pace.speed_up()
        self._blame_unserved()
        self._recorder.record(call.pending, call.question, outcome, cost)

    def _recover(self, call: _Call[In], fault: Fault) -> bool:
        """Arranges a retry or fails the item. False if the run cannot go on."""
        now, patience = time.monotonic(), self._terms.retry_seconds
        if fault.kind is FaultKind.THROTTLED:
            call.not_before = now + choose_wait(patience, call.throttles) / 2
            call.throttles += 1
            self._waiting.append(call)
            return self._pace.slow_down(call.started_at, now, fault.retry_after)
        if fault.kind in _TRANSIENT and call.errors + 1 < _TRIES:
            wait = max(choose_wait(patience, call.errors) / 2, min(fault.retry_after or 0, patience))
            call.not_before = now + wait
            call.errors += 1
            self._waiting.append(call)
            return True
        if fault.kind in (FaultKind.SERVER, FaultKind.LOST):
            self._unserved.append((call, fault))
            return len(self._unserved) < self._too_many
        if fault.kind is FaultKind.REJECTED:
            self._recorder.record(call.pending, call.question, fault, 0)
            self._rejected += not call.pending.attempts
            return self._has_answered or self._rejected < self._too_many
        return False

    def _blame_unserved(self) -> None:
        """Only once it is clear that there is no outage, which must not set items aside."""
        for call, fault in self._unserved:
            self._recorder.record(call.pending, call.question, fault, 0)
        self._unserved.clear()
