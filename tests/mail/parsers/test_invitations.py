from datetime import UTC, date
from zoneinfo import ZoneInfo

import pytest

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers.invitations import Invitation, parse_calendar, read_invitations
from tests.mail.parsers.builders import write_calendar

SHANGHAI = ZoneInfo("Asia/Shanghai")
OWN_ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T000000
TZOFFSETFROM:{0}
TZOFFSETTO:{0}
END:STANDARD
END:VTIMEZONE"""


def read(*lines, **options):
    return read_invitations(write_calendar(*lines, **options), SHANGHAI)


def test_an_invitation_gives_its_meeting():
    lines = "SEQUENCE:2", "SUMMARY;LANGUAGE=zh-CN:模具评审\\, line 2", "DTSTART:20260310T020000Z"
    assert read(*lines) == [Invitation("m1", 2, "模具评审, line 2", date(2026, 3, 10), False)]


@pytest.mark.parametrize(
    ("start", "day"),
    [
        ("DTSTART:20260310T200000Z", 11),
        ("DTSTART;TZID=America/Chicago:20260310T150000", 11),
        ('DTSTART;TZID="Pacific Standard Time":20260310T150000', 11),
        ("DTSTART;TZID=China Standard Time:20260310T230000", 10),
        ("DTSTART;TZID=Nowhere:20260310T230000", 10),
        ("DTSTART;VALUE=DATE:20260310", 10),
        ("DTSTART:20260310T230000", 10),
        ("DTSTART:20260310T020000Z\nRRULE:FREQ=WEEKLY", 10),
    ],
)
def test_the_day_is_that_of_the_readers_zone(start, day):
    assert [each.day for each in read(start)] == [date(2026, 3, day)]


def test_each_calendar_has_its_own_definition_of_a_zone():
    start = "DTSTART;TZID=Customized Time Zone:20260310T200000"
    days = [read(start, before=OWN_ZONE.format(offset))[0].day.day for offset in ("-0500", "+0800")]
    assert days == [11, 10]


def test_an_occurrence_has_an_id_of_its_own_in_whatever_zone_it_is_named():
    [first] = read("RECURRENCE-ID:20260317T020000Z")
    [second] = read("RECURRENCE-ID;TZID=Asia/Shanghai:20260317T100000")
    assert first.uid == second.uid != "m1"


def test_a_task_is_dated_by_when_it_is_due():
    [task] = read("DTSTART;VALUE=DATE:20260301", "DUE;VALUE=DATE:20260320", kind="VTODO")
    assert task.day == date(2026, 3, 20)


def test_a_meeting_is_cancelled_by_method_or_by_status():
    assert [each.is_cancelled for each in read(method="CANCEL") + read("STATUS:CANCELLED")] == [True, True]


@pytest.mark.parametrize("method", ["REPLY", "COUNTER"])
def test_an_attendees_answer_invites_nobody(method):
    assert read("DTSTART:20260310T020000Z", method=method) == []


@pytest.mark.parametrize(
    "content", [b"", b"\xff\0", b"notes.ics", write_calendar()[:-20], write_calendar("DTSTART:soon")]
)
def test_a_damaged_calendar_has_no_invitations_and_the_damage_can_be_told(content):
    assert read_invitations(content, UTC) == []
    with pytest.raises(UnreadableMessageError):
        parse_calendar(content)


@pytest.mark.parametrize(("rule", "count"), [("YEARLY;BYDAY=1SU;BYMONTH=11", 1), ("SECONDLY", 0)])
def test_a_zone_that_changes_every_second_is_damage(rule, count):
    zone = OWN_ZONE.format("-0500").replace("END:STANDARD", f"RRULE:FREQ={rule}\nEND:STANDARD")
    assert len(read("DTSTART;TZID=Customized Time Zone:20260310T200000", before=zone)) == count
