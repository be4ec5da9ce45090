"""Search across all subjects, with the filters that need Projects and Matters."""

from dataclasses import replace

from lore_pipelines.errors import NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.linked_mail import find_matter_mail, find_project_mail
from lore_pipelines.projects.queries.hinted_mail import find_hinted_ids
from lore_pipelines.search.queries import Filters, Result, list_projects, search_index
from lore_pipelines.text.names import match_name
from lore_pipelines.text.reasons import phrase

KINDS = ("mail", "issue", "mr", "decision", "interview")


def search(
    home: Home, query: str, filters: Filters, *, matter: str | None = None, limit: int = 20
) -> list[Result]:
    """Searches the index. `filters.project` is a Project's code, or the name of a tracker or repository."""
    if not query.strip():
        raise UsageError(
            "The query is empty", "Give a word to look for; `lore mail list` lists mail without one."
        )
    return search_index(home, query, resolve_filters(home, filters, matter), limit)


def resolve_filters(home: Home, filters: Filters, matter: str | None) -> Filters:
    """Turns a Project and a Matter into the IDs of their mail. Links are read fresh from the ledger."""
    if filters.since and filters.until and filters.since > filters.until:
        raise UsageError(
            phrase("--since {since} is after --until {until}", since=filters.since, until=filters.until),
            phrase("Swap the two days."),
        )
    ids = find_matter_mail(home, matter) if matter else None
    if not filters.project:
        return replace(filters, ids=ids) if matter else filters
    hinted = find_hinted_ids(home, filters.project)
    if not hinted and filters.project in list_projects(home):
        return replace(filters, ids=ids)
    try:
        code, hinted_ids = hinted or (_find_unindexed_project(home, filters.project), [])
    except NotFoundError as not_a_project:
        try:
            tracker = match_name(filters.project, list_projects(home), "project")
        except NotFoundError:
            raise not_a_project from None
        return replace(filters, project=tracker, ids=ids)
    # The hinted IDs come sorted, as the index wants them. A set would lose that, at 1 ms a thousand.
    of_project = [*hinted_ids, *find_project_mail(home, code)]
    return replace(filters, project=None, ids=of_project if ids is None else ids.intersection(of_project))


def _find_unindexed_project(home: Home, code: str) -> str:
    from lore_pipelines.projects.queries.projects import get_project

    return get_project(home, code).code
