"""Follows a Matter's deadline through the mail that was routed to it."""

from collections.abc import Iterator, Sequence
from datetime import date
from operator import itemgetter

from lore_pipelines.matters import reasons
from lore_pipelines.matters.model.cues import fold, has_cue
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.operations import Change
from lore_pipelines.matters.routing.citations import cite_mail
from lore_pipelines.matters.routing.facts import Mail, Snapshot
from lore_pipelines.matters.routing.filters import LOW_CONFIDENCE
from lore_pipelines.matters.routing.targets import Entry, Target
from lore_pipelines.text.reasons import SENTENCES, join


def has_corrected_deadline(mail: Mail, snapshot: Snapshot) -> bool:
    return mail.id in snapshot.edits and snapshot.edits[mail.id].sets_deadline


def follow_deadline(
    target: Target, recent: Sequence[Entry], snapshot: Snapshot
) -> tuple[date | None, list[Change], set[date]]:
    """Returns the deadline after this mail, the change that sets it, and the days that it replaced."""
    deadline = was = target.matter.deadline if target.matter else None
    changes, dropped = [], set()
    for entry in recent:
        is_corrected = has_corrected_deadline(entry.mail, snapshot)
        for topic in entry.topics:
            if topic.deadline and (is_corrected or _moves_deadline(target, entry.mail, topic, deadline)):
                dropped.update([deadline] if deadline and deadline >= entry.mail.sent_at.date() else [])
                deadline = topic.deadline
                quote = next((each.text for each in topic.actions if each.day == deadline), topic.evidence)
                reason = cite_mail(reasons.DUE, entry.mail)
                changes = [Change(op.SetDeadline(deadline, was), entry.mail.id, reason, quote)]
                break
    # If a mail names several dates, the next becomes the deadline once the thread has passed the first.
    for day, quote, mail in sorted(_list_dated_requests(recent), key=itemgetter(0)):
        is_passed = deadline and deadline < min(day, recent[-1].mail.sent_at.date())
        if changes and deadline and is_passed and day not in dropped:
            reason = join([cite_mail(reasons.DUE, mail), reasons.DEADLINE_PASSED(day=deadline)], SENTENCES)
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
