"""How soon a sensor may ask again. Times are seconds since the epoch."""

import math
from collections.abc import Mapping

from pydantic import BaseModel

RETRY_SECONDS = 60
MOST_RETRIES = 5
PATIENCE_SECONDS = 600


def choose_wait(base: float, failures: int) -> float:
    """Three times as long after each failure. In the end only a change or the nightly sweep tries again."""
    return base * 3.0**failures if failures < MOST_RETRIES else math.inf


class Attempt(BaseModel):
    mark: str | None
    """Of what was to be built. While it is the same, another run is a retry."""
    at: float
    retries: int = 0


class Memory(BaseModel):
    """What a sensor keeps from one tick to the next."""

    attempts: dict[str, dict[str, Attempt]] = {}
    """By stage and partition, for as long as the partition stays stale."""
    polled_at: dict[str, float] = {}
    """By source."""
    waiting_since: dict[str, float] = {}
    """By stage."""
    rest_until: float = 0
    seen: str = ""
    """A token of the state at the last look."""

    def admit(self, stage: str, stale: Mapping[str, str | None], now: float) -> list[str]:
        """Of the stale partitions, given with their marks, those that are new or due for a retry."""
        earlier, kept, due = self.attempts.pop(stage, {}), {}, []
        for partition, mark in stale.items():
            last = earlier.get(partition)
            if last is None or last.mark != mark:
                kept[partition] = Attempt(mark=mark, at=now)
            elif now >= last.at + choose_wait(RETRY_SECONDS, last.retries):
                kept[partition] = Attempt(mark=mark, at=now, retries=last.retries + 1)
            else:
                kept[partition] = last
                continue
            due.append(partition)
        if kept:
            self.attempts[stage] = kept
        return due

    def waits(self, stage: str, is_behind_work: bool, now: float) -> bool:
        """A stage lets those before it finish, but not for ever: mail may never stop arriving."""
        if is_behind_work and now - self.waiting_since.setdefault(stage, now) < PATIENCE_SECONDS:
            return True
        self.waiting_since.pop(stage, None)
        return False
