"""What the report files are joined from, so that a decision is rendered again only when it changes."""

from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.graph import (
    Conflict,
    DecisionType,
    Edge,
    Gap,
    Orphan,
    SourceKind,
    Status,
    Summary,
)


@dataclass(frozen=True)
class Fragment:
    """One decision's text in the files, and the facts by which the files order and count decisions."""

    id: str
    title: str
    type: DecisionType
    kind: SourceKind
    tier: int
    status: Status
    is_in_force: bool
    weight: float
    model_id: str | None
    has_document: bool
    is_corroborated: bool
    is_reviewed: bool
    summary: str
    """Its line in the opening of DECISIONS.md."""
    section: str
    """Its part of DECISIONS.md."""
    factors: str
    """Its row in confidence-report.md."""
    json: str


@dataclass(frozen=True)
class Report:
    """A `Graph` with a fragment in place of each decision."""

    summary: Summary
    decisions: Sequence[Fragment]
    edges: Sequence[Edge]
    gaps: Sequence[Gap]
    orphans: Sequence[Orphan]
    conflicts: Sequence[Conflict]
