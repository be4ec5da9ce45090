"""Matters, with their Tasks, Milestones and Documents."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from lore_pipelines.actions import matters as actions
from lore_pipelines.actions.matters import unlink_mail
from lore_pipelines.matters.enums import CLOSED, MatterPriority, MatterStatus, TaskStatus
from lore_pipelines.matters.queries import documents, matter_detail, matters, tasks
from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.projects.queries.projects import get_project, list_projects
from lore_pipelines.web.links import link
from lore_pipelines.web.pages.page_context import Day, Maybe, Notice, Visit, read_edit
from lore_pipelines.web.parameters import Body, Number

router = APIRouter()

_SAVED = Notice("saved")
_TASKS_SHOWN = 12
_COURTS = {
    MatterStatus.NEW: "on_you",
    MatterStatus.OPEN: "on_you",
    MatterStatus.BLOCKED: "blocked",
    MatterStatus.WAITING_CUSTOMER: "waiting_customer",
    MatterStatus.WAITING_INTERNAL: "waiting_internal",
    MatterStatus.DONE: "done",
    MatterStatus.CANCELLED: "cancelled",
}


class MatterForm(Body):
    title: str = ""
    matter_type: str = "other"
    status: MatterStatus = MatterStatus.NEW
    priority: MatterPriority = MatterPriority.NORMAL
    owner: str = "me"
    deadline: Day = None
    summary: str = ""


class NewMatter(MatterForm):
    project: str


class TaskForm(Body):
    title: str = ""
    status: TaskStatus = TaskStatus.OPEN
    due: Day = None


class NewTask(Body):
    title: str = ""
    due: Day = None
    matter: Maybe[str] = None
    project: Maybe[str] = None


class MilestoneForm(Body):
    title: str = ""
    due: date = date.min
    is_reached: bool = False


def group_matters(found: Iterable[Matter]) -> dict[str, list[Matter]]:
    """By who has to act next, the user first."""
    groups = defaultdict(list)
    for matter in found:
        groups[_COURTS[matter.status]].append(matter)
    return {court: groups[court] for court in _COURTS.values() if court in groups}


@router.get("/matters")
def list_matters(visit: Visit, project: str = "", closed: bool = False) -> Response:
    page = matters.list_matters(visit.home, project=project, include_closed=closed)
    return visit.show(
        "matters.html",
        groups=group_matters(page.items),
        tasks=tasks.list_tasks(visit.home, project=project, window=Window(_TASKS_SHOWN)),
        project=project,
        closed=closed,
        projects=list_projects(visit.home),
        types=visit.name_types(),
        enabled_types=visit.name_types(only_enabled=True),
    )


@router.post("/matters")
def add_matter(visit: Visit, form: Annotated[NewMatter, Form()]) -> Response:
    matter = actions.add_matter(visit.home, **form.given())
    return visit.go(link("matters", matter.code), Notice("created", matter.code))


@router.get("/matters/{code}")
def show_matter(visit: Visit, code: str) -> Response:
    matter = matter_detail.describe_matter(visit.home, code)
    return visit.show(
        "matter.html",
        matter=matter,
        is_closed=matter.status in CLOSED,
        project=get_project(visit.home, matter.project_code),
        types=visit.name_types(),
        enabled_types=visit.name_types(only_enabled=True),
    )


@router.post("/matters/{code}")
def edit_matter(visit: Visit, code: str, form: Annotated[MatterForm, read_edit(MatterForm)]) -> Response:
    return visit.go(link("matters", actions.edit_matter(visit.home, code, **form.given()).code), _SAVED)


@router.post("/matters/{code}/mail/{id}/unlink")
def unlink(visit: Visit, code: str, id: str) -> Response:
    unlink_mail(visit.home, code, id)
    return visit.go(link("matters", code), _SAVED)


@router.post("/tasks")
def add_task(visit: Visit, form: Annotated[NewTask, Form()], back: str = "/matters") -> Response:
    actions.add_task(visit.home, **dict(form))
    return visit.go(back, _SAVED)


@router.post("/tasks/{id}")
def edit_task(
    visit: Visit, id: Number, form: Annotated[TaskForm, read_edit(TaskForm)], back: str = "/matters"
) -> Response:
    actions.edit_task(visit.home, id, **form.given())
    return visit.go(back, _SAVED)


@router.post("/matters/{code}/milestones")
def add_milestone(
    visit: Visit, code: str, title: Annotated[str, Form()], due: Annotated[date, Form()]
) -> Response:
    return visit.go(link("matters", actions.add_milestone(visit.home, code, title, due).matter_code), _SAVED)


@router.post("/milestones/{id}")
def edit_milestone(visit: Visit, id: Number, form: Annotated[MilestoneForm, Form()]) -> Response:
    milestone = actions.edit_milestone(visit.home, id, **form.given())
    return visit.go(link("matters", milestone.matter_code), _SAVED)


@router.post("/milestones/{id}/remove")
def remove_milestone(visit: Visit, id: Number) -> Response:
    return visit.go(link("matters", actions.remove_milestone(visit.home, id).matter_code), _SAVED)


@router.post("/matters/{code}/documents")
def add_document(visit: Visit, code: str, file: UploadFile) -> Response:
    stored = actions.store_file(visit.home, file.filename or "", file.file.read())
    actions.add_document(visit.home, stored, documents.Shelf(matter=code), None)
    return visit.go(link("matters", code), _SAVED)


@router.post("/documents/{id}")
def rename_document(
    visit: Visit, id: Number, title: Annotated[str, Form()], back: str = "/matters"
) -> Response:
    actions.edit_document(visit.home, id, title=title)
    return visit.go(back, _SAVED)


@router.post("/matters/{code}/documents/{id}/unlink")
def unlink_document(visit: Visit, code: str, id: Number) -> Response:
    actions.unlink_document(visit.home, id, documents.Shelf(matter=code))
    return visit.go(link("matters", code), _SAVED)
