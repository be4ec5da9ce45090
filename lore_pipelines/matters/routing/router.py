"""Gives each mail, in date order, its place: in Matters, in Intake, or nowhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import CLOSED
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.routing.facts import Facts, Mail
from lore_pipelines.matters.routing.filters import SURE, UNSURE, Dismissal, screen, screen_loose
from lore_pipelines.matters.routing.targets import (
    FRESH,
    OPENERS,
    RECENT,
    Entry,
    Match,
    Strand,
    Wording,
    choose_title,
    find_matches,
)
from lore_pipelines.text.reasons import SENTENCES, Reason, join

_BY_THREAD = "thread_link"
_Conversation = tuple[str, str | None]


@dataclass(frozen=True)
class Doubt:
    """A mail that only a person can place."""

    mail: Mail
    matters: tuple[str, ...] = ()
    """The likely ones, best first."""


@dataclass
class Routes:
    strands: list[Strand] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    dismissals: dict[str, Dismissal] = field(default_factory=dict)


def route(facts: Facts) -> Routes:
    return _Router(facts).run()


def _identify(mail: Mail) -> _Conversation:
    return mail.conversation, mail.project_code


class _Router:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.decided = facts, facts.decided
        self.routes = Routes()
        self.names = {
            code: sorted((code, p.title, *p.variants, *p.strong_aliases), key=len, reverse=True)
            for code, p in self.decided.projects.items()
        }
        self.confirmed: dict[str, Strand] = {}
        self.in_project: defaultdict[str, list[Strand]] = defaultdict(list)
        self.of_mail: dict[str | None, Strand] = {}
        self.latest: dict[_Conversation, Strand] = {}
        self.linked_later: dict[_Conversation, Strand] = {}
        self.turned_down: set[_Conversation] = set()

    def run(self) -> Routes:
        self._recall_matters()
        for mail in self.facts.mail:
            self._route(mail)
        doubts, self.routes.doubts = self.routes.doubts, []
        for doubt in doubts:
            # A later message of its conversation may have settled what this one left open.
            strand = None if doubt.mail.needs_eyes else self.latest.get(_identify(doubt.mail))
            if strand:
                self._join(
                    strand, Entry(doubt.mail, doubt.mail.reading.topics, _BY_THREAD, _in_thread(strand))
                )
            else:
                self.routes.doubts.append(doubt)
        return self.routes

    def _recall_matters(self) -> None:
        for code, matter in self.decided.matters.items():
            wording = Wording.of(matter.title, self.names[matter.project_code])
            self.confirmed[code] = self._add(
                Strand(matter.project_code, matter.matter_type, matter.title, matter, wording)
            )
        for mail in self.facts.mail:
            for code in self.decided.links.get(mail.id, ()):
                strand = self.confirmed[code]
                if not strand.span:
                    strand.wording |= Wording.of(mail.reading.subject, self.names[strand.project_code])
                strand.extend(mail.sent_at)
                self.linked_later.setdefault(_identify(mail), strand)
            if mail.id in self.decided.settlements and mail.id not in self.decided.links:
                self.turned_down.add(_identify(mail))

    def _add(self, strand: Strand) -> Strand:
        self.routes.strands.append(strand)
        self.in_project[strand.project_code].append(strand)
        return strand

    def _route(self, mail: Mail) -> None:
        settlement = self.decided.settlements.get(mail.id)
        linked = [self.confirmed[code] for code in self.decided.links.get(mail.id, ())]
        if linked:
            self.of_mail[mail.id] = self.latest[mail.conversation, linked[0].project_code] = linked[0]
        if settlement:
            for strand in linked:
                strand.settled.append(mail)
            if settlement.topics is not None:
                self._route_remainder(mail, settlement.topics)
        elif linked:
            self._follow_links(mail, linked)
        else:
            self._place(mail)

    def _route_remainder(self, mail: Mail, decided: Sequence[str]) -> None:
        """A person decided on one of the mail's Matters, and another still waits."""
        for topic in mail.reading.topics:
            if topic.matter_type not in decided and mail.project_code:
                self._place_topic(mail, topic, mail.project_code)

    def _follow_links(self, mail: Mail, linked: Sequence[Strand]) -> None:
        """A person linked it directly; its dates and requests are still to be proposed."""
        topics: dict[Strand, list[TopicReading]] = {strand: [] for strand in linked}
        for topic in mail.reading.topics:
            topics[next((s for s in linked if s.matter_type == topic.matter_type), linked[0])].append(topic)
        for strand, its in topics.items():
            self._join(
                strand, Entry(mail, tuple(its), "confirmed_link", reasons.USER_LINKED(matters=strand.name))
            )

    def _place(self, mail: Mail) -> None:
        strand = self._follow_thread(mail)
        dismissal = screen(mail, self.facts)
        if not (dismissal or strand):
            dismissal = screen_loose(mail, self.facts, _identify(mail) in self.turned_down)
        if dismissal:
            self.routes.dismissals[mail.id] = dismissal
        elif mail.needs_eyes:
            self.routes.doubts.append(Doubt(mail, (strand.matter.code,) if strand and strand.matter else ()))
        elif strand:
            is_passenger = not mail.reading.relevant and mail.reading.confidence >= SURE and not mail.is_own
            self._spread(strand, Entry(mail, (), _BY_THREAD, _in_thread(strand), is_passenger))
        elif mail.project_code and mail.reading.topics:
            self._place_loose(mail, mail.project_code)
        else:
            self.routes.doubts.append(Doubt(mail))

    def _follow_thread(self, mail: Mail) -> Strand | None:
        """The strand of its conversation, unless it plainly starts other business under the old subject."""
        matter_type = mail.reading.matter_type
        if not (strand := self.latest.get(_identify(mail))):
            later = self.linked_later.get(_identify(mail))
            return later if later and (not matter_type or later.is_kin(matter_type)) else None
        if (above := self.of_mail.get(mail.parent_id)) and above.project_code == mail.project_code:
            strand = above
        is_opener = matter_type in OPENERS and mail.reading.confidence >= SURE and not mail.is_internal
        is_over = strand.matter and strand.matter.status in CLOSED and not self._is_awaited(mail, strand)
        if matter_type and is_opener and (is_over or not strand.is_kin(matter_type)):
            return None
        return strand

    def _place_loose(self, mail: Mail, project: str) -> None:
        topic = mail.reading.topics[0]
        matches = self._match(mail, topic, project)
        is_sure = mail.reading.confidence >= UNSURE
        if len(matches) == 1 and (is_sure or matches[0].likeness > 0):
            self._spread(matches[0].strand, Entry(mail, (), "open_matter", matches[0].rationale))
        elif matches or not is_sure:
            codes = (match.strand.matter.code for match in matches if match.strand.matter)
            self.routes.doubts.append(Doubt(mail, tuple(codes)))
        else:
            self._spread(
                self._open(mail, topic, project),
                Entry(mail, (), "new_matter", self._explain_new(mail, project)),
            )

    def _spread(self, strand: Strand, entry: Entry) -> None:
        """The main topic goes to the strand, and so does each other one that has no Matter of its own."""
        mail, project = entry.mail, strand.project_code
        self.of_mail[mail.id] = self.latest[_identify(mail)] = strand
        kept = list(mail.reading.topics[:1])
        for topic in mail.reading.topics[1:]:
            is_request = bool(topic.actions or topic.deadline) and not mail.is_own
            may_open = is_request and (entry.signal != _BY_THREAD or topic.matter_type in OPENERS)
            if strand.is_kin(topic.matter_type) or not self._place_topic(
                mail, topic, project, may_open=may_open and not strand.covers(topic.matter_type)
            ):
                kept.append(topic)
        self._join(strand, Entry(mail, tuple(kept), entry.signal, entry.rationale, entry.is_passenger))

    def _place_topic(self, mail: Mail, topic: TopicReading, project: str, *, may_open: bool = True) -> bool:
        matches = [
            match
            for match in self._match(mail, topic, project)
            if match.strand.matter_type == topic.matter_type
            and (match.likeness > 0 or match.strand.measure_gap(mail.sent_at) <= FRESH)
        ]
        if matches:
            self._join(matches[0].strand, Entry(mail, (topic,), "open_matter", matches[0].rationale))
        elif may_open:
            self._join(
                self._open(mail, topic, project),
                Entry(mail, (topic,), "new_matter", self._explain_new(mail, project)),
            )
        return bool(matches) or may_open

    def _match(self, mail: Mail, topic: TopicReading, project: str) -> list[Match]:
        strands = self.in_project[project]
        strands[:] = [
            strand for strand in strands if strand.matter or strand.measure_gap(mail.sent_at) <= RECENT
        ]
        left = self.of_mail.get(mail.parent_id) if mail.follows_split else None
        open_ones = [
            strand
            for strand in strands
            if strand is not left
            and not (strand.matter and strand.matter.status in CLOSED and not self._is_awaited(mail, strand))
        ]
        if not open_ones or mail.id in self.decided.splits:
            return []
        return find_matches(mail, topic.matter_type, self._word(mail, topic, project), open_ones)

    def _is_awaited(self, mail: Mail, strand: Strand) -> bool:
        """Closing a Matter must not turn the mail that was waiting for it into a new one."""
        return (mail.id, strand.name) in self.decided.awaited

    def _word(self, mail: Mail, topic: TopicReading, project: str) -> Wording:
        return Wording.of(f"{mail.reading.subject} / {topic.title}", self.names[project])

    def _open(self, mail: Mail, topic: TopicReading, project: str) -> Strand:
        is_reused = mail.parent_id in self.of_mail
        title = choose_title(topic, mail.reading.subject, project, is_subject_reused=is_reused)
        return self._add(Strand(project, topic.matter_type, title, wording=self._word(mail, topic, project)))

    def _explain_new(self, mail: Mail, project: str) -> Reason:
        reason = reasons.NEW_BUSINESS(project=project)
        if mail.asks_user and project not in self.facts.active:
            return join([reason, reasons.ASKED_ANYWAY()], SENTENCES)
        return reason

    def _join(self, strand: Strand, entry: Entry) -> None:
        strand.entries.append(entry)
        strand.extend(entry.mail.sent_at)


def _in_thread(strand: Strand) -> Reason:
    if strand.matter:
        return reasons.SAME_THREAD(matter=strand.matter.code)
    return reasons.SAME_THREAD_AS_PROPOSAL(title=strand.title)
