"""Queries for what mail asks and promises."""

from collections.abc import Collection
from dataclasses import dataclass

from lore_pipelines.home import Home
from lore_pipelines.matters.enums import Party, RequestState
from lore_pipelines.matters.queries.pagination import ALL, Page, Window
from lore_pipelines.matters.records import MAIL_REQUESTS, SURE, MailRequest
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.duck import query

_LIST = """
SELECT * FROM requests
WHERE state = $state AND coalesce(owed_by = $owed_by, true)
ORDER BY confidence < $sure, due DESC NULLS LAST, is_urgent DESC, confidence DESC, communication_id, position
"""


@dataclass(frozen=True)
class RequestFilter:
    state: RequestState = RequestState.OPEN
    owed_by: Party | None = None


def list_requests(home: Home, filters: RequestFilter, window: Window = ALL) -> Page[MailRequest]:
    """Lists the sure requests and then the unsure ones, each with the latest due date first."""
    stored = home.lake.read_arrow(MAIL_REQUESTS, WHOLE)
    owed_by = filters.owed_by.value if filters.owed_by else None
    rows = query(_LIST, requests=stored, state=filters.state.value, owed_by=owed_by, sure=SURE)
    return Page(MAIL_REQUESTS.to_records(rows.slice(window.offset, window.limit)), len(rows))


def read_requests(home: Home, communication_ids: Collection[str]) -> list[MailRequest]:
    match = "communication_id", communication_ids
    return MAIL_REQUESTS.to_records(home.lake.read_arrow(MAIL_REQUESTS, WHOLE, match=match))
