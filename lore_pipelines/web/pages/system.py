"""Status: freshness, failures and spend."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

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


_YEAR = 365 * 24 * 3600


@router.post("/preferences")
def choose(
    visit: Visit,
    back: Annotated[str, Form()] = "/",
    language: Annotated[Literal["en", "zh"] | None, Form()] = None,
    theme: Annotated[Literal["auto", "light", "dark"] | None, Form()] = None,
) -> Response:
    response = visit.go(back)
    for name, value in {"lore_language": language, "lore_theme": theme}.items():
        if value:
            response.set_cookie(name, value, max_age=_YEAR, httponly=True)
    return response
