import re

import pytest

from lore_pipelines.actions import matters, review
from lore_pipelines.actions.mail import Correction, correct_mail
from lore_pipelines.matters.enums import MatterStatus, TaskStatus
from lore_pipelines.matters.model.schema import Action
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.matters.queries.tasks import get_task, list_tasks
from lore_pipelines.matters.today.items import Section
from lore_pipelines.matters.today.queries import read_today
from lore_pipelines.projects.edits import add_project
from lore_pipelines.projects.records import Project, Responsibility
from tests.matters.scenario import BAR, ME, WATCHED, day
from tests.matters.today.desk import RFQ, write_invitation
from tests.zones import SHANGHAI, use_zone

MOVE = "The deadline for the quotation has moved to 13 March."


@pytest.fixture
def approved(desk):
    before = desk.ask()
    desk.approve()
    [item] = desk.items(2)
    assert item.id == before.id
    assert item.task_id
    return item


def test_a_later_mail_moves_the_row_and_says_that_the_task_has_another_day(desk, approved):
    desk.reply("move", MOVE, 4)
    [item] = desk.items(4)
    assert (item.id, item.due, item.note, item.other_due) == (approved.id, day(13), "moved_by_mail", day(6))
    assert get_task(desk.home, item.task_id).due == day(6)
    desk.approve()
    assert [(each.due, each.note) for on in (3, 4) for each in desk.items(on)] == [
        (day(6), None),
        (day(13), None),
    ]


@pytest.mark.parametrize("record", ["task", "matter"])
def test_a_persons_date_outranks_the_mail_that_they_had_but_not_a_newer_one(desk, approved, record):
    if record == "task":
        matters.edit_task(desk.home, approved.task_id, due=day(10))
    else:
        matters.edit_matter(desk.home, approved.matter_code, deadline=day(10))
    assert [(e.due, e.note, e.other_due) for e in desk.items(3)] == [(day(10), "moved_by_user", day(6))]
    desk.reply("move", MOVE, 4)
    assert [(e.due, e.note, e.other_due) for e in desk.items(4)] == [(day(13), "moved_by_mail", day(10))]


def test_an_answer_closes_the_row_unless_the_person_says_that_it_was_none(desk, approved):
    desk.reply("offer", "Our quotation is attached.", 5, sender=ME)
    assert (desk.look(4), desk.look(9)) == (["due 03-06 rfq"], [])
    review.reject(desk.home, desk.queue[0].id)
    assert desk.look(9) == ["overdue 03-06 rfq"]


def test_a_deadline_that_is_set_after_the_answer_is_a_row_of_its_own(desk, approved):
    desk.reply("offer", "Our quotation is attached.", 5, sender=ME)
    matters.edit_matter(desk.home, approved.matter_code, deadline=day(11))
    assert desk.look(9) == ["due 03-11 deadline"]


def test_two_tasks_of_one_mail_keep_their_rows_when_both_are_rewritten(desk):
    desk.ask("Please send the drawing by 6 March. Please send the test report by 9 March.")
    desk.approve()
    for number, item in enumerate(desk.items(2)):
        matters.edit_task(desk.home, item.task_id, title=f"Job {number}", due=day(20 - number))
    desk.run()
    assert [(each.title, "drawing" in each.quote) for each in desk.items(2)] == [
        ("Job 1", False),
        ("Job 0", True),
    ]


@pytest.mark.both_databases
def test_a_closed_matters_work_is_not_late(desk, approved):
    matters.add_milestone(desk.home, approved.matter_code, "Audit", day(7))
    matters.add_task(desk.home, "Call the plater", matter=approved.matter_code, due=day(8))
    matters.add_task(desk.home, "Tidy the folder", project=BAR)
    late = ["overdue 03-06 rfq", "overdue 03-07 milestone", "overdue 03-08 task"]
    assert desk.look(9) == [*late, "unanswered task"]
    matters.edit_matter(desk.home, approved.matter_code, status=MatterStatus.DONE)
    assert desk.look(9) == ["unanswered task"]
    assert [each.title for each in list_tasks(desk.home).items] == ["Tidy the folder"]
    desk.reply("chaser", "We still have not received the quotation.", 10)
    assert desk.items(10)[0].note == "asked_again"


