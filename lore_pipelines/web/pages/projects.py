"""The pages and forms for Projects. A code may hold any character, so forms send it in a field."""

from collections import defaultdict
from typing import Literal

from fastapi import APIRouter, Response

from lore_pipelines.actions import projects as actions
from lore_pipelines.matters.queries.documents import list_documents
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.pagination import cut_page
from lore_pipelines.matters.queries.review import ReviewFilter, list_review
from lore_pipelines.matters.queries.tasks import list_tasks
from lore_pipelines.projects.queries import projects as queries
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.web.links import link
from lore_pipelines.web.pages.matters import group_matters
from lore_pipelines.web.pages.page_context import (
    Notice,
    OptionalDay,
    OrEmpty,
    PageContext,
    PageWindow,
    Posted,
)
from lore_pipelines.web.parameters import Body

router = APIRouter()


class ProjectForm(Body):
    code: str
    title: str = ""
    responsibility: Responsibility
    company: OrEmpty[str] = None
    delegated_from: OptionalDay = None
    delegated_until: OptionalDay = None


class NameForm(Body):
    code: str
    name: str = ""
    kind: Literal["alias", "strong_alias", "variant"]


@router.get("/projects")
def list_projects(context: PageContext, window: PageWindow) -> Response:
    """Lists the Projects with the nearest deadline first, and those without an open Matter last."""
    matters = defaultdict(list)
    for matter in list_matters(context.home).items:
        matters[matter.project_code].append(matter)
    positions = {code: position for position, code in enumerate(matters)}
    projects = queries.list_projects(context.home)
    page = cut_page(sorted(projects, key=lambda each: positions.get(each.code, len(positions))), window)
    groups = {code: group_matters(own) for code, own in matters.items()}
    return context.render("projects.html", page=page, window=window, matters=matters, groups=groups)


@router.get("/projects/{code:path}")
def show_project(context: PageContext, code: str) -> Response:
    project = queries.get_project(context.home, code)
    return context.render(
        "project.html",
        project=project,
        groups=group_matters(list_matters(context.home, project=code, include_closed=True).items),
        tasks=list_tasks(context.home, project=code).items,
        documents=list_documents(context.home, project=code).items,
        to_review=list_review(context.home, ReviewFilter(project=code)).total,
        **context.read_type_labels(),
    )


@router.post("/projects")
def add_project(context: PageContext, form: Posted[ProjectForm], back: str = "") -> Response:
    project = actions.add_project(context.home, Project(**dict(form)))
    return context.redirect(back or link("projects", project.code), Notice("created", project.code))


@router.post("/projects/edit")
def edit_project(context: PageContext, form: Posted[ProjectForm]) -> Response:
    return _show_saved(context, actions.edit_project(context.home, **dict(form)))


@router.post("/projects/add-name")
def add_name(context: PageContext, form: Posted[NameForm]) -> Response:
    if form.kind == "variant":
        return _show_saved(context, actions.add_variant(context.home, form.code, form.name))
    is_strong = form.kind == "strong_alias"
    return _show_saved(context, actions.add_alias(context.home, form.code, form.name, strong=is_strong))


@router.post("/projects/remove-name")
def remove_name(context: PageContext, form: Posted[NameForm]) -> Response:
    remove = actions.remove_variant if form.kind == "variant" else actions.remove_alias
    return _show_saved(context, remove(context.home, form.code, form.name))


def _show_saved(context: PageContext, project: Project) -> Response:
    return context.redirect(link("projects", project.code), Notice("saved"))
