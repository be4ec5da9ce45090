"""The intent task's input and answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.boilerplate import strip_boilerplate
from lore_pipelines.triage.enums import Actionability, Claim, ItemType, Missing, Scope, Severity, Tests, Tone

TypeProbabilities = Mapping[ItemType, float]


@dataclass(frozen=True, slots=True)
class Reply:
    by_author: bool
    body: str


@dataclass(frozen=True)
class Form:
    """What the repository's template says about an issue that was filed with it."""

    name: str
    item_type: ItemType | None
    unfilled: tuple[str, ...]
    """The template's required headings that the author left empty."""


@dataclass(frozen=True)
class Submission:
    """An issue or a merge request, without its labels. Labels are applied after the model has answered."""

    entity_type: EntityType
    title: str
    body: str
    replies: tuple[Reply, ...] = ()
    """The latest replies, oldest first."""
    commits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    form: Form | None = None
    boilerplate: frozenset[str] = frozenset()
    """The lines that the project's templates put into many bodies."""

    @cached_property
    def text(self) -> str:
        """The body without its boilerplate, which leaves what the author wrote."""
        return strip_boilerplate(self.body, self.boilerplate)


class Quotation(BaseModel):
    claim: Claim
    quote: str = Field(description="Copied exactly from the item: one sentence or less, or a path.")


class IntentReading(BaseModel):
    item_type: ItemType
    confidence: float = Field(ge=0, le=1)
    severity: Severity
    # Required fields come first, because Claude may skip an optional one that is listed before them.
    need: str = ""
    attempted_solution: str = ""
    tone: Tone = Tone.NEUTRAL
    actionability: Actionability = Actionability.ACTIONABLE
    missing: tuple[Missing, ...] = ()
    next_step: str = ""
    problem: str = ""
    root_cause: str = ""
    approach: str = ""
    edge_cases: tuple[str, ...] = ()
    tests: Tests = Tests.UNKNOWN
    scope: Scope = Scope.UNKNOWN
    evidence: tuple[Quotation, ...] = ()
    # Only `local` gives each type's probability. It is adapted later to the project's own labels.
    odds: SkipJsonSchema[dict[ItemType, float]] = {}
