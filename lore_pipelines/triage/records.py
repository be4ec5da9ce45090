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
VECTOR_TYPE = "<f2"

_ItemId = Annotated[str, "The item's ID: `group/repo#42` for an issue, `group/repo!7` for a merge request."]
_Project = Annotated[str, "The project's path in the tracker, such as `group/repo`."]
_EntityType = Annotated[EntityType, "`issue`, or `mr` for a merge request."]
_Iid = Annotated[int, "The item's number in its project."]
_TYPE = "`bug`, `feature`, `question`, `support` or `meta`."
_TYPE_BASIS = "What gave the type: the `model`, the `project`'s own model, a `tracker` label or a `person`."
_CONFIDENCE = "The probability that the type is right."
_SEVERITY = "`critical`, `high`, `medium` or `low`. Null if it is unknown."
_TONE = "`neutral`, `frustrated`, `enthusiastic` or `confused`."
_ACTIONABILITY = "`actionable`, `blocked` or `needs_info`."
_NEED = "What the author is trying to achieve. `local` gives a quotation."
_ATTEMPTED_SOLUTION = "What is asked for, if that is only a means to the need."
_MISSING = "The information that the author still has to give."
_CHANGE = "What a merge request changes, and why. Null for an issue."
_EVIDENCE = "The quotations that support the findings."
_UPKEEP = "Whether it is upkeep, such as an editorial fix, CI or a refactoring, whatever its `item_type`."
_MODEL_ID = "The model that read the item."


@dataclass(frozen=True, slots=True)
class Evidence:
    claim: Annotated[enums.Claim, "The finding that the quotation supports."]
    quote: Annotated[str, "Words of the item, a path that it changes, or one of its labels or links."]


@dataclass(frozen=True)
class Change:
    """What a merge request changes, and why. A field is `unknown` if the source does not show it."""

    problem: Annotated[str, "The problem that a merge request solves."] = UNKNOWN
    root_cause: Annotated[str, "What a merge request says caused the problem."] = UNKNOWN
    approach: Annotated[str, "How a merge request solves the problem."] = UNKNOWN
    edge_cases: Annotated[tuple[str, ...], "The special cases that a merge request mentions."] = ()
    tests: Annotated[enums.Tests, "A merge request's tests: `included`, `none` or `unknown`."] = (
        enums.Tests.UNKNOWN
    )
    scope: Annotated[enums.Scope, "A merge request's scope: `focused`, `broad`, `mixed` or `unknown`."] = (
        enums.Scope.UNKNOWN
    )


@dataclass(frozen=True)
class Intent:
    """A model's findings about one item."""

    item_id: _ItemId
    item_type: Annotated[enums.ItemType, _TYPE]
    type_basis: Annotated[enums.Basis, _TYPE_BASIS]
    confidence: Annotated[float, _CONFIDENCE]
    need: Annotated[str, _NEED]
    attempted_solution: Annotated[str | None, _ATTEMPTED_SOLUTION]
    severity: Annotated[enums.Severity | None, _SEVERITY]
    tone: Annotated[enums.Tone, _TONE]
    actionability: Annotated[enums.Actionability, _ACTIONABILITY]
    missing: Annotated[tuple[str, ...], _MISSING]
    next_step: Annotated[str | None, "A hosted model's suggestion."]
    change: Annotated[Change | None, _CHANGE]
    evidence: Annotated[tuple[Evidence, ...], _EVIDENCE]
    model_id: Annotated[str, _MODEL_ID]
    analyzed_at: Annotated[datetime, "When the model answered."]


@dataclass(frozen=True)
class TypeModel:
    """The model of an issue's type that was trained on a project's labels and corrections."""

    project: _Project
    types: Annotated[tuple[enums.ItemType, ...], "The types that the project has enough examples of."]
    intercepts: Annotated[tuple[float, ...], "Each type's score before any term is counted."]
    shipped_weight: Annotated[float, "How much the shipped model's prediction counts."]


@dataclass(frozen=True)
class TypeTerm:
    """One feature of a project's type model."""

    project: _Project
    view: Annotated[str, "The part of an issue that the term is looked for in, such as `title`."]
    term: Annotated[str, "A word, a pair of words or a run of letters."]
    idf: Annotated[float, "How rare the term is among the project's labelled issues."]
    weights: Annotated[tuple[float, ...], "What the term adds to each of the model's types."]


