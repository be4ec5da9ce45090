"""The Matters that mail can be routed to: how a topic is matched to one, and how a new one is titled."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import to_term
from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.matters.records import Arrival, Search, TargetOutline, TopicReading
from lore_pipelines.matters.routing.facts import Mail
from lore_pipelines.text.codes import to_key
from lore_pipelines.text.reasons import Reason
from lore_pipelines.text.sentences import shorten

_QUOTING_TYPES = {"rfq", "quotation_feedback", "technical_clarification", "commercial_terms"}
OPENING_TYPES = {"rfq", "quality_issue"}
"""The types that start new business, so such a mail may start a second Matter beside an open one."""

REDATED = "corrected_date"
"""The signal of an approved mail that is looked at again only to move its Tasks."""

_PRICING_TYPES = {"rfq", "quotation_feedback"}
_GENERIC_TYPES = {"internal_followup", "other"}
_COVERED_TYPES = {
    "rfq": _QUOTING_TYPES | {"sample_delivery", "ppap_documentation"},
    "quotation_feedback": _QUOTING_TYPES - {"rfq"},
    "quality_issue": {"technical_clarification", "sample_delivery", "commercial_terms"},
    "ppap_documentation": {"technical_clarification", "sample_delivery"},
}
_COMMON = frozenset(Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").split())
_WORD = re.compile(r"[a-z][a-z0-9]+|(?=([\u3400-\u9fff]{2}))")
_REFERENCE = re.compile(
    r"(?<![a-z0-9])(?!20[0-9]{2}(?:-[0-9]{1,2}){0,2}(?![\w-]))[a-z0-9-]{0,100}[0-9]{3}[a-z0-9-]*"
)

RECENT = timedelta(days=45)
_STILL_OPEN = timedelta(days=180)
_LEAD_TIME = timedelta(days=7)
VERY_RECENT = timedelta(days=14)
_ALIKE, _SAME, _MARGIN = 0.2, 0.6, 0.15

_MAX_TITLE_LENGTH = 80
_SEPARATORS = "-–—:：/|,，、_ \u3000"
# A code can be removed without breaking a sentence only if it starts the title or is in brackets.
_CODE = r"[^\s:：|,，、()（）\[\]【】\u3400-\u9fff]+"
_DETACHED_CODE = re.compile(rf"\s*[(（\[【]({_CODE})[)）\]】]|(?:^|(?<=[\]】]))\s*({_CODE})")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@dataclass(frozen=True)
class Keywords:
    """The words and numbers that tell one Matter of a Project from another."""

    words: frozenset[str] = frozenset()
    references: frozenset[str] = frozenset()
    """The numbers of parts, lots and requests."""

    @classmethod
    def of(cls, text: str, project_names: Sequence[str]) -> "Keywords":
        text = _fold(text)
        named = text
        for name in project_names:
            text = text.replace(_fold(name), " ")
        words = {(found[1] or found[0]).removesuffix("s") for found in _WORD.finditer(text)}
        references = {to_key(found) for found in _REFERENCE.findall(named)}
        # The Project's own code may have been written with other zeros.
        return cls(frozenset(words - _COMMON), frozenset(references.difference(map(to_key, project_names))))

    def __or__(self, other: "Keywords") -> "Keywords":
        return Keywords(self.words | other.words, self.references | other.references)

    def compare(self, other: "Keywords") -> float:
        """Returns the share of common words. If both have references, it is 1 if they share one, else -1."""
        if self.references and other.references:
            return 1.0 if self.references & other.references else -1.0
        shortest = min(len(self.words), len(other.words))
        return len(self.words & other.words) / shortest if shortest else 0.0


@dataclass(frozen=True)
class Entry:
    """One mail that is routed to a target, with the topics that go there and the reason."""

    mail: Mail
    topics: tuple[TopicReading, ...]
    signal: str
    rationale: Reason
    is_incidental: bool = False
    """True if the mail says nothing by itself, so that it is linked only along with other mail."""


@dataclass(eq=False)
class Target:
    """A Matter, confirmed or only proposed, with the mail that has been routed to it."""

    key: str
    project_code: str
    matter_type: str
    is_confirmed: bool
    keywords: Keywords
    title: str = ""
    matter: Matter | None = None
    entries: list[Entry] = field(default_factory=list)
    """The routed mail that nobody has decided on yet."""
    settled: list[Mail] = field(default_factory=list)
    span: tuple[datetime, datetime] | None = None
    linked: tuple[datetime, datetime] | None = None
    """The span of the linked mail alone."""
    followers: list[Entry] = field(default_factory=list)
    """The undecided mail that only follows later mail of its conversation here. No search sees it."""
    threads: set[str] = field(default_factory=set)
    """The threads whose routing depends on this Matter."""

    @property
    def name(self) -> str:
        return self.matter.code if self.matter else f'"{self.title}"'

    @property
    def matter_code(self) -> str | None:
        return self.matter.code if self.matter else None

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.threads.add(entry.mail.thread_id)
        self.extend(entry.mail.sent_at)

    def extend(self, moment: datetime) -> None:
        first, last = self.span or (moment, moment)
        self.span = min(first, moment), max(last, moment)

    def measure_gap(self, moment: datetime) -> timedelta:
        first, last = self.span or (moment, moment)
        return max(first - moment, moment - last, timedelta())

    def outline(self) -> TargetOutline:
        has_start = self.linked or not self.is_confirmed
        lead, wait = (_LEAD_TIME, _STILL_OPEN) if self.is_confirmed else (timedelta(), RECENT)
        return TargetOutline(
            key=self.key,
            project_code=self.project_code,
            matter_type=self.matter_type,
            is_confirmed=self.is_confirmed,
            words=tuple(sorted(self.keywords.words)),
            numbers=tuple(sorted(self.keywords.references)),
            linked=self.linked or (),
            arrivals=tuple(Arrival(entry.mail.sent_at, entry.mail.id) for entry in self.entries),
            opens_at=self.span[0] - lead if self.span and has_start else None,
            closes_at=self.span[1] + wait if self.span else None,
            threads=tuple(sorted(self.threads)),
        )

    def covers(self, matter_type: str) -> bool:
        """Tells whether a topic of this type usually comes up in this kind of Matter."""
        return matter_type in (self.matter_type, *_GENERIC_TYPES, *_COVERED_TYPES.get(self.matter_type, ()))

    def is_about(self, matter_type: str) -> bool:
        """Tells whether a topic of this type is the Matter's own business, and not a side question."""
        return matter_type == self.matter_type or {matter_type, self.matter_type} == _PRICING_TYPES

    def is_related(self, matter_type: str) -> bool:
        """Tells whether the types are equal, or are both part of making a quotation."""
        return matter_type == self.matter_type or {matter_type, self.matter_type} <= _QUOTING_TYPES


