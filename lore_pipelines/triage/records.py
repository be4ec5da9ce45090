"""The lake's tables about triage. All go by source."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.reasons import NO_REASON
from lore_pipelines.text.reasons import Reason as ReasonText
from lore_pipelines.tracker.records import EntityType, State
from lore_pipelines.triage.enums import (
    Actionability,
    Basis,
    Claim,
    Fit,
    ItemType,
    OpportunityKind,
    PatternKind,
    Scope,
    Severity,
    Standing,
    Tests,
    Tie,
    Tone,
)

UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Evidence:
    claim: Claim
    quote: Annotated[str, "Words of the item, a path that it changes, or one of its labels or links."]


@dataclass(frozen=True)
class Change:
    """What a merge request teaches. What its source does not show is `unknown`."""

    problem: str = UNKNOWN
    root_cause: str = UNKNOWN
    approach: str = UNKNOWN
    edge_cases: tuple[str, ...] = ()
    tests: Tests = Tests.UNKNOWN
    scope: Scope = Scope.UNKNOWN


@dataclass(frozen=True)
class Intent:
    """One item as a model read it."""

    item_id: str
    item_type: ItemType
    type_basis: Basis
    confidence: Annotated[float, "That the type is right."]
    need: Annotated[str, "What the author is trying to achieve. From `local`, a quotation."]
    attempted_solution: Annotated[str | None, "What is asked for, if that is only a means to the need."]
    severity: Severity
    tone: Tone
    actionability: Actionability
    missing: Annotated[tuple[str, ...], "What would have to be asked for."]
    next_step: Annotated[str | None, "A hosted model's suggestion."]
    change: Annotated[Change | None, "Null for an issue."]
    evidence: tuple[Evidence, ...]
    model_id: str
    analyzed_at: datetime


@dataclass(frozen=True, slots=True)
class Candidate:
    """One of the ten items of the same project and kind that are nearest to an item."""

    project: str
    entity_type: EntityType
    iid: int
    other_iid: int
    rank: Annotated[int, "1 for the nearest."]
    score: Annotated[float, "The similarity, less a share of how near the other is to everything."]
    similarity: Annotated[float, "The cosine of the two items' weighted terms."]
    is_alike: Annotated[bool, "Whether the texts alone would make them duplicates."]
    signature: Annotated[str | None, "An error that both show."]


@dataclass(frozen=True)
class Reason:
    key: str
    points: int
    value: Annotated[str, "The count, name or item in its text."]
    text: ReasonText


@dataclass(frozen=True)
class TriageItem:
    """What no model has read, no label says and no person has set is null."""

    id: str
    project: str
    entity_type: EntityType
    iid: int
    title: str
    state: State
    url: str | None
    author: str | None
    standing: Annotated[Standing, "The author's, from the tracker's history before this item."]
    active_at: Annotated[datetime | None, "When a person last wrote on it."]
    item_type: ItemType | None
    type_basis: Basis | None
    confidence: Annotated[float | None, "That the type is right."]
    severity: Severity | None
    tone: Tone | None
    actionability: Actionability | None
    corrected: Annotated[tuple[str, ...], "The fields that a person has set."]
    need: str | None
    attempted_solution: str | None
    missing: tuple[str, ...]
    change: Change | None
    evidence: tuple[Evidence, ...]
    model_id: str | None
    duplicate_of: Annotated[str | None, "The canonical issue's ID."] = None
    priority: Annotated[int, "The sum of its reasons' points, from 1 to 100; 0 once it is closed."] = 0
    rank: Annotated[int | None, "Among its project's open items, 1 for the first."] = None
    reasons: Annotated[tuple[Reason, ...], "The weightiest first."] = ()
    next_action: Annotated[str, "The kind of next step, such as `merge` or `ask`."] = "none"
    next_step: ReasonText = NO_REASON


@dataclass(frozen=True)
class Relationship:
    """Competing and sharing a cause go both ways, and are stored once."""

    item_id: str
    relation: Tie
    other_id: str
    basis: Basis
    detail: Annotated[str, "Why they are taken to relate."] = ""
    fit: Annotated[Fit | None, "How well a merge request answers the issue that it fixes."] = None


@dataclass(frozen=True)
class Pattern:
    project: str
    kind: PatternKind
    item_ids: Annotated[tuple[str, ...], "The canonical issue, or the best merge request, first."]
    evidence: str
    action: str


@dataclass(frozen=True)
class Opportunity:
    """An improvement that several items point to and none asks for."""

    project: str
    kind: OpportunityKind
    topic: Annotated[str, "The words that the items share."]
    item_ids: Annotated[tuple[str, ...], "The newest first."]
    note: str


@dataclass(frozen=True)
class ProjectTriage:
    project: str
    as_of: Annotated[
        datetime | None, "Its latest activity. Ages count from then, so a rerun changes nothing."
    ]
    open_issues: int
    open_mrs: int
    unread: Annotated[int, "Open items that no model has read."]


INTENTS = Table("item_intent", Intent)
CANDIDATES = Table("duplicate_candidates", Candidate)
TRIAGE_ITEMS = Table("triage_items", TriageItem)
RELATIONSHIPS = Table("triage_relationships", Relationship)
PATTERNS = Table("triage_patterns", Pattern)
OPPORTUNITIES = Table("triage_opportunities", Opportunity)
PROJECTS = Table("triage_projects", ProjectTriage)
