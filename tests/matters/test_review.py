import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lore_pipelines.actions.review import approve
from lore_pipelines.errors import ConflictError
from lore_pipelines.home import Home
from lore_pipelines.matters.review import approval
from lore_pipelines.matters.routing import run
from lore_pipelines.matters.stages import REVIEW_QUEUE
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.projects.edits import merge_projects, remove_project
from lore_pipelines.stages.build import build_stage, plan_stage
from tests.matters.scenario import BAR, CLAMP

pytestmark = pytest.mark.both_databases


def list_statuses(lore, item):
    return [change["status"] for change in lore("review", "show", item.id)["change_set"]["changes"]]


def test_approval_carries_out_the_operations_with_their_events(user, rfq, lore):
    user.send("quote", "Re: copper bar", "rfq", on=3, asks=True, re="rfq")
    user.run()
    verdict = lore("review", "approve", rfq.id)
    assert len({change["operation"] for change in verdict["changes"] if change["status"] == "executed"}) == 7
    matter = lore("matter", "show", "M-1")
    assert (matter["project_code"], matter["title"], matter["matter_type"]) == (BAR, "copper bar", "rfq")
    assert (matter["status"], matter["deadline"]) == ("new", "2026-03-13")
    assert matter["summary"] == "This is quote about rfq."
    assert [(task["title"], task["due"]) for task in matter["tasks"]] == [
        (f"Ann: {BAR} copper bar — Please settle rfq of rfq", "2026-03-13")
    ]
    assert [milestone["due"] for milestone in matter["milestones"]] == ["2026-04-09"]
    assert [document["title"] for document in matter["documents"]] == ["drawing.txt"]
    assert len({link["rationale"] for link in matter["links"]}) == 2
    assert {event["review_item"] for event in matter["timeline"]} == {rfq.id}
    audited = {row["action"] for row in lore.sql("FROM events")}
    assert {event["kind"] for event in matter["timeline"]} < audited
    assert "review_item_approved" in audited
    assert user.decision("rfq").correction_status == "confirmed"


def test_review_reads_as_plain_words_with_reasons_and_evidence(rfq, lore):
    assert lore.call("review", "list").out.splitlines()[1].split()[2:5] == [BAR, "new:", "RFQ"]
    shown = lore.call("review", "show", "r1").out
    assert f'1. Create the Matter "copper bar" (RFQ) in {BAR}' in shown
    assert "3. Set the deadline to 2026-03-13\n       ann@customer.example wrote on 2026-03-02" in shown
    assert "“Please settle rfq of rfq by 2026-03-13.”" in shown
    assert "lore matter show M-1" in lore.call("review", "approve", 1).out
    assert "Deadline: 2026-03-13" in lore.call("matter", "show", "m-1").out


def test_approving_part_rejects_the_rest_for_good(user, rfq, lore):
    lore("review", "approve", rfq.id, "--only", "1，2")
    assert list_statuses(lore, rfq) == ["executed"] * 2 + ["rejected"] * 5
    assert lore("matter", "show", "M-1")["deadline"] is None
    assert "already been approved" in lore.call("review", "approve", rfq.id, "--only", 3).err
    assert user.run(force=True) == []


def test_a_change_is_blocked_without_the_one_it_depends_on(rfq, lore):
    refused = lore.call("-J", "review", "approve", rfq.id, "--only", "3-4")
    assert (refused.status, refused.error["code"]) == (2, "conflict")
    assert "--only 1,3,4" in refused.error["suggestion"]
    assert set(list_statuses(lore, rfq)) == {"pending"}
    assert lore("review", "reject", rfq.id, "--only", 1)["status"] == "rejected"
    assert list_statuses(lore, rfq) == ["rejected"] + ["blocked"] * 6
    assert lore("matter", "list")["items"] == []


def test_a_rejected_change_stays_rejected_when_the_set_is_replaced(user, rfq, lore):
    assert lore("review", "reject", rfq.id, "--only", user.number(rfq, "create_task"))["status"] == "pending"
    user.receive("more", "Re: copper bar", "technical_clarification", on=3, re="rfq")
    user.run()
    lore("review", "approve", rfq.id)
    matter = lore("matter", "show", "M-1")
    assert (matter["tasks"], len(matter["links"])) == ([], 2)


