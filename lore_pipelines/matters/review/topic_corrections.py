"""Corrects the date or the type of one of a mail's topics, and the Matter that took them from it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import takewhile

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError
from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_MEMBERS
from lore_pipelines.matters import tables
from lore_pipelines.matters.enums import TaskStatus, to_term
from lore_pipelines.matters.queries.copies import list_copies
from lore_pipelines.matters.queries.interpretations import read_edit, read_readings
from lore_pipelines.matters.queries.mail_lines import read_mail_lines
from lore_pipelines.matters.queries.matters import Matter, read_matter
from lore_pipelines.matters.records import Reading
from lore_pipelines.matters.routing.edits import DateEdit, InterpretationEdit, TypeEdit, add_topic
from lore_pipelines.matters.routing.facts import UNDATED
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.text.reasons import Reason, phrase

_items, _held, _links = tables.review_items.c, tables.review_mail.c, tables.matter_links.c


@dataclass(frozen=True)
class Place:
    """Where a mail's topic is: in an open item, in a Matter, in both, or nowhere."""

    deadline: date | None = None
    """The deadline that is shown there."""
    matter: Matter | None = None
    """The Matter, if the mail is linked to it. A correction then changes it without a review."""
    mail: frozenset[str] = frozenset()


@dataclass
class TopicCorrector:
    home: Home
    connection: sa.Connection
    effects: list[Reason] = field(default_factory=list)
    """What the corrections have done to Matters, or why they have left them alone."""
    _copies: dict[str, list[str]] = field(default_factory=dict, init=False)

    def _list_copies(self, mail: str) -> list[str]:
        """Looks a mail's copies up once, as that reads the members of every thread."""
        if mail not in self._copies:
            self._copies[mail] = list_copies(self.home, mail)
        return self._copies[mail]

    def read(self, ids: Collection[str]) -> dict[str, Reading]:
        """Returns the corrected readings, in date order and each with a topic. Unread mail has none."""
        readings = read_readings(self.home, self.connection, read_mail_lines(self.home, ids))
        return {id: add_topic(each) for id, each in readings.items()}

    def read_earlier(self, mail: str, ids: Collection[str]) -> list[Reading]:
        """Returns the readings of those of these mails that come before the mail and its copies."""
        copies, readings = self._list_copies(mail), self.read({mail, *ids})
        return list(takewhile(lambda each: each.communication_id not in copies, readings.values()))

    def list_matter_mail(self, code: str | None) -> set[str]:
        linked = sa.select(_links.communication_id).where(_links.matter_code == code)
        proposed = sa.select(_held.communication_id).join(tables.review_items)
        query = linked.union(proposed.where(_items.matter_code == code, _items.closed_at.is_(None)))
        return set(self.connection.scalars(query)) if code else set()

    def find_place(self, mail: str, matter_type: str | None) -> Place:
        connection = self.connection
        codes = sa.select(_links.matter_code).filter_by(communication_id=mail).order_by(_links.linked_at)
        matters = {code: read_matter(connection, code) for code in connection.scalars(codes).all()}
        holding = sa.select(tables.review_items, _held.topics).join(tables.review_mail)
        is_open = (_held.communication_id == mail) & _items.closed_at.is_(None)
        for item in connection.execute(holding.where(is_open).order_by(_items.id)).all():
            if matter_type in item.topics or not (item.topics or matters):
                own = connection.scalars(sa.select(_held.communication_id).filter_by(review_item_id=item.id))
                others = frozenset({*own, *self.list_matter_mail(item.matter_code)})
                return Place(item.deadline, matters.get(item.matter_code), others)
        if matter := min(matters.values(), key=lambda each: each.matter_type != matter_type, default=None):
            return Place(matter.deadline, matter, frozenset(self.list_matter_mail(matter.code)))
        return Place()

    def correct_date(self, mail: str, edit: DateEdit, place: Place, *, is_deadline: bool) -> None:
        """Stores the edit. If it `is_deadline`, it overrules every mail that its place has so far."""
        reading = self.read([mail]).get(mail)
        if reading:
            edit = replace(edit, quote=edit.find_quote(reading))
        if is_deadline:
            code = place.matter.code if place.matter else None
            holds_until = self._find_newest({mail, *place.mail})
            edit = replace(edit, holds_until=holds_until, written_to=code)
        stored = read_edit(self.connection, mail) or InterpretationEdit()
        earlier = stored.list_dates(reading) if reading else stored.dates
        dates = [replace(each, holds_until=None) if each.quote == edit.quote else each for each in earlier]
        dates.append(replace(edit, made_at=datetime.now(UTC)))
        self._store(mail, sets_deadline=True, deadline=edit.day, dates=tuple(dates))
        if place.matter and edit.is_of_mail:
            self._follow_up_tasks(mail, edit, place.matter)

    def write_deadline(self, matter: Matter, day: date | None) -> None:
        MatterWriter(self.connection).edit_matter(matter.code, deadline=day)
        self.effects.append(describe_deadline(matter.code, day))

    def correct_type(self, mail: str, position: int, matter_type: str, *, may_write: bool = True) -> None:
        reading = self.read([mail]).get(mail)
        was = reading.topics[position].matter_type if reading else None
        for copy in self._list_copies(mail):
            self._rename_settled(copy, reading, position, matter_type)
        if may_write and (matter := self.find_place(mail, was).matter):
            self._write_type(mail, matter, matter_type)
        if position:
            stored = read_edit(self.connection, mail)
            self._store(mail, types=(*(stored.types if stored else ()), TypeEdit(position, matter_type)))
        else:
            self._store(mail, matter_type=matter_type)

    def _rename_settled(self, mail: str, reading: Reading | None, position: int, matter_type: str) -> None:
        """Keeps the decided topics of a partly decided mail apart from the rest. Only their types tell."""
        settled = tables.settlements
        decided = self.connection.scalar(sa.select(settled.c.topics).filter_by(communication_id=mail))
        if not (decided and reading):
            return
        was, types = reading.topics[position].matter_type, {each.matter_type for each in reading.topics}
        if matter_type in types and (was in decided) != (matter_type in decided):
            raise ConflictError(
                phrase("Another topic of this mail has the type {type}", type=to_term(matter_type)),
                phrase("Decide on the mail's open item first, and then edit the Matter."),
            )
        if was in decided:
            renamed = {"topics": [*decided, matter_type]}
            self.connection.execute(sa.update(settled).filter_by(communication_id=mail), renamed)

    def correct_summary(self, mail: str, summary: str) -> None:
        reading = self.read([mail]).get(mail)
        if reading and (matter := self.find_place(mail, reading.matter_type).matter):
            if matter.summary in (reading.summary, summary):
                MatterWriter(self.connection).edit_matter(matter.code, summary=summary)
                self.effects.append(phrase("{id} now has this summary.", id=matter.code))
            else:
                kept = phrase("{id} keeps its summary, which does not come from this mail.", id=matter.code)
                self.effects.append(kept)

    def _write_type(self, mail: str, matter: Matter, matter_type: str) -> None:
        linked = self.connection.scalars(
            sa.select(_links.communication_id).filter_by(matter_code=matter.code)
        )
        earlier = self.read_earlier(mail, list(linked))
        types = {topic.matter_type for each in earlier if each.relevant for topic in each.topics}
        if matter.matter_type in types - {matter_type}:
            self.effects.append(
                phrase(
                    "{id} keeps its type, {type}, from earlier mail. Edit the Matter to change it.",
                    id=matter.code,
                    type=to_term(matter.matter_type),
                )
            )
            return
        MatterWriter(self.connection).edit_matter(matter.code, matter_type=matter_type)
        open_items = sa.update(tables.review_items).filter_by(matter_code=matter.code, closed_at=None)
        self.connection.execute(open_items, {"matter_type": matter_type})
        self.effects.append(describe_type(matter.code, matter_type))

    def _follow_up_tasks(self, mail: str, edit: DateEdit, matter: Matter) -> None:
        """Lets routing propose to move the mail's Tasks, and nothing else that was decided about it."""
        tasks, copies = tables.tasks.c, self._list_copies(mail)
        is_concerned = tasks.communication_id.in_(copies) | (tasks.due == edit.shown)
        concerned = sa.select(tasks.id).filter_by(matter_code=matter.code, status=TaskStatus.OPEN)
        if self.connection.scalar(concerned.where(is_concerned).limit(1)):
            settled = sa.update(tables.settlements).where(tables.settlements.c.communication_id.in_(copies))
            self.connection.execute(settled, {"is_redated": True})

    def _find_newest(self, ids: Collection[str]) -> datetime:
        """Returns when the newest mail of these mails' threads was sent."""

        def look_up(wanted: str, by: str, values: Collection[str]) -> list[object]:
            rows = self.home.lake.read_arrow(THREAD_MEMBERS, WHOLE, [by, wanted], (by, values))
            return [value for (value,) in THREAD_MEMBERS.to_tuples(rows, [wanted])]

        threads = set(map(str, look_up("thread_id", "communication_id", ids)))
        moments = look_up("sent_at", "thread_id", threads)
        return max((each for each in moments if isinstance(each, datetime)), default=UNDATED)

    def _store(self, mail: str, **values: object) -> None:
        rows = [{"communication_id": each, **values} for each in self._list_copies(mail)]
        upsert(self.connection, tables.interpretation_edits, rows)


def describe_deadline(id: str, day: date | None) -> Reason:
    if day:
        return phrase("{id} now has the deadline {day}.", id=id, day=day)
    return phrase("{id} now has no deadline.", id=id)


def describe_type(id: str, matter_type: str) -> Reason:
    return phrase("{id} now has the type {type}.", id=id, type=to_term(matter_type))