def test_a_task_that_is_closed_by_hand_closes_its_request_and_its_deadline(desk, approved):
    matters.edit_task(desk.home, approved.task_id, status=TaskStatus.DONE)
    assert desk.look(9) == []
    matters.edit_task(desk.home, approved.task_id, status=TaskStatus.OPEN)
    assert desk.look(9) == ["overdue 03-06 rfq"]


def test_an_announced_day_passes_unless_it_is_approved_as_a_milestone(user):
    user.receive("plan", RFQ, "rfq", event=9)
    [proposal] = user.run()
    [item] = read_today(user.home, day(3)).items
    assert (item.kind, item.due, read_today(user.home, day(10)).items) == ("milestone", day(9), [])
    review.approve(user.home, proposal.id)
    [late] = read_today(user.home, day(10)).items
    assert (late.id, late.section, late.milestone_id) == (item.id, "overdue", 1)


def test_a_promise_that_only_announces_a_day_is_one_row(user):
    user.receive("plan", RFQ, "rfq", event=9)
    words = user.readings["plan"].milestones[0].evidence
    promise = Action(request=words, due=None, topic=0, kind="promise")
    user.readings["plan"] = user.readings["plan"].model_copy(update={"actions": [promise]})
    user.run()
    assert [(each.kind, each.due) for each in read_today(user.home, day(3)).items] == [("milestone", day(9))]


def test_a_request_with_a_doubtful_day_is_one_row(desk):
    desk.add("ask", "Assuming the line starts on Monday, can you tell me which gauges we need?", on=4)
    desk.run()
    assert [(each.section, each.unclear_date) for each in desk.items(4)] == [("unanswered", "Monday")]


def test_deferring_keeps_a_row_rejecting_makes_it_unsure_and_irrelevant_mail_has_none(desk):
    desk.ask()
    review.defer_item(desk.home, desk.queue[0].id, None)
    assert desk.look(2) == ["due 03-06 rfq"]
    review.reject(desk.home, "R-1")
    assert [(each.section, each.note) for each in desk.items(2)] == [("unsure", "turned_down")]
    correct_mail(desk.home, desk.ids["rfq"], Correction(relevant=False))
    assert desk.look(2) == []


def test_being_asked_counts_in_an_observed_project(desk):
    desk.add("ask", "Mia, please send the test report by 6 March.", subject=f"{WATCHED} hinge")
    desk.run()
    assert desk.look(2) == ["due 03-06 ask"]


@pytest.mark.parametrize("header", ["", "Date: Sat, 07 Mar 0001 09:00:00 +0000\n"])
def test_a_mail_without_a_date_is_unsure_and_not_called_old(desk, lore, header):
    desk.add("invoice", "Please send the invoice.")
    file = desk.inbox / "invoice.eml"
    file.write_bytes(re.sub(rb"(?m)^Date: .*\n", header.encode(), file.read_bytes()))
    desk.configure(activeSince="2026-03-05")
    assert desk.run() == []
    [item] = desk.items(10)
    assert (item.section, item.note, item.since) == ("unsure", "undated", None)
    assert "no usable date" in lore.call("mail", "interpret", item.quoted_mail).out
    assert "has no date" in lore.call("today").out
    assert lore("today", "real", item.id)["section"] == "unanswered"


def test_active_since_applies_at_once_and_spares_what_was_chased_or_approved(desk, approved):
    for name in ("invoice", "drawing"):
        desk.add(name, f"Please send the {name} by 9 March.")
    desk.add("chaser", "We still have not received the drawing.", 10, "drawing", subject="RE: drawing")
    desk.run()
    desk.configure(activeSince="2026-03-05")
    expected = ["overdue 03-09 drawing+chaser !", "overdue 03-06 rfq"]
    assert desk.look(10) == expected
    desk.run()
    desk.configure(activeSince=None)
    assert desk.look(10) == [*expected, "overdue 03-09 invoice"]


def test_copies_of_a_mail_are_one_row_that_keeps_its_id(desk):
    first = desk.ask()
    desk.add("copy", "Please send your quotation for 5,000 pieces by 6 March.", subject=RFQ)
    desk.run()
    [item] = desk.items(2)
    assert (item.id, set(item.communication_ids)) == (first.id, set(desk.ids.values()))