def test_a_rejected_thread_stays_away_until_a_reply_needs_attention(user, rfq, lore):
    lore("review", "reject", rfq.id)
    user.receive("chat", f"Re: {BAR} copper bar", "rfq", on=3, re="rfq")
    assert user.run(force=True) == []
    assert (user.decision("rfq").outcome, user.decision("rfq").correction_status) == (
        "irrelevant",
        "rejected",
    )
    user.receive("serious", f"Re: {BAR} copper bar", "rfq", on=4, due=9, re="chat")
    assert [item.mail_count for item in user.run()] == [1]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("--deadline", "2026-03-25"), "the deadline of M-1 has since been set to 2026-03-25"),
        (("--summary", "Mine"), "the summary of M-1 has since been rewritten"),
        (("--status", "cancelled"), "M-1 has since been marked cancelled"),
    ],
)
def test_a_proposal_that_the_matter_has_outrun_is_refused_with_the_reason(user, matter, lore, edit, reason):
    user.receive("later", f"{BAR} copper bar", "rfq", on=5, due=20)
    [item] = user.run()
    edited = lore("matter", "edit", matter, *edit)
    assert reason in lore.call("review", "show", item.id).out
    refused = lore.call("-J", "review", "approve", item.id).error
    assert reason in refused["message"]
    lore(*refused["suggestion"].split("`")[1].split()[1:])
    field = edit[0].lstrip("-")
    assert lore("matter", "show", matter)[field] == edited[field]


def test_new_mail_does_not_revive_a_change_that_the_user_overruled(user, matter, lore):
    user.receive("later", "Re: copper bar", "rfq", on=5, due=20, re="rfq")
    user.run()
    lore("matter", "edit", matter, "--deadline", "2026-03-25")
    user.receive("more", "Re: copper bar", "rfq", on=6, re="later")
    lore("review", "approve", user.run()[0].id)
    assert lore("matter", "show", matter)["deadline"] == "2026-03-25"


def test_a_failure_in_mid_approval_leaves_nothing_behind(rfq, lore, monkeypatch):
    def fail(*_):
        raise ConflictError("No room")

    monkeypatch.setattr(MatterWriter, "add_milestone", fail)
    events = lore.sql("FROM events")
    assert lore.call("review", "approve", rfq.id).status == 2
    assert (lore.sql("FROM matters"), lore.sql("FROM events")) == ([], events)
    assert set(list_statuses(lore, rfq)) == {"pending"}


def approve_at_once(home, barrier):
    home.check_stores()
    barrier.wait()
    try:
        return approve(home, "R-1").status
    except ConflictError as error:
        return error.message


def test_of_two_people_who_approve_at_once_one_succeeds(user, rfq, lore):
    barrier = threading.Barrier(2)
    with ThreadPoolExecutor(2) as people:
        outcomes = set(people.map(approve_at_once, [Home(user.home.root) for _ in "ab"], [barrier] * 2))
    assert outcomes == {"approved", "R-1 has already been approved"}
    assert (len(lore.sql("FROM matters")), len(lore.sql("FROM tasks"))) == (1, 1)


def test_a_decision_made_while_routing_runs_is_not_overwritten(user, rfq, monkeypatch):
    user.receive("more", "Re: copper bar", "rfq", on=3, re="rfq")
    route, rejected = run.route, []

    def reject_and_route(facts):
        if not rejected:
            rejected.append(approval.reject(user.home, rfq.id))
        return route(facts)

    monkeypatch.setattr(run, "route", reject_and_route)
    assert user.run() == []
    assert user.decision("rfq").correction_status == "rejected"


