"""The API routes for the pipeline's status and failures."""

from fastapi import APIRouter

from lore_pipelines.catalog import failures
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.pipeline.status import Status, read_status
from lore_pipelines.web.parameters import OpenHome, Paging

router = APIRouter(tags=["status"])


@router.get("/status")
def get_status(home: OpenHome) -> Status:
    return read_status(home)


@router.get("/failures")
def list_failures(home: OpenHome, window: Paging) -> Page[failures.StageFailure]:
    return cut_page(failures.list_failures(home), window)
