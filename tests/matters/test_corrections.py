import pytest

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


def test_a_corrected_date_is_proposed_though_its_matter_has_later_mail(user, rfq, lore):
    user.receive("later", "Re: copper bar", "rfq", on=5, re="rfq")
    lore("review", "approve", user.run()[0].id)
    lore("mail", "correct", user.ids["rfq"], "--deadline", day(18))
    assert [(item.matter_code, item.deadline) for item in user.queue] == [("M-1", day(18))]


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
