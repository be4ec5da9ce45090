"""Gives out the calendar, and records what was given, so that the next edition can update it."""

from collections.abc import Mapping
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.calendar.events import Edition, Revision, list_events, revise
from lore_pipelines.matters.today.items import Section
from lore_pipelines.matters.today.queries import read_today
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.calendar import calendar_events


def publish_calendar(home: Home, *, for_file: bool, with_unsure: bool = False) -> Edition:
    """A subscription drops what its feed leaves out. An import does not, so a file cancels what has ended."""
    dated, now = list_events(read_today(home).items), datetime.now(UTC)
    events = [each for each in dated if with_unsure or not each.is_unsure]
    left_out = {each.uid for each in dated if each.is_unsure and not with_unsure}

    def update(known: Mapping[str, Revision]) -> dict[str, Revision]:
        """What is left out stays as it is for a feed that has it, unless this file must cancel it."""
        aside = {uid: it for uid, it in known.items() if uid in left_out and not (for_file and it.is_in_file)}
        rest = {uid: it for uid, it in known.items() if uid not in aside}
        return aside | revise(rest, events, now, for_file=for_file)

    with home.ledger.read() as connection:
        known = _read_revisions(connection)
    # Most fetches find no change, and then need not wait for another writer.
    if (kept := update(known)) != known and not home.is_read_only():
        with home.ledger.write() as connection:
            known = _read_revisions(connection)
            kept = update(known)
            upsert(
                connection, calendar_events, [vars(it) for uid, it in kept.items() if it != known.get(uid)]
            )
            if gone := [{"gone": uid} for uid in known.keys() - kept.keys()]:
                connection.execute(sa.delete(calendar_events).filter_by(uid=sa.bindparam("gone")), gone)
    ended = (it for _, it in sorted(kept.items()) if for_file and it.is_in_file and it.digest is None)
    return Edition([(event, kept[event.uid]) for event in events], list(ended), len(left_out))


def count_unsure_dates(home: Home) -> int:
    return sum(bool(each.due) for each in read_today(home, section=Section.UNSURE).items)


def _read_revisions(connection: sa.Connection) -> Mapping[str, Revision]:
    return {row.uid: Revision(**row._asdict()) for row in connection.execute(sa.select(calendar_events))}
