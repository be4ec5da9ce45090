"""The interface between the runner and a backend, which answers a task, and what a backend's calls cost."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from lore_pipelines.config.enrichment import Price
from lore_pipelines.llm.task import In, Out, Task

In_contra = TypeVar("In_contra", contravariant=True)

_CACHE_READ, _CACHE_WRITE, _BATCH = 0.1, 1.25, 0.5
"""The factors on the price of a token that is read from the cache, written to it, or sent in a batch."""


@dataclass(frozen=True)
class Usage:
    input: int = 0
    """All of the prompt's tokens, including those read from or written to the cache."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


NO_USAGE = Usage()


def compute_cost(usage: Usage, price: Price | None, *, batch: bool = False) -> float | None:
    """Returns the cost in US dollars, or None if the price is unknown."""
    if price is None:
        return None
    prompt = usage.input + (_CACHE_READ - 1) * usage.cache_read + (_CACHE_WRITE - 1) * usage.cache_write
    return (prompt * price.input + usage.output * price.output) * (_BATCH if batch else 1) / 1e6


@dataclass(frozen=True)
class Reply(Generic[Out]):
    value: Out
    usage: Usage = NO_USAGE


class FaultKind(Enum):
    INVALID = auto()
    """The answer is malformed, cut, refused or without evidence."""
    REJECTED = auto()
    """The service refuses this request as invalid."""
    SERVER = auto()
    LOST = auto()
    """The request was sent and may have been billed, but no answer came back."""
    UNREACHABLE = auto()
    THROTTLED = auto()
    EXHAUSTED = auto()
    """A spending limit or quota is used up, so retrying will not help."""
    DENIED = auto()
    NOT_FOUND = auto()


@dataclass(frozen=True)
class Fault:
    """A failed call. Backends return it instead of raising, as an SDK's exception holds the API key."""

    kind: FaultKind
    reason: str
    usage: Usage = NO_USAGE
    retry_after: float | None = None


@dataclass(frozen=True)
class BackendInfo:
    """A backend's identity, price and limits, which the runner needs before it makes a call."""

    provider: str
    model_id: str
    price: Price | None
    """None if the price is unknown."""
    concurrency: int = 1
    retry_seconds: float = 60
    is_hosted: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Estimate:
    likely: Usage = NO_USAGE
    at_most: Usage = NO_USAGE


class Connection(Protocol[In_contra, Out]):
    def ask(self, question: In_contra) -> Reply[Out] | Fault:
        """Makes one call, without retries. Several threads call this at once on a hosted backend."""


class Backend(Protocol[In, Out]):
    """A backend answers one task. Only `connect` may need a credential or import an SDK."""

    @property
    def task(self) -> Task[In, Out]: ...

    @property
    def info(self) -> BackendInfo: ...

    def estimate(self, question: In) -> Estimate: ...

    def connect(self) -> AbstractContextManager[Connection[In, Out]]: ...
