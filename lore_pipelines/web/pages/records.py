"""The plain page of any record in the index, and the routes that lead to a Task's or a Document's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lore_pipelines.catalog.read import read_record
from lore_pipelines.errors import NotFoundError
from lore_pipelines.matters.codes import DOCUMENT_PREFIX, TASK_PREFIX
from lore_pipelines.matters.enums import TaskStatus
from lore_pipelines.matters.queries.documents import get_document
from lore_pipelines.matters.queries.tasks import get_task
from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.links import link, link_record
from lore_pipelines.web.pages.page_context import Filter, PageContext
from lore_pipelines.web.parameters import Number

router = APIRouter()


@router.get("/read")
def show_record(
    context: PageContext,
    id: str,
    kind: Filter[str] = None,
    project: Filter[str] = None,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    try:
        record = read_record(context.home, kind, id, page, project)
    except NotFoundError as error:
        if page > 1:
            raise NotFoundError(phrase('There is no page {page} of "{id}"', page=page, id=id), "") from error
        advice = phrase("What is new is found after `lore sync`.")
        raise NotFoundError(phrase('There is no record "{id}"', id=id), advice) from error
    return context.render("record.html", record=record)


@router.get("/tasks/{id}")
def show_task(context: PageContext, id: Number) -> Response:
    task = get_task(context.home, id)
    if task.matter_code:
        return context.redirect(link("matters", task.matter_code))
    # A Project's page lists only its open Tasks.
    if task.status is TaskStatus.OPEN:
        return context.redirect(link("projects", task.project_code))
    return context.redirect(link_record("task", f"{TASK_PREFIX}{id}"))


@router.get("/documents/{id}")
def show_document(context: PageContext, id: Number) -> Response:
    document = get_document(context.home, id)
    if document.matters:
        return context.redirect(link("matters", document.matters[0]))
    if document.projects:
        return context.redirect(link("projects", document.projects[0]))
    return context.redirect(link_record("document", f"{DOCUMENT_PREFIX}{id}"))
