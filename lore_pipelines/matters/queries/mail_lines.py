"""Enough of a message to recognise it in a list."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.home import Home
from lore_pipelines.mail.queries import find_communication_id
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.text.sentences import shorten

_COLUMNS = ["id", "sent_at", "sender", "subject", "new_text"]


@dataclass(frozen=True)
class MailLine:
    id: str
    sent_at: datetime | None
    sender: str
    subject: str
    opening: str


def read_mail_lines(home: Home, ids: Collection[str]) -> list[MailLine]:
    """In date order."""
    return list(_find(home, pa.array(list(ids), pa.string()))) if ids else []


def find_mail_line(home: Home, given: str) -> MailLine:
    """Takes the start of an ID too."""
    ids = (id for (id,) in home.lake.read_columns(COMMUNICATIONS, ["id"]))
    return read_mail_lines(home, [find_communication_id(given, ids)])[0]


def _find(home: Home, ids: pa.Array) -> Iterator[MailLine]:
    for month in home.lake.list_partitions(COMMUNICATIONS):
        wanted = compute.is_in(home.lake.read_arrow(COMMUNICATIONS, month, ["id"])["id"], ids)
        if compute.any(wanted).as_py():
            rows = home.lake.read_arrow(COMMUNICATIONS, month, _COLUMNS).filter(wanted)
            for id, sent_at, sender, subject, text in COMMUNICATIONS.to_tuples(rows, _COLUMNS):
                yield MailLine(id, sent_at, sender, subject, shorten(text, 300))
