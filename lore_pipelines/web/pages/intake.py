"""Intake: the mail that Lore could not place."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from lore_pipelines.actions.review import archive_intake_items, defer_intake_item, resolve_intake_item
from lore_pipelines.matters.enums import IntakeStatus
from lore_pipelines.matters.queries.intake import describe_intake_item, list_intake
from lore_pipelines.web.pages.page_context import Maybe, Notice, Visit
from lore_pipelines.web.pages.queue_layout import Answer, cut_queue, gather_evidence, list_choices
from lore_pipelines.web.pages.review import Deferral, follow_up

router = APIRouter()


@router.get("/intake")
@router.get("/intake/{id}")
def show_intake(
    visit: Visit, id: str | None = None, status: Annotated[Maybe[IntakeStatus], Query()] = None
) -> Response:
    items = list_intake(visit.home, status=status).items
    shown = id or (items[0].id if items else None)
    item = describe_intake_item(visit.home, shown) if shown else None
    values = list_choices(visit) | (gather_evidence(visit, item.mail) if item else {})
    queue = cut_queue(items, item.id if item else None)
    return visit.show("intake.html", queue=queue, item=item, status=status, **values)


@router.post("/intake/{id}/resolve")
def resolve(visit: Visit, id: str, form: Annotated[Answer, Form()], then: str = "/intake") -> Response:
    return follow_up(visit, resolve_intake_item(visit.home, id, form.to_resolution()), then)


@router.post("/intake/{id}/reject")
def archive(visit: Visit, id: str, then: str = "/intake") -> Response:
    [item] = archive_intake_items(visit.home, [id])
    return visit.go(then, Notice("archived", item.id))


@router.post("/intake/{id}/defer")
def defer(visit: Visit, id: str, form: Annotated[Deferral, Form()], then: str = "/intake") -> Response:
    item = defer_intake_item(visit.home, id, form.until)
    return visit.go(then, Notice("deferred" if item.deferred_until else "back", item.id))
