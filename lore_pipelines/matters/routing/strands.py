"""A strand is a Matter as routing sees it, confirmed or only proposed, with the mail that it has gathered."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.routing.facts import Mail
from lore_pipelines.text.codes import to_key
from lore_pipelines.text.reasons import Reason

QUOTING = {"rfq", "quotation_feedback", "technical_clarification", "commercial_terms"}
OPENERS = {"rfq", "quality_issue"}
"""Types that start a business thread, and so may start a second one beside an open one."""

_PRICING = {"rfq", "quotation_feedback"}
_VAGUE = {"internal_followup", "other"}
_COVERED = {
    "rfq": QUOTING | {"sample_delivery", "ppap_documentation"},
    "quotation_feedback": QUOTING - {"rfq"},
    "quality_issue": {"technical_clarification", "sample_delivery", "commercial_terms"},
    "ppap_documentation": {"technical_clarification", "sample_delivery"},
}
_COMMON = frozenset(Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").split())
_WORD = re.compile(r"[a-z][a-z0-9]+|(?=([\u3400-\u9fff]{2}))")
_REFERENCE = re.compile(
    r"(?<![a-z0-9])(?!20[0-9]{2}(?:-[0-9]{1,2}){0,2}(?![\w-]))[a-z0-9-]*[0-9]{3}[a-z0-9-]*"
)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@dataclass(frozen=True)
class Wording:
    """What tells one business thread of a Project from another."""

    words: frozenset[str] = frozenset()
    references: frozenset[str] = frozenset()
    """Numbers of parts, lots and requests."""

    @classmethod
    def of(cls, text: str, project_names: Sequence[str]) -> "Wording":
        text = _fold(text)
        named = text
        for name in project_names:
            text = text.replace(_fold(name), " ")
        words = {(found[1] or found[0]).removesuffix("s") for found in _WORD.finditer(text)}
        references = {to_key(found) for found in _REFERENCE.findall(named)}
        # The Project's own code may have been written with other zeros.
        return cls(frozenset(words - _COMMON), frozenset(references.difference(map(to_key, project_names))))

    def __or__(self, other: "Wording") -> "Wording":
        return Wording(self.words | other.words, self.references | other.references)

    def compare(self, other: "Wording") -> float:
        """From 0 to 1. A shared reference settles it; different ones give -1."""
        if self.references and other.references:
            return 1.0 if self.references & other.references else -1.0
        shortest = min(len(self.words), len(other.words))
        return len(self.words & other.words) / shortest if shortest else 0.0


@dataclass(frozen=True)
class Entry:
    """A mail's place in a strand."""

    mail: Mail
    topics: tuple[TopicReading, ...]
    signal: str
    rationale: Reason
    is_passenger: bool = False
    """It says nothing by itself, so it is linked only along with other mail."""


@dataclass(eq=False)
class Strand:
    project_code: str
    matter_type: str
    title: str
    matter: Matter | None = None
    wording: Wording = Wording()
    entries: list[Entry] = field(default_factory=list)
    """The mail that nobody has decided on."""
    settled: list[Mail] = field(default_factory=list)
    span: tuple[datetime, datetime] | None = None

    @property
    def name(self) -> str:
        return self.matter.code if self.matter else f'"{self.title}"'

    def extend(self, moment: datetime) -> None:
        first, last = self.span or (moment, moment)
        self.span = min(first, moment), max(last, moment)

    def measure_gap(self, moment: datetime) -> timedelta:
        first, last = self.span or (moment, moment)
        return max(first - moment, moment - last, timedelta())

    def covers(self, matter_type: str) -> bool:
        """Whether such a topic comes up in the ordinary course of this kind of Matter."""
        return matter_type in (self.matter_type, *_VAGUE, *_COVERED.get(self.matter_type, ()))

    def is_about(self, matter_type: str) -> bool:
        """Whether such a topic is the Matter's own business, and no side question."""
        return matter_type == self.matter_type or {matter_type, self.matter_type} == _PRICING

    def is_kin(self, matter_type: str) -> bool:
        return matter_type == self.matter_type or {matter_type, self.matter_type} <= QUOTING
