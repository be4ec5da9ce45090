"""Turns the mail that a strand has gathered into Proposed Changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from operator import itemgetter

from lore_pipelines.hashes import hash_values
from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import CLOSED, MatterPriority, MatterStatus, ReviewPriority
from lore_pipelines.matters.model.cues import fold, has_cue
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.operations import Change
from lore_pipelines.matters.routing.facts import UNDATED, Decided, Mail
from lore_pipelines.matters.routing.filters import UNSURE
from lore_pipelines.matters.routing.targets import Entry, Strand
from lore_pipelines.text.reasons import SENTENCES, Reason, join
from lore_pipelines.text.sentences import shorten

_MOST_TASKS = 5
_SOON_DAYS = 3
_ANSWERED_BY_CUSTOMER = ("rfq", "quotation_feedback")


@dataclass(frozen=True)
class Proposal:
    strand: Strand
    entries: Sequence[Entry]
    changes: Sequence[Change]
    deadline: date | None
    priority: ReviewPriority
    digest: str
    """Of the mail only. An edit to the Matter leaves the set as it is, to be refused where it is outrun."""


def propose(strand: Strand, decided: Decided) -> Proposal | None:
    if all(entry.is_passenger for entry in strand.entries):
        return None
    entries = sorted(strand.entries, key=lambda entry: (entry.mail.sent_at, entry.mail.id))
    # Mail that turns up late is evidence, but does not wind the Matter back.
    known_until = max((mail.sent_at for mail in strand.settled), default=UNDATED)
    news = [
        entry
        for entry in entries
        if not entry.is_passenger and (entry.mail.sent_at >= known_until or _is_redated(entry.mail, decided))
    ]
    matter = strand.matter
    deadline, moved, dropped = _follow_deadline(strand, news, decided)
    unlinked = [e for e in entries if strand.name not in decided.links.get(e.mail.id, ())]
    changes = [
        *([] if matter else [_create(strand, entries, decided)]),
        *map(_link, unlinked),
        *moved,
        *_add_tasks(strand, news, decided, deadline, dropped),
        *_add_milestones(strand, news, decided, deadline),
        *_file_documents(strand, entries, decided),
        *(_summarise(strand, news) if unlinked else ()),
        *_move_status(strand, news),
    ]
    if not changes:
        return None
    basis = [(e.mail.id, e.topics, e.mail.reading.summary, e.mail.is_own) for e in entries]
    target = matter.code if matter else changes[0].operation
    digest = hash_values(target, strand.project_code, basis, len(unlinked))
    return Proposal(strand, entries, changes, deadline, _rank(strand, entries, changes, deadline), digest)


def _is_redated(mail: Mail, decided: Decided) -> bool:
    return mail.id in decided.edits and decided.edits[mail.id].sets_deadline


def _create(strand: Strand, entries: Sequence[Entry], decided: Decided) -> Change:
    first = next((entry for entry in entries if entry.signal == "new_matter"), entries[0])
    matter_type = strand.matter_type if strand.matter_type in decided.enabled_types else "other"
    priority = MatterPriority.HIGH if matter_type == "quality_issue" else MatterPriority.NORMAL
    operation = op.CreateMatter(strand.project_code, matter_type, strand.title, priority)
    return Change(operation, first.mail.id, first.rationale, _quote(first))


def _link(entry: Entry) -> Change:
    reading, hint = entry.mail.reading, entry.mail.hint
    reason = entry.rationale
    if entry.signal == "new_matter":
        reason = reasons.STARTS_MATTER(evidence=hint.evidence or reasons.NAMED_LATER())
    operation = op.LinkCommunication(reading.subject, reading.sender, reading.sent_on)
    return Change(operation, entry.mail.id, reason, _quote(entry))


def _quote(entry: Entry) -> str:
    return entry.topics[0].evidence if entry.topics else ""


def _cite_mail(written: reasons.Written, mail: Mail) -> Reason:
    sender, day = mail.reading.sender, mail.reading.sent_on
    if mail.is_own:
        return written.by_user(day=day) if day else written.by_user_undated()
    return written.by_sender(sender=sender, day=day) if day else written.by_sender_undated(sender=sender)


def _cite_request(mail: Mail) -> Reason:
    sender, day = mail.reading.sender, mail.reading.sent_on
    return reasons.REQUESTED(sender=sender, day=day) if day else reasons.REQUESTED_UNDATED(sender=sender)


def _follow_deadline(
    strand: Strand, news: Sequence[Entry], decided: Decided
) -> tuple[date | None, list[Change], set[date]]:
    """The deadline after this mail, the change to it if any, and the days that it replaced."""
    deadline = was = strand.matter.deadline if strand.matter else None
    changes, dropped = [], set()
    for entry in news:
        for topic in entry.topics:
            if topic.deadline and (
                _is_redated(entry.mail, decided) or _moves_deadline(strand, entry.mail, topic, deadline)
            ):
                dropped.update([deadline] if deadline and deadline >= entry.mail.sent_at.date() else [])
                deadline = topic.deadline
                quote = next((each.text for each in topic.actions if each.day == deadline), topic.evidence)
                reason = _cite_mail(reasons.DUE, entry.mail)
                changes = [Change(op.SetDeadline(deadline, was), entry.mail.id, reason, quote)]
                break
    # Of a mail's several dates, the next takes over once the thread has gone past the first.
    for day, quote, mail in sorted(_list_dated_requests(news), key=itemgetter(0)):
        if changes and deadline and deadline < min(day, news[-1].mail.sent_at.date()) and day not in dropped:
            reason = join([_cite_mail(reasons.DUE, mail), reasons.DEADLINE_PASSED(day=deadline)], SENTENCES)
            deadline, changes = day, [Change(op.SetDeadline(day, was), mail.id, reason, quote)]
    return deadline, changes if deadline != was else [], dropped


def _list_dated_requests(news: Sequence[Entry]) -> Iterator[tuple[date, str, Mail]]:
    for entry in news:
        for topic in () if entry.mail.is_own else entry.topics:
            yield from ((each.day, each.text, entry.mail) for each in topic.actions if each.day)


def _moves_deadline(strand: Strand, mail: Mail, topic: TopicReading, current: date | None) -> bool:
    if mail.is_own:
        # What the user asks of others is not their deadline, and they cannot move the customer's.
        return current is None and not mail.reading.asks_recipient
    if current is None or current < mail.sent_at.date():
        return True
    if _is_aside(strand, mail, topic, current):
        return False
    if strand.is_about(topic.matter_type):
        return True
    # A bare "we need it by the 14th now" shows no type, and means the Matter of its thread.
    if mail.is_vouched or mail.reading.confidence < UNSURE:
        return True
    # A side question may extend the deadline; an earlier date for it is only a Task's.
    return strand.is_kin(topic.matter_type) and (topic.deadline or current) > current


def _is_aside(strand: Strand, mail: Mail, topic: TopicReading, current: date) -> bool:
    """A colleague's own date leaves the customer's standing, and nobody's promise brings one forward."""
    if mail.is_internal:
        known = (*strand.settled, *(entry.mail for entry in strand.entries))
        said = " ".join((topic.evidence, *(action.text for action in topic.actions)))
        is_customers = any(each.reading.deadline and not each.is_internal for each in known)
        return is_customers and not has_cue("relayed", fold(said))
    return not mail.reading.asks_recipient and (topic.deadline or current) < current


