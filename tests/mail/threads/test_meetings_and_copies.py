import pytest
from pyarrow import parquet

from lore_pipelines.mail.records import COMMUNICATIONS, THREAD_CLUES, THREAD_MEMBERS
from lore_pipelines.mail.stages import STAGES
from lore_pipelines.mail.threads.edits import split_thread
from tests.mail.compose import compose, deliver
from tests.mail.parsers.builders import write_calendar


@pytest.fixture
def thread(tmp_path, add, build, home):
    """Delivers messages, and returns the parent, method and strength of each linked message by its name."""
    add("mail", deliver(tmp_path / "inbox"))

    def link(**messages):
        deliver(tmp_path / "inbox", **messages)
        build(*(stage.name for stage in STAGES))
        names = {mail.id: mail.message_id.partition("@")[0] for mail in home.lake.read_all(COMMUNICATIONS)}
        members = (each for each in home.lake.read_all(THREAD_MEMBERS) if each.parent_id)
        return {names[m.communication_id]: (names[m.parent_id], m.method, m.strength) for m in members}

    return link


def invite(name, day, *lines, **options):
    return compose(name, day, files=[("invite.ics", write_calendar(*lines, **options))])


def test_all_mail_about_one_meeting_is_one_thread_however_late_it_comes(thread):
    thread(moved=invite("moved", "09 Mar 2026", "RECURRENCE-ID:20260317T020000Z"))
    assert thread(
        first=invite("first", "02 Feb 2026"),
        other=invite("other", "03 Feb 2026", uid="m2"),
        accepted=invite("accepted", "04 Feb 2026", method="REPLY"),
        cancelled=invite("cancelled", "01 Oct 2026", method="CANCEL"),
    ) == {
        "accepted": ("first", "calendar", "strong"),
        "moved": ("accepted", "calendar", "strong"),
        "cancelled": ("moved", "calendar", "strong"),
    }


def test_a_whole_calendar_or_one_without_ids_joins_no_threads(thread):
    year = b"\r\n".join(write_calendar(uid=f"m{number}") for number in range(30))
    blank = {name: invite(name, "05 Mar 2026", uid="") for name in "cd"}
    assert thread(a=invite("a", "01 Mar 2026"), b=compose("b", files=[("year.ics", year)]), **blank) == {}


def test_copies_that_differ_only_in_message_id_are_one_thread_and_keep_their_ids(thread, home):
    thread(a=compose("a", subject="RFQ"))
    [before] = home.lake.read_all(COMMUNICATIONS)
    links = thread(b=compose("b", subject="RFQ"), c=compose("c", "03 Mar 2026", In_Reply_To="b"))
    assert links.pop("c") == ("b", "headers", "strong")
    assert links in ({"b": ("a", "copy", "strong")}, {"a": ("b", "copy", "strong")})
    assert before in list(home.lake.read_all(COMMUNICATIONS))


@pytest.mark.parametrize(
    "difference",
    [{"day": "03 Mar 2026"}, {"text": "Bye."}, {"To": "bo@maker.example"}, {"files": [("a.txt", b"2")]}],
    ids=["time", "text", "recipient", "attachment"],
)
def test_mail_that_differs_in_anything_else_is_no_copy(thread, difference):
    same = {"subject": "RFQ", "files": [("a.txt", b"1")]}
    assert thread(a=compose("a", **same), b=compose("b", **same | difference)) == {}


def test_a_thread_can_be_split_before_the_first_sync_after_an_upgrade(thread, home):
    thread(a=compose("a"), b=compose("b", "03 Mar 2026", In_Reply_To="a"))
    old = home.lake.read_arrow(THREAD_CLUES, "2026-03").drop_columns(["calendar_uids", "copy_key"])
    parquet.write_table(old, home.lake.locate(THREAD_CLUES, "2026-03"))
    assert split_thread(home, old["communication_id"][1].as_py()).is_split
