"""One mail in several Projects."""

import pytest

from lore_pipelines.matters.model.schema import Action, Topic
from lore_pipelines.projects.edits import merge_projects
from tests.mail.compose import compose, deliver
from tests.matters.scenario import BAR, CLAMP, day

SAMPLES, INVOICE = (
    f"Please send {BAR} samples by 13 March.",
    f"Please reissue the {CLAMP} invoice by 20 March.",
)


def write(user, name, on, topics, actions, **headers):
    """Delivers a mail with these sentences. `topics` and `actions` are tuples of their fields."""
    user.receive(name, "Two things", "other")
    user.readings[name] = user.readings[name].model_copy(
        update={
            "topics": [
                Topic(matter_type=k, title="Two things", evidence=e, deadline=d) for k, e, d in topics
            ],
            "actions": [Action(request=text, due=due, topic=at) for text, due, at in actions],
            "asks_recipient": bool(actions),
            "summary": topics[0][1],
        }
    )
    text = "\n\n".join(dict.fromkeys([name, *(each[1] for each in topics), *(each[0] for each in actions)]))
    deliver(
        user.inbox, **{name: compose(name, f"{day(on):%d %b %Y}", subject="Two things", text=text, **headers)}
    )


@pytest.fixture
def question(user):
    topics = [("sample_delivery", SAMPLES, day(13)), ("commercial_terms", INVOICE, day(20))]
    write(user, "both", 2, topics, [(SAMPLES, day(13), 0), (INVOICE, day(20), 1)])
    return user.run()[0]


def outline(user):
    return {
        item.project_code: (
            item.matter_type,
            item.deadline,
            [each.arguments.due for each in user.changes(item) if each.operation == "create_task"],
        )
        for item in user.queue
    }


APART = {BAR: ("sample_delivery", day(13), [day(13)]), CLAMP: ("commercial_terms", day(20), [day(20)])}


@pytest.mark.both_databases
def test_each_project_gets_its_own_request_and_a_later_reply_reaches_the_right_one(user, question, lore):
    assert f"--project {BAR} --project {CLAMP}" in lore.call("review", "show", question.id).out
    lore("review", "resolve", question.id, "-p", BAR, "-p", CLAMP)
    assert outline(user) == APART
    for item in user.queue:
        lore("review", "approve", item.id)
    withdrawal = "There is no need to reissue the invoice."
    write(user, "reply", 3, [("commercial_terms", withdrawal, None)], [], In_Reply_To="both")
    [item] = user.run()
    lore("review", "approve", item.id)
    tasks = lore.sql("SELECT project_code, status FROM tasks ORDER BY project_code")
    assert [tuple(task.values()) for task in tasks] == [(BAR, "open"), (CLAMP, "cancelled")]
    assert user.run(force=True) == []


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_deciding_one_part_leaves_the_other_open_even_if_both_have_one_type(user, lore, verdict):
    first, second = f"Please quote {BAR} by 13 March.", f"Please quote {CLAMP} by 20 March."
    write(user, "both", 2, [("rfq", first, day(13))], [(first, day(13), 0), (second, day(20), 0)])
    lore("review", "resolve", user.run()[0].id, "-p", BAR, "-p", CLAMP)
    assert outline(user) == {BAR: ("rfq", day(13), [day(13)]), CLAMP: ("rfq", day(20), [day(20)])}
    lore("review", verdict, user.queue[0].id)
    user.run(force=True)
    assert outline(user) == {CLAMP: ("rfq", day(20), [day(20)])}


def test_what_names_neither_project_goes_to_both_until_they_are_merged(user, lore):
    id = user.receive("vague", "Prices", "rfq", due=13)
    user.run()
    lore("mail", "correct", id, "-p", BAR, "-p", CLAMP)
    assert outline(user) == dict.fromkeys([BAR, CLAMP], ("rfq", day(13), [day(13)]))
    merge_projects(user.home, CLAMP, BAR)
    assert [item.project_code for item in user.run()] == [BAR]


def test_a_second_project_for_an_approved_mail_keeps_its_matter(user, rfq, matter, lore):
    found = lore("mail", "correct", user.ids["rfq"], "-p", BAR, "-p", CLAMP)
    assert (found["matters"], [item.project_code for item in user.queue]) == ([matter], [CLAMP])
    lore("mail", "correct", user.ids["rfq"], "-p", BAR)
    assert [item for item in user.queue if item.project_code == CLAMP] == []


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["--type", "rfq", "--type", "other"], "--type is given 2 times"),
        (["-p", BAR, "-p", CLAMP, "--new-matter", "Both"], "cannot go to one Matter"),
        (["-p", BAR, "-p", "PRJ-26-999"], "PRJ-26-999"),
    ],
)
def test_an_answer_that_cannot_be_honoured_changes_nothing(user, rfq, lore, options, error):
    assert error in lore.call("review", "resolve", rfq.id, *options).err
    assert (user.queue, lore("matter", "list")["items"]) == ([rfq], [])
