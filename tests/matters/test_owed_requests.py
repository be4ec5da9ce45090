"""What a Matter's deadline, status, summary and Tasks do while the user owes something."""

import pytest

from lore_pipelines.matters.model.schema import Action
from lore_pipelines.projects.edits import add_project
from lore_pipelines.projects.records import Project, Responsibility
from tests.mail.compose import compose, deliver
from tests.matters.requests.mailbox import Mailbox
from tests.matters.scenario import BAR, CLAMP, ME, day

SUBJECT = f"{BAR} RFQ for the copper bracket"
ONE = "Please send your quotation for the bracket by 13 March."
TWO = "Please send the drawing by 6 March.\nPlease send your quotation by 13 March."


@pytest.fixture
def mailbox(home, tmp_path):
    return Mailbox(home, tmp_path / "inbox")


def list_operations(user, item):
    return [change.operation for change in user.changes(item)]


def list_task_days(user, item):
    return [change.arguments.due for change in user.changes(item) if change.operation == "create_task"]


def read_open_days(lore):
    return [row["due"] for row in lore.sql("SELECT due FROM tasks WHERE status = 'open' ORDER BY due")]


def add_copies(mailbox, *names):
    for name in names:
        mailbox.add(name, ONE, subject=SUBJECT)
    return mailbox.run()


def test_a_correction_of_an_item_with_copies_moves_its_task(mailbox, lore):
    [item] = add_copies(mailbox, "a", "b")
    lore("review", "correct", item.id, "--deadline", day(18))
    assert list_task_days(mailbox, item) == [day(18)]


@pytest.mark.parametrize("name", ["a", "b"])
def test_a_correction_of_either_copy_applies_to_both(mailbox, lore, name):
    add_copies(mailbox, "a", "b")
    lore("mail", "correct", mailbox.ids[name], "--type", "quality_issue", "--project", CLAMP)
    [item] = mailbox.queue
    assert (item.matter_type, item.project_code, item.mail_count) == ("quality_issue", CLAMP, 2)
    lore("review", "approve", item.id)
    lore("mail", "correct", mailbox.ids[name], "--deadline", day(20), "--type", "sample_delivery")
    lore("review", "approve", mailbox.queue[0].id)
    assert (read_open_days(lore), lore("matter", "show", "M-1")["matter_type"]) == (
        ["2026-03-20"],
        "sample_delivery",
    )
    lore("mail", "correct", mailbox.ids[name], "--no-deadline")
    assert lore("matter", "show", "M-1")["deadline"] is None


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_copy_that_arrives_later_leaves_the_correction_and_the_task_alone(mailbox, lore, names):
    [item] = add_copies(mailbox, names[0])
    lore("review", "correct", item.id, "--deadline", day(18))
    lore("review", "approve", item.id)
    [item] = add_copies(mailbox, names[1])
    assert list_operations(mailbox, item) == ["link_communication_to_matter"]
    assert (mailbox.sure(names[0]), mailbox.sure(names[1])) == (["me open 03-18"], [])


def deliver_drawing(mailbox):
    files = [("drawing.txt", b"rev A")]
    mailbox.add("part", "The drawing is attached.", 4, "ask", ME, subject=f"Re: {SUBJECT}", files=files)
    [item] = mailbox.run()
    return item


@pytest.mark.parametrize("is_approved", [False, True])
def test_the_deadline_moves_on_to_what_is_still_owed_and_that_is_what_is_corrected(
    mailbox, lore, is_approved
):
    mailbox.add("ask", TWO, subject=SUBJECT)
    [item] = mailbox.run()
    if is_approved:
        lore("review", "approve", item.id)
    item = deliver_drawing(mailbox)
    assert item.deadline == day(13)
    assert "set_matter_status" not in list_operations(mailbox, item)
    lore("review", "correct", item.id, "--deadline", day(16))
    assert mailbox.sure("ask") == ["me answered 03-06", "me open 03-16"]
    lore("review", "approve", item.id)
    assert (lore("matter", "show", "M-1")["deadline"], read_open_days(lore)) == ("2026-03-16", ["2026-03-16"])
    assert mailbox.run(force=True) == []


@pytest.mark.parametrize("by_edit", [False, True])
def test_a_deadline_that_a_person_gave_stays_when_its_request_is_answered(mailbox, lore, by_edit):
    mailbox.add("ask", TWO, subject=SUBJECT)
    [item] = mailbox.run()
    if not by_edit:
        lore("review", "correct", item.id, "--deadline", day(6))
    lore("review", "approve", item.id)
    for number in (9, 6) if by_edit else ():
        lore("matter", "edit", "M-1", "--deadline", day(number))
    assert deliver_drawing(mailbox).deadline == day(6)


