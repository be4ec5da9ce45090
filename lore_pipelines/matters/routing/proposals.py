"""Turns the mail that was routed to one Matter into Proposed Changes."""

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
from lore_pipelines.matters.routing.facts import UNDATED, Mail, Snapshot
from lore_pipelines.matters.routing.filters import LOW_CONFIDENCE
from lore_pipelines.matters.routing.targets import Entry, Target
from lore_pipelines.text.reasons import SENTENCES, Reason, join
from lore_pipelines.text.sentences import shorten

_MAX_TASKS = 5
_SOON_DAYS = 3
_ANSWERED_BY_CUSTOMER = ("rfq", "quotation_feedback")


@dataclass(frozen=True)
class Proposal:
    target: Target
    entries: Sequence[Entry]
    changes: Sequence[Change]
    deadline: date | None
    priority: ReviewPriority
    digest: str
    """A hash of the mail only, so that an edit to the Matter does not silently replace the stored set."""


def propose(target: Target, snapshot: Snapshot) -> Proposal | None:
    entries = sorted(target.entries + target.followers, key=lambda entry: (entry.mail.sent_at, entry.mail.id))
    if all(entry.is_incidental for entry in entries):
        return None
    # Mail that is older than what was already approved is linked, but changes nothing else.
    known_until = max((mail.sent_at for mail in target.settled), default=UNDATED)
    recent = [
        entry
        for entry in entries
        if not entry.is_incidental
        and (entry.mail.sent_at >= known_until or _has_corrected_deadline(entry.mail, snapshot))
    ]
    matter = target.matter
    deadline, moved, dropped = _follow_deadline(target, recent, snapshot)
    unlinked = [e for e in entries if target.name not in snapshot.links.get(e.mail.id, ())]
    changes = [
        *([] if matter else [_create(target, entries, snapshot)]),
        *map(_link, unlinked),
        *moved,
        *_add_tasks(target, recent, snapshot, deadline, dropped),
        *_add_milestones(target, recent, snapshot, deadline),
        *_file_documents(target, entries, snapshot),
        *(_summarise(target, recent) if unlinked else ()),
        *_move_status(target, recent),
    ]
    if not changes:
        return None
    basis = [(e.mail.id, e.topics, e.mail.reading.summary, e.mail.is_own) for e in entries]
    identity = matter.code if matter else changes[0].operation
    digest = hash_values(identity, target.project_code, basis, len(unlinked))
    priority = _choose_priority(target, entries, changes, deadline)
    return Proposal(target, entries, changes, deadline, priority, digest)


def _has_corrected_deadline(mail: Mail, snapshot: Snapshot) -> bool:
    return mail.id in snapshot.edits and snapshot.edits[mail.id].sets_deadline


def _create(target: Target, entries: Sequence[Entry], snapshot: Snapshot) -> Change:
    first = next((entry for entry in entries if entry.signal == "new_matter"), entries[0])
    matter_type = target.matter_type if target.matter_type in snapshot.enabled_types else "other"
    priority = MatterPriority.HIGH if matter_type == "quality_issue" else MatterPriority.NORMAL
    operation = op.CreateMatter(target.project_code, matter_type, target.title, priority)
    return Change(operation, first.mail.id, first.rationale, _get_evidence(first))


def _link(entry: Entry) -> Change:
    reading, hint = entry.mail.reading, entry.mail.hint
    reason = entry.rationale
    if entry.signal == "new_matter":
        reason = reasons.STARTS_MATTER(evidence=hint.evidence or reasons.NAMED_LATER())
    operation = op.LinkCommunication(reading.subject, reading.sender, reading.sent_on)
    return Change(operation, entry.mail.id, reason, _get_evidence(entry))


def _get_evidence(entry: Entry) -> str:
    return entry.topics[0].evidence if entry.topics else ""


def _cite_mail(wordings: reasons.MailWordings, mail: Mail) -> Reason:
    sender, day = mail.reading.sender, mail.reading.sent_on
    if mail.is_own:
        return wordings.by_user(day=day) if day else wordings.by_user_undated()
    return wordings.by_sender(sender=sender, day=day) if day else wordings.by_sender_undated(sender=sender)


