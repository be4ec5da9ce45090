"""The API routes for issues and merge requests: triage, duplicates, discourse and briefings."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends

from lore_pipelines.discourse.queries.briefing import Briefing, build_briefing
from lore_pipelines.discourse.queries.trend import Period, count_discourse
from lore_pipelines.errors import NotFoundError
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.text.names import match_name
from lore_pipelines.text.reasons import phrase
from lore_pipelines.tracker.cards import ENTITY, Entity
from lore_pipelines.tracker.queries import list_projects
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage import queries
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.marks import add_marked_duplicates
from lore_pipelines.triage.records import TriageItem
from lore_pipelines.web.parameters import OpenHome, Paging

router = APIRouter(tags=["issues"])


def choose_project(home: OpenHome, project: str = "") -> str:
    """Returns the tracker project that `project` names, or the first one if it is empty."""
    names = list_projects(home)
    if not names:
        suggestion = "Add one with `lore source add`, then `lore run`."
        raise NotFoundError("No tracker has been read yet", suggestion)
    return match_name(project, names, "project") if project else names[0]


Tracker = Annotated[str, Depends(choose_project)]


@router.get("/triage")
def list_ranked(
    home: OpenHome,
    project: Tracker,
    window: Paging,
    entity_type: EntityType | None = None,
    item_type: ItemType | None = None,
    upkeep: bool | None = None,
) -> Page[TriageItem]:
    """Lists the open items, most pressing first."""
    ranked = queries.list_ranked(home, project, entity_type=entity_type, item_type=item_type, upkeep=upkeep)
    return cut_page(ranked, window)


@router.get("/triage/{id:path}")
def get_triage(home: OpenHome, id: str) -> queries.ItemTriage:
    return queries.read_item(home, id)


@router.get("/duplicates")
def list_duplicates(home: OpenHome, project: Tracker, window: Paging) -> Page[queries.Cluster]:
    return cut_page(queries.list_clusters(home, project), window)


@router.get("/discourse")
def get_discourse(home: OpenHome, project: Tracker) -> list[Period]:
    return count_discourse(home, project)


@router.get("/issues/{id:path}")
def explain_item(home: OpenHome, id: str) -> Briefing:
    """Returns an item's briefing. The ID is the one that search gives, such as `group/repo#42`."""
    # GitHub writes a pull request with `#` too, whereas its ID in Lore has `!`.
    if not (card := home.index.read_card(ENTITY, id) or home.index.read_card(ENTITY, id.replace("#", "!"))):
        raise NotFoundError(
            phrase('There is no issue or merge request "{id}"', id=id),
            phrase("If it is new, run `lore sync`."),
        )
    briefing = build_briefing(home, Entity(**card))
    return replace(briefing, related=add_marked_duplicates(home, briefing.entity.id, briefing.related))
