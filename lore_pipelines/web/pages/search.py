"""The search page, which finds Projects and Matters as well as everything in the index."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from lore_pipelines.catalog.search import search
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.search import queries
from lore_pipelines.search.section import KINDS
from lore_pipelines.search.terms import split_query, to_pattern
from lore_pipelines.serialization import to_json
from lore_pipelines.text.codes import fold
from lore_pipelines.web.failures import wants_json
from lore_pipelines.web.pages.page_context import OptionalDay, OrEmpty, PageContext

router = APIRouter()

_RESULTS_PER_PAGE = 20
_MAX_RECORDS = 5


class SearchQuery(BaseModel):
    q: str = ""
    kind: OrEmpty[str] = None
    project: OrEmpty[str] = None
    matter: OrEmpty[str] = None
    author: OrEmpty[str] = None
    since: OptionalDay = None
    until: OptionalDay = None
    page: Annotated[int, Query(ge=1, le=500)] = 1


@router.get("/search")
def show_results(context: PageContext, query: Annotated[SearchQuery, Query()]) -> Response:
    home, phrases, end = context.home, split_query(query.q), query.page * _RESULTS_PER_PAGE
    kinds = [query.kind] if query.kind else []
    filters = queries.Filters(kinds, query.author, query.since, query.until, query.project)
    found = search(home, query.q, filters, matter=query.matter, limit=end + 1) if phrases else []
    results = found[end - _RESULTS_PER_PAGE : end]
    if wants_json(context.request):
        return Response(to_json({"results": results}), media_type="application/json")

    def matches(*names: str) -> bool:
        """Matches a Project or a Matter. These are few and change at any moment, so they are not indexed."""
        text = fold(" ".join(names))
        is_unfiltered = query == SearchQuery(q=query.q)
        return bool(phrases) and is_unfiltered and all(fold(phrase) in text for phrase in phrases)

    projects, matters = list_projects(home), list_matters(home, include_closed=True).items
    named_projects = [p for p in projects if matches(p.code, p.title, *p.aliases, *p.strong_aliases)]
    return context.render(
        "search.html",
        query=query,
        results=results,
        has_more=len(found) > end,
        patterns=list(map(to_pattern, phrases)),
        named_projects=named_projects[:_MAX_RECORDS],
        named_matters=[m for m in matters if matches(m.code, m.title, m.summary)][:_MAX_RECORDS],
        kinds=KINDS,
        projects=projects,
        trackers=queries.list_projects(home),
        matters=matters,
    )