def test_a_second_run_recomputes_nothing_and_a_decision_costs_no_model_call(user, rfq, lore):
    assert not plan_stage(user.home, REVIEW_QUEUE).stale
    lore("review", "approve", rfq.id)
    user.run()
    assert not plan_stage(user.home, REVIEW_QUEUE).stale
    user.receive("reply", "Re: copper bar", "rfq", on=3, re="rfq")
    user.run()
    assert [mail.text.split()[0] for mail in user.model.asked] == ["reply"]


def test_rebuilding_the_lake_leaves_every_decision_and_item_as_it_was(user, matter, lore):
    user.receive("pending", f"{CLAMP} clamp", "rfq", on=40)
    user.receive("lost", "Bracket", "rfq", on=70, asks=True)
    user.run()
    views = ["review_items", "intake_items", "proposed_changes", "classification_history", "matters"]
    before = [lore.sql(f"FROM {view} ORDER BY ALL") for view in views]
    shutil.rmtree(user.home.root / "lake")
    user.home = Home(user.home.root)
    list(build_stage(user.home, REVIEW_QUEUE))
    user.run(max_items=0)
    assert [lore.sql(f"FROM {view} ORDER BY ALL") for view in views] == before


def test_routing_waits_while_a_month_of_readings_is_missing(user, rfq):
    user.receive("april", f"{CLAMP} clamp", "rfq", on=40)
    queue = user.run()
    (user.home.root / "lake/mail_readings/2026-03.parquet").unlink()
    user.home.lake.delete_receipt("mail_classification", "2026-03")
    list(build_stage(user.home, REVIEW_QUEUE, force=True))
    assert user.queue == queue
    assert plan_stage(user.home, REVIEW_QUEUE).stale


def test_items_are_decided_in_bulk_and_one_refusal_does_not_stop_the_rest(user, lore):
    user.receive("old", f"{BAR} scratches", "quality_issue", on=1)
    user.receive("bar", f"{BAR} copper bar", "rfq", on=20)
    user.receive("clamp", f"{CLAMP} clamp", "rfq", on=21)
    user.run()
    assert [(item["id"], item["priority"]) for item in lore("review", "list", "--limit", 2)["items"]] == [
        ("R-1", "high"), ("R-3", "normal")
    ]  # fmt: skip
    assert [
        each["id"] for each in lore("review", "reject", "--all", "--before", "2026-03-10")["decided"]
    ] == ["R-1"]
    assert [each["id"] for each in lore("review", "approve", "--all", "-p", CLAMP)["decided"]] == ["R-3"]
    verdicts = lore("review", "approve", "R-1", "R-2")
    assert ([each["id"] for each in verdicts["decided"]], verdicts["refused"][0]["id"]) == (["R-2"], "R-1")


def test_a_deferred_item_returns_with_new_mail(user, rfq, lore):
    lore("review", "defer", rfq.id)
    assert user.run(force=True) == []
    user.receive("more", "Re: copper bar", "rfq", on=3, re="rfq")
    assert [item.id for item in user.run()] == [rfq.id]


def test_a_pending_item_follows_a_merged_project_and_goes_with_a_removed_one(user, rfq):
    merge_projects(user.home, BAR, CLAMP)
    assert [(item.id, item.project_code) for item in user.run()] == [(rfq.id, CLAMP)]
    remove_project(user.home, CLAMP)
    assert [item.project_code for item in user.run()] == [None]


def test_a_mistaken_request_is_explained_and_changes_nothing(user, rfq, lore):
    for arguments, status, message in [
        (["show", "R-9"], 17, 'There is no Review Item "R-9"'),
        (["show", "M-1"], 17, 'There is no Review Item "M-1"'),
        (["approve"], 2, "either IDs"),
        (["approve", "R-1", "--only", "99"], 2, "no change 99"),
        (["approve", "R-1", "--only", ""], 2, "not a list"),
        (["reject", "--all", "--only", "1"], 2, "apply to one item"),
        (["resolve", "R-1"], 2, "No answer"),
        (["resolve", "R-1", "--matter", "M-4"], 17, 'There is no Matter "M-4"'),
    ]:
        outcome = lore.call("-J", "review", *arguments)
        assert (outcome.status, user.queue) == (status, [rfq])
        assert message in outcome.error["message"]
