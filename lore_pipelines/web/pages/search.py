"""Search across everything."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from lore_pipelines.catalog.search import KINDS, search
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.search import queries
from lore_pipelines.search.terms import split_query, to_pattern
from lore_pipelines.serialization import to_json
from lore_pipelines.text.codes import fold
from lore_pipelines.web.failures import wants_json
from lore_pipelines.web.pages.page_context import Day, Maybe, Visit

router = APIRouter()

_AT_ONCE = 20
_MOST_RECORDS = 5


class Question(BaseModel):
    q: str = ""
    kind: Maybe[str] = None
    project: Maybe[str] = None
    matter: Maybe[str] = None
    author: Maybe[str] = None
    since: Day = None
    until: Day = None
    page: Annotated[int, Query(ge=1, le=500)] = 1


@router.get("/search")
def show_results(visit: Visit, asked: Annotated[Question, Query()]) -> Response:
    home, phrases, end = visit.home, split_query(asked.q), asked.page * _AT_ONCE
    filters = queries.Filters(
        [asked.kind] if asked.kind else [], asked.author, asked.since, asked.until, asked.project
    )
    found = search(home, asked.q, filters, matter=asked.matter, limit=end + 1) if phrases else []
    results = found[end - _AT_ONCE : end]
    if wants_json(visit.request):
        return Response(to_json({"results": results}), media_type="application/json")

    def is_named(*names: str) -> bool:
        """Projects and Matters are few and change at any moment, so they are not in the index."""
        text = fold(" ".join(names))
        is_plain = asked == Question(q=asked.q)
        return bool(phrases) and is_plain and all(fold(phrase) in text for phrase in phrases)

    projects, matters = list_projects(home), list_matters(home, include_closed=True).items
    return visit.show(
        "search.html",
        asked=asked,
        results=results,
        has_more=len(found) > end,
        patterns=list(map(to_pattern, phrases)),
        named_projects=[p for p in projects if is_named(p.code, p.title, *p.aliases, *p.strong_aliases)][
            :_MOST_RECORDS
        ],
        named_matters=[m for m in matters if is_named(m.code, m.title, m.summary)][:_MOST_RECORDS],
        kinds=KINDS,
        projects=projects,
        trackers=queries.list_projects(home),
        matters=matters,
    )
