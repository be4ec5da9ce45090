"""Divides a mail that a person has put in several Projects into one part for each of them.

A sentence goes to the Projects that it names, or else to the one whose earlier part it continues. What
cannot be told apart goes to all of them, so nothing is lost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from lore_pipelines.matters.model.cues import count_concepts
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.requests.matching import ALIKE
from lore_pipelines.matters.requests.subjects import Subject, find_subject
from lore_pipelines.matters.routing.facts import Facts, Mail, Settlement, Snapshot
from lore_pipelines.matters.routing.filters import LOW_CONFIDENCE
from lore_pipelines.projects.matcher.scanner import Scanner
from lore_pipelines.projects.records import Form, Place, Project
from lore_pipelines.text.sentences import shorten

_TITLE_LIMIT = 80
_Codes = frozenset[str]


def divide_mail(facts: Facts) -> list[Mail]:
    """Returns the mail in its order, with each mail of several Projects replaced by its parts."""
    earlier: defaultdict[str, dict[str, _Earlier]] = defaultdict(dict)
    parts: list[Mail] = []
    for mail in facts.mail:
        if mail.hint.shared_codes:
            parts += _Divider(mail, facts.snapshot, earlier[mail.conversation]).divide()
        else:
            parts.append(mail)
    return parts


def list_marks(mail: Mail) -> list[str]:
    """Returns what an item stores beside a part's topics, so that deciding it leaves the other parts open."""
    return [f"@{mail.project_code}"] if mail.hint.shared_codes else []


def find_links(mail: Mail, snapshot: Snapshot) -> Sequence[str]:
    """Returns the Matters that the mail is linked to: for a part, only those of its own Project."""
    codes = snapshot.links.get(mail.id, ())
    if not mail.hint.shared_codes:
        return codes
    return [code for code in codes if snapshot.matters[code].project_code == mail.project_code]


def find_settlement(mail: Mail, snapshot: Snapshot) -> Settlement | None:
    settlement = snapshot.settlements.get(mail.id)
    if not settlement or settlement.topics is None or set(list_marks(mail)).issubset(settlement.topics):
        return settlement
    # A part that is linked and has no mark was approved before the mail got its other Projects.
    return replace(settlement, topics=None) if find_links(mail, snapshot) else None


@dataclass
class _Earlier:
    """What a conversation has been about in one Project."""

    subject: Subject = field(default_factory=lambda: find_subject(""))
    types: set[str] = field(default_factory=set)


@lru_cache(maxsize=64)
def _make_scanner(projects: tuple[Project, ...]) -> Scanner:
    return Scanner(projects)