def _add_tasks(
    strand: Strand, news: Sequence[Entry], decided: Decided, deadline: date | None, dropped: set[date]
) -> list[Change]:
    found: dict[str, Change] = {}
    for entry in news:
        if entry.mail.is_own:
            continue
        for action in (action for topic in entry.topics for action in topic.actions):
            due = deadline if action.day in dropped else action.day
            task = op.CreateTask(shorten(action.text, 200), due)
            if (strand.name, task.title) not in decided.holdings:
                found[task.title] = Change(task, entry.mail.id, _cite_request(entry.mail))
    answered_at = max((entry.mail.sent_at for entry in news if entry.mail.is_own), default=UNDATED)
    earlier = {entry.mail.id for entry in news if entry.mail.sent_at < answered_at}
    offered_at = max((e.mail.sent_at for e in news if _is_offer(strand, e.mail)), default=UNDATED)
    before_offer = {entry.mail.id for entry in news if entry.mail.sent_at < offered_at}

    def is_answered(change: Change) -> bool:
        due = change.operation.due if isinstance(change.operation, op.CreateTask) else None
        if change.communication_id in before_offer and due == deadline:
            return True
        return change.communication_id in earlier and not (due and due > news[-1].mail.sent_at.date())

    return [change for change in found.values() if not is_answered(change)][-_MOST_TASKS:]


