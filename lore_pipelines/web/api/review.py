"""The API routes for the Review Queue, Intake and rules."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends

from lore_pipelines.actions import review as actions
from lore_pipelines.matters.enums import IntakeStatus, RuleStatus
from lore_pipelines.matters.queries import intake, review, waiting
from lore_pipelines.matters.queries.pagination import Page
from lore_pipelines.web.parameters import Body, Number, OpenHome, Paging, ProjectsBody

router = APIRouter(tags=["review"])


class Choice(Body):
    only: list[int] | None = None
    change_set: int | None = None


class Selection(Body):
    ids: list[str]


class Deferral(Body):
    until: date | None = None


class Answer(ProjectsBody):
    matter: str | None = None
    new_matter: str | None = None
    matter_type: str | None = None
    irrelevant: bool = False
    note: str = ""
    all_from_sender: bool = False


class ItemCorrection(Body):
    matter_type: str | None = None
    deadline: date | None = None
    no_deadline: bool = False
    note: str = ""
    change_set: int | None = None


class RuleChoice(Body):
    status: RuleStatus


@router.get("/review")
def list_review_items(
    home: OpenHome, filters: Annotated[review.ReviewFilter, Depends()], window: Paging
) -> Page[review.ReviewItem]:
    return review.list_review(home, filters, window)


@router.post("/review/approve")
def approve_review_items(home: OpenHome, body: Selection) -> actions.Verdicts:
    return actions.approve_all(home, body.ids)


@router.post("/review/reject")
def reject_review_items(home: OpenHome, body: Selection) -> actions.Verdicts:
    return actions.reject_all(home, body.ids)


@router.get("/review/{id}")
def get_review_item(home: OpenHome, id: str) -> review.ReviewDetail:
    return review.describe_item(home, id)


@router.post("/review/{id}/approve")
def approve_review_item(home: OpenHome, id: str, body: Choice | None = None) -> actions.Verdict:
    """Approves the changes in `only`, or all, and rejects the rest. Fails if `change_set` is out of date."""
    return actions.approve(home, id, **(body.given() if body else {}))


@router.post("/review/{id}/reject")
def reject_review_item(home: OpenHome, id: str, body: Choice | None = None) -> actions.Verdict:
    """Rejects an item, or just the changes in `only`, in which case the item stays open for the others."""
    return actions.reject(home, id, **(body.given() if body else {}))


@router.post("/review/{id}/resolve")
def resolve_review_item(home: OpenHome, id: str, body: Answer) -> actions.Resolved:
    return actions.resolve_item(home, id, actions.Resolution(**body.given()))


@router.post("/review/{id}/correct")
def correct_review_item(home: OpenHome, id: str, body: ItemCorrection) -> actions.Revised:
    """Corrects the deadline or the type that the item shows. Fails if `change_set` is out of date."""
    answer = actions.Resolution(matter_type=body.matter_type, note=body.note)
    correction = actions.ItemCorrection(body.deadline, body.no_deadline, answer, body.change_set)
    return actions.correct_item(home, id, correction)


@router.post("/review/{id}/reopen")
def reopen_review_item(home: OpenHome, id: str) -> actions.Revised:
    """Puts a rejected item back in the queue."""
    return actions.reopen_item(home, id)


@router.post("/review/{id}/defer")
def defer_review_item(home: OpenHome, id: str, body: Deferral | None = None) -> review.ReviewItem:
    return actions.defer_item(home, id, body.until if body else None)


@router.get("/intake")
def list_intake_items(
    home: OpenHome, window: Paging, status: IntakeStatus | None = None
) -> Page[intake.IntakeItem]:
    return waiting.list_questions(home, status=status, window=window)


@router.post("/intake/archive")
def archive_intake_items(home: OpenHome, body: Selection) -> list[intake.IntakeItem]:
    return actions.archive_intake_items(home, body.ids)


@router.get("/intake/{id}")
def get_intake_item(home: OpenHome, id: str) -> intake.IntakeDetail:
    return waiting.describe_intake_item(home, id)


@router.post("/intake/{id}/resolve")
def resolve_intake_item(home: OpenHome, id: str, body: Answer) -> actions.Resolved:
    return actions.resolve_intake_item(home, id, actions.Resolution(**body.given()))


@router.post("/intake/{id}/reopen")
def reopen_intake_item(home: OpenHome, id: str) -> actions.Revised:
    """Puts an archived item back in Intake."""
    return actions.reopen_item(home, id, is_intake=True)


@router.post("/intake/{id}/defer")
def defer_intake_item(home: OpenHome, id: str, body: Deferral | None = None) -> intake.IntakeItem:
    return actions.defer_intake_item(home, id, body.until if body else None)


@router.get("/rules")
def list_rules(home: OpenHome, window: Paging) -> Page[review.Rule]:
    return review.list_rules(home, window)


@router.patch("/rules/{id}")
def decide_rule(home: OpenHome, id: Number, body: RuleChoice) -> review.Rule:
    return actions.decide_rule(home, id, body.status)
