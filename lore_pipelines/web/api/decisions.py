"""The API routes for decision graphs. `repo` is a repository's name, and never a path on the server."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from lore_pipelines.decisions.graph import Decision, Summary
from lore_pipelines.decisions.queries import explorer
from lore_pipelines.decisions.queries.cards import IndexedGraph, open_graph
from lore_pipelines.decisions.queries.impact import Impact, find_impact
from lore_pipelines.decisions.queries.ties import Situation, Ties
from lore_pipelines.decisions.queries.why import Why, ask_why
from lore_pipelines.errors import NotFoundError
from lore_pipelines.matters.queries.pagination import Page, cut_page
from lore_pipelines.text.names import match_name
from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.parameters import OpenHome, Paging

router = APIRouter(tags=["decisions"])


def open_repository(home: OpenHome, repo: str = "") -> IndexedGraph:
    """Opens the decision graph of the named repository, or of the first one if `repo` is empty."""
    names = [each.repository for each in explorer.list_repositories(home)]
    if not names:
        raise NotFoundError(
            phrase("No repository has a decision graph yet"), phrase("Run `lore decisions extract` in one.")
        )
    return open_graph(home, match_name(repo, names, "repository") if repo else names[0])


Graph = Annotated[IndexedGraph, Depends(open_repository)]


@router.get("/repositories")
def list_repositories(home: OpenHome, window: Paging) -> Page[Summary]:
    return cut_page(explorer.list_repositories(home), window)


@router.get("/decisions")
def list_decisions(cards: Graph, window: Paging) -> Page[Decision]:
    """Lists a repository's decisions, newest first."""
    return Page(*explorer.list_newest(cards, window.limit or 0, window.offset))


@router.get("/decisions/{id}")
def get_decision(cards: Graph, id: str) -> Decision:
    return cards.get_decision(id)


@router.get("/decisions/{id}/impact")
def get_impact(cards: Graph, id: str) -> Impact:
    return find_impact(cards, id)


@router.get("/decisions/{id}/situation")
def get_situation(cards: Graph, id: str) -> Situation:
    """Returns a decision's successors and other ties, its conflicts and its drift."""
    return Ties(cards).read_situation(cards.get_decision(id))


@router.get("/why")
def get_why(cards: Graph, target: str, limit: Annotated[int, Query(ge=1, le=500)] = 10) -> Why:
    return ask_why(cards, target, limit)


@router.get("/gaps")
def get_gaps(cards: Graph) -> explorer.Weaknesses:
    return explorer.read_weaknesses(cards)
