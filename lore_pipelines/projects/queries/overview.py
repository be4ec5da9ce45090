"""A Project together with its mail and its history."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.projects.project import Project
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.projects.records import PROJECT_HINTS
from lore_pipelines.storage.ledger.tables.events import events


@dataclass(frozen=True)
class ProjectEvent:
    occurred_at: datetime
    action: str
    details: dict[str, object]


@dataclass(frozen=True)
class ProjectOverview:
    project: Project
    hints: dict[str, int]
    """The number of Communications whose Project Hint is this Project, by signal."""
    events: tuple[ProjectEvent, ...]


def describe_project(home: Home, code: str) -> ProjectOverview:
    with home.ledger.read() as connection:
        project = read_project(connection, code)
        query = sa.select(events.c.occurred_at, events.c.action, events.c.details).order_by(events.c.id)
        rows = connection.execute(query.filter_by(entity_type="project", entity_id=project.code))
        history = tuple(ProjectEvent(*row) for row in rows)
    signals = home.lake.read_columns(PROJECT_HINTS, ["project_code", "signal"])
    hints = Counter(signal.value for hinted, signal in signals if hinted == project.code)
    return ProjectOverview(project, dict(hints.most_common()), history)