@dataclass(frozen=True)
class BoilerplateLine:
    """A line that a project's templates put into many items of one kind."""

    project: _Project
    entity_type: _EntityType
    line: Annotated[str, "The line in lower case, without its markup."]


@dataclass(frozen=True, slots=True)
class Candidate:
    """One of the ten items of the same project and kind that are nearest to an item."""

    project: _Project
    entity_type: _EntityType
    iid: _Iid
    other_iid: Annotated[int, "The number of the similar item."]
    rank: Annotated[int, "1 for the nearest."]
    score: Annotated[float, "How alike words and meaning are, less for items far apart in time or like many."]
    similarity: Annotated[float, "The cosine of the two items' weighted terms."]
    is_alike: Annotated[bool, "Whether the texts alone would make them duplicates."]
    signature: Annotated[str | None, "An error signature that both items have."]

    @property
    def item_ids(self) -> list[str]:
        return [make_item_id(self.project, self.entity_type, iid) for iid in (self.iid, self.other_iid)]


@dataclass(frozen=True)
class ItemVector:
    """What is kept of an item's text, so that a new item can be compared with it."""

    item_id: _ItemId
    project: _Project
    entity_type: _EntityType
    iid: _Iid
    terms: Annotated[tuple[str, ...], "The stems, identifiers and error signatures of its title and body."]
    weights: Annotated[tuple[float, ...], "Each term's TF-IDF weight."]
    hubness: Annotated[float, "Its mean similarity to its ten nearest items."]
    created_at: Annotated[datetime | None, "When it was opened."]
    closed_at: Annotated[datetime | None, "When it was closed."]


@dataclass(frozen=True, slots=True)
class IssueVector:
    """The meaning of an issue's opening passage: its title and the first sentences of its description."""

    item_id: _ItemId
    text: Annotated[str, "A hash of the title and body that were encoded."]
    model: Annotated[str, "The encoder. Only the vectors of one encoder can be compared."]
    vector: Annotated[bytes, "A unit vector of 384 half-precision numbers."]


@dataclass(frozen=True)
class Reason:
    key: Annotated[str, "The kind of reason, such as `severity` or `stale`."]
    points: Annotated[int, "What it adds to the priority."]
    value: Annotated[str, "The count, name or item in its text."]
    text: Annotated[ReasonText, "The reason in English."]


@dataclass(frozen=True)
class TriageItem:
    """An item's findings and rank. A finding is null until a model, a label or a person gives it."""

    id: _ItemId
    project: _Project
    entity_type: _EntityType
    iid: _Iid
    title: Annotated[str, "The item's title."]
    state: Annotated[State, "`open`, `closed` or `merged`."]
    url: Annotated[str | None, "The item's page in the tracker."]
    author: Annotated[str | None, "Who opened it."]
    standing: Annotated[enums.Standing, "The author's experience in the project before this item."]
    active_at: Annotated[datetime | None, "When a person last wrote on it."]
    item_type: Annotated[enums.ItemType | None, _TYPE]
    type_basis: Annotated[enums.Basis | None, _TYPE_BASIS]
    confidence: Annotated[float | None, _CONFIDENCE]
    severity: Annotated[enums.Severity | None, _SEVERITY]
    tone: Annotated[enums.Tone | None, _TONE]
    actionability: Annotated[enums.Actionability | None, _ACTIONABILITY]
    corrected: Annotated[tuple[str, ...], "The fields that a person has set."]
    need: Annotated[str | None, _NEED]
    attempted_solution: Annotated[str | None, _ATTEMPTED_SOLUTION]
    missing: Annotated[tuple[str, ...], _MISSING]
    change: Annotated[Change | None, _CHANGE]
    evidence: Annotated[tuple[Evidence, ...], _EVIDENCE]
    model_id: Annotated[str | None, _MODEL_ID]
    duplicate_of: Annotated[str | None, "The canonical issue's ID."] = None
    priority: Annotated[int, "The sum of its reasons' points, from 1 to 100; 0 once it is closed."] = 0
    rank: Annotated[int | None, "Among its project's open items, 1 for the first."] = None
    reasons: Annotated[tuple[Reason, ...], "The reasons for the priority, most points first."] = ()
    next_action: Annotated[str, "The kind of next step, such as `merge` or `ask`."] = "none"
    next_step: Annotated[ReasonText, "What to do next. Empty once the item is closed."] = NO_REASON
    upkeep: Annotated[bool, _UPKEEP] = False
    upkeep_evidence: Annotated[str | None, "The label, words or path that show it to be upkeep."] = None

    @property
    def may_be_grave(self) -> bool:
        """Whether it speaks of lost data or a vulnerability, and nobody has given it a severity."""
        is_quoted = any(each.claim is enums.Claim.SEVERITY for each in self.evidence)
        return is_quoted and self.severity is None and not self.upkeep


