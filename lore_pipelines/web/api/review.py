"""The Review Queue, Intake and rules."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends

from lore_pipelines.catalog.refresh import refresh_answers
from lore_pipelines.matters.queries import intake
from lore_pipelines.matters.queries import review as queue
from lore_pipelines.matters.queries.pagination import Page
from lore_pipelines.matters.review import deciding, deferring, resolving, rules
from lore_pipelines.matters.vocabulary import IntakeStatus, RuleStatus
from lore_pipelines.web.parameters import Body, Number, OpenHome, Paging

router = APIRouter(tags=["review"])


class Choice(Body):
    only: list[int] | None = None
    change_set: int | None = None


class Selection(Body):
    ids: list[str]


class Deferral(Body):
    until: date | None = None


class Answer(Body):
    project: str | None = None
    matter: str | None = None
    new_matter: str | None = None
    matter_type: str | None = None
    irrelevant: bool = False
    note: str = ""


class RuleChoice(Body):
    status: RuleStatus


@router.get("/review")
def list_review_items(
    home: OpenHome, wanted: Annotated[queue.ReviewFilter, Depends()], window: Paging
) -> Page[queue.ReviewItem]:
    return queue.list_review(home, wanted, window)


@router.post("/review/approve")
def approve_review_items(home: OpenHome, body: Selection) -> deciding.Verdicts:
    return deciding.approve_all(home, body.ids)


@router.post("/review/reject")
def reject_review_items(home: OpenHome, body: Selection) -> deciding.Verdicts:
    return deciding.reject_all(home, body.ids)


@router.get("/review/{id}")
def get_review_item(home: OpenHome, id: str) -> queue.ReviewDetail:
    return queue.describe_item(home, id)


@router.post("/review/{id}/approve")
def approve_review_item(home: OpenHome, id: str, body: Choice | None = None) -> deciding.Verdict:
    """With `only`, the other changes are rejected. With `change_set`, a newer set is refused."""
    return deciding.approve(home, id, **(body.given() if body else {}))


@router.post("/review/{id}/reject")
def reject_review_item(home: OpenHome, id: str, body: Choice | None = None) -> deciding.Verdict:
    """With `only`, the item stays open for its other changes."""
    return deciding.reject(home, id, **(body.given() if body else {}))


@router.post("/review/{id}/resolve")
def resolve_review_item(home: OpenHome, id: str, body: Answer) -> resolving.Resolved:
    resolved = resolving.resolve_item(home, id, resolving.Resolution(**body.given()))
    refresh_answers(home)
    return resolved


@router.post("/review/{id}/defer")
def defer_review_item(home: OpenHome, id: str, body: Deferral | None = None) -> queue.ReviewItem:
    return deferring.defer_item(home, id, body.until if body else None)


@router.get("/intake")
def list_intake_items(
    home: OpenHome, window: Paging, status: IntakeStatus | None = None
) -> Page[intake.IntakeItem]:
    return intake.list_intake(home, status=status, window=window)


@router.post("/intake/archive")
def archive_intake_items(home: OpenHome, body: Selection) -> list[intake.IntakeItem]:
    return resolving.archive_intake_items(home, body.ids)


@router.get("/intake/{id}")
def get_intake_item(home: OpenHome, id: str) -> intake.IntakeDetail:
    return intake.describe_intake_item(home, id)


@router.post("/intake/{id}/resolve")
def resolve_intake_item(home: OpenHome, id: str, body: Answer) -> resolving.Resolved:
    resolved = resolving.resolve_intake_item(home, id, resolving.Resolution(**body.given()))
    refresh_answers(home)
    return resolved


@router.post("/intake/{id}/defer")
def defer_intake_item(home: OpenHome, id: str, body: Deferral | None = None) -> intake.IntakeItem:
    return deferring.defer_intake_item(home, id, body.until if body else None)


@router.get("/rules")
def list_rules(home: OpenHome, window: Paging) -> Page[rules.Rule]:
    return rules.list_rules(home, window)


@router.patch("/rules/{id}")
def decide_rule(home: OpenHome, id: Number, body: RuleChoice) -> rules.Rule:
    return rules.decide_rule(home, id, body.status)
