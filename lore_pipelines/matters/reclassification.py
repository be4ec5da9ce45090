"""Which mail the local model reads again after a correction: what is recent, and undecided."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.matters import tables
from lore_pipelines.matters.tables import matter_links

_MONTHS = 3
_INSTRUCTIVE = ("relevant", "matter_type")


def find_taught_months(home: Home) -> dict[str, datetime]:
    """The archive's newest months, each with the time of the last correction. Empty if there is none."""
    feedback = tables.classification_feedback.c
    with home.ledger.read() as connection:
        last = connection.scalar(
            sa.select(sa.func.max(feedback.given_at)).where(feedback.field.in_(_INSTRUCTIVE))
        )
    return dict.fromkeys(list(home.lake.list_partitions(COMMUNICATIONS))[-_MONTHS:], last) if last else {}


def read_decided_mail(home: Home) -> Collection[str]:
    decided = (tables.settlements, tables.interpretation_edits, matter_links)
    with home.ledger.read() as connection:
        return set(connection.scalars(sa.union(*(sa.select(table.c.communication_id) for table in decided))))
