"""Keeps the lake table `mail_requests`, which has the requests of all mail as routing last saw them."""

from collections.abc import Collection, Iterable

import pyarrow as pa

from lore_pipelines.matters.records import MAIL_REQUESTS, MailRequest
from lore_pipelines.matters.routing.facts import Facts
from lore_pipelines.matters.routing.titles import title_request
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.arrow_rows import drop_rows, keep_rows
from lore_pipelines.storage.lake import Lake

_ID = "communication_id"


def list_request_rows(facts: Facts) -> pa.Table:
    return MAIL_REQUESTS.to_arrow(
        [
            MailRequest(
                communication_id=mail.id,
                position=each.position,
                title=title_request(each, mail, facts.snapshot.projects),
                quote=each.quote,
                kind=each.reading.kind,
                due=each.due,
                unclear_date="" if each.due else each.reading.unclear_date,
                owed_by=each.owed_by,
                found_in=each.reading.found_in,
                filename=each.reading.filename,
                page=each.reading.page,
                state=each.state,
                is_urgent=each.is_urgent,
                confidence=each.reading.confidence,
                changed_by=each.changed_by,
                change_quote=each.change_quote,
            )
            for mail in facts.mail
            for each in mail.requests
        ]
    )


def combine_rows(parts: Iterable[pa.Table]) -> pa.Table:
    rows = pa.concat_tables(map(MAIL_REQUESTS.to_arrow, parts))
    return rows.sort_by([(_ID, "ascending"), ("position", "ascending")])


def update_rows(lake: Lake, mail: Collection[str], rows: pa.Table) -> pa.Table | None:
    """Returns the table with `rows` in place of this mail's, or None if that changes nothing."""
    stored = MAIL_REQUESTS.to_arrow(lake.read_arrow(MAIL_REQUESTS, WHOLE))
    if keep_rows(stored, _ID, mail).equals(combine_rows([rows])):
        return None
    return combine_rows([drop_rows(stored, _ID, mail), rows])
