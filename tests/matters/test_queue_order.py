"""A question's priority and deadline, and the order of the Review Queue."""

import pytest

from lore_pipelines.matters.queries.review import list_review
from tests.matters.scenario import BAR, ME, day


@pytest.mark.both_databases
def test_what_is_due_at_once_comes_first_then_the_earliest_date_and_old_mail_last(user):
    user.receive("ancient", "Ancient", "quality_issue", on=-700, due=-699)
    user.receive("late", f"{BAR} Late", "commercial_terms", on=9, due=40)
    user.receive("sooner", "Sooner", "rfq", on=3, due=20)
    user.receive("undated", "Undated", "rfq", on=11, asks=True)
    user.receive("tomorrow", "Tomorrow", "rfq", on=7, due=8)
    user.receive("today", "Today", "rfq", on=10, due=10)
    user.run()
    assert [(item.priority, item.deadline) for item in list_review(user.home).items] == [
        ("high", day(10)),
        ("high", day(8)),
        ("normal", day(20)),
        ("normal", day(40)),
        ("normal", None),
        ("high", day(-699)),
    ]


def test_a_question_has_the_earliest_date_that_is_owed_and_a_title_that_names_the_sender(user):
    user.receive("first", "Bracket order", "rfq", due=13)
    user.receive("second", "Re: Bracket order", "sample_delivery", on=3, due=30, re="first")
    assert [(item.title, item.deadline) for item in user.run()] == [("Ann: Bracket order", day(13))]


def test_a_dated_request_is_in_the_queue_however_doubtful_its_mail_unless_it_is_a_colleagues(user):
    user.receive("doubtful", "Forecast", "other", due=13, sure=0.2)
    user.receive("copied", "Packing", "other", due=14, To="bo@maker.example", Cc=ME)
    assert [item.deadline for item in user.run()] == [day(13)]
