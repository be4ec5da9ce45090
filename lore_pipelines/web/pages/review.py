"""The Review Queue. A decision's `then` is the page that follows it."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from lore_pipelines.actions import review as actions
from lore_pipelines.actions.review import (
    Resolved,
    archive_intake_items,
    defer_intake_item,
    defer_item,
    resolve_intake_item,
    resolve_item,
)
from lore_pipelines.matters.enums import IntakeStatus, ReviewStatus, ReviewType
from lore_pipelines.matters.queries.intake import describe_intake_item, list_intake
from lore_pipelines.matters.queries.review import (
    ReviewFilter,
    count_unqueued_intake,
    describe_item,
    list_review,
)
from lore_pipelines.matters.review import operations
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.web.links import link
from lore_pipelines.web.pages.page_context import Day, Maybe, Notice, Visit
from lore_pipelines.web.pages.queue_layout import Answer, cut_queue, gather_evidence, list_choices
from lore_pipelines.web.parameters import Body

router = APIRouter()


class Choice(Body):
    change_set: int | None = None
    only: list[int] = []  # noqa: RUF012


class Deferral(Body):
    until: Day = None


@router.get("/")
def open_app(visit: Visit) -> Response:
    """Someone who has no mail has nothing to review."""
    families = {source.family for source in list_sources(visit.home)}
    pages = {Family.MAIL: "/review", Family.GIT: "/decisions", Family.TRACKER: "/issues"}
    return visit.go(next((page for family, page in pages.items() if family in families), "/review"))


@router.get("/review")
@router.get("/review/{id}")
def show_review(
    visit: Visit,
    id: str | None = None,
    status: Annotated[ReviewStatus, Query()] = ReviewStatus.PENDING,
    project: str = "",
) -> Response:
    items = list_review(visit.home, ReviewFilter(status, project=project or None)).items
    shown = id or (items[0].id if items else None)
    item = describe_item(visit.home, shown) if shown else None
    values = list_choices(visit) | {"queue": cut_queue(items, item.id if item else None), "item": item}
    if item:
        changes = item.change_set.changes if item.change_set else ()
        tasks = [
            each.arguments.title for each in changes if isinstance(each.arguments, operations.CreateTask)
        ]
        values |= gather_evidence(visit, item.mail, [*(each.evidence for each in changes), *tasks])
    else:
        values["has_mail"] = bool(list_sources(visit.home, Family.MAIL))
        values["unqueued"] = count_unqueued_intake(visit.home)
    return visit.show("review.html", status=status, project=project, **values)


@router.post("/review/{id}/approve")
def approve(visit: Visit, id: str, form: Annotated[Choice, Form()], then: str = "/review") -> Response:
    verdict = actions.approve(visit.home, id, form.only if form.change_set else None, form.change_set)
    return visit.go(then, Notice("approved", verdict.id, verdict.matter_code or ""))


@router.post("/review/{id}/reject")
def reject(visit: Visit, id: str, form: Annotated[Choice, Form()], then: str = "/review") -> Response:
    verdict = actions.reject(visit.home, id, change_set=form.change_set)
    return visit.go(then, Notice("rejected", verdict.id))


@router.post("/review/{id}/defer")
def defer(visit: Visit, id: str, form: Annotated[Deferral, Form()], then: str = "/review") -> Response:
    item = defer_item(visit.home, id, form.until)
    return visit.go(then, Notice("deferred" if item.deferred_until else "back", item.id))


@router.post("/review/{id}/resolve")
def resolve(visit: Visit, id: str, form: Annotated[Answer, Form()], then: str = "/review") -> Response:
    return follow_up(visit, resolve_item(visit.home, id, form.to_resolution()), then)


def follow_up(visit: Visit, resolved: Resolved, then: str) -> Response:
    """What follows from the mail's new place is shown next, while the person still has it in mind."""
    proposals = (item for item in resolved.review_items if item.type is ReviewType.PROPOSED_CHANGE_SET)
    if follower := next(proposals, next(iter(resolved.review_items), None)):
        notice = Notice("followed", resolved.id)
        return visit.go(link("review", follower.id), notice)
    return visit.go(then, Notice("placed", resolved.id, resolved.matter_code or ""))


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
def resolve_intake(visit: Visit, id: str, form: Annotated[Answer, Form()], then: str = "/intake") -> Response:
    return follow_up(visit, resolve_intake_item(visit.home, id, form.to_resolution()), then)


@router.post("/intake/{id}/reject")
def archive_intake(visit: Visit, id: str, then: str = "/intake") -> Response:
    [item] = archive_intake_items(visit.home, [id])
    return visit.go(then, Notice("archived", item.id))


@router.post("/intake/{id}/defer")
def defer_intake(visit: Visit, id: str, form: Annotated[Deferral, Form()], then: str = "/intake") -> Response:
    item = defer_intake_item(visit.home, id, form.until)
    return visit.go(then, Notice("deferred" if item.deferred_until else "back", item.id))