def _is_offer(strand: Strand, mail: Mail) -> bool:
    return mail.is_outward and strand.matter_type in _ANSWERED_BY_CUSTOMER and bool(mail.reading.attachments)


def _add_milestones(
    strand: Strand, news: Sequence[Entry], decided: Decided, deadline: date | None
) -> Iterator[Change]:
    days = {deadline}
    for entry in news:
        for event in (event for topic in entry.topics for event in topic.milestones):
            if event.day and event.day not in days and (strand.name, event.day) not in decided.holdings:
                days.add(event.day)
                milestone = op.AddMilestone(shorten(event.text, 200), event.day)
                yield Change(milestone, entry.mail.id, _cite_mail(reasons.ANNOUNCED, entry.mail))


def _file_documents(strand: Strand, entries: Sequence[Entry], decided: Decided) -> Iterator[Change]:
    seen = set()
    for entry in entries:
        for file in entry.mail.reading.attachments:
            if file.sha256 not in seen and (strand.name, file.sha256) not in decided.holdings:
                seen.add(file.sha256)
                reason = _cite_mail(reasons.ATTACHED, entry.mail)
                yield Change(op.LinkDocument(file.filename, file.sha256), entry.mail.id, reason)


def _summarise(strand: Strand, news: Sequence[Entry]) -> Iterator[Change]:
    was = strand.matter.summary if strand.matter else ""
    if told := [entry for entry in news if entry.topics and entry.mail.reading.summary]:
        reading = told[-1].mail.reading
        is_main = told[-1].topics[0] == reading.topics[0]
        summary = reading.summary if is_main else _quote(told[-1])
        if summary != was:
            yield Change(op.UpdateSummary(summary, was), told[-1].mail.id, reasons.LATEST_MAIL())


def _move_status(strand: Strand, news: Sequence[Entry]) -> Iterator[Change]:
    if not news:
        return
    was, last = strand.matter.status if strand.matter else MatterStatus.NEW, news[-1].mail
    reading = last.reading
    if last.is_own:
        if (
            last.is_outward
            and (reading.asks_recipient or _is_offer(strand, last))
            and was not in (*CLOSED, "waiting_customer")
        ):
            reason = reasons.USER_WROTE_LAST()
            yield Change(op.SetStatus(MatterStatus.WAITING_CUSTOMER, was), last.id, reason)
    elif was is MatterStatus.WAITING_CUSTOMER and not last.is_internal:
        yield Change(op.SetStatus(MatterStatus.OPEN, was), last.id, reasons.ANSWERED(sender=reading.sender))
    elif was in CLOSED and reading.relevant and reading.asks_recipient:
        yield Change(op.SetStatus(MatterStatus.OPEN, was), last.id, reasons.ASKS_MORE(sender=reading.sender))


def _rank(
    strand: Strand, entries: Sequence[Entry], changes: Sequence[Change], deadline: date | None
) -> ReviewPriority:
    """By the mail's own calendar, so that an item does not change overnight."""
    kinds = {type(change.operation) for change in changes}
    if kinds.isdisjoint({op.CreateMatter, op.SetDeadline, op.CreateTask}):
        return ReviewPriority.LOW
    is_soon = deadline and 0 <= (deadline - entries[-1].mail.sent_at.date()).days <= _SOON_DAYS
    return ReviewPriority.HIGH if is_soon or strand.matter_type == "quality_issue" else ReviewPriority.NORMAL
