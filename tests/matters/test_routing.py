import json
from datetime import date, timedelta

import pytest

from lore_pipelines.mail.threads.edits import split_thread
from lore_pipelines.matters.clock import get_today
from lore_pipelines.matters.queries.review import describe_item
from lore_pipelines.matters.records import TopicReading
from lore_pipelines.matters.routing.targets import choose_title
from lore_pipelines.projects.edits import edit_project
from lore_pipelines.projects.records import Responsibility
from tests.matters.scenario import BAR, CLAMP, WATCHED, day, draw_png


def list_operations(user, item):
    return [change.operation for change in user.changes(item)]


def test_mail_only_proposes_and_creates_no_project_matter_or_task(user, lore):
    user.receive("known", f"{BAR} copper bar", "rfq", due=13)
    user.receive("unknown", "PRJ-26-999 bracket", "rfq", due=13)
    assert [item.type for item in user.run()] == ["proposed_change_set", "needs_matter"]
    counts = (
        "SELECT (SELECT count(*) FROM projects) p, (SELECT count(*) FROM matters) m, count(*) t FROM tasks"
    )
    assert lore.sql(counts) == [{"p": 3, "m": 0, "t": 0}]
    assert lore.sql("SELECT * FROM matter_links") == []


def test_every_read_mail_has_one_current_decision_with_its_audit_summary(user, lore):
    user.receive("work", f"{BAR} copper bar", "rfq", due=13)
    user.receive("lost", "Bracket", "rfq")
    user.receive("news", "Metal prices weekly", Precedence="bulk")
    user.run()
    rows = {row["communication_id"]: row for row in lore.sql("FROM classification_decisions")}
    assert [rows[user.ids[name]]["outcome"] for name in user.ids] == ["linked", "intake", "irrelevant"]
    assert rows[user.ids["work"]] | {"id": 0, "decided_at": 0, "prompt_version": 0} == {
        "coded_rationale": json.dumps({"code": "matters.new_business", "parameters": {"project": BAR}}),
        "id": 0,
        "communication_id": user.ids["work"],
        "outcome": "linked",
        "project_code": BAR,
        "matter_type": "rfq",
        "deadline": "2026-03-13",
        "confidence": 0.9,
        "rationale": f"It starts something that no open Matter of {BAR} covers.",
        "evidence": "This is work about rfq.",
        "signals": ["project_code", "new_matter"],
        "model_name": "scripted",
        "prompt_version": 0,
        "correction_status": "unreviewed",
        "change_set_id": 1,
        "decided_at": 0,
    }


def test_twelve_mails_about_one_rfq_are_one_item_and_one_matter(user, lore):
    user.receive("m0", f"{BAR} copper bar", "rfq", on=1, due=13)
    kinds = [
        "technical_clarification",
        "quotation_feedback",
        "sample_delivery",
        "commercial_terms",
        "rfq",
        None,
    ]
    for n in range(1, 12):
        write = user.send if n % 2 else user.receive
        write(f"m{n}", "Re: copper bar", *filter(None, [kinds[n % 6]]), on=1 + n, re=f"m{n - 1}")
    [item] = user.run()
    lore("review", "approve", item.id)
    assert lore.sql("SELECT matter_code, count(*) n FROM matter_links GROUP BY 1") == [
        {"matter_code": "M-1", "n": 12}
    ]


def test_later_mail_replaces_the_set_and_keeps_the_item(user, rfq, lore):
    before = lore.sql("SELECT * EXCLUDE (change_set_status) FROM proposed_changes ORDER BY number")
    user.receive("later", "Re: copper bar", "rfq", on=5, due=20, re="rfq")
    [item] = user.run()
    assert (item.id, item.mail_count, item.deadline) == (rfq.id, 2, day(20))
    old = "FROM proposed_changes WHERE change_set_status = 'superseded' ORDER BY number"
    assert lore.sql(f"SELECT * EXCLUDE (change_set_status) {old}") == before
    assert "replaced" in lore.call("review", "approve", item.id, "--set", 1).err


def test_a_parent_that_arrives_late_joins_the_same_item(user):
    user.receive("reply", f"Re: {BAR} copper bar", "rfq", on=5, due=20, re="first")
    [before] = user.run()
    user.receive("first", "copper bar", "rfq", on=2, due=13)
    [after] = user.run()
    assert (after.id, after.mail_count, after.deadline) == (before.id, 2, day(20))


def test_old_mail_that_turns_up_does_not_wind_the_deadline_back(user, lore):
    user.receive("reply", f"Re: {BAR} copper bar", "rfq", on=5, due=20, re="first")
    lore("review", "approve", user.run()[0].id)
    user.receive("first", f"{BAR} copper bar", "rfq", on=2, due=13)
    [item] = user.run()
    assert (item.matter_code, list_operations(user, item)) == ("M-1", ["link_communication_to_matter"])


