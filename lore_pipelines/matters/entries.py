"""Writes Matters, Tasks and Documents as entries of the search index, in lines that can be quoted."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.codes import DOCUMENT_PREFIX, TASK_PREFIX
from lore_pipelines.matters.tables import (
    document_files,
    document_links,
    documents,
    matter_milestones,
    matter_types,
    matters,
    tasks,
)
from lore_pipelines.projects.index import join_lines
from lore_pipelines.projects.tables import projects
from lore_pipelines.search.section import Entry, Label

_PROJECT = (projects.c.title.label("project_title"), projects.c.company)


def _limit(query: sa.Select[Any], column: sa.Column[Any], ids: Collection[object] | None) -> sa.Select[Any]:
    return query if ids is None else query.where(column.in_(ids))


def _describe_project(row: sa.Row[Any]) -> dict[str, object]:
    names = dict.fromkeys([row.project_code, row.project_title])
    return {"Project": " ".join(names), "Company": row.company}


def read_matters(connection: sa.Connection, codes: Collection[str] | None) -> Iterator[Entry | Label]:
    """Yields the given Matters, or all of them."""
    milestones = defaultdict(list)
    planned = sa.select(matter_milestones).order_by(*matter_milestones.c["due", "id"])
    for row in connection.execute(_limit(planned, matter_milestones.c.matter_code, codes)):
        milestones[row.matter_code].append(f"Milestone: {row.title}, {row.due}{', reached' * row.is_reached}")
    query = sa.select(matters, matter_types.c.label, *_PROJECT).select_from(matters)
    for row in connection.execute(_limit(query.join(projects).join(matter_types), matters.c.code, codes)):
        facts = {
            "Matter": row.code,
            "Type": row.label,
            "Status": row.status.replace("_", " "),
            "Priority": row.priority,
            "Owner": row.owner,
            "Deadline": row.deadline,
        }
        lines = [row.summary, join_lines(facts | _describe_project(row)), *milestones[row.code]]
        yield Entry("matter", row.code, row.title, "\n".join(filter(None, lines)), date=row.created_at)
        yield Label(row.code, row.project_code)


def read_tasks(connection: sa.Connection, ids: Collection[int] | None) -> Iterator[Entry | Label]:
    query = sa.select(tasks, *_PROJECT).join_from(tasks, projects)
    for row in connection.execute(_limit(query, tasks.c.id, ids)):
        id, facts = (
            f"{TASK_PREFIX}{row.id}",
            {"Status": row.status, "Due": row.due, "Matter": row.matter_code},
        )
        yield Entry("task", id, row.title, join_lines(facts | _describe_project(row)), date=row.created_at)
        yield Label(id, row.project_code)


def read_documents(
    home: Home, ids: Collection[int] | None, *, is_hurried: bool = False
) -> Iterator[Entry | Label]:
    """Yields the given Documents, or all of them. `is_hurried` leaves out text that is slow to extract."""
    files, links = defaultdict(list), defaultdict(list)
    held = sa.select(document_files).order_by(*document_files.c["added_at", "sha256"])
    project = sa.func.coalesce(document_links.c.project_code, matters.c.project_code).label("project")
    filed = sa.select(document_links, project).outerjoin(matters).order_by(document_links.c.id)
    with home.ledger.read() as connection:
        rows = connection.execute(_limit(sa.select(documents), documents.c.id, ids)).all()
        for file in connection.execute(_limit(held, document_files.c.document_id, ids)):
            files[file.document_id].append(file)
        for link in connection.execute(_limit(filed, document_links.c.document_id, ids)):
            links[link.document_id].append(link)
    for row in rows:
        # The parsers load slowly, and most homes have no Documents.
        from lore_pipelines.mail.attachments import read_file_text

        id, own = f"{DOCUMENT_PREFIX}{row.id}", links[row.id]
        codes = [link.project for link in own if link.project]
        facts = {
            "File": [file.filename for file in files[row.id]],
            "Matter": [link.matter_code for link in own],
            "Project": codes,
            "Company": [link.company for link in own],
        }
        texts = tuple(
            (file.filename, text)
            for file in files[row.id]
            if (text := read_file_text(home, file.sha256, file.filename, is_hurried=is_hurried))
        )
        yield Entry("document", id, row.title, join_lines(facts), date=row.created_at, attachments=texts)
        if codes:
            # An entry has one label. A search by Project finds the others' Documents in the ledger.
            yield Label(id, codes[0])
