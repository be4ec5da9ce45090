"""The API routes for archived mail, its threads and interpretations."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends

from lore_pipelines.actions import mail as actions
from lore_pipelines.actions.mail import Correction, correct_mail
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.mail import queries
from lore_pipelines.mail.threads.membership import ThreadEdit
from lore_pipelines.matters.queries.interpretations import Interpretation, interpret_mail
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.matters.queries.requests import RequestFilter, list_requests
from lore_pipelines.matters.records import MailRequest
from lore_pipelines.projects.queries.threads import read_thread
from lore_pipelines.search.queries import Heading, list_entries
from lore_pipelines.web.api.search import Filtering
from lore_pipelines.web.parameters import Body, OpenHome, Paging, ProjectsBody

router = APIRouter(tags=["mail"])


class Join(Body):
    other: str


class MailCorrection(ProjectsBody):
    no_project: bool = False
    matter: str | None = None
    relevant: bool | None = None
    matter_type: str | None = None
    deadline: date | None = None
    no_deadline: bool = False
    replaces: date | None = None
    summary: str | None = None
    note: str = ""


@router.get("/mail")
def list_mail(home: OpenHome, parameters: Filtering, window: Paging) -> Page[Heading]:
    filters = resolve_filters(home, parameters.to_filters(["mail"]), parameters.matter)
    return Page(*list_entries(home, filters, window.limit or 0, window.offset))


@router.get("/requests")
def list_mail_requests(
    home: OpenHome, filters: Annotated[RequestFilter, Depends()], window: Paging
) -> Page[MailRequest]:
    """Returns what mail asks and promises: the sure requests first, with the latest due date first."""
    return list_requests(home, filters, window)


@router.get("/mail/{id}")
def get_mail(home: OpenHome, id: str) -> queries.ArchivedMail:
    return queries.read_mail(home, id)


@router.get("/mail/{id}/thread")
def get_thread(home: OpenHome, id: str, window: Paging) -> Page[queries.ThreadedMail]:
    return cut_page(read_thread(home, id), window)


@router.post("/mail/{id}/split")
def split_thread(home: OpenHome, id: str) -> ThreadEdit:
    return actions.split_thread(home, id)


@router.post("/mail/{id}/join")
def join_threads(home: OpenHome, id: str, body: Join) -> ThreadEdit:
    return actions.join_threads(home, id, body.other)


@router.get("/mail/{id}/interpretation")
def get_interpretation(home: OpenHome, id: str) -> Interpretation:
    return interpret_mail(home, id)


@router.patch("/mail/{id}/interpretation")
def correct_interpretation(home: OpenHome, id: str, body: MailCorrection) -> actions.CorrectedMail:
    return correct_mail(home, id, Correction(**body.given()))
