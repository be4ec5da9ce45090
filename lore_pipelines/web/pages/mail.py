"""Mail: the list, a thread, and what a message holds."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Path, Query, Response

from lore_pipelines.actions.mail import Correction, correct_mail, split_thread
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.errors import NotFoundError
from lore_pipelines.mail import queries
from lore_pipelines.mail.records import FileRole
from lore_pipelines.matters.queries.interpretations import interpret_mail
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.search.queries import Filters, list_entries
from lore_pipelines.web.links import link
from lore_pipelines.web.pages import mail_html
from lore_pipelines.web.pages.page_context import PAGE_SIZE, Day, Leaf, Maybe, Notice, Visit
from lore_pipelines.web.parameters import Body
from lore_pipelines.web.renderer import render

router = APIRouter()


class MailCorrection(Body):
    project: Maybe[str] = None
    matter: Maybe[str] = None
    matter_type: Maybe[str] = None
    relevant: Maybe[bool] = None
    deadline: Day = None
    no_deadline: bool = False
    note: str = ""


@router.get("/mail")
def list_mail(visit: Visit, leaf: Leaf, project: str = "") -> Response:
    filters = resolve_filters(visit.home, Filters(["mail"], project=project or None), None)
    mail, total = list_entries(visit.home, filters, PAGE_SIZE, leaf.offset)
    projects = list_projects(visit.home)
    return visit.show("mail_list.html", mail=mail, total=total, leaf=leaf, project=project, projects=projects)


@router.get("/mail/{id}")
def show_mail(visit: Visit, id: str, view: Annotated[Literal["text", "html"], Query()] = "html") -> Response:
    reading = interpret_mail(visit.home, id)
    return visit.show(
        "mail.html",
        reading=reading,
        thread=queries.read_threads(visit.home, [reading.mail.id]),
        view=view,
        types=visit.name_types(),
        enabled_types=visit.name_types(only_enabled=True),
        projects=list_projects(visit.home),
        matters=list_matters(visit.home).items,
    )


@router.get("/mail/{id}/html")
def show_html(visit: Visit, id: str) -> Response:
    files = queries.read_mail(visit.home, id).files
    parts = [visit.home.files.get(file.sha256) for file in files if file.role is FileRole.HTML]
    if not parts:
        raise NotFoundError("That mail has no HTML", "Its page shows its text.")
    html, blocked = mail_html.sanitize(
        b"\n".join(parts).decode(errors="replace"), files, visit.home.files.get
    )
    response = render(visit.request, "mail_frame.html", html=html, blocked=blocked)
    response.headers["Content-Security-Policy"] = mail_html.POLICY
    return response


@router.get("/pictures/{sha256}")
def show_picture(visit: Visit, sha256: Annotated[str, Path(pattern="^[0-9a-f]{64}$")]) -> Response:
    content = visit.home.files.get(sha256) if visit.home.files.has(sha256) else b""
    if not (kind := mail_html.identify_picture(content)):
        raise NotFoundError("That file is not a picture that can be shown", "Download it from its mail.")
    return Response(content, media_type=kind)


@router.post("/mail/{id}/correct")
def correct(visit: Visit, id: str, form: Annotated[MailCorrection, Form()], back: str = "") -> Response:
    id = correct_mail(visit.home, id, Correction(**dict(form)))
    return visit.go(back or link("mail", id), Notice("saved"))


@router.post("/mail/{id}/split")
def split(visit: Visit, id: str) -> Response:
    split_thread(visit.home, id)
    return visit.go(link("mail", id), Notice("split"))