@pytest.mark.parametrize(
    ("subject", "kind", "on", "joins"),
    [
        ("your price is too high", "quotation_feedback", 20, True),
        ("reminder", "rfq", 9, True),
        ("copper bar drawing", "technical_clarification", 9, True),
        ("scratches", "quality_issue", 9, False),
        ("copper bar", "rfq", 200, False),
    ],
)
def test_a_mail_outside_the_thread_joins_an_open_matter_before_a_new_one(
    user, matter, subject, kind, on, joins
):
    user.receive("next", f"{BAR} {subject}", kind, on=on)
    assert [item.matter_code for item in user.run()] == [matter if joins else None]


def test_requests_with_different_numbers_are_different_matters(user):
    user.receive("one", f"{BAR} RFQ-4410", "rfq")
    user.receive("two", f"{BAR} RFQ-4411", "rfq", on=3)
    user.receive("again", f"{BAR} any news on rfq-4410?", "rfq", on=4)
    assert [(item.title, item.mail_count) for item in user.run()] == [("RFQ-4410", 2), ("RFQ-4411", 1)]


def test_a_matter_does_not_swallow_mail_from_long_before_it(user, lore):
    user.receive("spring", f"{BAR} plating", "technical_clarification", on=2)
    user.receive("summer", f"{BAR} plating", "technical_clarification", on=120)
    spring, summer = user.run()
    lore("review", "approve", summer.id)
    assert user.queue == [spring]


@pytest.mark.parametrize(
    ("subject", "kind", "on", "project"),
    [
        (f"Re: {CLAMP} copper bar", "rfq", 5, CLAMP),
        (f"Re: {BAR} copper bar", "rfq", 250, BAR),
        (f"Re: {BAR} copper bar", "quality_issue", 5, BAR),
    ],
    ids=["another project", "long gap", "a complaint"],
)
def test_a_reused_thread_starts_a_new_matter(user, matter, subject, kind, on, project):
    user.receive("reused", subject, kind, on=on, re="rfq")
    assert [(item.project_code, item.matter_code) for item in user.run()] == [(project, None)]


def test_a_split_thread_leaves_its_matter(user, matter):
    user.receive("other", f"Re: {BAR} copper bar", "rfq", on=5, re="rfq")
    assert user.run()[0].matter_code == matter
    split_thread(user.home, user.ids["other"])
    assert [item.matter_code for item in user.run()] == [None]


def test_the_same_subject_alone_does_not_give_a_project(user):
    user.receive("first", "copper bar for the new pack", "rfq", files=[(f"{BAR}.txt", b"drawing")])
    user.receive("second", "Re: copper bar for the new pack", "rfq", on=3)
    user.run()
    assert (user.decision("first").outcome, user.decision("second").outcome) == ("linked", "intake")


def test_one_mail_goes_to_two_matters_each_decided_by_itself(user, lore):
    user.receive("both", f"{BAR} two things", "rfq", "quality_issue", due=13)
    first, second = user.run()
    lore("review", "approve", first.id)
    assert [item.id for item in user.run(force=True)] == [second.id]
    lore("review", "approve", second.id)
    assert user.run(force=True) == []
    linked = lore.sql("SELECT matter_type FROM matter_links JOIN matters ON code = matter_code ORDER BY 1")
    assert [row["matter_type"] for row in linked] == ["quality_issue", "rfq"]


def test_samples_asked_for_in_an_rfq_are_part_of_it(user):
    user.receive("rfq", f"{BAR} copper bar", "rfq", "sample_delivery", due=13)
    assert [item.matter_type for item in user.run()] == ["rfq"]


def test_an_earlier_date_for_a_side_question_is_a_task_and_not_the_deadline(user, matter):
    user.receive("side", "Re: copper bar", "technical_clarification", on=4, due=6, re="rfq")
    operations = list_operations(user, user.run()[0])
    assert "create_task" in operations
    assert "set_matter_deadline" not in operations


@pytest.mark.parametrize(("kind", "sure"), [("quotation_feedback", 0.9), ("commercial_terms", 0.3)])
def test_the_customer_can_bring_the_deadline_forward(user, rfq, kind, sure):
    user.receive("sooner", "Re: copper bar", kind, on=4, due=9, sure=sure, re="rfq")
    assert [item.deadline for item in user.run()] == [day(9)]


@pytest.mark.parametrize("due", [9, 20])
def test_a_colleagues_date_is_a_task_and_leaves_the_customers_deadline(user, rfq, due):
    user.receive("boss", "Re: copper bar", "rfq", on=4, due=due, re="rfq", From="boss@maker.example")
    [item] = user.run()
    tasks = [each.arguments.due for each in user.changes(item) if each.operation == "create_task"]
    assert (item.deadline, tasks) == (day(13), [day(13), day(due)])