def test_a_request_whose_task_was_closed_by_hand_is_no_longer_owed(mailbox, lore):
    mailbox.add("ask", TWO, subject=SUBJECT)
    lore("review", "approve", mailbox.run()[0].id)
    lore("task", "done", lore.sql("SELECT id FROM tasks WHERE due = '2026-03-13'")[0]["id"])
    item = deliver_drawing(mailbox)
    assert (item.deadline, "set_matter_status" in list_operations(mailbox, item)) == (day(6), True)


@pytest.mark.parametrize(
    ("text", "sender", "is_news"),
    [
        ("Any news on the quotation? My manager keeps asking me.", None, False),
        ("报价怎么还没发？今天务必给我！", None, False),
        ("收到，谢谢。", None, False),
        ("We are still working on the quotation.", ME, False),
        ("We cannot accept a price above 4 euros.", None, True),
        ("The annual volume of the quotation rises to 90,000 pieces.", None, True),
    ],
)
def test_only_a_mail_with_news_replaces_the_summary(mailbox, lore, text, sender, is_news):
    mailbox.add("ask", ONE, subject=SUBJECT)
    lore("review", "approve", mailbox.run()[0].id)
    mailbox.add("next", text, 4, "ask", subject=f"Re: {SUBJECT}", **({"sender": sender} if sender else {}))
    operations = [each for item in mailbox.run() for each in list_operations(mailbox, item)]
    assert ("update_matter_summary" in operations) == is_news


@pytest.fixture
def waiting(user, lore):
    """A doubtful request that waits as a question, and a newer Matter about something else."""
    user.receive("vague", f"{BAR} salt spray", "other", asks=True, sure=0.3)
    user.receive("cert", f"{BAR} origin papers", "ppap_documentation", on=5)
    question, proposal = sorted(user.run(), key=lambda item: item.type)
    lore("review", "approve", proposal.id)
    return question


def test_the_users_reply_does_not_place_a_waiting_thread_by_its_type_alone(user, waiting):
    user.send("mine", "Re: salt spray", "ppap_documentation", on=6, re="vague")
    assert [(item.id, item.type, item.mail_count) for item in user.run()] == [(waiting.id, "needs_matter", 2)]


@pytest.mark.parametrize("by_answer", [False, True])
def test_waiting_mail_gets_its_task_in_a_matter_that_has_newer_mail(user, waiting, lore, by_answer):
    if by_answer:
        lore("review", "resolve", waiting.id, "--matter", "M-1")
    else:
        user.receive("clear", "Re: salt spray", "ppap_documentation", on=6, re="vague")
    [item] = user.run()
    assert (item.matter_code, item.priority, list_task_days(user, item)) == ("M-1", "normal", [None])


def test_a_dated_request_of_doubtful_type_proposes_a_matter_with_its_task(user, lore):
    lore("matter", "add", BAR, "Origin papers", "--type", "ppap_documentation")
    user.receive("vague", f"{BAR} salt spray", "ppap_documentation", due=13, sure=0.3)
    [item] = user.run()
    assert (item.matter_code, item.matter_type, list_task_days(user, item)) == (None, "other", [day(13)])
    user.receive("clear", "Re: salt spray", "rfq", on=3, re="vague")
    assert [(each.id, each.matter_type, each.mail_count) for each in user.run()] == [(item.id, "rfq", 2)]


def test_a_dated_portal_notice_that_reads_as_irrelevant_proposes_a_matter(user):
    user.receive("portal", f"{BAR} notice")
    text = "Submit your bid by 13 March."
    actions = (Action(request=text, due=day(13), topic=0),)
    user.readings["portal"] = user.readings["portal"].model_copy(update={"actions": actions})
    notice = compose(
        "portal", subject=f"{BAR} notice", text=f"portal {text}", Auto_Submitted="auto-generated"
    )
    deliver(user.inbox, portal=notice)
    [item] = user.run()
    assert (item.matter_type, item.deadline, list_task_days(user, item)) == ("other", day(13), [day(13)])


def test_a_matter_made_from_a_question_is_titled_with_the_projects_company(user, lore):
    add_project(user.home, Project("PRJ-26-404", "Strap", Responsibility.OWNED, company="Volt AG"))
    user.receive("passed", "FW: PRJ-26-404 salt spray", "other", sure=0.3, From="Bob <bob@maker.example>")
    code = lore("review", "approve", user.run()[0].id)["matter_code"]
    assert lore("matter", "show", code)["title"] == "Volt AG: PRJ-26-404 salt spray"