class _Divider:
    def __init__(self, mail: Mail, snapshot: Snapshot, earlier: dict[str, _Earlier]) -> None:
        self._mail, self._snapshot, self._earlier = mail, snapshot, earlier
        self._codes = frozenset(mail.hint.shared_codes)
        self._scanner = _make_scanner(tuple(snapshot.projects[code] for code in mail.hint.shared_codes))
        topics = mail.reading.topics
        self._topic_of = {each: min(each.reading.topic, len(topics) - 1) for each in mail.requests}
        self._quotes = [self._list_quotes(at, topic) for at, topic in enumerate(topics)]
        self._owners = self._assign_quotes()

    def _list_quotes(self, at: int, topic: TopicReading) -> list[str]:
        asked = [each.quote for each, place in self._topic_of.items() if place == at]
        dated = [each.text for each in (*topic.actions, *topic.milestones)]
        return list(dict.fromkeys([*asked, *dated, topic.evidence]))

    def _find_named(self, text: str, place: Place = Place.TEXT) -> _Codes:
        mentions = self._scanner.scan(self._mail.id, {place: text})
        return frozenset(each.code for each in mentions if each.form is not Form.UNKNOWN_CODE)

    def _find_continued(self, text: str) -> _Codes:
        subject = find_subject(text)
        scores = {code: subject.compare(each.subject) for code, each in self._earlier.items()}
        best = max([ALIKE, *scores.values()])
        return self._codes.intersection(code for code, score in scores.items() if score == best)

    def _assign_quotes(self) -> list[dict[str, _Codes]]:
        """Returns the Projects of each quotation of each topic."""
        known = [
            {quote: self._find_named(quote) or self._find_continued(quote) for quote in quotes}
            for quotes in self._quotes
        ]
        taken = frozenset[str]().union(*(codes for topic in known for codes in topic.values()))
        unnamed = self._codes - taken if not self._earlier else frozenset()
        for topic, owners in zip(self._mail.reading.topics, known, strict=True):
            by_type = (code for code, each in self._earlier.items() if topic.matter_type in each.types)
            current = next(filter(None, (owners[topic.evidence], *owners.values())), frozenset())
            current = current or self._codes.intersection(by_type) or unnamed or self._codes
            # A sentence that names no Project is about the same one as the sentence before it.
            for quote, codes in owners.items():
                current = owners[quote] = codes or current
        return known

    def divide(self) -> Iterator[Mail]:
        for code in self._mail.hint.shared_codes:
            part = self._cut_mail(code)
            earlier = self._earlier.setdefault(code, _Earlier())
            earlier.types.update(topic.matter_type for topic in part.reading.topics)
            for owners in self._owners:
                for quote in (quote for quote, codes in owners.items() if codes == {code}):
                    earlier.subject |= find_subject(quote)
            yield part

    def _cut_mail(self, code: str) -> Mail:
        mail, reading = self._mail, self._mail.reading
        places = [
            at for at, owners in enumerate(self._owners) if any(code in each for each in owners.values())
        ]
        topics = [self._cut_topic(at, code) for at in places]
        requests = [
            each
            if places.index(at) == at
            else replace(each, reading=replace(each.reading, topic=places.index(at)))
            for each, at in self._topic_of.items()
            if at >= 0 and code in self._owners[at][each.quote]
        ]
        is_first = code not in self._earlier
        if is_first and not topics:
            topics = [TopicReading(reading.matter_type or "other", reading.subject, "")]
        has_main = bool(reading.topics and topics) and topics[0].evidence == reading.topics[0].evidence
        files = (
            file
            for file in reading.attachments
            if code in (self._find_named(file.filename, Place.ATTACHMENT_NAME) or self._codes)
        )
        reading = replace(
            reading,
            relevant=bool(topics),
            # The person has said that it is business, and a part without topics surely is none.
            confidence=max(reading.confidence, LOW_CONFIDENCE) if topics else 1,
            summary=reading.summary if has_main else next((topic.evidence for topic in topics), ""),
            topics=tuple(topics),
            attachments=tuple(files),
        )
        return replace(
            mail,
            reading=reading,
            project_code=code,
            requests=requests,
            marked_relevant=mail.marked_relevant and bool(topics),
            needs_viewing=False,
        )

    def _cut_topic(self, at: int, code: str) -> TopicReading:
        topic, owners = self._mail.reading.topics[at], self._owners[at]
        own = [quote for quote, codes in owners.items() if code in codes]
        actions = tuple(each for each in topic.actions if each.text in own)
        days = {each.day for each in actions if each.day}
        others = {each.day for each in topic.actions} - days
        evidence = topic.evidence if topic.evidence in own else own[0]
        # The subject is about all parts, so it is no title for one of them.
        has_own_title = evidence and owners[evidence] != self._codes
        return replace(
            topic,
            matter_type=topic.matter_type if evidence == topic.evidence else self._choose_type(topic, own),
            title=shorten(evidence.rstrip(".。"), _TITLE_LIMIT) if has_own_title else topic.title,
            evidence=evidence,
            deadline=min(days, default=None) if topic.deadline in others else topic.deadline,
            actions=actions,
            milestones=tuple(each for each in topic.milestones if each.text in own),
        )

    def _choose_type(self, topic: TopicReading, quotes: Sequence[str]) -> str:
        """Returns the type for sentences cut from a topic: the topic's, unless they name another."""
        concepts = count_concepts(" ".join(quotes)).most_common()
        named = [name for name, _ in concepts if name in self._snapshot.enabled_types]
        edit = self._snapshot.edits.get(self._mail.id)
        is_corrected = edit and (edit.matter_type or edit.types)
        return topic.matter_type if is_corrected or topic.matter_type in named or not named else named[0]
