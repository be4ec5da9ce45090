"""A strand is a Matter as routing sees it, confirmed or only proposed, with the mail that it has gathered."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import to_term
from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.routing.facts import Mail
from lore_pipelines.text.codes import to_key
from lore_pipelines.text.reasons import Reason
from lore_pipelines.text.sentences import shorten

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

RECENT = timedelta(days=45)
_STILL_OPEN = timedelta(days=180)
_PRELUDE = timedelta(days=7)
FRESH = timedelta(days=14)
_ALIKE, _SAME, _MARGIN = 0.2, 0.6, 0.15

_LIMIT = 80
_SEPARATORS = "-–—:：/|,，、_ \u3000"
# Only a code that opens the title or stands in brackets can go without breaking a sentence.
_CODE = r"[^\s:：|,，、()（）\[\]【】\u3400-\u9fff]+"
_DETACHED_CODE = re.compile(rf"\s*[(（\[【]({_CODE})[)）\]】]|(?:^|(?<=[\]】]))\s*({_CODE})")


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


@dataclass(frozen=True)
class Match:
    strand: Strand
    likeness: float

    @property
    def rationale(self) -> Reason:
        explain = reasons.SAME_TOPIC if self.likeness >= _ALIKE else reasons.CONTINUES
        strand = self.strand
        return explain(project=strand.project_code, matter=strand.name, type=to_term(strand.matter_type))


def find_matches(mail: Mail, matter_type: str, wording: Wording, strands: Iterable[Strand]) -> list[Match]:
    """One match, none, or the confirmed Matters between which only a person can choose."""
    matches = [Match(strand, wording.compare(strand.wording)) for strand in strands]
    matches = [match for match in matches if _may_continue(match, mail, matter_type)]

    def score(match: Match) -> float:
        return max(match.likeness, 0) + 2 * _MARGIN * (match.strand.matter_type == matter_type)

    matches.sort(key=lambda match: (-score(match), match.strand.measure_gap(mail.sent_at)))
    close = [match for match in matches if score(matches[0]) - score(match) < _MARGIN]
    return [match for match in close if match.strand.matter] or close[:1]


def _may_continue(match: Match, mail: Mail, matter_type: str) -> bool:
    strand, gap = match.strand, match.strand.measure_gap(mail.sent_at)
    if strand.span and mail.sent_at < strand.span[0] - _PRELUDE:
        return False
    if strand.matter_type == matter_type and matter_type in OPENERS:
        # Customers start these, so a colleague is writing about the one that is open.
        if mail.is_internal:
            return gap <= RECENT
        is_reminder = not strand.span or (matter_type == "rfq" and gap <= FRESH)
        return gap <= RECENT and match.likeness >= (0 if is_reminder else _ALIKE)
    if gap > (_STILL_OPEN if strand.matter else RECENT):
        return False
    if strand.matter_type == matter_type:
        return match.likeness >= (0 if gap <= RECENT else _ALIKE)
    if matter_type == "quotation_feedback" and strand.matter_type == "rfq":
        return match.likeness >= 0
    if gap > RECENT or not strand.covers(matter_type):
        return False
    return match.likeness >= (_ALIKE if strand.is_kin(matter_type) else _SAME)


def choose_title(topic: TopicReading, subject: str, project: str, *, is_subject_reused: bool) -> str:
    """The topic's title without the Project's code, or a quotation if that would say nothing about it."""
    title = topic.title.strip() or subject.strip() or "(no subject)"
    quotation = shorten(topic.evidence, _LIMIT)
    if is_subject_reused and title in subject:
        title = quotation or title

    def drop_code(found: re.Match[str]) -> str:
        code = (found[1] or found[2]).rstrip(_SEPARATORS)
        return "" if to_key(code) == to_key(project) else found[0]

    return _DETACHED_CODE.sub(drop_code, title).strip(_SEPARATORS) or quotation or title
