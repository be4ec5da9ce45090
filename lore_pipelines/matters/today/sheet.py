"""Everything that Today is made of, read in one transaction, and its rows as the faces show them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self

import sqlalchemy as sa

from lore_pipelines.days import to_local_day, to_local_time
from lore_pipelines.errors import AmbiguousError, NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.matters.today.customers import Customers
from lore_pipelines.matters.today.history import History
from lore_pipelines.matters.today.history_cache import read_history
from lore_pipelines.matters.today.items import Note, Section, TodayItem
from lore_pipelines.matters.today.join import Join
from lore_pipelines.matters.today.order import SECTIONS, Columns
from lore_pipelines.matters.today.rows import ALL_MAIL, Row
from lore_pipelines.text.reasons import phrase

UNDATED = datetime(1990, 1, 1, tzinfo=UTC)
_START_OF_ID = re.compile(r"[0-9a-f]{4,15}")


@dataclass(frozen=True)
class Sheet:
    join: Join
    customers: Customers

    @classmethod
    def read(cls, home: Home, rewound_to: datetime | None = None) -> Self:
        history = read_history(home)
        with home.ledger.read() as connection:
            return cls.of(home, connection, history, rewound_to)

    @classmethod
    def of(
        cls, home: Home, connection: sa.Connection, history: History, rewound_to: datetime | None = None
    ) -> Self:
        return cls(
            Join(connection, history, rewound_to),
            Customers(connection, history.clues, home.config.mail.addresses),
        )

    def find(self, id: str) -> Row:
        """Returns the row with this ID or its start, open or not, as all mail has left it."""
        numbers = self.join.history.numbers
        is_start = _START_OF_ID.fullmatch(id)
        ids = [each for each in numbers if each.startswith(id)] if is_start else [id] * (id in numbers)
        if len(ids) > 1:
            raise AmbiguousError(f'{len(ids)} rows start with "{id}"', "Give more of the ID.")
        found = self.join.read_rows(numbers[each] for each in ids)
        # A page may still have the ID that a marked row had before its mail was read anew.
        marks = {*self.join.decided.marks.get(id, ())}
        found = found or [
            row
            for row in self.join.rows
            if row.id.casefold() == id.casefold() or marks.intersection(row.choices)
        ]
        if not found:
            raise NotFoundError(
                phrase('Today has no row "{id}"', id=id[:80]),
                phrase("It may have changed since it was shown. Look at Today again."),
            )
        self.join.settle(found[:1], ALL_MAIL)
        return found[0]

    def describe(self, rows: Sequence[Row], on: date) -> list[TodayItem]:
        """Takes rows that have been settled."""
        sections = Columns.of_rows(rows, on).find_sections(on).tolist()
        return [self._describe(row, SECTIONS[at], on) for row, at in zip(rows, sections, strict=True)]

    def _describe(self, row: Row, section: Section, on: date) -> TodayItem:
        record, matter, asks = row.record, row.matter, row.asks
        project = matter.project_code if matter else record.project_code if record else None
        task, milestone = (each[-1].id if each else None for each in (row.tasks, row.milestones))
        if not asks:
            source = record.communication_id if record else None
            return TodayItem(
                id=row.id,
                section=section,
                kind=row.kind,
                title=record.title if record else matter.title if matter else "",
                due=row.due,
                communication_ids=(source,) if source else (),
                quoted_mail=source,
                subject=matter.title if matter else "",
                customer=self.customers.name(project),
                project_code=project,
                matter_code=matter.code if matter else None,
                task_id=task,
                milestone_id=milestone,
            )
        first, last = asks[0], asks[-1]
        project = project or first.project_code
        is_bulk = section is Section.UNSURE and row.chain is not None and self.join.history.is_bulk(row.chain)
        is_named = not is_bulk and (matter or not first.outsider or self.customers.is_telling(project))
        writer = first.outsider_name if is_bulk else first.signed_company or first.outsider_name
        customer = self.customers.name(project if is_named else None, first.outsider, writer)
        since = None if first.sent_at == UNDATED else to_local_day(first.sent_at)
        if since and first.due == since - timedelta(1):
            # The sender's "today" was already the next day in the user's time zone.
            since = first.due
        is_replied = row.note is Note.REPLIED
        starts_at, ends_at = (each and to_local_time(each) for each in (last.starts_at, last.ends_at))
        if starts_at and row.due and row.due != last.due and last.due:
            shift = row.due - last.due
            starts_at, ends_at = (each and to_local_time(each + shift) for each in (starts_at, ends_at))
        return TodayItem(
            id=row.id,
            section=section,
            kind=row.kind,
            title=row.tasks[-1].title if row.tasks else first.title,
            due=row.due,
            communication_ids=tuple(
                dict.fromkeys(id for each in asks for id in (each.communication_id, *each.copies))
            ),
            owed_by=row.owed_by,
            quote=first.quote,
            quoted_mail=first.communication_id,
            subject=first.subject,
            customer=customer,
            is_internal=not customer,
            person=first.party_name or first.party,
            since=since,
            days_open=max((on - since).days, 0) if since else None,
            is_urgent=last.is_urgent,
            starts_at=starts_at if row.due else None,
            ends_at=ends_at if row.due else None,
            project_code=project,
            matter_code=matter.code if matter else None,
            task_id=task,
            milestone_id=milestone,
            note=Note.BULK if is_bulk and row.note in (None, Note.WATCHED, Note.NOT_ADDRESSED) else row.note,
            other_due=row.other_due,
            unclear_date="" if row.due else last.unclear_date,
            other_quotes=first.other_quotes,
            sender=first.sender,
            reply_mail=last.reply_mail if is_replied else None,
            reply_quote=last.reply_quote if is_replied else "",
            change_quote="" if last.quote == first.quote else last.quote,
        )
