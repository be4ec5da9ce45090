"""The records and lake tables of triage. Every table has one partition per source."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.reasons import NO_REASON
from lore_pipelines.text.reasons import Reason as ReasonText
from lore_pipelines.tracker.records import EntityType, State, make_item_id
from lore_pipelines.triage import enums

UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Evidence:
    claim: enums.Claim
    quote: Annotated[str, "Words of the item, a path that it changes, or one of its labels or links."]


@dataclass(frozen=True)
class Change:
    """What a merge request changes, and why. A field is `unknown` if the source does not show it."""

    problem: str = UNKNOWN
    root_cause: str = UNKNOWN
    approach: str = UNKNOWN
    edge_cases: tuple[str, ...] = ()
    tests: enums.Tests = enums.Tests.UNKNOWN
    scope: enums.Scope = enums.Scope.UNKNOWN


@dataclass(frozen=True)
class Intent:
    """A model's findings about one item."""

    item_id: str
    item_type: enums.ItemType
    type_basis: enums.Basis
    confidence: Annotated[float, "The probability that the type is right."]
    need: Annotated[str, "What the author is trying to achieve. `local` gives a quotation."]
    attempted_solution: Annotated[str | None, "What is asked for, if that is only a means to the need."]
    severity: enums.Severity
    tone: enums.Tone
    actionability: enums.Actionability
    missing: Annotated[tuple[str, ...], "The information that the author still has to give."]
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
    score: Annotated[float, "The similarity, reduced if the other item is similar to many items."]
    similarity: Annotated[float, "The cosine of the two items' weighted terms."]
    is_alike: Annotated[bool, "Whether the texts alone would make them duplicates."]
    signature: Annotated[str | None, "An error signature that both items have."]

    @property
    def item_ids(self) -> list[str]:
        return [make_item_id(self.project, self.entity_type, iid) for iid in (self.iid, self.other_iid)]


@dataclass(frozen=True)
class Reason:
    key: str
    points: int
    value: Annotated[str, "The count, name or item in its text."]
    text: ReasonText


@dataclass(frozen=True)
class TriageItem:
    """An item's findings and rank. A finding is null until a model, a label or a person gives it."""

    id: str
    project: str
    entity_type: EntityType
    iid: int
    title: str
    state: State
    url: str | None
    author: str | None
    standing: Annotated[enums.Standing, "The author's experience in the project before this item."]
    active_at: Annotated[datetime | None, "When a person last wrote on it."]
    item_type: enums.ItemType | None
    type_basis: enums.Basis | None
    confidence: Annotated[float | None, "The probability that the type is right."]
    severity: enums.Severity | None
    tone: enums.Tone | None
    actionability: enums.Actionability | None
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
    reasons: Annotated[tuple[Reason, ...], "The reasons for the priority, most points first."] = ()
    next_action: Annotated[str, "The kind of next step, such as `merge` or `ask`."] = "none"
    next_step: ReasonText = NO_REASON


@dataclass(frozen=True)
class Relationship:
    """A relation from one item to another. A symmetric one, such as `competes_with`, is stored once."""

    item_id: str
    relation: enums.RelationKind
    other_id: str
    basis: enums.Basis
    detail: Annotated[str, "The evidence for the relationship."] = ""
    fit: Annotated[enums.Fit | None, "How well a merge request addresses the issue that it fixes."] = None


@dataclass(frozen=True)
class Pattern:
    project: str
    kind: enums.PatternKind
    item_ids: Annotated[
        tuple[str, ...], "The items, with the canonical issue or the best merge request first."
    ]
    evidence: str
    action: str


@dataclass(frozen=True)
class Opportunity:
    """An improvement that several items point to and none asks for."""

    project: str
    kind: enums.OpportunityKind
    topic: Annotated[str, "The words that the items share."]
    item_ids: Annotated[tuple[str, ...], "The issues, newest first."]
    note: str


@dataclass(frozen=True)
class ProjectTriage:
    project: str
    as_of: Annotated[datetime | None, "The project's latest activity, from which ages are counted."]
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
