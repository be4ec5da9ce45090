"""Queries for mail as a list shows it: the date, the sender, the subject and the first words."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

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
    """Returns a line for each of these mails that is in the lake, in date order."""
    lines = []
    for month in home.lake.list_partitions(COMMUNICATIONS) if ids else ():
        rows = home.lake.read_arrow(COMMUNICATIONS, month, _COLUMNS, ("id", ids))
        for id, sent_at, sender, subject, text in COMMUNICATIONS.to_tuples(rows, _COLUMNS):
            lines.append(MailLine(id, sent_at, sender, subject, shorten(text, 300)))
    return lines


def find_mail_line(home: Home, given: str) -> MailLine:
    """Finds a mail by its ID, or by the first characters of its ID."""
    ids = (id for (id,) in home.lake.read_columns(COMMUNICATIONS, ["id"]))
    return read_mail_lines(home, [find_communication_id(given, ids)])[0]
