import pytest

from tests.matters.scenario import BAR, ME, day

SUBJECT = f"{BAR} RFQ for the copper bracket"


@pytest.fixture
def approved(mailbox, lore):
    mailbox.add(
        "ask", "Dear Mia,\n\nPlease send your quotation for the bracket by 13 March.", subject=SUBJECT
    )
    lore("review", "approve", mailbox.run()[0].id)
    return mailbox


def reply(mailbox, name, text, on, **mail):
    mailbox.add(name, text, on=on, re="ask", subject=f"Re: {SUBJECT}", **mail)
    [item] = mailbox.run()
    return item


def read_tasks(lore):
    return [tuple(row.values()) for row in lore.sql("SELECT status, due FROM tasks ORDER BY id")]


def test_a_task_names_the_sender_the_subject_and_the_request_but_not_its_date(approved, lore):
    title = f"Ann Roe: {SUBJECT} — Please send your quotation for the bracket"
    assert lore.sql("SELECT title, due FROM tasks") == [{"title": title, "due": "2026-03-13"}]


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_moved_deadline_moves_the_task_and_an_answer_completes_it(approved, lore, is_renamed):
    if is_renamed:
        lore("task", "edit", 1, "--title", "Quote it")
    item = reply(approved, "later", "You have until 20 March instead of 13 March.", 4)
    assert read_tasks(lore) == [("open", "2026-03-13")]
    lore("review", "approve", item.id)
    assert read_tasks(lore) == [("open", "2026-03-20")]
    assert lore.sql("SELECT deadline FROM matters") == [{"deadline": "2026-03-20"}]
    lore("review", "approve", reply(approved, "offer", "Our offer is attached.", 9, sender=ME).id)
    assert read_tasks(lore) == [("done", "2026-03-20")]
    assert approved.run() == []


def test_a_withdrawn_request_cancels_its_task(approved, lore):
    lore("review", "approve", reply(approved, "off", "Sorry, we no longer need it.", 4).id)
    assert read_tasks(lore) == [("cancelled", "2026-03-13")]


def test_a_chaser_raises_the_priority_and_adds_no_second_task(approved):
    item = reply(approved, "chase", "We are still waiting for your quotation. Please send it.", 4)
    assert item.priority == "high"
    assert "create_task" not in [change.operation for change in approved.changes(item)]


def test_a_task_that_was_moved_by_hand_meanwhile_is_not_overwritten(approved, lore):
    item = reply(approved, "later", "The deadline has been extended to 20 March.", 4)
    lore("task", "edit", 1, "--due", day(25))
    assert "Task 1 has since been changed" in lore.call("review", "approve", item.id).err
    assert read_tasks(lore) == [("open", "2026-03-25")]


def test_requests_are_listed_and_are_no_tasks_until_approved(mailbox, lore):
    mailbox.add("ask", "Please send your quotation by 13 March.", subject=SUBJECT)
    mailbox.add("mine", "Please send me the drawing by 9 March.", sender=ME)
    mailbox.run()
    assert [row["due"] for row in lore("mail", "requests", "--owed-by", "other")["items"]] == ["2026-03-09"]
    assert lore.sql("SELECT owed_by, found_in, state FROM mail_requests WHERE due = '2026-03-13'") == [
        {"owed_by": "me", "found_in": "body", "state": "open"}
    ]
    assert "owed by me" in " ".join(lore.call("mail", "interpret", mailbox.ids["ask"]).out.split())
    assert read_tasks(lore) == []
