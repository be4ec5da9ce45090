import pytest

from lore_pipelines.matters.model.schema import Action
from tests.matters.scenario import BAR, CLAMP, day

pytestmark = pytest.mark.both_databases


def test_a_corrected_project_outranks_the_code_and_a_confirmed_link(user, matter, lore):
    lore("mail", "correct", user.ids["rfq"][:8], "--project", CLAMP)
    assert [item.project_code for item in user.run(force=True)] == [CLAMP]
    assert lore("matter", "show", matter)["links"] == []


def test_an_edited_interpretation_changes_the_proposal_and_keeps_its_audit(user, rfq, lore):
    shown = lore("mail", "correct", user.ids["rfq"], "--type", "commercial_terms", "--deadline", day(18))
    [item] = user.run(force=True)
    assert (item.id, item.matter_type, item.deadline) == (rfq.id, "commercial_terms", day(18))
    now, before = shown["decisions"]
    assert (now["correction_status"], before["matter_type"]) == ("corrected", "rfq")
    assert {(each["field"], each["decision_id"]) for each in shown["feedback"]} == {
        ("matter_type", before["id"]), ("deadline", before["id"])
    }  # fmt: skip
    assert lore.sql("SELECT topics[1].matter_type AS type FROM mail_readings") == [{"type": "rfq"}]
    assert "you set deadline to 2026-03-18" in lore.call("mail", "interpret", user.ids["rfq"]).out


def list_pending(user, item):
    return [change.operation for change in user.changes(item) if change.status == "pending"]


def list_task_days(user, item):
    return [change.arguments.due for change in user.changes(item) if change.operation == "create_task"]


def test_a_corrected_date_changes_the_matter_though_it_has_later_mail(user, rfq, lore):
    user.receive("later", "Re: copper bar", "rfq", on=5, re="rfq")
    lore("review", "approve", user.run()[0].id)
    shown = lore("mail", "correct", user.ids["rfq"], "--deadline", day(18))
    assert shown["effects"][0] == "M-1 now has the deadline 2026-03-18."
    [item] = user.queue
    assert (item.matter_code, item.deadline, list_pending(user, item)) == ("M-1", day(18), ["move_task"])
    lore("review", "reject", item.id)
    assert user.run(force=True) == []
    lore("review", "reopen", item.id)
    assert list_pending(user, item) == ["move_task"]
    lore("review", "approve", item.id)
    matter = lore("matter", "show", "M-1")
    assert (matter["deadline"], matter["tasks"][0]["due"]) == ("2026-03-18", "2026-03-18")
    assert user.run(force=True) == []


@pytest.mark.parametrize("kind", ["technical_clarification", "rfq"])
@pytest.mark.parametrize("by_item", [True, False])
def test_a_corrected_date_holds_against_other_mail_until_newer_mail_moves_it(user, rfq, lore, kind, by_item):
    user.receive("side", "Re: copper bar", kind, on=7, due=10, re="rfq")
    user.run()
    lore(
        *(("review", "correct", rfq.id) if by_item else ("mail", "correct", user.ids["rfq"])),
        "--deadline",
        day(5),
    )
    assert [(item.id, item.deadline) for item in user.run(force=True)] == [(rfq.id, day(5))]
    user.receive("old", "Re: copper bar", "rfq", on=6, due=25, re="rfq")
    assert [item.deadline for item in user.run()] == [day(5)]
    user.receive("new", "Re: copper bar", "rfq", on=8, due=28, re="side")
    assert [item.deadline for item in user.run()] == [day(28)]


def test_only_the_request_with_the_shown_date_is_corrected(user, lore):
    user.receive("two", f"{BAR} copper bar", "rfq", due=13)
    reading = user.readings["two"]
    samples = Action(request="This is two about rfq.", due=day(30), topic=0)
    user.readings["two"] = reading.model_copy(update={"actions": (samples, *reading.actions)})
    [item] = user.run()
    days = list_task_days(user, item)
    assert sorted(days) == [day(13), day(30)]
    # Once both requests have one date, the next correction must still find the first of them.
    for number in (30, 15):
        lore("review", "correct", item.id, "--deadline", day(number))
    assert list_task_days(user, item) == [day(15) if each == day(13) else each for each in days]
    shown = lore("mail", "correct", user.ids["two"], "--deadline", day(31), "--replaces", day(30))
    assert (user.queue[0].deadline, sorted(list_task_days(user, item))) == (day(15), [day(15), day(31)])
    assert "another request" in shown["effects"][0]
    assert {row["due"] for row in lore.sql("FROM mail_requests")} == {"2026-03-15", "2026-03-31"}
    refused = lore.call("mail", "correct", user.ids["two"], "--no-deadline", "--replaces", day(9))
    assert "It gives 2026-03-15, 2026-03-31." in refused.err


def test_each_item_of_one_mail_is_corrected_by_itself(user, lore):
    user.receive("both", f"{BAR} copper bar", "rfq", "quality_issue", due=13)
    quote, complaint = user.run()
    lore("review", "correct", complaint.id, "--deadline", day(6))
    lore("review", "correct", quote.id, "--deadline", day(20), "--type", "sample_delivery")
    lore("review", "correct", complaint.id, "--type", "commercial_terms")
    assert [(item.id, item.matter_type, item.deadline) for item in user.queue] == [
        (quote.id, "sample_delivery", day(20)),
        (complaint.id, "commercial_terms", day(6)),
    ]


