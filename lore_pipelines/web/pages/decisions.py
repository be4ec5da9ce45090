"""Decisions: the graph, one decision with its evidence, why, and gaps."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lore_pipelines.decisions.queries.explorer import (
    Explorer,
    list_newest,
    list_repositories,
    read_weaknesses,
)
from lore_pipelines.decisions.queries.why import ask_why
from lore_pipelines.errors import AmbiguousError, NotFoundError, UsageError
from lore_pipelines.matters.queries.pagination import cut_page
from lore_pipelines.web.api.decisions import open_repository
from lore_pipelines.web.pages.graph_layout import draw
from lore_pipelines.web.pages.page_context import PAGE_SIZE, Leaf, Visit
from lore_pipelines.web.renderer import to_advice

router = APIRouter(prefix="/decisions")

Opened = Annotated[list[str], Query(alias="open", max_length=40, default_factory=list)]


def _show(visit: Visit, template: str, repo: str, **values: object) -> Response:
    names = [each.repository for each in list_repositories(visit.home)]
    return visit.show(template, repo=repo, repositories=names, **values)


@router.get("")
def list_decisions(visit: Visit, leaf: Leaf, opened: Opened, repo: str = "") -> Response:
    if not list_repositories(visit.home):
        return _show(visit, "decisions.html", "", total=0)
    cards = open_repository(visit.home, repo)
    decisions, total = list_newest(cards, PAGE_SIZE, leaf.offset)
    explorer = Explorer(cards)
    hub = None if leaf.offset else explorer.find_hub()
    picture = draw(explorer.explore(hub, opened)) if hub else None
    values = {"decisions": decisions, "total": total, "leaf": leaf, "picture": picture, "opened": opened}
    return _show(visit, "decisions.html", cards.name, summary=cards.summary, **values)


@router.get("/why")
def show_why(visit: Visit, repo: str = "", target: str = "") -> Response:
    cards = open_repository(visit.home, repo)
    why, problem = None, None
    try:
        why = ask_why(cards, target.strip(), limit=20) if target.strip() else None
    except (NotFoundError, AmbiguousError, UsageError) as error:
        # A mistyped path is put right in the form, so it stays on the page.
        problem = error.message, to_advice(error.suggestion)
    return _show(visit, "why.html", cards.name, target=target, why=why, problem=problem)


@router.get("/gaps")
def show_gaps(visit: Visit, leaf: Leaf, repo: str = "") -> Response:
    cards = open_repository(visit.home, repo)
    found = read_weaknesses(cards)
    ids = [
        *(each.decision for each in found.orphans),
        *(id for each in found.conflicts for id in each.decisions),
    ]
    titles = {decision.id: decision.title for decision in cards.find_decisions(ids)}
    gaps = cut_page(list(found.gaps), leaf)
    return _show(visit, "gaps.html", cards.name, found=found, gaps=gaps, leaf=leaf, titles=titles)


@router.get("/{id}")
def show_decision(visit: Visit, id: str, opened: Opened, repo: str = "") -> Response:
    cards = open_repository(visit.home, repo)
    decision = cards.get_decision(id)
    surroundings = Explorer(cards).explore(decision, opened)
    return _show(
        visit,
        "decision.html",
        cards.name,
        decision=decision,
        trails=ask_why(cards, decision.id).trails,
        ties=[each.tie for each in surroundings.branches if each.depth == 1 and each.tie.edge],
        picture=draw(surroundings),
        opened=opened,
    )
