"""The card that the search index stores about a discussion, for `lore explain`."""

from dataclasses import dataclass
from typing import Any, Self

THREAD = "thread"


@dataclass(frozen=True)
class Quote:
    note_id: str
    author: str | None
    timestamp: str | None
    excerpt: str
    url: str | None


@dataclass(frozen=True)
class ThreadAnalysis:
    type: str
    confidence: float
    summary: str
    evidence: list[Quote]
    """The cited notes that still exist."""
    model_id: str
    analyzed_at: str
    stale: bool
    """Whether the notes have changed since the analysis."""


@dataclass(frozen=True)
class ThreadCard:
    id: str
    kind: str
    path: str | None
    resolved: bool | None
    note_count: int
    participants: list[str]
    first: Quote
    last: Quote
    awaits_answer: bool
    """Whether the last note is a question, or the thread is a review comment without a reply."""
    finding: ThreadAnalysis | None

    @classmethod
    def parse(cls, body: dict[str, Any]) -> Self:
        """Rebuilds a card from its JSON, by hand because importing msgspec would slow down `lore explain`."""
        if finding := body["finding"]:
            evidence = [Quote(**each) for each in finding["evidence"]]
            finding = ThreadAnalysis(**finding | {"evidence": evidence})
        nested = {"first": Quote(**body["first"]), "last": Quote(**body["last"]), "finding": finding}
        return cls(**body | nested)