def test_a_mail_without_a_date_takes_one_and_loses_it_again(user, lore):
    user.receive("soon", f"{BAR} strap", "rfq", asks=True)
    [item] = user.run()
    assert (
        "now has the deadline 2026-03-09" in lore.call("review", "correct", item.id, "--deadline", day(9)).out
    )
    assert list_task_days(user, item) == [day(9)]
    lore("review", "correct", item.id, "--no-deadline")
    assert (user.queue[0].deadline, list_task_days(user, item)) == (None, [None])


def test_no_deadline_on_a_reply_brings_back_the_date_that_it_moved(user, rfq, lore):
    user.receive("moved", "Re: copper bar", "rfq", on=5, due=20, re="rfq")
    user.run()
    lore("mail", "correct", user.ids["moved"], "--no-deadline")
    assert [item.deadline for item in user.queue] == [day(13)]


def test_rejected_changes_stay_rejected_through_every_correction(user, rfq, lore):
    unwanted = ["create_task", "link_document_to_matter"]
    lore("review", "reject", rfq.id, "--only", ",".join(str(user.number(rfq, each)) for each in unwanted))
    lore("review", "correct", rfq.id, "--type", "commercial_terms", "--deadline", day(18))
    [item] = user.queue
    assert (item.id, item.matter_type, item.deadline) == (rfq.id, "commercial_terms", day(18))
    assert set(unwanted).isdisjoint(list_pending(user, item))
    lore("review", "resolve", rfq.id, "--project", CLAMP)
    [item] = user.queue
    assert [each.operation for each in user.changes(item) if each.status == "rejected"] == unwanted


def test_changes_left_out_of_an_approval_do_not_come_back(user, rfq, lore):
    lore("review", "approve", rfq.id, "--only", "1,2,3")
    lore("mail", "correct", user.ids["rfq"], "--deadline", day(18))
    assert (user.run(force=True), lore("matter", "show", "M-1")["deadline"]) == ([], "2026-03-18")
    lore("mail", "correct", user.ids["rfq"], "--matter", lore("matter", "add", BAR, "Tooling")["code"])
    assert list_pending(user, user.queue[0]) == ["set_matter_deadline"]


def test_correcting_an_approved_mail_changes_its_matter_or_says_why_not(user, rfq, lore):
    user.receive("side", "Re: copper bar", "technical_clarification", on=5, due=9, re="rfq")
    lore("review", "approve", user.run()[0].id)
    kept = lore("mail", "correct", user.ids["side"], "--type", "sample_delivery", "--no-deadline")["effects"]
    assert [each.partition(",")[0] for each in kept[:2]] == ["M-1 keeps its type", "M-1 keeps its deadline"]
    assert lore("matter", "show", "M-1")["deadline"] == "2026-03-13"
    done = lore.call("mail", "correct", user.ids["rfq"], "--type", "commercial_terms", "--no-deadline").out
    assert "M-1 now has the type commercial terms.\nM-1 now has no deadline." in done
    matter = lore("matter", "show", "M-1")
    assert (matter["matter_type"], matter["deadline"]) == ("commercial_terms", None)
    direct = {event["kind"] for event in matter["timeline"] if not event["review_item"]}
    assert direct == {"type_changed", "deadline_changed"}


@pytest.mark.parametrize(
    ("kind", "asks", "summary"),
    [
        ("rfq", True, ""),
        ("quality_issue", False, ""),
        ("sample_delivery", False, "Our second line has been down since noon."),
        ("other", False, "客户那边已經停線了。"),
    ],
)
def test_a_reply_that_asks_or_reports_trouble_returns_after_a_rejection(user, rfq, lore, kind, asks, summary):
    lore("review", "reject", rfq.id)
    user.receive("reply", f"Re: {BAR} copper bar", kind, on=4, asks=asks, re="rfq")
    user.readings["reply"] = user.readings["reply"].model_copy(update={"summary": summary})
    assert [item.mail_count for item in user.run()] == [1]


def test_a_reply_that_only_repeats_the_trouble_in_its_subject_stays_away(user, lore):
    user.receive("crack", f"{BAR} cracked welds", "quality_issue", due=13)
    lore("review", "reject", user.run()[0].id)
    subject = f"Re: {BAR} cracked welds"
    user.receive("thanks", subject, on=4, re="crack", sure=0.6)
    user.readings["thanks"] = user.readings["thanks"].model_copy(update={"summary": subject})
    assert user.run() == []


def test_an_open_topic_does_not_vanish_into_a_decided_one_of_the_new_type(user, lore):
    user.receive("both", f"{BAR} copper bar", "rfq", "quality_issue", due=13)
    quote, complaint = user.run()
    lore("review", "reject", quote.id)
    refused = lore.call("review", "correct", complaint.id, "--type", "rfq", "--deadline", day(5))
    assert "Another topic of this mail has the type RFQ" in refused.err
    assert user.run(force=True) == [complaint]