@use_zone(SHANGHAI)
def test_days_and_a_meetings_time_are_the_users(desk):
    early = {"subject": "Review", "Date": "02 Mar 2026 23:30:00 +0000"}
    desk.add("invite", "Call", files=write_invitation("m", "Review", "20260305T230000Z"), **early)
    desk.add(
        "hour", "Call", 4, subject="Review", files=write_invitation("m", "Review", "20260306T010000Z", 1)
    )
    desk.run()
    times = [[f"{e.starts_at:%d %H}-{e.ends_at:%H}" for e in desk.items(on)] for on in (2, 3, 6, 7)]
    assert times == [[], ["06 07-08"], ["06 09-10"], []]


def test_mail_without_a_project_has_the_company_of_its_sender(desk):
    for code, company in [("PRJ-1", "Fjordtec"), ("PRJ-2", "东泰电气"), ("PRJ-3", "Acme")]:
        add_project(desk.home, Project(code, code, Responsibility.OWNED, company=company))
    desk.add("a", "Please send the invoice by 3 March.", sender="Lars <lars@mail.fjordtec.example>")
    desk.add("b", "请于3月4日前提供图纸。\n\n周敏\n东泰电气 采购部", sender="周敏 <zm@dt.example>")
    desk.add("c", "Please send the samples by 5 March.", sender="x1@gmail.com")
    desk.add("d", "Please send the report by 6 March.", sender="buy@unknown.example")
    desk.run()
    assert [each.customer for each in desk.items(2)] == [
        "Fjordtec",
        "东泰电气",
        "x1@gmail.com",
        "unknown.example",
    ]
    matters.save_contact(desk.home, "x1@gmail.com", company="Acme")
    assert desk.items(2)[2].customer == "Acme"


def test_a_newsletters_sentences_are_one_unsure_row(desk):
    text = "Please visit our shop. Please tell us what you think. Please forward this to a friend."
    desk.add("news", text, sender="news@shop.example", Precedence="bulk", List_Id="<news.shop.example>")
    desk.run()
    [item] = desk.items(2)
    assert (item.section, len(item.other_quotes)) == ("unsure", len(desk.rows("news")) - 1)
    assert item.other_quotes


def test_a_reply_under_a_new_subject_does_not_make_the_user_wait_for_what_it_quotes(desk):
    header = "From: Roe, Ann\nSent: Monday, March 2, 2026 8:00 AM\nTo: Chen, Mia\nSubject: Access"
    text = f"-----Original Message-----\n{header}\n\nPlease reply with your user name by 4 March."
    desk.add("reply", text, sender=ME, to="ann.roe@customer.example", subject="mchen")
    desk.run()
    assert desk.look(2) == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Could you send it by March 9 instead?", ["due 03-09 rfq+reply"]),
        ("Next Wednesday is fine too, no rush.", ["due 03-11 rfq+reply"]),
        ("不着急了，下周三给我就行。", ["due 03-11 rfq+reply"]),
        ("Please hold off on the quotation.", []),
        ("装箱单下周一给我。", ["due 03-06 rfq", "due 03-09 reply"]),
        (
            "There is a new form in our portal. Please submit it by March 9.",
            ["due 03-06 rfq", "due 03-09 reply"],
        ),
    ],
)
def test_a_reply_that_names_nothing_else_is_about_the_open_request(desk, reply, expected):
    desk.ask()
    desk.reply("reply", reply, 4)
    assert desk.look(4) == expected


def test_a_window_applies_to_each_section_and_the_counts_stay_whole(desk):
    for due in (3, 4, 5, 10, 11):
        matters.add_task(desk.home, f"Job {due}", project=BAR, due=day(due))
    today = read_today(desk.home, day(9), window=Window(1, 1))
    assert [each.title for each in today.items] == ["Job 4", "Job 11"]
    assert today.counts == dict.fromkeys(Section, 0) | {"overdue": 3, "due": 2}
    assert len(read_today(desk.home, day(9), section=Section.DUE).items) == 2
