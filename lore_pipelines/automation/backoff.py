"""A sensor's saved state, and the delays between its retries. Times are seconds since the epoch."""

import math
from collections.abc import Mapping

from pydantic import BaseModel

RETRY_SECONDS = 60
MAX_RETRIES = 5
MAX_WAIT_SECONDS = 600


def compute_backoff(base: float, failures: int) -> float:
    """Returns the seconds to wait, which triple with each failure and are infinite at the retry limit.

    Past that limit, only a changed input or the nightly sweep starts another run.
    """
    return base * 3.0**failures if failures < MAX_RETRIES else math.inf


class Attempt(BaseModel):
    """The latest run that a sensor requested for one partition."""

    mark: str | None
    """A fingerprint of the partition's inputs. Another run with the same fingerprint is a retry."""
    at: float
    retries: int = 0


class SensorState(BaseModel):
    """The state that a sensor keeps between ticks. Dagster stores it as the sensor's cursor, in JSON."""

    attempts: dict[str, dict[str, Attempt]] = {}
    """The latest attempt by stage and partition, kept for as long as the partition stays stale."""
    polled_at: dict[str, float] = {}
    """When each remote source was last polled."""
    waiting_since: dict[str, float] = {}
    """When each stage began to wait for the stages upstream of it."""
    rest_until: float = 0
    seen: str = ""
    """A hash of what the sensor saw on its last tick, from which it tells whether anything has changed."""

    def select_due(self, stage: str, stale: Mapping[str, str | None], now: float) -> list[str]:
        """Returns the stale partitions that are new or due for a retry, and records an attempt for each.

        `stale` maps each partition to the fingerprint of its inputs.
        """
        earlier, attempts, due = self.attempts.pop(stage, {}), {}, []
        for partition, mark in stale.items():
            last = earlier.get(partition)
            if last is None or last.mark != mark:
                attempts[partition] = Attempt(mark=mark, at=now)
            elif now >= last.at + compute_backoff(RETRY_SECONDS, last.retries):
                attempts[partition] = Attempt(mark=mark, at=now, retries=last.retries + 1)
            else:
                attempts[partition] = last
                continue
            due.append(partition)
        if attempts:
            self.attempts[stage] = attempts
        return due

    def should_wait(self, stage: str, is_upstream_busy: bool, now: float) -> bool:
        """Makes a stage wait for upstream work, but only for a time, because mail may never stop arriving."""
        if is_upstream_busy and now - self.waiting_since.setdefault(stage, now) < MAX_WAIT_SECONDS:
            return True
        self.waiting_since.pop(stage, None)
        return False
