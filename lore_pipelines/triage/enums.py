"""The enumerations of triage. Their values appear in views, JSON and settings.

The docstrings of those that `model/schema.py` uses are part of the prompt.
"""

from enum import StrEnum


class ItemType(StrEnum):
    BUG = "bug"
    FEATURE = "feature"
    QUESTION = "question"
    SUPPORT = "support"
    META = "meta"


class Severity(StrEnum):
    """The worst first."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Tone(StrEnum):
    NEUTRAL = "neutral"
    FRUSTRATED = "frustrated"
    ENTHUSIASTIC = "enthusiastic"
    CONFUSED = "confused"


class Actionability(StrEnum):
    ACTIONABLE = "actionable"
    NEEDS_INFO = "needs_info"
    BLOCKED = "blocked"


class Missing(StrEnum):
    DESCRIPTION = "description"
    REPRODUCTION_STEPS = "reproduction_steps"
    ENVIRONMENT = "environment"
    EXPECTED_BEHAVIOUR = "expected_behaviour"
    ERROR_OUTPUT = "error_output"
    USE_CASE = "use_case"
    ANSWER = "answer"
    """The author has not answered a question that somebody asked."""


class Tests(StrEnum):
    UNKNOWN = "unknown"
    INCLUDED = "included"
    NONE = "none"


class Scope(StrEnum):
    UNKNOWN = "unknown"
    FOCUSED = "focused"
    BROAD = "broad"
    MIXED = "mixed"
    """The merge request has changes that do not belong together."""


class Standing(StrEnum):
    """An author's experience in the project at the time when they opened an item."""

    MAINTAINER = "maintainer"
    EXPERIENCED = "experienced"
    RETURNING = "returning"
    FIRST_TIME = "first_time"
    DRIVE_BY = "drive_by"
    UNKNOWN = "unknown"


class Claim(StrEnum):
    """What a piece of evidence is for."""

    TYPE = "type"
    NEED = "need"
    ATTEMPTED_SOLUTION = "attempted_solution"
    SEVERITY = "severity"
    TONE = "tone"
    ACTIONABILITY = "actionability"
    PROBLEM = "problem"
    ROOT_CAUSE = "root_cause"
    APPROACH = "approach"
    EDGE_CASES = "edge_cases"
    TESTS = "tests"
    SCOPE = "scope"


class Basis(StrEnum):
    """Where a value or a relationship comes from. Each member outranks those after it."""

    PERSON = "person"
    TRACKER = "tracker"
    """A label or a link."""
    PROJECT = "project"
    """The shipped model together with one trained on the project's labels."""
    MODEL = "model"


class RelationKind(StrEnum):
    FIXES = "fixes"
    DUPLICATE_OF = "duplicate_of"
    COMPETES_WITH = "competes_with"
    BLOCKS = "blocks"
    SHARES_ROOT_CAUSE = "shares_root_cause"
    MENTIONS = "mentions"


class Fit(StrEnum):
    """How well a merge request addresses an issue, from best to worst."""

    STRONG = "strong"
    MEDIUM = "medium"
    WEAK = "weak"


class PatternKind(StrEnum):
    SAME_BUG = "same_bug_many_reports"
    COMPETING_PRS = "competing_prs"
    FEATURE_CREEP = "feature_creep"
    XY_PROBLEM = "xy_problem"


class OpportunityKind(StrEnum):
    DOCUMENTATION_GAP = "documentation_gap"
    UX_FRICTION = "ux_friction"
    RELIABILITY_GAP = "reliability_gap"
