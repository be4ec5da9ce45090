"""The search page, which shows the exact matches of a query and the passages that answer it."""

import re
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from lore_pipelines.ask.findings import Fit
from lore_pipelines.catalog.ask import ask
from lore_pipelines.catalog.search import is_filtered, list_matches, resolve_filters, search
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.search import queries
from lore_pipelines.search.lookup import match_entries
from lore_pipelines.search.queries import Filters, Result
from lore_pipelines.search.section import KINDS, expand_kinds
from lore_pipelines.search.terms import parse_query, to_pattern
from lore_pipelines.serialization import to_json
from lore_pipelines.web.failures import wants_json
from lore_pipelines.web.pages import search_layout
from lore_pipelines.web.pages.page_context import OptionalDay, OrEmpty, PageContext

router = APIRouter()

_RESULTS_PER_PAGE = 20
_HASH = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)


class SearchQuery(BaseModel):
    q: str = ""
    kind: OrEmpty[str] = None
    project: OrEmpty[str] = None
    matter: OrEmpty[str] = None
    author: OrEmpty[str] = None
    since: OptionalDay = None
    until: OptionalDay = None
    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1
    closest: bool = False
    """Whether to show the closest passages although none fits."""

    def to_filters(self) -> Filters:
        kinds = expand_kinds([self.kind] if self.kind else [])
        return Filters(kinds, self.author, self.since, self.until, self.project)


@router.get("/search")
def show_results(context: PageContext, query: Annotated[SearchQuery, Query()]) -> Response:
    home, phrases, end = context.home, parse_query(query.q), query.page * _RESULTS_PER_PAGE
    filters = query.to_filters()
    start, total = end - _RESULTS_PER_PAGE, None
    has_filters = is_filtered(filters, query.matter)
    is_listing = has_filters and not query.q.strip()
    if wants_json(context.request):
        found = (
            search(home, query.q, filters, matter=query.matter, limit=end) if phrases or is_listing else []
        )
        return Response(to_json({"results": found[start:]}), media_type="application/json")

    if is_listing:
        everywhere = replace(filters, kinds=filters.kinds or KINDS)
        results, total = list_matches(
            home, everywhere, matter=query.matter, limit=_RESULTS_PER_PAGE, offset=start
        )
    else:
        results = _find_matches(home, query, end + 1)[start:] if phrases else []
    has_more, results, findings = len(results) > _RESULTS_PER_PAGE, results[:_RESULTS_PER_PAGE], None
    has_full_page = len(results) == _RESULTS_PER_PAGE
    is_hash = any(it.kind == "commit" and it.id.startswith(query.q.strip().lower()) for it in results[:1])
    may_ask = phrases and query.page == 1 and not (is_hash and _HASH.fullmatch(query.q.strip()))
    if may_ask and search_layout.is_worth_asking(query.q, has_full_page=has_full_page):
        limit = search_layout.PASSAGES_TO_FIND
        findings = ask(home, query.q, filters, matter=query.matter, limit=limit, closest=True)
    passages = findings.passages if findings and (findings.fit is not Fit.NONE or query.closest) else ()
    return context.render(
        "search.html",
        query=query,
        layout=search_layout.lay_out(query.q, results, passages),
        findings=findings,
        is_question=search_layout.is_question(query.q),
        is_filtered=has_filters,
        has_more=has_more,
        listed=results,
        total=total,
        window=Window(_RESULTS_PER_PAGE, start),
        patterns=list(map(to_pattern, phrases)),
        kinds=KINDS,
        projects=list_projects(home),
        trackers=queries.list_projects(home),
        matters=list_matters(home, include_closed=True).items,
    )


def _find_matches(home: Home, query: SearchQuery, limit: int) -> list[Result]:
    """Returns the exact matches, led by the commits, Projects and Matters that the query names."""

    def find(limit: int, *kinds: str) -> list[Result]:
        return search(home, query.q, replace(filters, kinds=kinds), matter=query.matter, limit=limit)

    filters = query.to_filters()
    kinds = filters.kinds or KINDS
    projects, matters = (find(_RESULTS_PER_PAGE, it) if it in kinds else [] for it in ("project", "matter"))
    commits = _find_commits(home, query) if "commit" in kinds else []
    named = [*commits, *search_layout.choose_named(query.q, projects, matters)]
    taken = {(it.kind, it.id) for it in named}
    return [*named, *(it for it in find(limit, *kinds) if (it.kind, it.id) not in taken)]


def _find_commits(home: Home, query: SearchQuery) -> list[Result]:
    """Returns the commits whose hash starts with the query. A commit's text does not have its own hash."""
    if not _HASH.fullmatch(query.q.strip()):
        return []
    with home.index.connect() as connection:
        ids = {each.heading.id for each in match_entries(connection, ["commit"], query.q)}
    filters = resolve_filters(home, replace(query.to_filters(), kinds=["commit"]), query.matter)
    if filters.ids is not None or filters.label:
        # No commit belongs to a Project or a Matter.
        return []
    found, _ = queries.list_entries(home, replace(filters, ids=ids), _RESULTS_PER_PAGE)
    return [Result(**vars(each), snippet="", matched_in="text", score=0) for each in found]
