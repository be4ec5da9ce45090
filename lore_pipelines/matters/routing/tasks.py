"""Proposes a Matter's Tasks from the requests in its mail."""

from collections.abc import Sequence
from datetime import date

from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.operations import Change
from lore_pipelines.matters.routing.citations import cite_request
from lore_pipelines.matters.routing.facts import UNDATED, Mail, Snapshot
from lore_pipelines.matters.routing.targets import Entry, Target
from lore_pipelines.text.sentences import shorten

_MAX_TASKS = 5
_ANSWERED_BY_CUSTOMER = ("rfq", "quotation_feedback")


def add_tasks(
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
                found[task.title] = Change(task, entry.mail.id, cite_request(entry.mail))
    answered_at = max((entry.mail.sent_at for entry in recent if entry.mail.is_own), default=UNDATED)
    earlier = {entry.mail.id for entry in recent if entry.mail.sent_at < answered_at}
    offered_at = max((e.mail.sent_at for e in recent if is_offer(target, e.mail)), default=UNDATED)
    before_offer = {entry.mail.id for entry in recent if entry.mail.sent_at < offered_at}

    def is_answered(change: Change) -> bool:
        due = change.operation.due if isinstance(change.operation, op.CreateTask) else None
        if change.communication_id in before_offer and due == deadline:
            return True
        return change.communication_id in earlier and not (due and due > recent[-1].mail.sent_at.date())

    return [change for change in found.values() if not is_answered(change)][-_MAX_TASKS:]


def is_offer(target: Target, mail: Mail) -> bool:
    return mail.is_outward and target.matter_type in _ANSWERED_BY_CUSTOMER and bool(mail.reading.attachments)