def test_a_colleague_can_pass_on_the_customers_new_deadline(user, rfq):
    user.receive("extension", "Re: copper bar", "rfq", on=4, due=20, re="rfq", From="boss@maker.example")
    assert [item.deadline for item in user.run()] == [day(20)]


def test_what_the_customer_promises_does_not_bring_the_deadline_forward(user, rfq):
    user.receive("promise", "Re: copper bar", "rfq", on=4, due=6, asks=False, re="rfq")
    assert [item.deadline for item in user.run()] == [day(13)]


def test_a_corrected_deadline_counts_on_the_users_own_mail_too(user, rfq, lore):
    own = user.send("agreed", "Re: copper bar", "rfq", on=4, re="rfq")
    user.run()
    lore("mail", "correct", own, "--deadline", str(day(18)))
    assert [item.deadline for item in user.queue] == [day(18)]


def test_a_reply_that_shows_no_type_has_that_of_its_matter(user, rfq, lore):
    user.send("noted", "Re: copper bar", on=3, re="rfq")
    user.receive("fine", "Re: copper bar", "commercial_terms", on=4, sure=0.3, re="noted")
    user.run()
    types = "SELECT DISTINCT outcome, matter_type FROM classification_decisions"
    assert lore.sql(types) == [{"outcome": "linked", "matter_type": "rfq"}]
    lore("review", "approve", rfq.id)
    assert lore.sql(types) == [{"outcome": "linked", "matter_type": "rfq"}]


def test_a_title_leaves_out_the_code_of_its_project(user):
    user.receive("one", f"{BAR}铜排开裂", "quality_issue")
    user.receive("two", f"【{CLAMP}】夹具询价", "rfq")
    user.receive("bare", CLAMP, "quality_issue")
    assert {item.title for item in user.run()} == {
        "铜排开裂",
        "夹具询价",
        "This is bare about quality_issue.",
    }


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        (f"{BAR} / cover / samples", "cover / samples"),
        ("支架样件（ＰＲＪ－２６－０１０１）", "支架样件"),
        (f"【询价】{BAR}电驱壳体", "【询价】电驱壳体"),
        (f"Samples [{BAR}] (rev B)", "Samples (rev B)"),
        (f"Samples of {BAR} are late", f"Samples of {BAR} are late"),
    ],
)
def test_a_code_leaves_no_gap_in_a_title(subject, title):
    topic = TopicReading("rfq", subject, "Please quote.")
    assert choose_title(topic, subject, BAR, is_subject_reused=False) == title


def test_an_observed_project_makes_work_only_when_the_user_is_asked(user, build, lore):
    user.receive(
        "copied",
        f"{WATCHED} hinge pins",
        "sample_delivery",
        due=9,
        To="bo@maker.example",
        Cc="me@maker.example",
    )
    assert user.run() == []
    assert user.decision("copied").signals == ["project_code", "observed"]
    build("search_index")
    assert [hit["id"] for hit in lore("search", "pins", "--project", WATCHED)["results"]] == [
        user.ids["copied"]
    ]
    user.receive("asked", f"{WATCHED} price", "rfq", due=9)
    [item] = user.run()
    assert "not yours now, but this mail asks something of you" in user.changes(item)[0].reason


def test_a_copied_user_is_asked_when_the_mail_calls_them_by_name(user):
    copied = {"To": "bo@maker.example", "Cc": "Lin Xiao <me@maker.example>"}
    user.receive("Bo,", f"{WATCHED} hinge pins", "sample_delivery", due=9, **copied)
    assert user.run() == []
    user.receive("Lin,", f"{WATCHED} price", "rfq", due=9, **copied)
    assert [item.matter_type for item in user.run()] == ["rfq"]


def test_a_delegated_project_makes_work_only_while_it_is_delegated(user, monkeypatch):
    last = get_today() + timedelta(3)
    period = {"delegated_from": date(2026, 1, 1), "delegated_until": last}
    edit_project(user.home, WATCHED, responsibility=Responsibility.DELEGATED, **period)
    user.receive("mail", f"{WATCHED} hinge", "rfq")
    assert len(user.run()) == 1
    monkeypatch.setattr("lore_pipelines.matters.routing.facts.get_today", lambda: last + timedelta(1))
    assert user.run() == []