@dataclass(frozen=True)
class Relationship:
    """A relation from one item to another. A symmetric one, such as `competes_with`, is stored once."""

    item_id: _ItemId
    relation: Annotated[enums.RelationKind, "How it relates to the other, such as `fixes` or `duplicate_of`."]
    other_id: Annotated[str, "The other item's ID. Either item may be in a project that Lore does not read."]
    basis: Annotated[enums.Basis, "Who says so: a `person`, the `tracker`, or the `model` of similar texts."]
    detail: Annotated[str, "The evidence for the relationship."] = ""
    fit: Annotated[enums.Fit | None, "How well a merge request addresses the issue that it fixes."] = None


@dataclass(frozen=True)
class Pattern:
    project: _Project
    kind: Annotated[
        enums.PatternKind, "`same_bug_many_reports`, `competing_prs`, `feature_creep` or `xy_problem`."
    ]
    item_ids: Annotated[
        tuple[str, ...], "The items, with the canonical issue or the best merge request first."
    ]
    evidence: Annotated[str, "What shows the pattern."]
    action: Annotated[str, "What to do about it."]


@dataclass(frozen=True)
class Opportunity:
    """An improvement that several items point to and none asks for."""

    project: _Project
    kind: Annotated[enums.OpportunityKind, "`documentation_gap`, `ux_friction` or `reliability_gap`."]
    topic: Annotated[str, "The words that the items share."]
    item_ids: Annotated[tuple[str, ...], "The issues, newest first."]
    note: Annotated[str, "What the issues show, and what may help."]


@dataclass(frozen=True)
class ProjectTriage:
    project: _Project
    as_of: Annotated[datetime | None, "The project's latest activity, from which ages are counted."]
    open_issues: Annotated[int, "The number of open issues."]
    open_mrs: Annotated[int, "The number of open merge requests."]
    unread: Annotated[int, "Open items that no model has read."]


@dataclass(frozen=True, slots=True)
class Participant:
    """What a project's history shows of one person, from which their standing is assessed."""

    project: _Project
    name: Annotated[str | None, "Their name in the tracker. Null stands for all who are not named."]
    is_maintainer: Annotated[bool, "Whether they have write access, or have merged a change."]
    has_replied: Annotated[bool, "Whether they have written a comment."]
    first_seen_at: Annotated[datetime | None, "When they first opened an item or wrote a comment."] = None
    first_item_at: Annotated[datetime | None, "When they first opened an item."] = None
    first_mr_at: Annotated[datetime | None, "When they first opened a merge request."] = None
    first_merged_at: Annotated[datetime | None, "When a change of theirs was first merged."] = None


INTENTS = Table("item_intent", Intent)
TYPE_MODELS = Table("intent_models", TypeModel)
TYPE_TERMS = Table("intent_terms", TypeTerm)
INTENT_BOILERPLATE = Table("intent_boilerplate", BoilerplateLine)
ISSUE_VECTORS = Table("issue_vectors", IssueVector)
CANDIDATES = Table("duplicate_candidates", Candidate)
VECTORS = Table("duplicate_vectors", ItemVector)
DUPLICATE_BOILERPLATE = Table("duplicate_boilerplate", BoilerplateLine)
TRIAGE_ITEMS = Table("triage_items", TriageItem)
RELATIONSHIPS = Table("triage_relationships", Relationship)
PATTERNS = Table("triage_patterns", Pattern)
OPPORTUNITIES = Table("triage_opportunities", Opportunity)
PROJECTS = Table("triage_projects", ProjectTriage)
PARTICIPANTS = Table("triage_participants", Participant)
