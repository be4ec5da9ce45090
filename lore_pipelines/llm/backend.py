"""The seam between the runner and whatever answers tasks."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from lore_pipelines.config.enrichment import Price
from lore_pipelines.llm.costs import NO_USAGE, Usage
from lore_pipelines.llm.task import In, Out, Task

In_contra = TypeVar("In_contra", contravariant=True)


@dataclass(frozen=True)
class Reply(Generic[Out]):
    value: Out
    usage: Usage = NO_USAGE


class FaultKind(Enum):
    INVALID = auto()
    """The answer is malformed, cut, refused or without evidence."""
    REJECTED = auto()
    """The service will not take this request."""
    SERVER = auto()
    LOST = auto()
    """No answer came to a request that was sent, and that may have been billed."""
    UNREACHABLE = auto()
    THROTTLED = auto()
    EXHAUSTED = auto()
    """A spend limit or quota, which waiting does not clear."""
    DENIED = auto()
    NOT_FOUND = auto()


@dataclass(frozen=True)
class Fault:
    """A call without an answer. It is a value, because an SDK's exception carries the request and its key."""

    kind: FaultKind
    reason: str
    usage: Usage = NO_USAGE
    retry_after: float | None = None


@dataclass(frozen=True)
class Terms:
    """What the runner must know of a backend before it calls it."""

    provider: str
    model_id: str
    price: Price | None
    """None if it is unknown."""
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
        """Makes one call, without retries. A hosted backend is asked from several threads."""


class Backend(Protocol[In, Out]):
    """Answers one task. Until `connect` it needs neither a credential nor an SDK."""

    @property
    def task(self) -> Task[In, Out]: ...

    @property
    def terms(self) -> Terms: ...

    def estimate(self, question: In) -> Estimate: ...

    def connect(self) -> AbstractContextManager[Connection[In, Out]]: ...
