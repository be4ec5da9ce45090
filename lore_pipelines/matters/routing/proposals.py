"""Turns the mail that was routed to one Matter into Proposed Changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.hashes import hash_values
from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import (
    CLOSED,
    MatterStatus,
    RemarkKind,
    RequestKind,
    ReviewPriority,
    choose_first_priority,
)
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.declined import to_declined_key
from lore_pipelines.matters.review.operations import Change
from lore_pipelines.matters.routing.citations import cite_mail
from lore_pipelines.matters.routing.deadlines import (
    advance_deadline,
    find_given_deadline,
    follow_deadline,
    has_corrected_deadline,
)
from lore_pipelines.matters.routing.facts import UNDATED, Mail, Snapshot
from lore_pipelines.matters.routing.priority import rate_urgency
from lore_pipelines.matters.routing.summaries import summarise
from lore_pipelines.matters.routing.targets import REDATED, Entry, Target
from lore_pipelines.matters.routing.tasks import add_tasks, list_own_requests, update_tasks
from lore_pipelines.text.sentences import shorten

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
    updates = list(update_tasks(target, entries, snapshot))
    causes = {change.communication_id for change in updates}
    entries = [entry for entry in entries if entry.signal != REDATED or entry.mail.id in causes]
    if all(entry.is_incidental for entry in entries) and not updates:
        return None
    # Mail that is older than what was already approved is linked, but changes nothing else.
    known_until = max((mail.sent_at for mail in target.settled), default=UNDATED)
    recent = [
        entry
        for entry in entries
        if not entry.is_incidental
        and (entry.mail.sent_at >= known_until or has_corrected_deadline(entry.mail, snapshot))
    ]
    matter = target.matter
    given = find_given_deadline(target, recent, snapshot)
    deadline, moved = follow_deadline(target, recent, given, snapshot)
    deadline, moved = advance_deadline(target, entries, deadline, snapshot) or (deadline, moved)
    # Mail that has waited for its place still needs its Tasks, however old it is.
    ids = {entry.mail.id for entry in (*recent, *target.followers)}
    asking = [e for e in entries if not e.is_incidental and (e.mail.id in ids or e.mail.id in snapshot.links)]
    unlinked = [e for e in entries if target.name not in snapshot.links.get(e.mail.id, ())]
    changes = [
        *([] if matter else [_create(target, entries, snapshot)]),
        *map(_link, unlinked),
        *moved,
        *updates,
        *add_tasks(target, asking, snapshot),
        *_add_milestones(target, recent, snapshot, deadline),
        *_file_documents(target, [e for e in entries if e.signal != REDATED], snapshot),
        *(summarise(target, recent, snapshot) if unlinked else ()),
        *_move_status(target, recent, snapshot),
    ]
    changes = [_mark_declined(change, target, snapshot) for change in changes]
    if all(change.is_declined for change in changes):
        return None
    basis = [(e.mail.id, e.topics, e.mail.reading.summary, e.mail.is_own) for e in entries]
    owed = [[(each.quote, each.due, each.is_urgent) for each in entry.mail.owed] for entry in entries]
    owed += [[(each.quote, each.due, False) for each in mail.owed] for mail in target.settled if mail.owed]
    identity = matter.code if matter else changes[0].operation
    digest = hash_values(
        identity, target.project_code, basis, owed, len(unlinked), *([given.edit] if given else [])
    )
    priority = _choose_priority(target, entries, changes, deadline)
    return Proposal(target, entries, changes, deadline, priority, digest)


def _mark_declined(change: Change, target: Target, snapshot: Snapshot) -> Change:
    declined = snapshot.declined.get(change.communication_id)
    is_declined = declined and to_declined_key(change, target.matter_code) in declined
    return replace(change, is_declined=True) if is_declined else change


def _create(target: Target, entries: Sequence[Entry], snapshot: Snapshot) -> Change:
    first = next((entry for entry in entries if entry.signal == "new_matter"), entries[0])
    matter_type = target.matter_type if target.matter_type in snapshot.enabled_types else "other"
    priority = choose_first_priority(matter_type)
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


def _add_milestones(
    target: Target, recent: Sequence[Entry], snapshot: Snapshot, deadline: date | None
) -> Iterator[Change]:
    # A meeting that the user attends is a Task, which can move with it.
    meetings = (each for entry in recent for each in entry.mail.requests if each.is_mine)
    days = {deadline, *(each.due for each in meetings if each.reading.kind is RequestKind.MEETING)}
    for entry in recent:
        for event in (event for topic in entry.topics for event in topic.milestones):
            if event.day and event.day not in days and (target.name, event.day) not in snapshot.contents:
                days.add(event.day)
                milestone = op.AddMilestone(shorten(event.text, 200), event.day)
                yield Change(milestone, entry.mail.id, cite_mail(reasons.ANNOUNCED, entry.mail))


def _file_documents(target: Target, entries: Sequence[Entry], snapshot: Snapshot) -> Iterator[Change]:
    seen = set()
    for entry in entries:
        for file in entry.mail.reading.attachments:
            if file.sha256 not in seen and (target.name, file.sha256) not in snapshot.contents:
                seen.add(file.sha256)
                reason = cite_mail(reasons.ATTACHED, entry.mail)
                yield Change(op.LinkDocument(file.filename, file.sha256), entry.mail.id, reason)


def _move_status(target: Target, recent: Sequence[Entry], snapshot: Snapshot) -> Iterator[Change]:
    if not recent:
        return
    was, last = target.matter.status if target.matter else MatterStatus.NEW, recent[-1].mail
    reading = last.reading
    if last.is_own:
        awaits_answer = last.is_outward and (reading.asks_recipient or _is_offer(target, last))
        may_wait = awaits_answer and was not in (*CLOSED, MatterStatus.WAITING_CUSTOMER)
        if may_wait and not _owes_anything(target, snapshot):
            yield Change(op.SetStatus(MatterStatus.WAITING_CUSTOMER, was), last.id, reasons.USER_WROTE_LAST())
    elif was is MatterStatus.WAITING_CUSTOMER and not last.is_internal:
        yield Change(op.SetStatus(MatterStatus.OPEN, was), last.id, reasons.ANSWERED(sender=reading.sender))
    elif was in CLOSED and reading.relevant and reading.asks_recipient:
        yield Change(op.SetStatus(MatterStatus.OPEN, was), last.id, reasons.ASKS_MORE(sender=reading.sender))


def _owes_anything(target: Target, snapshot: Snapshot) -> bool:
    """No mail answers a meeting, so meetings do not count."""
    requests = list_own_requests(target, snapshot)
    return any(is_owed and each.reading.kind is not RequestKind.MEETING for each, _, is_owed in requests)


def _is_offer(target: Target, mail: Mail) -> bool:
    return mail.is_outward and target.matter_type in _ANSWERED_BY_CUSTOMER and bool(mail.reading.attachments)


def _choose_priority(
    target: Target, entries: Sequence[Entry], changes: Sequence[Change], deadline: date | None
) -> ReviewPriority:
    kinds = {type(change.operation) for change in changes}
    is_chased = any(each.kind is RemarkKind.CHASES for each in entries[-1].mail.reading.remarks)
    if is_chased and not entries[-1].mail.is_own:
        return ReviewPriority.HIGH
    if kinds.isdisjoint({op.CreateMatter, op.SetDeadline, op.CreateTask, op.MoveTask}):
        return ReviewPriority.LOW
    if target.matter_type == "quality_issue":
        return ReviewPriority.HIGH
    return rate_urgency([entry.mail for entry in entries], deadline)
