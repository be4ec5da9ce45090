"""Applies a person's corrections to the model's reading of a mail."""

from dataclasses import dataclass, replace
from datetime import date, datetime

from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.records import DatedQuote, Reading, RequestReading, TopicReading


@dataclass(frozen=True)
class TypeEdit:
    """The corrected type of a topic other than the main one."""

    topic: int
    matter_type: str


@dataclass(frozen=True)
class DateEdit:
    """One corrected date. A mail's edits apply in order, each to the result of those before it."""

    day: date | None
    shown: date | None = None
    """The date that it replaces, or None if the person saw none."""
    topic: int = 0
    quote: str = ""
    """The request that had that date. It tells two requests with one date apart."""
    holds_until: datetime | None = None
    """If set, the date is the Matter's deadline too, and only mail sent after this can move it."""
    made_at: datetime | None = None
    written_to: str | None = None
    """The Matter whose deadline the correction itself has set, so that there is nothing to propose."""
    is_of_mail: bool = True
    """False if the date that it replaces was the Matter's own, so that the mail's reading stays as it is."""

    def find_topic(self, reading: Reading) -> int:
        """Returns the topic's position. The quotation comes first, as a new reading may reorder topics."""
        quoting = [at for at, topic in enumerate(reading.topics) if self.quote in _list_quotes(topic)]
        if quoting and self.topic not in quoting:
            return quoting[0]
        return self.topic if self.topic < len(reading.topics) else 0

    def find_quote(self, reading: Reading) -> str:
        """Returns the words that have the date: a request's, or else the topic's evidence."""
        at = self.find_topic(reading)
        topic = reading.topics[at]
        asked = [each for each in reading.requests if min(each.topic, len(reading.topics) - 1) == at]
        if self.quote and self.quote in {*_list_quotes(topic), *(each.quote for each in asked)}:
            return self.quote
        sure = [DatedQuote(each.quote, each.due) for each in asked if each.is_sure]
        unsure = [DatedQuote(each.quote, each.due) for each in asked if self.shown]
        texts = [each.text for each in (*topic.actions, *sure, *unsure) if each.day == self.shown]
        if texts and (self.shown or topic.evidence not in texts):
            return texts[0]
        return topic.evidence or reading.subject

    def apply(self, reading: Reading) -> Reading:
        if not self.is_of_mail:
            return reading
        at, quote = self.find_topic(reading), self.find_quote(reading)
        topic, requests = reading.topics[at], list(reading.requests)
        actions = [replace(each, day=self.day) if each.text == quote else each for each in topic.actions]
        is_action = any(each.text == quote for each in actions)
        # One sentence may hold two requests, each with its own date.
        quoted = [n for n, each in enumerate(requests) if each.quote == quote]
        place = next((n for n in quoted if requests[n].due == self.shown), quoted[0] if quoted else None)
        is_new = bool(self.day and not self.shown)
        if place is not None and (self.day or requests[place].is_sure):
            requests[place] = replace(requests[place], due=self.day, confidence=1, unclear_date="")
        elif place is not None:
            requests[place] = replace(requests[place], due=None)
        elif is_new:
            requests.append(RequestReading(quote, self.day, topic=at))
        if is_new and not is_action:
            actions.append(DatedQuote(quote, self.day))
        is_deadline = self.holds_until or topic.deadline in (self.shown, None)
        topic = replace(topic, deadline=self.day if is_deadline else topic.deadline, actions=tuple(actions))
        topics = (*reading.topics[:at], topic, *reading.topics[at + 1 :])
        return replace(reading, topics=topics, requests=tuple(requests))


@dataclass(frozen=True)
class InterpretationEdit:
    """A person's changes to a reading. A field that is None leaves the model's value."""

    relevant: bool | None = None
    matter_type: str | None = None
    sets_deadline: bool = False
    deadline: date | None = None
    """The date that was given last. It is applied only if there are no `dates`, as in release 0.1.0."""
    summary: str | None = None
    dates: tuple[DateEdit, ...] = ()
    types: tuple[TypeEdit, ...] = ()

    def apply(self, reading: Reading) -> Reading:
        relevant = reading.relevant if self.relevant is None else self.relevant
        topics = list(add_topic(reading).topics)
        for each in (*self.types, *([TypeEdit(0, self.matter_type)] if self.matter_type else [])):
            if each.topic < len(topics):
                topics[each.topic] = replace(topics[each.topic], matter_type=each.matter_type)
        reading = replace(
            reading,
            relevant=relevant,
            confidence=reading.confidence if self.relevant is None else 1.0,
            topics=tuple(topics),
            summary=reading.summary if self.summary is None else self.summary,
        )
        for edit in self.list_dates(reading):
            reading = edit.apply(reading)
        if self.relevant is False:
            reading = replace(
                reading, requests=tuple(replace(each, confidence=0) for each in reading.requests)
            )
        return reading if relevant else replace(reading, topics=())

    def list_dates(self, reading: Reading) -> tuple[DateEdit, ...]:
        if self.dates or not self.sets_deadline:
            return self.dates
        if self.deadline:
            shown = reading.topics[0].deadline if reading.topics else None
            return (DateEdit(self.deadline, shown, holds_until=reading.sent_at),)
        dated = ((at, topic.deadline) for at, topic in enumerate(reading.topics) if topic.deadline)
        return tuple(DateEdit(None, day, at) for at, day in dated)


def add_topic(reading: Reading) -> Reading:
    """Gives a mail without topics one made of its requests, so that there is something to correct."""
    if reading.topics:
        return reading
    asked = [each for each in reading.requests if each.is_sure and each.kind is not RequestKind.PROMISE]
    actions = tuple(DatedQuote(each.quote, each.due) for each in asked)
    main = min(actions, key=lambda each: each.day or date.max, default=DatedQuote("", None))
    return replace(reading, topics=(TopicReading("other", reading.subject, main.text, main.day, actions),))


def list_days(reading: Reading) -> list[tuple[int, date]]:
    """Returns each date that a person can correct, with its topic's position. Deadlines come first."""
    topics, last = list(enumerate(reading.topics)), max(len(reading.topics) - 1, 0)
    days = [
        *((at, topic.deadline) for at, topic in topics),
        *((at, each.day) for at, topic in topics for each in topic.actions),
        *((min(each.topic, last), each.due) for each in reading.requests if each.is_sure),
    ]
    return list(dict.fromkeys((at, day) for at, day in days if day))


def _list_quotes(topic: TopicReading) -> set[str]:
    return {topic.evidence, *(each.text for each in topic.actions)} - {""}
