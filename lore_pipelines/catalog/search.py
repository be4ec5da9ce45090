"""Search across all subjects, with the filters that need Projects and Matters."""

from dataclasses import replace

from lore_pipelines.errors import NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.linked_mail import find_matter_mail, find_project_mail
from lore_pipelines.projects.queries.project_cards import find_project_code
from lore_pipelines.search.queries import Filters, Result, filter_by_label, list_projects, search_index
from lore_pipelines.text.names import match_name
from lore_pipelines.text.reasons import phrase

KINDS = ("mail", "issue", "mr", "decision", "interview", "thread")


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
    """Turns a Project and a Matter into a label and IDs of mail. Links are read fresh from the ledger."""
    if filters.since and filters.until and filters.since > filters.until:
        raise UsageError(
            phrase("--since {since} is after --until {until}", since=filters.since, until=filters.until),
            phrase("Swap the two days."),
        )
    ids = find_matter_mail(home, matter) if matter else None
    if not filters.project:
        return replace(filters, ids=ids) if matter else filters
    indexed = find_project_code(home, filters.project)
    if not indexed and filters.project in list_projects(home):
        return replace(filters, ids=ids)
    try:
        code = indexed or _find_unindexed_project(home, filters.project)
    except NotFoundError as not_a_project:
        try:
            tracker = match_name(filters.project, list_projects(home), "project")
        except NotFoundError:
            raise not_a_project from None
        return replace(filters, project=tracker, ids=ids)
    linked = find_project_mail(home, code)
    if ids is None:
        return replace(filters, project=None, ids=linked, label=code)
    return replace(filters, project=None, ids=(ids & linked) | filter_by_label(home, ids, code))


def _find_unindexed_project(home: Home, code: str) -> str:
    from lore_pipelines.projects.queries.projects import get_project

    return get_project(home, code).code