@dataclass(frozen=True)
class Match:
    target: Target
    similarity: float
    score: float
    gap: float
    """The seconds between the mail and the Matter's mail."""

    @property
    def is_alike(self) -> bool:
        return self.similarity >= _ALIKE

    @property
    def rationale(self) -> Reason:
        explain = reasons.SAME_TOPIC if self.is_alike else reasons.CONTINUES
        target = self.target
        return explain(project=target.project_code, matter=target.name, type=to_term(target.matter_type))


def find_matches(search: Search, targets: Iterable[Target]) -> tuple[Search, list[Match], set[Target]]:
    """Finds the Matter that a topic continues, if any, or the confirmed Matters that fit equally well.

    Returns the search with its best score, those matches, and the Matters on which they depend.
    """
    keywords = _to_keywords(search)
    matches = [match for target in targets if (match := _match(search, keywords, target))]
    if not matches:
        return search, [], set()
    matches.sort(key=lambda match: (-match.score, match.gap))
    best = matches[0]
    found = [each for each in matches if each.target.is_confirmed and best.score - each.score < _MARGIN]
    decisive = {match.target for match in (best, *found)}
    return replace(search, best_score=best.score, best_gap=best.gap), found or [best], decisive


def is_rival(search: Search, outline: TargetOutline) -> bool:
    """Tells whether a search could have had another result if it had also seen this Matter."""
    earlier = outline.arrivals[: bisect(outline.arrivals, Arrival(search.sent_at, search.communication_id))]
    target = Target(
        outline.key, outline.project_code, outline.matter_type, outline.is_confirmed, _to_keywords(outline)
    )
    for moment in (*outline.linked, *(each.sent_at for each in (*earlier[:1], *earlier[-1:]))):
        target.extend(moment)
    match = _match(search, _to_keywords(search), target) if earlier or target.is_confirmed else None
    if not match or search.best_score is None:
        return bool(match)
    if target.is_confirmed:
        return search.best_score - match.score < _MARGIN
    return (-match.score, match.gap) <= (-search.best_score, search.best_gap)


def _to_keywords(stored: Search | TargetOutline) -> Keywords:
    return Keywords(frozenset(stored.words), frozenset(stored.numbers))


def _match(search: Search, keywords: Keywords, target: Target) -> Match | None:
    similarity = keywords.compare(target.keywords)
    if similarity < 0 and not search.is_internal:
        return None
    gap = target.measure_gap(search.sent_at)
    if not _may_continue(search, target, similarity, gap):
        return None
    score = max(similarity, 0) + 2 * _MARGIN * (target.matter_type == search.matter_type)
    return Match(target, similarity, score, gap.total_seconds())


def _may_continue(search: Search, target: Target, similarity: float, gap: timedelta) -> bool:
    matter_type = search.matter_type
    if target.span and target.span[0] - search.sent_at > _LEAD_TIME:
        return False
    if target.matter_type == matter_type and matter_type in OPENING_TYPES:
        # Only customers start such Matters, so a colleague is writing about the one that is open.
        if search.is_internal:
            return gap <= RECENT
        is_reminder = not target.span or (matter_type == "rfq" and gap <= VERY_RECENT)
        return gap <= RECENT and similarity >= (0 if is_reminder else _ALIKE)
    if gap > (_STILL_OPEN if target.is_confirmed else RECENT):
        return False
    if target.matter_type == matter_type:
        return similarity >= (0 if gap <= RECENT else _ALIKE)
    if matter_type == "quotation_feedback" and target.matter_type == "rfq":
        return similarity >= 0
    if gap > RECENT or not target.covers(matter_type):
        return False
    return similarity >= (_ALIKE if target.is_related(matter_type) else _SAME)


def choose_title(topic: TopicReading, subject: str, project: str, *, is_subject_reused: bool) -> str:
    """Returns the topic's title without the Project's code, or a quotation if the title would say nothing."""
    title = topic.title.strip() or subject.strip() or "(no subject)"
    quotation = shorten(topic.evidence, _MAX_TITLE_LENGTH)
    if is_subject_reused and title in subject:
        title = quotation or title

    def drop_code(found: re.Match[str]) -> str:
        code = (found[1] or found[2]).rstrip(_SEPARATORS)
        return "" if to_key(code) == to_key(project) else found[0]

    return _DETACHED_CODE.sub(drop_code, title).strip(_SEPARATORS) or quotation or title
