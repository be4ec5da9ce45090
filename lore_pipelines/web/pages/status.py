"""Status: freshness, failures and spend."""

from fastapi import APIRouter, Response

from lore_pipelines.catalog.failures import list_failures
from lore_pipelines.matters.queries.pagination import cut_page
from lore_pipelines.pipeline.status import read_status
from lore_pipelines.web.pages.page_context import Leaf, Visit

router = APIRouter()


@router.get("/status")
def show_status(visit: Visit, leaf: Leaf, check: bool = False) -> Response:
    """Looking through the sources takes as long as they are large, so the page asks for that afterwards."""
    status = read_status(visit.home, is_quick=not check)
    failures = list_failures(visit.home) if any(stage.failures for stage in status.stages) else []
    return visit.show(
        "status.html",
        status=status,
        check=check,
        failures=cut_page(failures, leaf),
        leaf=leaf,
        dagster=visit.request.app.state.dagster_url,
    )