def test_an_item_that_shows_its_matters_own_deadline_corrects_the_matter(user, matter, lore):
    lore("matter", "edit", matter, "--deadline", day(30))
    user.receive("side", "Re: copper bar", "technical_clarification", on=5, due=9, re="rfq")
    [item] = user.run()
    assert lore("review", "correct", item.id, "--deadline", day(7))["effects"][0].startswith("M-1 now has")
    assert (user.queue[0].deadline, list_task_days(user, item)) == (day(7), [day(9)])
    assert "set_matter_deadline" not in list_pending(user, item)


def test_a_rejected_item_is_reopened_under_its_id_with_the_mail_that_came_since(user, rfq, lore):
    assert "no rejection to take back" in lore.call("review", "reopen", rfq.id).err
    lore("review", "reject", rfq.id)
    user.receive("reply", f"Re: {BAR} copper bar", "rfq", on=4, asks=True, re="rfq")
    user.run()
    lore("review", "reopen", rfq.id)
    assert [(item.id, item.mail_count) for item in user.run(force=True)] == [(rfq.id, 2)]
    assert {change.status for change in user.changes(rfq)} == {"pending"}
    lore("review", "reject", rfq.id)
    for name in ("rfq", "reply"):
        lore("mail", "correct", user.ids[name], "--irrelevant")
    assert "has since been corrected" in lore.call("review", "reopen", rfq.id).err


def test_reopening_one_topic_leaves_the_mails_other_decision_alone(user, lore):
    user.receive("both", f"{BAR} copper bar", "rfq", "quality_issue", due=13)
    quote, complaint = user.run()
    lore("review", "reject", quote.id, complaint.id)
    lore("review", "reopen", complaint.id)
    assert [item.id for item in user.queue] == [complaint.id]


def test_an_archived_question_is_reopened_and_takes_a_date(user, lore):
    user.receive("lost", "Bracket", "rfq", due=13)
    user.receive("more", "Re: Bracket", "rfq", on=3, due=15, re="lost")
    [item] = user.run()
    lore("intake", "archive", item.intake_item)
    lore("intake", "reopen", item.intake_item)
    assert user.queue == [item]
    lore("review", "correct", item.id, "--no-deadline")
    assert [each.deadline for each in user.queue] == [None]
    lore("mail", "correct", user.ids["lost"], "--deadline", day(9))
    assert [each.deadline for each in user.queue] == [day(9)]
    lore("review", "resolve", item.id, "--project", BAR)
    assert [each.deadline for each in user.queue] == [day(9)]


def test_mail_can_be_taken_out_of_the_queue_and_put_back(user, rfq, lore):
    lore("mail", "correct", user.ids["rfq"], "--irrelevant")
    assert user.queue == []
    assert "withdrawn" in lore.call("review", "approve", rfq.id).err
    lore("mail", "correct", user.ids["rfq"], "--relevant")
    assert [item.deadline for item in user.queue] == [day(13)]


def test_a_new_summary_does_not_reopen_a_decision(user, rfq, lore):
    lore("review", "reject", rfq.id)
    assert lore("mail", "correct", user.ids["rfq"], "--summary", "A mistake")["summary"] == "A mistake"
    assert user.queue == []


def test_feedback_only_suggests_a_rule_and_a_person_makes_it_one(user, lore):
    for n in range(4):
        user.receive(f"ad{n}", f"{BAR} offer {1000 + n}", "rfq", on=2 + n)
    user.run()
    for n in range(3):
        lore("mail", "correct", user.ids[f"ad{n}"], "--irrelevant")
    [rule] = lore("mail", "rule", "list")["items"]
    assert (rule["sender"], rule["status"], len(user.queue)) == ("ann@customer.example", "suggested", 1)
    lore("mail", "rule", "confirm", rule["id"])
    assert user.queue == []
    lore("mail", "rule", "dismiss", rule["id"])
    assert len(user.queue) == 1


def test_a_mail_has_a_rationale_for_each_matter_and_search_follows_the_links(user, matter, build, lore):
    user.receive("loose", f"{BAR} copper scratches", "quality_issue")
    user.run()
    build("search_index")
    other = lore("matter", "add", CLAMP, "Shared tooling")["code"]
    assert lore.call("matter", "link", other, user.ids["rfq"], "--rationale", " ").status == 2
    lore("matter", "link", other, user.ids["rfq"], "--rationale", "Same press tool")
    rationales = [row["rationale"] for row in lore.sql("FROM matter_links ORDER BY matter_code")]
    assert BAR in rationales[0]
    assert rationales[1] == "Same press tool"

    def find(*filters):
        return {hit["id"] for hit in lore("search", "copper", *filters)["results"]}

    assert find("--matter", matter) == find("--project", CLAMP) == {user.ids["rfq"]}
    assert find("--matter", matter, "--project", CLAMP) == {user.ids["rfq"]}
    assert user.ids["loose"] in find("--project", BAR)
    lore("matter", "unlink", other, user.ids["rfq"])
    assert find("--matter", other) == set()
