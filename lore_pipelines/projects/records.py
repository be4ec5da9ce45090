"""The records and lake tables for Projects, their mentions in mail, and Project Hints."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from lore_pipelines.mail.records import Drift
from lore_pipelines.projects.project import Project
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.reasons import NO_REASON, Reason


class Signal(StrEnum):
    """What a hint rests on, strongest first."""

    CORRECTION = "correction"
    CONFIRMED_LINK = "confirmed_link"
    CODE = "code"
    VARIANT = "variant"
    STRONG_ALIAS = "strong_alias"
    THREAD = "thread"
    DOCUMENT = "document"


class Form(StrEnum):
    """How a Project is mentioned."""

    CODE = "code"
    PADDED_CODE = "padded_code"
    VARIANT = "variant"
    STRONG_ALIAS = "strong_alias"
    ALIAS = "alias"
    SIMILAR_WORDS = "similar_words"
    UNKNOWN_CODE = "unknown_code"


class Place(StrEnum):
    SUBJECT = "subject"
    TEXT = "text"
    ATTACHMENT_NAME = "attachment_name"
    QUOTED_HISTORY = "quoted_history"


@dataclass(frozen=True)
class Mention:
    communication_id: str
    code: Annotated[str, "The Project's, or the unknown code itself."]
    form: Form
    place: Place
    words: Annotated[str, "What was found."]
    likeness: Annotated[float, "1, or for similar words the share of the name that they cover."] = 1.0


@dataclass(frozen=True)
class RankedProject:
    code: str
    score: float
    """From 0 to 1."""
    reason: str


@dataclass(frozen=True)
class ProjectHint:
    communication_id: str
    project_code: Annotated[str | None, "Null if no Project is signalled, or several are."] = None
    signal: Annotated[Signal | None, "With no code: a person said no Project, or several tie."] = None
    evidence: Annotated[Reason, "What was found, and where."] = NO_REASON
    ambiguous_codes: Annotated[tuple[str, ...], "The Projects that tie."] = ()
    candidates: Annotated[tuple[RankedProject, ...], "Other likely Projects, best first. Never a hint."] = ()
    unknown_codes: Annotated[tuple[str, ...], "What looks like a Project's code and is none."] = ()
    drift: Annotated[Drift | None, "Set if it is a reply that names a code its thread had not."] = None


PROJECTS = Table("projects", Project)
PROJECT_MENTIONS = Table("project_mentions", Mention)
PROJECT_HINTS = Table("project_hints", ProjectHint)