def _cite_request(mail: Mail) -> Reason:
    sender, day = mail.reading.sender, mail.reading.sent_on
    return reasons.REQUESTED(sender=sender, day=day) if day else reasons.REQUESTED_UNDATED(sender=sender)


def _follow_deadline(
    target: Target, recent: Sequence[Entry], snapshot: Snapshot
) -> tuple[date | None, list[Change], set[date]]:
    """Returns the deadline after this mail, the change that sets it, and the days that it replaced."""
    deadline = was = target.matter.deadline if target.matter else None
    changes, dropped = [], set()
    for entry in recent:
        is_corrected = _has_corrected_deadline(entry.mail, snapshot)
        for topic in entry.topics:
            if topic.deadline and (is_corrected or _moves_deadline(target, entry.mail, topic, deadline)):
                dropped.update([deadline] if deadline and deadline >= entry.mail.sent_at.date() else [])
                deadline = topic.deadline
                quote = next((each.text for each in topic.actions if each.day == deadline), topic.evidence)
                reason = _cite_mail(reasons.DUE, entry.mail)
                changes = [Change(op.SetDeadline(deadline, was), entry.mail.id, reason, quote)]
                break
    # If a mail names several dates, the next becomes the deadline once the thread has passed the first.
    for day, quote, mail in sorted(_list_dated_requests(recent), key=itemgetter(0)):
        is_passed = deadline and deadline < min(day, recent[-1].mail.sent_at.date())
        if changes and deadline and is_passed and day not in dropped:
            reason = join([_cite_mail(reasons.DUE, mail), reasons.DEADLINE_PASSED(day=deadline)], SENTENCES)
            deadline, changes = day, [Change(op.SetDeadline(day, was), mail.id, reason, quote)]
    return deadline, changes if deadline != was else [], dropped


def _list_dated_requests(recent: Sequence[Entry]) -> Iterator[tuple[date, str, Mail]]:
    for entry in recent:
        for topic in () if entry.mail.is_own else entry.topics:
            yield from ((each.day, each.text, entry.mail) for each in topic.actions if each.day)


def _moves_deadline(target: Target, mail: Mail, topic: TopicReading, current: date | None) -> bool:
    if mail.is_own:
        # A date that the user gives to others is not the user's deadline, and cannot move the customer's.
        return current is None and not mail.reading.asks_recipient
    if current is None or current < mail.sent_at.date():
        return True
    if _keeps_deadline(target, mail, topic, current):
        return False
    if target.is_about(topic.matter_type):
        return True
    # A bare "we need it by the 14th now" has no clear type, and means the Matter of its thread.
    if mail.marked_relevant or mail.reading.confidence < LOW_CONFIDENCE:
        return True
    # A side question may extend the deadline. If its date is earlier, that date only goes to a Task.
    return target.is_related(topic.matter_type) and (topic.deadline or current) > current


def _keeps_deadline(target: Target, mail: Mail, topic: TopicReading, current: date) -> bool:
    """Tells whether a date leaves the deadline alone: a colleague's own date, or an earlier promised one."""
    if mail.is_internal:
        known = (*target.settled, *(entry.mail for entry in target.entries + target.followers))
        said = " ".join((topic.evidence, *(action.text for action in topic.actions)))
        is_customers = any(each.reading.deadline and not each.is_internal for each in known)
        return is_customers and not has_cue("relayed", fold(said))
    return not mail.reading.asks_recipient and (topic.deadline or current) < current


def _add_tasks(
    target: Target, recent: Sequence[Entry], snapshot: Snapshot, deadline: date | None, dropped: set[date]
) -> list[Change]:
    found: dict[str, Change] = {}
    for entry in recent:
        if entry.mail.is_own:
            continue
        for action in (action for topic in entry.topics for action in topic.actions):
            due = deadline if action.day in dropped else action.day
            task = op.CreateTask(shorten(action.text, 200), due)
            if (target.name, task.title) not in snapshot.contents:
                found[task.title] = Change(task, entry.mail.id, _cite_request(entry.mail))
    answered_at = max((entry.mail.sent_at for entry in recent if entry.mail.is_own), default=UNDATED)
    earlier = {entry.mail.id for entry in recent if entry.mail.sent_at < answered_at}
    offered_at = max((e.mail.sent_at for e in recent if _is_offer(target, e.mail)), default=UNDATED)
    before_offer = {entry.mail.id for entry in recent if entry.mail.sent_at < offered_at}

    def is_answered(change: Change) -> bool:
        due = change.operation.due if isinstance(change.operation, op.CreateTask) else None
        if change.communication_id in before_offer and due == deadline:
            return True
        return change.communication_id in earlier and not (due and due > recent[-1].mail.sent_at.date())

    return [change for change in found.values() if not is_answered(change)][-_MAX_TASKS:]


