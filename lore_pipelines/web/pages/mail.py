"""The pages about mail: the list, a thread, and a message's HTML and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import StreamingResponse

from lore_pipelines.actions.mail import Correction, correct_mail, split_thread
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.mail import queries
from lore_pipelines.mail.records import FileReference, FileRole
from lore_pipelines.matters.queries.interpretations import interpret_mail
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.origins import read_recipients
from lore_pipelines.matters.routing.filters import LOW_CONFIDENCE
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.queries.threads import read_threads
from lore_pipelines.search.queries import Filters, list_entries
from lore_pipelines.storage.file_pieces import measure_intact, read_pieces
from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.links import link
from lore_pipelines.web.pages import mail_html
from lore_pipelines.web.pages.page_context import (
    PAGE_SIZE,
    Notice,
    OptionalDay,
    OrEmpty,
    PageContext,
    PageWindow,
    Posted,
)
from lore_pipelines.web.parameters import Body
from lore_pipelines.web.renderer import render

router = APIRouter()


class MailCorrection(Body):
    project: OrEmpty[str] = None
    matter: OrEmpty[str] = None
    matter_type: OrEmpty[str] = None
    relevant: OrEmpty[bool] = None
    deadline: OptionalDay = None
    no_deadline: bool = False
    replaces: OptionalDay = None
    note: str = ""


@router.get("/mail")
def list_mail(context: PageContext, window: PageWindow, project: str = "") -> Response:
    filters = resolve_filters(context.home, Filters(["mail"], project=project or None), None)
    mail, total = list_entries(context.home, filters, PAGE_SIZE, window.offset)
    choices = {"project": project, "projects": list_projects(context.home)}
    own = context.home.config.mail.addresses
    sent = {each.id for each in mail if (each.author or "").rpartition(" <")[2].removesuffix(">") in own}
    recipients = read_recipients(context.home, sent)
    return context.render(
        "mail_list.html", mail=mail, recipients=recipients, total=total, window=window, **choices
    )


@router.get("/mail/{id}")
def show_mail(
    context: PageContext,
    id: str,
    view: Annotated[Literal["text", "html"] | None, Query()] = None,
    quote: Annotated[str, Query(max_length=5000)] = "",
) -> Response:
    """Shows a mail in its thread. With `quote`, it is shown as text in which those words are marked."""
    interpretation = interpret_mail(context.home, id)
    mail, view = (
        queries.read_mail(context.home, interpretation.mail.id),
        view or ("text" if quote else "html"),
    )
    return context.render(
        "mail.html",
        interpretation=interpretation,
        thread=read_threads(context.home, [interpretation.mail.id]),
        view=view,
        quote=quote,
        is_sure=any(each.confidence >= LOW_CONFIDENCE for each in interpretation.decisions[:1]),
        embedded=mail_html.list_embedded(_read_html(context.home, mail.files)) if view == "html" else (),
        **context.read_type_labels(),
        projects=list_projects(context.home),
        matters=list_matters(context.home).items,
    )


@router.get("/mail/{id}/html")
def show_html(context: PageContext, id: str) -> Response:
    files = queries.read_mail(context.home, id).files
    if not (original := _read_html(context.home, files)):
        raise NotFoundError(phrase("That mail has no HTML"), phrase("Its page shows its text."))
    html, blocked = mail_html.sanitize(original, files, context.home.files.get)
    response = render(context.request, "mail_frame.html", html=html, blocked=blocked)
    response.headers["Content-Security-Policy"] = mail_html.POLICY
    return response


def _read_html(home: Home, files: Sequence[FileReference]) -> str:
    parts = [home.files.get(file.sha256) for file in files if file.role is FileRole.HTML]
    return b"\n".join(parts).decode(errors="replace")


@router.get("/pictures/{sha256}")
def show_picture(context: PageContext, sha256: Annotated[str, Path(pattern="^[0-9a-f]{64}$")]) -> Response:
    files = context.home.files
    start = next(read_pieces(files, sha256), b"") if files.has(sha256) else b""
    if not (kind := mail_html.detect_image_type(start)):
        raise NotFoundError(
            phrase("That file is not a picture that can be shown"), phrase("Download it from its mail.")
        )
    headers = {"Content-Length": str(measure_intact(files, sha256))}
    return StreamingResponse(read_pieces(files, sha256), media_type=kind, headers=headers)


@router.post("/mail/{id}/correct")
def correct(context: PageContext, id: str, form: Posted[MailCorrection], back: str = "") -> Response:
    # The list of the mail's dates is sent with every form, whether or not the date is changed.
    replaces = form.replaces if form.deadline or form.no_deadline else None
    corrected = correct_mail(context.home, id, replace(Correction(**dict(form)), replaces=replaces))
    notice = Notice(
        "saved", matter=next(iter(corrected.matters), ""), effects=context.word_effects(corrected.effects)
    )
    return context.redirect(back or link("mail", corrected.mail.id), notice)


@router.post("/mail/{id}/split")
def split(context: PageContext, id: str) -> Response:
    split_thread(context.home, id)
    return context.redirect(link("mail", id), Notice("split"))
