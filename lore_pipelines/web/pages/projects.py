"""Projects. A code may hold any character, so a form names its Project in a field."""

from collections import defaultdict
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from lore_pipelines.actions import projects as actions
from lore_pipelines.matters.queries.documents import list_documents
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.pagination import cut_page
from lore_pipelines.matters.queries.review import ReviewFilter, list_review
from lore_pipelines.matters.queries.tasks import list_tasks
from lore_pipelines.projects.project import Project, Responsibility
from lore_pipelines.projects.queries import projects as reading
from lore_pipelines.web.links import link
from lore_pipelines.web.pages.matters import group_matters
from lore_pipelines.web.pages.page_context import Day, Leaf, Maybe, Notice, Visit
from lore_pipelines.web.parameters import Body

router = APIRouter()


class ProjectForm(Body):
    code: str
    title: str = ""
    responsibility: Responsibility
    company: Maybe[str] = None
    delegated_from: Day = None
    delegated_until: Day = None


class NameForm(Body):
    code: str
    name: str = ""
    kind: Literal["alias", "strong_alias", "variant"]


@router.get("/projects")
def list_projects(visit: Visit, leaf: Leaf) -> Response:
    """Those with the nearest deadline first, and then those with any open Matter."""
    matters = defaultdict(list)
    for matter in list_matters(visit.home).items:
        matters[matter.project_code].append(matter)
    places = {code: place for place, code in enumerate(matters)}
    projects = sorted(reading.list_projects(visit.home), key=lambda each: places.get(each.code, len(places)))
    groups = {code: group_matters(its) for code, its in matters.items()}
    return visit.show(
        "projects.html", page=cut_page(projects, leaf), leaf=leaf, matters=matters, groups=groups
    )


@router.get("/projects/{code:path}")
def show_project(visit: Visit, code: str) -> Response:
    project = reading.get_project(visit.home, code)
    return visit.show(
        "project.html",
        project=project,
        groups=group_matters(list_matters(visit.home, project=code, include_closed=True).items),
        tasks=list_tasks(visit.home, project=code).items,
        documents=list_documents(visit.home, project=code).items,
        to_review=list_review(visit.home, ReviewFilter(project=code)).total,
        types=visit.name_types(),
        enabled_types=visit.name_types(only_enabled=True),
    )


@router.post("/projects")
def add_project(visit: Visit, form: Annotated[ProjectForm, Form()], back: str = "") -> Response:
    project = actions.add_project(visit.home, Project(**dict(form)))
    return visit.go(back or link("projects", project.code), Notice("created", project.code))


@router.post("/projects/edit")
def edit_project(visit: Visit, form: Annotated[ProjectForm, Form()]) -> Response:
    return _show_saved(visit, actions.edit_project(visit.home, **dict(form)))


@router.post("/projects/add-name")
def add_name(visit: Visit, form: Annotated[NameForm, Form()]) -> Response:
    if form.kind == "variant":
        return _show_saved(visit, actions.add_variant(visit.home, form.code, form.name))
    is_strong = form.kind == "strong_alias"
    return _show_saved(visit, actions.add_alias(visit.home, form.code, form.name, strong=is_strong))


@router.post("/projects/remove-name")
def remove_name(visit: Visit, form: Annotated[NameForm, Form()]) -> Response:
    remove = actions.remove_variant if form.kind == "variant" else actions.remove_alias
    return _show_saved(visit, remove(visit.home, form.code, form.name))


def _show_saved(visit: Visit, project: Project) -> Response:
    return visit.go(link("projects", project.code), Notice("saved"))
