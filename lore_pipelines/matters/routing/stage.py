"""The `review_queue` stage."""

from collections.abc import Mapping
from datetime import date, datetime

import sqlalchemy as sa

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.projects.project import Project
from lore_pipelines.projects.queries.projects import read_projects
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage
from lore_pipelines.storage.ledger.tables.events import events

_READS = ("mail_classification", "thread_membership", "project_hints", "project_candidates")


def get_today() -> date:
    return datetime.now().astimezone().date()


def read_ledger_version(connection: sa.Connection) -> int:
    """Every write by a person logs an event and routing logs none, so routing never makes itself stale."""
    return connection.scalar(sa.select(sa.func.max(events.c.id))) or 0


def find_active(projects: Mapping[str, Project]) -> frozenset[str]:
    return frozenset(code for code, project in projects.items() if project.is_active_on(get_today()))


def _fingerprint(home: Home) -> dict[str, str]:
    versions = [home.lake.read_versions(name) for name in _READS]
    if not versions[0]:
        return {}
    with home.ledger.read() as connection:
        decided = read_ledger_version(connection), sorted(find_active(read_projects(connection)))
    return {WHOLE: hash_values(versions, decided, home.config.mail)}


def _build(home: Home, _: str) -> Output:
    from lore_pipelines.matters.routing.run import route_mail

    return route_mail(home)


REVIEW_QUEUE = Stage(
    name="review_queue",
    grain=Grain.WHOLE,
    reads=(*_READS, "ledger"),
    tables=(),
    fingerprint=_fingerprint,
    build=_build,
)
