"""The API routes for the coverage of interviews."""

from fastapi import APIRouter

from lore_pipelines.actions import interviews as actions
from lore_pipelines.coverage import queries
from lore_pipelines.coverage.status import Coverage
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.web.parameters import Body, OpenHome, Paging

router = APIRouter(tags=["interviews"])


class InterviewEdit(Body):
    interviewers: list[str]
    """The speakers whose words do not count. With none, Lore works out who asks."""


@router.get("/interviews")
def list_interviews(home: OpenHome, window: Paging) -> Page[Coverage]:
    names = cut_page(queries.list_interviews(home), window)
    return Page([queries.read_coverage(home, name) for name in names.items], names.total)


@router.get("/interviews/{name:path}")
def get_coverage(home: OpenHome, name: str) -> Coverage:
    return queries.read_coverage(home, name)


@router.patch("/interviews/{name:path}")
def name_interviewers(home: OpenHome, name: str, body: InterviewEdit) -> Coverage:
    actions.name_interviewers(home, name, body.interviewers)
    return queries.read_coverage(home, name)
