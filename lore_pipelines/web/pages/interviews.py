"""An interview's coverage."""

from fastapi import APIRouter, Response

from lore_pipelines.coverage.queries import list_interviews, read_coverage
from lore_pipelines.web.pages.page_context import Visit

router = APIRouter()


@router.get("/interviews")
def show_coverage(visit: Visit, name: str = "") -> Response:
    names = list_interviews(visit.home)
    coverage = read_coverage(visit.home, name or names[0]) if name or names else None
    return visit.show("interview.html", coverage=coverage, names=names, project="", trackers=[])
