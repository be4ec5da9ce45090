"""Carries out Proposed Changes, and knows when their Matter has outrun them."""

from collections.abc import Sequence

import sqlalchemy as sa

from lore_pipelines.matters.enums import CLOSED, ChangeStatus, to_term
from lore_pipelines.matters.queries.matters import Matter, read_matter
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.change_sets import ChangeSet, ProposedChange
from lore_pipelines.matters.tables import matter_events
from lore_pipelines.matters.work.journal import Journal
from lore_pipelines.text.reasons import Reason, phrase


def find_obstacles(connection: sa.Connection, change_set: ChangeSet) -> dict[int, Reason]:
    """Why each pending change that no longer fits its Matter does not, by number."""
    if not change_set.matter_code:
        return {}
    matter, events = read_matter(connection, change_set.matter_code), matter_events.c
    moved = sa.exists().where(
        events.matter_code == matter.code,
        events.kind == "status_changed",
        events.occurred_at >= change_set.created_at,
    )
    is_closed_since = matter.status in CLOSED and bool(connection.scalar(sa.select(moved)))
    return {
        change.number: obstacle
        for change in change_set.changes
        if change.status is ChangeStatus.PENDING
        and (obstacle := _find_obstacle(change.arguments, matter, is_closed_since))
    }


def _find_obstacle(operation: op.Operation, matter: Matter, is_closed_since: bool) -> Reason | None:
    match operation:
        case op.LinkCommunication() | op.LinkDocument():
            return None
        case _ if is_closed_since:
            return phrase(
                "{matter} has since been marked {status}", matter=matter.code, status=to_term(matter.status)
            )
        case op.SetDeadline(deadline, was) if matter.deadline not in (deadline, was):
            return _explain_new_deadline(matter)
        case op.UpdateSummary(summary, was) if matter.summary not in (summary, was):
            return phrase("the summary of {matter} has since been rewritten", matter=matter.code)
        case op.SetStatus(status, was) if matter.status not in (status, was):
            return phrase(
                "the status of {matter} has since been set to {status}",
                matter=matter.code,
                status=to_term(matter.status),
            )
    return None


def _explain_new_deadline(matter: Matter) -> Reason:
    if day := matter.deadline:
        return phrase("the deadline of {matter} has since been set to {day}", matter=matter.code, day=day)
    return phrase("the deadline of {matter} has since been set to none", matter=matter.code)


def execute(journal: Journal, matter_code: str | None, changes: Sequence[ProposedChange]) -> Matter:
    """Without a Matter, the first change is the one that creates it."""
    if isinstance(first := changes[0].arguments, op.CreateMatter):
        matter_code = journal.create_matter(
            first.project_code, title=first.title, matter_type=first.matter_type, priority=first.priority
        ).code
    matter = read_matter(journal.connection, matter_code or "")
    for change in changes:
        _apply(journal, matter, change)
    return matter


def _apply(journal: Journal, matter: Matter, change: ProposedChange) -> None:
    source = change.communication_id
    match change.arguments:
        case op.LinkCommunication(subject):
            journal.link_mail(matter.code, source, subject, change.reason)
        case op.LinkDocument(filename, sha256):
            document = journal.file_document(filename, filename, sha256, source)
            journal.link_document(document, filename, "matter_code", matter.code)
        case op.SetDeadline(deadline):
            journal.edit_matter(matter.code, deadline=deadline)
        case op.AddMilestone(title, due):
            journal.add_milestone(matter.code, title, due)
        case op.CreateTask(title, day):
            journal.add_task(matter.project_code, matter.code, title, day, source)
        case op.UpdateSummary(summary):
            journal.edit_matter(matter.code, summary=summary)
        case op.SetStatus(status):
            journal.edit_matter(matter.code, status=status)
