"""Corrects one mail, and works out which of its dates the person means."""

from datetime import date

from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.copies import list_copies
from lore_pipelines.matters.queries.mail_lines import find_mail_line, read_mail_lines
from lore_pipelines.matters.queries.matters import check_type
from lore_pipelines.matters.records import Reading
from lore_pipelines.matters.review.corrections import Correction, apply_correction, read_links
from lore_pipelines.matters.review.topic_corrections import Place, TopicCorrector
from lore_pipelines.matters.routing.edits import DateEdit, list_days
from lore_pipelines.text.reasons import ITEMS, Reason, join, phrase


def correct_mail(home: Home, communication: str, correction: Correction) -> tuple[str, list[Reason]]:
    """Corrects a mail and its copies. Returns the mail's full ID, and what was done to its Matters."""
    correction.check()
    mail = find_mail_line(home, communication)
    copies = [mail, *read_mail_lines(home, list_copies(home, mail.id)[1:])]
    with home.ledger.write() as connection:
        corrector, linked = TopicCorrector(home, connection), read_links(connection, mail)
        # A Matter that the mail leaves must not take its new type or summary.
        place, edit = correction.split()
        for copy in () if place.is_empty else copies:
            apply_correction(connection, copy, place)
        kept = read_links(connection, mail)
        for code in sorted(linked.keys() - kept.keys()):
            left = phrase("The mail has left {id}, whose deadline and Tasks stay as they are.", id=code)
            corrector.effects.append(left)
        if correction.matter_type:
            matter_type = check_type(connection, correction.matter_type)
            corrector.correct_type(mail.id, 0, matter_type, may_write=kept.keys() <= linked.keys())
        if correction.summary is not None:
            corrector.correct_summary(mail.id, correction.summary)
        for copy in () if edit.is_empty else copies:
            apply_correction(connection, copy, edit)
        if correction.deadline or correction.no_deadline:
            _correct_date(corrector, mail.id, correction.deadline, correction.replaces)
    return mail.id, corrector.effects


def _correct_date(corrector: TopicCorrector, mail: str, day: date | None, replaces: date | None) -> None:
    reading = corrector.read([mail]).get(mail)
    days = list_days(reading) if reading else []
    if replaces and replaces not in [each for _, each in days]:
        listed = join((phrase("{day}", day=each) for each in sorted({each for _, each in days})), ITEMS)
        raise UsageError(
            phrase("The mail does not give the date {day}", day=replaces),
            phrase("It gives {days}.", days=listed) if days else phrase("It gives no date."),
        )
    if not reading:
        corrector.correct_date(mail, DateEdit(day), corrector.find_place(mail, None), is_deadline=bool(day))
        return
    places = [corrector.find_place(mail, topic.matter_type) for topic in reading.topics]
    for at, shown in _choose_dates(reading, places, day, replaces):
        place, edit = places[at], DateEdit(day, shown, at)
        is_source = shown is not None and shown == place.deadline
        if day and (is_source or not replaces):
            corrector.correct_date(mail, edit, place, is_deadline=True)
            if place.matter:
                corrector.write_deadline(place.matter, day)
        elif is_source:
            _withdraw_deadline(corrector, reading, edit, place)
        else:
            corrector.correct_date(mail, edit, place, is_deadline=False)
            if place.matter:
                corrector.effects.append(_explain_kept(place.matter.code, place.matter.deadline))


def _choose_dates(
    reading: Reading, places: list[Place], day: date | None, replaces: date | None
) -> list[tuple[int, date | None]]:
    """Returns the topic's position and the date, for each date that the correction replaces."""
    days = list_days(reading)
    if replaces:
        return [next((at, each) for at, each in days if each == replaces)]
    shown = [(at, each) for at, each in days if each == places[at].deadline]
    deadlines = [(at, topic.deadline) for at, topic in enumerate(reading.topics) if topic.deadline]
    if not day:
        return list(dict.fromkeys((*shown, *deadlines))) or [(0, None)]
    main = [(at, each) for at, each in deadlines if each == reading.deadline]
    return [(*shown, *main, (0, None))[0]]


def _withdraw_deadline(corrector: TopicCorrector, reading: Reading, edit: DateEdit, place: Place) -> None:
    """Brings back the deadline that this mail moved. If it moved none, there is none."""
    mail = reading.communication_id
    earlier = [each for each in corrector.read_earlier(mail, place.mail) if each.deadline]
    if place.matter:
        earlier = [each for each in earlier if each.matter_type == place.matter.matter_type]
        corrector.write_deadline(place.matter, earlier[-1].deadline if earlier else None)
    corrector.correct_date(mail, edit, place, is_deadline=bool(place.matter or not earlier))


def _explain_kept(id: str, day: date | None) -> Reason:
    if not day:
        return phrase("{id} has no deadline.", id=id)
    return phrase(
        "{id} keeps its deadline, {day}, which does not come from this date. Edit the Matter to change it.",
        id=id,
        day=day,
    )
