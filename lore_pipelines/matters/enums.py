"""The statuses, priorities and other enums. Matter Types are rows in the ledger, as users can add them."""

from enum import StrEnum

from lore_pipelines.text.reasons import Term

_SPELLINGS = {
    "rfq": "RFQ",
    "ppap_documentation": "PPAP documentation",
    "internal_followup": "internal follow-up",
    "waiting_customer": "waiting for customer",
    "waiting_internal": "waiting internally",
}


def to_words(key: str) -> str:
    """Returns a status or a Matter Type's key as it is written in a sentence."""
    return _SPELLINGS.get(key) or key.replace("_", " ")


def to_term(key: str) -> Term:
    return Term(key, to_words(key))


class MatterStatus(StrEnum):
    NEW = "new"
    OPEN = "open"
    WAITING_CUSTOMER = "waiting_customer"
    WAITING_INTERNAL = "waiting_internal"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


CLOSED = (MatterStatus.DONE, MatterStatus.CANCELLED)


class MatterPriority(StrEnum):
    URGENT = "urgent"
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


def choose_first_priority(matter_type: str | None) -> MatterPriority:
    """Returns the priority that a Matter made from mail starts with."""
    return MatterPriority.HIGH if matter_type == "quality_issue" else MatterPriority.NORMAL


class TaskStatus(StrEnum):
    OPEN = "open"
    DONE = "done"
    CANCELLED = "cancelled"


class RequestKind(StrEnum):
    REQUEST = "request"
    PROMISE = "promise"
    MEETING = "meeting"


class RequestState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    MOVED = "moved"
    WITHDRAWN = "withdrawn"


class ItemKind(StrEnum):
    REQUEST = "request"
    PROMISE = "promise"
    MEETING = "meeting"
    TASK = "task"
    MILESTONE = "milestone"
    DEADLINE = "deadline"
    """A Matter's deadline."""


class StepKind(StrEnum):
    ASKED = "asked"
    REPEATED = "repeated"
    MOVED = "moved"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"


class Standing(StrEnum):
    """How far a request is the user's business."""

    OWN = "own"
    WATCHED = "watched"
    """Others owe it to each other, and the user has a copy."""
    TURNED_DOWN = "turned_down"
    """The user has rejected its proposal or its Task, or archived its mail."""
    IGNORED = "ignored"
    """The user has said that its mail or its sender is irrelevant, or it is other people's meeting."""


class Doubt(StrEnum):
    """A fact that makes a request unsure."""

    REPLIED = "replied"
    """Whoever owes it has replied, and that may be the answer."""
    PASSED = "passed"
    """It was for the hours after its mail."""
    NOT_ADDRESSED = "not_addressed"
    """Its mail has none of the user's addresses in To or Cc."""
    BULK = "bulk"
    UNDATED = "undated"
    """Its mail has no usable date, so it may be older than `mail.activeSince`."""


class RemarkKind(StrEnum):
    DELIVERS = "delivers"
    ATTACHES = "attaches"
    ANSWERS = "answers"
    STATES = "states"
    RECEIVES = "receives"
    HOLDS = "holds"
    MOVES = "moves"
    DATES = "dates"
    CHASES = "chases"
    WITHDRAWS = "withdraws"


class Party(StrEnum):
    ME = "me"
    OTHER = "other"


class IntakeStatus(StrEnum):
    NEEDS_PROJECT = "needs_project"
    NEEDS_RESPONSIBILITY = "needs_responsibility"
    NEEDS_MATTER = "needs_matter"
    DEFERRED = "deferred"
    ARCHIVED = "archived"
    RESOLVED = "resolved"


class ReviewType(StrEnum):
    PROPOSED_CHANGE_SET = "proposed_change_set"
    VISUAL_REVIEW = "visual_review"
    AMBIGUOUS_PROJECT = "ambiguous_project"
    NEEDS_MATTER = "needs_matter"
    # The API lists these three types, but Lore creates no such items.
    SUGGESTED_DEADLINE = "suggested_deadline"
    RULE_SUGGESTION = "rule_suggestion"
    HANDOFF_DECISION = "handoff_decision"


class ReviewPriority(StrEnum):
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


class ReviewStatus(StrEnum):
    PENDING = "pending"
    DEFERRED = "deferred"
    APPROVED = "approved"
    REJECTED = "rejected"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"


class ChangeSetStatus(StrEnum):
    PENDING = "pending"
    EXECUTED = "executed"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"


class ChangeStatus(StrEnum):
    PENDING = "pending"
    EXECUTED = "executed"
    REJECTED = "rejected"
    BLOCKED = "blocked"
    OUTRUN = "outrun"


class Outcome(StrEnum):
    LINKED = "linked"
    INTAKE = "intake"
    IRRELEVANT = "irrelevant"


class CorrectionStatus(StrEnum):
    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    CORRECTED = "corrected"


class RuleStatus(StrEnum):
    SUGGESTED = "suggested"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
