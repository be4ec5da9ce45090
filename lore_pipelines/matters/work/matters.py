"""Reading Matters, and a person's direct changes to them."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Unpack

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.enums import CLOSED, MatterStatus
from lore_pipelines.matters.queries.mail_lines import MailLine, read_mail_lines
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.routing.refresh import refresh_project
from lore_pipelines.matters.tables import matter_events, matter_links, matters
from lore_pipelines.matters.work.documents import Document, list_documents
from lore_pipelines.matters.work.journal import Journal, MatterChanges
from lore_pipelines.matters.work.matter import Matter, read_matter, to_matter
from lore_pipelines.matters.work.milestones import Milestone, read_milestones
from lore_pipelines.matters.work.tasks import Task, list_tasks
from lore_pipelines.projects.queries.projects import read_project


@dataclass(frozen=True)
class MatterLink:
    mail: MailLine
    rationale: str


@dataclass(frozen=True)
class MatterEvent:
    occurred_at: datetime
    kind: str
    description: str
    review_item: str | None


@dataclass(frozen=True)
class MatterDetail(Matter):
    tasks: list[Task]
    milestones: list[Milestone]
    documents: list[Document]
    links: list[MatterLink]
    timeline: list[MatterEvent]


def list_matters(
    home: Home,
    *,
    project: str | None = None,
    status: MatterStatus | None = None,
    matter_type: str | None = None,
    due_by: date | None = None,
    include_closed: bool = False,
    window: Window = ALL,
) -> Page[Matter]:
    """The nearest deadline first."""
    query = sa.select(matters).order_by(matters.c.deadline.nulls_last(), matters.c.number)
    if status:
        query = query.where(matters.c.status == status)
    elif not include_closed:
        query = query.where(matters.c.status.not_in(CLOSED))
    if matter_type:
        query = query.where(matters.c.matter_type == matter_type)
    if due_by:
        query = query.where(matters.c.deadline <= due_by)
    with home.ledger.read() as connection:
        if project:
            query = query.where(matters.c.project_code == read_project(connection, project).code)
        return read_page(connection, query, window, to_matter)


def describe_matter(home: Home, code: str) -> MatterDetail:
    with home.ledger.read() as connection:
        matter = read_matter(connection, code)
        links = sa.select(matter_links).where(matter_links.c.matter_code == matter.code)
        rationales = {row.communication_id: row.rationale for row in connection.execute(links)}
        events = sa.select(*matter_events.c["occurred_at", "kind", "description", "review_item"])
        events = events.where(matter_events.c.matter_code == matter.code).order_by(matter_events.c.id)
        timeline = [MatterEvent(*row) for row in connection.execute(events)]
        milestones = read_milestones(connection, matter.code)
    return MatterDetail(
        **vars(matter),
        tasks=list_tasks(home, matter=matter.code, include_closed=True).items,
        milestones=milestones,
        documents=list_documents(home, matter=matter.code).items,
        links=[MatterLink(mail, rationales[mail.id]) for mail in read_mail_lines(home, rationales)],
        timeline=timeline,
    )


def add_matter(home: Home, project: str, **fields: Unpack[MatterChanges]) -> Matter:
    with home.ledger.write() as connection:
        matter = Journal(connection).create_matter(project, **fields)
    refresh_project(home, matter.project_code)
    return matter


def edit_matter(home: Home, code: str, **changes: Unpack[MatterChanges]) -> Matter:
    with home.ledger.write() as connection:
        matter = Journal(connection).edit_matter(code, **changes)
    refresh_project(home, matter.project_code)
    return matter
