"""The API routes for the coverage of interviews."""

from fastapi import APIRouter

from lore_pipelines.coverage import queries
from lore_pipelines.coverage.status import Coverage
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.web.parameters import OpenHome, Paging

router = APIRouter(tags=["interviews"])


@router.get("/interviews")
def list_interviews(home: OpenHome, window: Paging) -> Page[Coverage]:
    names = cut_page(queries.list_interviews(home), window)
    return Page([queries.read_coverage(home, name) for name in names.items], names.total)


@router.get("/interviews/{name:path}")
def get_coverage(home: OpenHome, name: str) -> Coverage:
    return queries.read_coverage(home, name)