def test_own_mail_proposes_waiting_for_the_customer_and_their_answer_ends_it(user, matter, lore):
    user.send("ask", "Re: copper bar", "technical_clarification", on=4, asks=True, re="rfq")
    assert "set_matter_status" not in list_operations(user, user.run()[0])
    files = [("offer.txt", b"4.10")]
    user.send("quote", "Re: copper bar", "quotation_feedback", on=5, due=30, re="rfq", files=files)
    lore("review", "approve", user.run()[0].id)
    shown = lore("matter", "show", matter)
    assert (shown["status"], shown["deadline"], len(shown["tasks"])) == ("waiting_customer", "2026-03-13", 1)
    user.receive("answer", "Re: copper bar", "quotation_feedback", on=8, re="quote")
    lore("review", "approve", user.run()[0].id)
    assert lore("matter", "show", matter)["status"] == "open"


def test_an_offer_that_was_sent_early_leaves_no_task_to_send_it(user, rfq):
    assert "create_task" in list_operations(user, rfq)
    user.send("offer", "Re: copper bar", "rfq", on=5, re="rfq", files=[("offer.txt", b"4.10")])
    assert "create_task" not in list_operations(user, user.run()[0])


def test_asking_a_colleague_is_not_waiting_for_the_customer(user, matter):
    user.send(
        "cost", "Fwd: copper bar", "internal_followup", to="bo@maker.example", on=3, asks=True, re="rfq"
    )
    assert "set_matter_status" not in list_operations(user, user.run()[0])


def test_mail_of_a_project_that_is_only_just_irrelevant_is_a_question(user):
    user.receive("vague", f"{BAR} it rubs off", sure=0.6)
    user.receive("greeting", f"{CLAMP} happy new year")
    assert [(item.type, item.project_code) for item in user.run()] == [("needs_matter", BAR)]


def test_thanks_and_automatic_replies_make_no_item(user, matter):
    user.receive("thanks", "Re: copper bar", on=4, re="rfq")
    user.receive("away", "Out of office", on=4, sure=0.6, re="rfq", Auto_Submitted="auto-replied")
    assert user.run() == []


def test_a_photo_without_words_is_for_a_person_and_a_logo_is_not(user, lore):
    user.receive("photo", BAR, files=[("IMG_1.png", draw_png(400, 300))])
    user.receive("strip", f"{CLAMP} hello", files=[("image001.png", draw_png(600, 120))])
    user.receive("named", f"{CLAMP} greetings", files=[("logo.png", draw_png(400, 300, seed=1))])
    [item] = user.run()
    assert (item.type, [mail.id for mail in describe_item(user.home, item.id).mail]) == (
        "visual_review",
        [user.ids["photo"]],
    )
    verdict = lore("review", "approve", item.id)
    assert [link["mail"]["id"] for link in lore("matter", "show", verdict["matter_code"])["links"]] == [
        user.ids["photo"]
    ]
    assert user.queue == []


def test_an_advertisement_that_reads_like_an_rfq_makes_no_work_but_a_portal_does(user):
    user.receive("advert", "Request a quote today", "rfq", due=9, Precedence="bulk")
    user.receive("portal", f"New request for {BAR}", "rfq", due=9, Auto_Submitted="auto-generated")
    assert [item.project_code for item in user.run()] == [BAR]
    advert = user.decision("advert")
    assert (advert.outcome, advert.matter_type, advert.deadline) == ("irrelevant", None, None)


def test_a_portal_that_names_no_project_waits_in_intake_if_it_is_plainly_business(user):
    user.receive("portal", "Sourcing event", "rfq", due=9, sure=0.99, Auto_Submitted="auto-generated")
    assert [(item.type, item.deadline) for item in user.run()] == [("needs_matter", day(9))]
    assert (user.decision("portal").outcome, user.decision("portal").deadline) == ("intake", day(9))


def test_a_colleague_writes_about_the_open_complaint_and_a_customer_may_start_another(user):
    user.receive("burrs", f"{BAR} burrs", "quality_issue")
    user.receive("cause", f"{BAR} 原因分析", "quality_issue", on=3, From="bo@maker.example")
    user.receive("rust", f"{BAR} rust", "quality_issue", on=4)
    assert [(item.title, item.mail_count) for item in user.run()] == [("burrs", 2), ("rust", 1)]


def test_mail_before_active_since_makes_no_work(user):
    user.receive("old", f"{BAR} copper bar", "rfq", on=2)
    user.receive("new", f"{CLAMP} clamp", "rfq", on=20)
    assert len(user.run()) == 2
    user.configure(activeSince="2026-03-10")
    assert [item.project_code for item in user.run()] == [CLAMP]
    assert "activeSince" in user.decision("old").rationale


def test_a_disabled_type_is_proposed_as_other(user, rfq, lore):
    lore("matter", "type", "set", "rfq", "--disable")
    lore("review", "approve", rfq.id)
    assert lore("matter", "show", "M-1")["matter_type"] == "other"
