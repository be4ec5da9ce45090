"""Everything that routing reads, gathered into plain records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import sqlalchemy as sa

from lore_pipelines.config.schema import MailConfig
from lore_pipelines.mail.tables import thread_edits
from lore_pipelines.matters import tables
from lore_pipelines.matters.clock import get_today
from lore_pipelines.matters.enums import ReviewStatus, RuleStatus
from lore_pipelines.matters.queries.matter_types import read_enabled
from lore_pipelines.matters.queries.matters import Matter, to_matter
from lore_pipelines.matters.records import Reading, TopicReading
from lore_pipelines.projects.project import Project
from lore_pipelines.projects.queries.projects import read_projects
from lore_pipelines.projects.records import ProjectHint
from lore_pipelines.storage.ledger.tables.events import events

UNDATED = datetime(1990, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class InterpretationEdit:
    """A person's changes to a reading. None leaves the model's value."""

    relevant: bool | None = None
    matter_type: str | None = None
    sets_deadline: bool = False
    deadline: date | None = None
    summary: str | None = None

    def apply(self, reading: Reading) -> Reading:
        relevant = reading.relevant if self.relevant is None else self.relevant
        topics = list(reading.topics or [TopicReading("other", reading.subject, "")]) if relevant else []
        if topics and self.matter_type:
            topics[0] = replace(topics[0], matter_type=self.matter_type)
        if topics and self.sets_deadline:
            topics[0] = _move_deadline(topics[0], self.deadline)
            if not self.deadline:
                topics = [_move_deadline(topic, None) for topic in topics]
        return replace(
            reading,
            relevant=relevant,
            confidence=reading.confidence if self.relevant is None else 1.0,
            topics=tuple(topics),
            summary=reading.summary if self.summary is None else self.summary,
        )


def _move_deadline(topic: TopicReading, day: date | None) -> TopicReading:
    actions = (replace(each, day=day) if each.day == topic.deadline else each for each in topic.actions)
    return replace(topic, deadline=day, actions=tuple(actions))


@dataclass(frozen=True)
class Settlement:
    """A person has decided on a mail, so it is never proposed again."""

    change_set_id: int | None
    topics: Sequence[str] | None


@dataclass(frozen=True)
class Decided:
    """What people have said, from one snapshot of the ledger."""

    projects: Mapping[str, Project]
    matters: Mapping[str, Matter]
    enabled_types: frozenset[str]
    links: Mapping[str, Sequence[str]]
    """Matter codes, by Communication."""
    settlements: Mapping[str, Settlement]
    edits: Mapping[str, InterpretationEdit]
    splits: frozenset[str]
    """The mail that was split off its thread, as business of its own."""
    ignored_senders: frozenset[str]
    holdings: frozenset[tuple[str, object]]
    """Each Matter's code with its Documents' hashes, its Tasks' titles and its Milestones' days."""
    awaited: frozenset[tuple[str, str]]
    """The pairs of Communication and Matter that pending items propose."""


@dataclass(frozen=True, slots=True)
class Mail:
    id: str
    reading: Reading
    """With a person's edits."""
    sent_at: datetime
    hint: ProjectHint
    project_code: str | None
    """The hint's, or else the only one that its conversation has."""
    conversation: str
    """Shared by messages that strong Thread Links join without drift."""
    thread: str
    """The same, counting weak links too."""
    parent_id: str | None
    follows_split: bool
    is_own: bool
    is_internal: bool
    """From the user or a colleague."""
    is_outward: bool
    """From the user to someone outside their company."""
    asks_user: bool
    is_vouched: bool
    """A person said that it is relevant."""
    needs_eyes: bool


@dataclass(frozen=True)
class Facts:
    mail: Sequence[Mail]
    """In date order."""
    decided: Decided
    config: MailConfig
    active: frozenset[str]
    """The Projects that make work today."""
    candidates: frozenset[str]
    """The keys of codes that the work log has."""


def read_decided(connection: sa.Connection) -> Decided:
    links = defaultdict(list)
    for id, code in connection.execute(
        sa.select(*tables.matter_links.c["communication_id", "matter_code"]).order_by(
            *tables.matter_links.c["linked_at", "matter_code"]
        )
    ):
        links[id].append(code)
    same_document = tables.document_links.c.document_id == tables.document_files.c.document_id
    held: list[sa.Executable] = [
        sa.select(tables.document_links.c.matter_code, tables.document_files.c.sha256).where(same_document),
        sa.select(tables.tasks.c.matter_code, tables.tasks.c.title),
        sa.select(tables.matter_milestones.c.matter_code, tables.matter_milestones.c.due),
    ]
    items, rules = tables.review_items.c, tables.rule_suggestions.c
    awaited = sa.select(tables.review_mail.c.communication_id, items.matter_code).where(
        tables.review_mail.c.review_item_id == items.id,
        items.status == ReviewStatus.PENDING,
        items.matter_code.is_not(None),
    )
    matters = connection.execute(sa.select(tables.matters).order_by(tables.matters.c.number))
    return Decided(
        matters={row.code: to_matter(row) for row in matters},
        projects=read_projects(connection),
        enabled_types=frozenset(read_enabled(connection)),
        links=dict(links),
        settlements={
            id: Settlement(*rest) for id, *rest in connection.execute(sa.select(tables.settlements))
        },
        edits={
            id: InterpretationEdit(*rest)
            for id, *rest in connection.execute(sa.select(tables.interpretation_edits))
        },
        splits=frozenset(
            connection.scalars(sa.select(thread_edits.c.communication_id).where(thread_edits.c.is_split))
        ),
        ignored_senders=frozenset(
            connection.scalars(sa.select(rules.sender).where(rules.status == RuleStatus.CONFIRMED))
        ),
        holdings=frozenset((code, value) for query in held for code, value in connection.execute(query)),
        awaited=frozenset((id, code) for id, code in connection.execute(awaited)),
    )


def read_ledger_version(connection: sa.Connection) -> int:
    """Every write by a person logs an event and routing logs none, so routing never makes itself stale."""
    return connection.scalar(sa.select(sa.func.max(events.c.id))) or 0


def find_active(projects: Mapping[str, Project]) -> frozenset[str]:
    return frozenset(code for code, project in projects.items() if project.is_active_on(get_today()))
