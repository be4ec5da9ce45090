"""Looks up tracker projects and items in the search index."""

from lore_pipelines.errors import AmbiguousError, NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.text.names import match_name
from lore_pipelines.tracker.cards import ENTITY, PROJECT, Entity


def find_entity(home: Home, entity_type: str, iid: int, project: str | None) -> Entity:
    """Finds an item by its number. `project` is needed only if several projects have that number."""
    projects = list_projects(home)
    if not projects:
        raise NotFoundError(
            "No tracker has been read yet",
            "Add one with `lore source add tracker|github|gitlab LOCATION`, then run `lore run`.",
        )
    chosen = match_name(project, projects, "project") if project else None
    cards = home.index.find_cards(ENTITY, f"issue {iid}", f"mr {iid}")
    numbered = [Entity(**card) for card in cards if chosen in (None, card["project"])]
    found = [entity for entity in numbered if entity.type == entity_type]
    noun, other = ("issue", "mrs") if entity_type == "issue" else ("merge request", "issues")
    if len(names := sorted({entity.project for entity in found})) > 1:
        raise AmbiguousError(f"Several projects have {noun} {iid}: {', '.join(names)}", "Say which with -p.")
    if not found:
        raise NotFoundError(
            f"There is no {noun} {iid} in {chosen or ', '.join(projects)}",
            f"Did you mean `lore explain {other} {iid}`?" if numbered else "If it is new, run `lore sync`.",
        )
    return found[0]


def list_projects(home: Home) -> list[str]:
    return home.index.list_cards(PROJECT)