def _is_offer(target: Target, mail: Mail) -> bool:
    return mail.is_outward and target.matter_type in _ANSWERED_BY_CUSTOMER and bool(mail.reading.attachments)


def _add_milestones(
    target: Target, recent: Sequence[Entry], snapshot: Snapshot, deadline: date | None
) -> Iterator[Change]:
    days = {deadline}
    for entry in recent:
        for event in (event for topic in entry.topics for event in topic.milestones):
            if event.day and event.day not in days and (target.name, event.day) not in snapshot.contents:
                days.add(event.day)
                milestone = op.AddMilestone(shorten(event.text, 200), event.day)
                yield Change(milestone, entry.mail.id, _cite_mail(reasons.ANNOUNCED, entry.mail))


def _file_documents(target: Target, entries: Sequence[Entry], snapshot: Snapshot) -> Iterator[Change]:
    seen = set()
    for entry in entries:
        for file in entry.mail.reading.attachments:
            if file.sha256 not in seen and (target.name, file.sha256) not in snapshot.contents:
                seen.add(file.sha256)
                reason = _cite_mail(reasons.ATTACHED, entry.mail)
                yield Change(op.LinkDocument(file.filename, file.sha256), entry.mail.id, reason)


def _summarise(target: Target, recent: Sequence[Entry]) -> Iterator[Change]:
    was = target.matter.summary if target.matter else ""
    if summarised := [entry for entry in recent if entry.topics and entry.mail.reading.summary]:
        reading = summarised[-1].mail.reading
        is_main = summarised[-1].topics[0] == reading.topics[0]
        summary = reading.summary if is_main else _get_evidence(summarised[-1])
        if summary != was:
            yield Change(op.UpdateSummary(summary, was), summarised[-1].mail.id, reasons.LATEST_MAIL())


def _move_status(target: Target, recent: Sequence[Entry]) -> Iterator[Change]:
    if not recent:
        return
    was, last = target.matter.status if target.matter else MatterStatus.NEW, recent[-1].mail
    reading = last.reading
    if last.is_own:
        awaits_answer = last.is_outward and (reading.asks_recipient or _is_offer(target, last))
        if awaits_answer and was not in (*CLOSED, MatterStatus.WAITING_CUSTOMER):
            yield Change(op.SetStatus(MatterStatus.WAITING_CUSTOMER, was), last.id, reasons.USER_WROTE_LAST())
    elif was is MatterStatus.WAITING_CUSTOMER and not last.is_internal:
        yield Change(op.SetStatus(MatterStatus.OPEN, was), last.id, reasons.ANSWERED(sender=reading.sender))
    elif was in CLOSED and reading.relevant and reading.asks_recipient:
        yield Change(op.SetStatus(MatterStatus.OPEN, was), last.id, reasons.ASKS_MORE(sender=reading.sender))


def _choose_priority(
    target: Target, entries: Sequence[Entry], changes: Sequence[Change], deadline: date | None
) -> ReviewPriority:
    """Measures urgency from the latest mail's date, so that an item does not change overnight."""
    kinds = {type(change.operation) for change in changes}
    if kinds.isdisjoint({op.CreateMatter, op.SetDeadline, op.CreateTask}):
        return ReviewPriority.LOW
    is_soon = deadline and 0 <= (deadline - entries[-1].mail.sent_at.date()).days <= _SOON_DAYS
    return ReviewPriority.HIGH if is_soon or target.matter_type == "quality_issue" else ReviewPriority.NORMAL
