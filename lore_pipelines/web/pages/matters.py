"""The pages and forms for Matters, with their Tasks, Milestones and Documents."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Response, UploadFile
from pydantic import BeforeValidator

from lore_pipelines.actions import matters as actions
from lore_pipelines.errors import UsageError
from lore_pipelines.matters.enums import CLOSED, MatterStatus
from lore_pipelines.matters.queries import documents, matter_detail, review, tasks
from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.projects.queries.projects import get_project, list_projects
from lore_pipelines.text.field_changes import StaleEditError
from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.api.matters import MatterFields, MilestoneFields, TaskFields
from lore_pipelines.web.links import link
from lore_pipelines.web.pages.edit_forms import Edit, parse_edit, tell_saved
from lore_pipelines.web.pages.page_context import (
    Notice,
    OptionalDay,
    OrEmpty,
    PageContext,
    Posted,
)
from lore_pipelines.web.parameters import Body, Number

router = APIRouter()

_SAVED = Notice("saved")
_GROUPS = {
    MatterStatus.NEW: "on_you",
    MatterStatus.OPEN: "on_you",
    MatterStatus.BLOCKED: "blocked",
    MatterStatus.WAITING_CUSTOMER: "waiting_customer",
    MatterStatus.WAITING_INTERNAL: "waiting_internal",
    MatterStatus.DONE: "done",
    MatterStatus.CANCELLED: "cancelled",
}


class MatterForm(MatterFields):
    project: str | None = None
    owner: Annotated[str, BeforeValidator(lambda name: name.strip() or "me")] = "me"
    deadline: OptionalDay = None


class NewMatter(MatterForm):
    project: str


class DocumentForm(Body):
    title: str


class TaskForm(TaskFields):
    due: OptionalDay = None


class NewTask(Body):
    title: str = ""
    due: OptionalDay = None
    matter: OrEmpty[str] = None
    project: OrEmpty[str] = None


AddedMatter = Annotated[Edit, parse_edit(NewMatter, is_new=True)]
EditedMatter = Annotated[Edit, parse_edit(MatterForm)]
EditedTask = Annotated[Edit, parse_edit(TaskForm)]
EditedMilestone = Annotated[Edit, parse_edit(MilestoneFields)]
EditedDocument = Annotated[Edit, parse_edit(DocumentForm)]


def group_matters(found: Iterable[Matter]) -> dict[str, list[Matter]]:
    """Groups Matters by who has to act next. The group that waits on the user comes first."""
    groups = defaultdict(list)
    for matter in found:
        groups[_GROUPS[matter.status]].append(matter)
    return {name: groups[name] for name in _GROUPS.values() if name in groups}


@router.post("/matters")
def add_matter(context: PageContext, form: AddedMatter) -> Response:
    if "" in (form.given["project"], form.given.get("matter_type")):
        raise UsageError(phrase("A new Matter needs a Project and a type"), phrase("Choose both."))
    matter = actions.add_matter(context.home, **form.given)
    return context.redirect(link("matters", matter.code), Notice("created", matter.code))


@router.get("/matters/{code}")
def show_matter(context: PageContext, code: str) -> Response:
    matter = matter_detail.describe_matter(context.home, code)
    return context.render(
        "matter.html",
        matter=matter,
        is_closed=matter.status in CLOSED,
        project=get_project(context.home, matter.project_code),
        projects=list_projects(context.home),
        to_review=review.list_review(context.home, review.ReviewFilter(project=matter.project_code)).items,
        **context.read_type_labels(),
    )


@router.post("/matters/{code}")
def edit_matter(context: PageContext, code: str, form: EditedMatter) -> Response:
    before = matter_detail.get_matter(context.home, code)
    try:
        matter = actions.edit_matter(context.home, code, seen=form.seen, **form.given)
    except StaleEditError as error:
        return form.ask_again(context, error)
    return context.redirect(link("matters", matter.code), tell_saved(context, before, matter))


@router.post("/matters/{code}/mail/{id}/unlink")
def unlink(context: PageContext, code: str, id: str) -> Response:
    actions.unlink_mail(context.home, code, id)
    return context.redirect(link("matters", code), _SAVED)


@router.post("/tasks")
def add_task(context: PageContext, form: Posted[NewTask], back: str = "/matters") -> Response:
    actions.add_task(context.home, **dict(form))
    return context.redirect(back, _SAVED)


@router.post("/tasks/{id}")
def edit_task(context: PageContext, id: Number, form: EditedTask, back: str = "/matters") -> Response:
    before = tasks.get_task(context.home, id)
    try:
        task = actions.edit_task(context.home, id, seen=form.seen, **form.given)
    except StaleEditError as error:
        return form.ask_again(context, error)
    return context.redirect(back, tell_saved(context, before, task))


@router.post("/matters/{code}/milestones")
def add_milestone(context: PageContext, code: str, title: Posted[str], due: Posted[date]) -> Response:
    milestone = actions.add_milestone(context.home, code, title, due)
    return context.redirect(link("matters", milestone.matter_code), _SAVED)


@router.post("/milestones/{id}")
def edit_milestone(context: PageContext, id: Number, form: EditedMilestone, back: str = "") -> Response:
    before = matter_detail.get_milestone(context.home, id)
    try:
        milestone = actions.edit_milestone(context.home, id, seen=form.seen, **form.given)
    except StaleEditError as error:
        return form.ask_again(context, error)
    page = back or link("matters", milestone.matter_code)
    return context.redirect(page, tell_saved(context, before, milestone))


@router.post("/milestones/{id}/remove")
def remove_milestone(context: PageContext, id: Number) -> Response:
    return context.redirect(link("matters", actions.remove_milestone(context.home, id).matter_code), _SAVED)


@router.post("/matters/{code}/documents")
def add_document(context: PageContext, code: str, file: UploadFile) -> Response:
    stored = actions.store_file(context.home, file.filename or "", file.file)
    before = documents.list_documents(context.home, matter=code).items
    document = actions.add_document(context.home, stored, documents.FilingPlace(matter=code), None)
    known = phrase("This Matter has that file already, as “{title}”.", title=document.title)
    return context.redirect(link("matters", code), context.tell(known) if document in before else _SAVED)


@router.post("/documents/{id}")
def rename_document(
    context: PageContext, id: Number, form: EditedDocument, back: str = "/matters"
) -> Response:
    before = documents.get_document(context.home, id)
    try:
        document = actions.edit_document(context.home, id, seen=form.seen, **form.given)
    except StaleEditError as error:
        return form.ask_again(context, error)
    return context.redirect(back, tell_saved(context, before, document))


@router.post("/matters/{code}/documents/{id}/unlink")
def unlink_document(context: PageContext, code: str, id: Number) -> Response:
    actions.unlink_document(context.home, id, documents.FilingPlace(matter=code))
    return context.redirect(link("matters", code), _SAVED)
