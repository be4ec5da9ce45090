"""The API routes for Projects, their seed file, and the audit log."""

from datetime import date

from fastapi import APIRouter

from lore_pipelines.actions import projects as actions
from lore_pipelines.matters.queries import audit
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.projects.queries import projects
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.projects.seeds import extraction
from lore_pipelines.web.parameters import Body, OpenHome, Paging

router = APIRouter(tags=["projects"])


class ProjectEdit(Body):
    title: str = ""
    responsibility: Responsibility = Responsibility.OWNED
    delegated_from: date | None = None
    delegated_until: date | None = None
    company: str | None = None


class NewProject(ProjectEdit):
    code: str
    title: str
    responsibility: Responsibility
    aliases: tuple[str, ...] = ()
    strong_aliases: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()


class Merge(Body):
    into: str


@router.get("/projects")
def list_projects(home: OpenHome, window: Paging) -> Page[Project]:
    return cut_page(projects.list_projects(home), window)


@router.post("/projects", status_code=201)
def add_project(home: OpenHome, body: NewProject) -> Project:
    return actions.add_project(home, Project(**body.given()))


@router.get("/projects/{code}")
def get_project(home: OpenHome, code: str) -> projects.ProjectOverview:
    return projects.describe_project(home, code)


@router.patch("/projects/{code}")
def edit_project(home: OpenHome, code: str, body: ProjectEdit) -> Project:
    return actions.edit_project(home, code, **body.given())


@router.delete("/projects/{code}")
def remove_project(home: OpenHome, code: str) -> Project:
    return actions.remove_project(home, code)


@router.post("/projects/{code}/merge")
def merge_project(home: OpenHome, code: str, body: Merge) -> Project:
    return actions.merge_projects(home, code, body.into)


@router.put("/projects/{code}/aliases/{alias:path}")
def add_alias(home: OpenHome, code: str, alias: str, strong: bool = False) -> Project:
    return actions.add_alias(home, code, alias, strong=strong)


@router.delete("/projects/{code}/aliases/{alias:path}")
def remove_alias(home: OpenHome, code: str, alias: str) -> Project:
    return actions.remove_alias(home, code, alias)


@router.put("/projects/{code}/variants/{variant:path}")
def add_variant(home: OpenHome, code: str, variant: str) -> Project:
    return actions.add_variant(home, code, variant)


@router.delete("/projects/{code}/variants/{variant:path}")
def remove_variant(home: OpenHome, code: str, variant: str) -> Project:
    return actions.remove_variant(home, code, variant)


@router.post("/seeds/extract")
def extract_seeds(home: OpenHome) -> extraction.Extraction:
    """Writes the seed file in the home, from the work log as it was last synced."""
    return extraction.extract_seeds(home, home.seed_path)


@router.post("/seeds/import")
def import_seeds(home: OpenHome) -> actions.SeedImport:
    """Imports the seed file in the home."""
    return actions.import_seeds(home, home.seed_path)


@router.get("/events")
def list_events(
    home: OpenHome, window: Paging, entity_type: str | None = None, entity_id: str | None = None
) -> Page[audit.Event]:
    return audit.list_events(home, entity_type, entity_id, window)
