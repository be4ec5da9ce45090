"""The two limits on a hosted run: the user's budget and the service's throttling."""

import math
from dataclasses import dataclass

_MAX_PAUSES = 7
_DEFAULT_RETRY_SECONDS = 60


def choose_wait(retry_seconds: float, earlier_waits: int) -> float:
    """Returns a backoff of 1, 2, 4 and so on up to 30 seconds, scaled by `retry_seconds` / 60."""
    return min(2.0 ** min(earlier_waits, 5), 30) * retry_seconds / _DEFAULT_RETRY_SECONDS


@dataclass
class Budget:
    """A spending limit. A call may start only if the worst-case cost of all calls in flight fits it."""

    limit: float
    spent: float = 0
    reserved: float = 0
    highest_cost: float = 0
    """The cost of the most expensive call so far, in case a service counts more tokens than estimated."""

    def reserve(self, at_most: float) -> float | None:
        """Reserves a call's worst-case cost and returns the amount, or None if it does not fit."""
        amount = max(at_most, self.highest_cost)
        if self.spent + self.reserved + amount > self.limit:
            return None
        self.reserved += amount
        return amount

    def settle(self, reserved: float, cost: float) -> None:
        self.reserved -= reserved
        self.spent += cost
        self.highest_cost = max(self.highest_cost, cost)


class Throttle:
    """Adapts concurrency: throttling halves it and pauses all calls, and each answer raises it a little."""

    def __init__(self, concurrency: int, retry_seconds: float) -> None:
        self._max_concurrency, self._retry_seconds = concurrency, retry_seconds
        self._concurrency = float(concurrency)
        self._slowed_at = self._throttled_since = -math.inf
        self._pauses = 0
        self.paused_until = -math.inf

    @property
    def concurrency(self) -> int:
        return int(self._concurrency)

    def speed_up(self) -> None:
        self._concurrency = min(self._max_concurrency, self._concurrency + 1 / self._concurrency)
        self._pauses = 0

    def slow_down(self, started_at: float, now: float, retry_after: float | None) -> bool:
        """Handles a throttled call. Returns False if throttling has lasted, or will last, too long."""
        if (retry_after or 0) > self._retry_seconds:
            return False
        self.paused_until = max(self.paused_until, now + (retry_after or 0))
        # A call that started before the last slowdown does not show whether the slowdown was enough.
        if started_at < self._slowed_at:
            return True
        if not self._pauses:
            self._throttled_since = now
        if self._pauses >= _MAX_PAUSES or now - self._throttled_since >= self._retry_seconds:
            return False
        wait = choose_wait(self._retry_seconds, self._pauses)
        self.paused_until = max(self.paused_until, now + (wait if retry_after is None else wait / 4))
        self._concurrency, self._slowed_at = max(1, self._concurrency / 2), now
        self._pauses += 1
        return True
