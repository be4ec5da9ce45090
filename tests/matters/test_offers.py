"""The Projects that are offered for mail that names none, and one answer for all of a sender's mail."""

import pytest

from lore_pipelines.projects.edits import edit_project
from lore_pipelines.projects.senders import cut_signature
from tests.matters.scenario import BAR, CLAMP


def read_offers(lore, title):
    [item] = [each for each in lore("intake", "list")["items"] if title in each["title"]]
    assert item["project_candidates"] == [each["code"] for each in item["offered_projects"]]
    return [(each["code"], each["reason"]) for each in item["offered_projects"]]


@pytest.mark.both_databases
def test_an_answer_is_offered_first_for_the_other_mail_of_the_sender_and_the_domain(user, lore):
    user.receive("one", "Bracket", "rfq", due=13)
    user.receive("two", "Busbar packing", "commercial_terms", on=3, due=14)
    user.receive("portal", "Audit", "ppap_documentation", due=15, From="bot@portal.customer.example")
    user.receive("other", "Washers", "rfq", due=15, From="cy@elsewhere.example")
    user.run()
    assert read_offers(lore, "packing") == [(BAR, '"Busbar" in the subject')]
    lore("review", "resolve", next(i.id for i in user.queue if "Bracket" in i.title), "-p", CLAMP)
    assert read_offers(lore, "packing")[0] == (CLAMP, "1 other mail from ann@customer.example is in it")
    assert read_offers(lore, "Audit") == [(CLAMP, "1 other mail from customer.example is in it")]
    assert read_offers(lore, "Washers") == []
    audit = next(item.id for item in user.queue if "Audit" in item.title)
    assert "from customer.example is in it" in lore.call("review", "show", audit).out
    assert user.decision("portal").project_code is None
    assert lore("review", "approve", audit)["project_code"] == CLAMP


@pytest.mark.parametrize("domain", ["gmail.com", "vip.163.com", "yahoo.co.jp", "maker.example"])
def test_a_public_domain_and_the_users_own_point_to_nothing(user, lore, domain):
    user.receive("filed", f"{BAR} price", "rfq", From=f"ann@{domain}")
    user.receive("same", "Bracket", "rfq", From=f"ann@{domain}")
    user.receive("stranger", "Washers", "rfq", From=f"cy@{domain}")
    user.run()
    assert [code for code, _ in read_offers(lore, "Bracket")] == [BAR]
    assert read_offers(lore, "Washers") == []


def test_a_company_is_known_by_a_contact_its_domain_or_its_signature(user, lore):
    edit_project(user.home, BAR, company="Volt Works AB")
    edit_project(user.home, CLAMP, company="蓝桥电气")
    user.receive("named", "Bracket", "rfq", From="sam@volt-works.example")
    user.receive("signed", "Washers", "rfq", From="蓝桥电气 周敏 <zhou@lq.example>")
    user.receive("unsigned", "Rivets", "rfq", From="qian@lq.example")
    user.receive("colleague", "Springs", "rfq", From="bo@third.example")
    user.run()
    assert read_offers(lore, "Bracket") == [
        (BAR, "it is a Project of Volt Works AB, and the mail is from volt-works.example")
    ]
    assert [code for code, _ in read_offers(lore, "Rivets")] == [CLAMP]
    assert read_offers(lore, "Springs") == []
    lore("contact", "set", "al@third.example", "--company", "蓝桥电气")
    lore("contact", "set", "qian@lq.example", "--company", "Volt Works AB")
    assert [code for code, _ in read_offers(lore, "Springs")] == [CLAMP]
    assert [code for code, _ in read_offers(lore, "Rivets")] == [BAR]


def test_a_company_in_a_sentence_or_in_history_is_no_signature():
    text = "We also supply this to Volt.\n请问蓝桥电气的价格？\nSam\nBuyer, Ohm Ltd."
    assert cut_signature("Sam", text, "Plant 2\nFrom: Al\nAmp GmbH") == "Sam\nSam\nBuyer, Ohm Ltd.\nPlant 2"


def test_the_senders_project_is_offered_but_not_approved_for_a_code_that_is_unknown(user, lore):
    user.receive("filed", f"{BAR} price", "rfq")
    user.receive("new", "PRJ-26-777 bracket", "rfq", on=3)
    [question] = [item for item in user.run() if item.intake_item]
    assert lore("review", "show", question.id)["intake"]["project_candidates"] == [BAR]
    assert "no one answer" in lore.call("review", "approve", question.id).err


@pytest.mark.both_databases
def test_one_answer_places_all_that_waits_from_a_sender_and_names_what_it_leaves(user, lore):
    user.receive("one", "Bracket", "rfq", on=1, due=13)
    user.receive("two", "Payment", "commercial_terms", on=2)
    user.send("reply", "Re: Payment", "commercial_terms", on=3, re="two")
    user.receive("coded", "PRJ-26-777 hinge", "rfq", on=4)
    user.receive("other", "Washers", "rfq", on=5, From="cy@customer.example")
    user.run()
    assert lore("intake", "show", "I-1")["more_from_sender"] == 2
    resolved = lore("intake", "resolve", "I-1", "-p", BAR, "--all-from-sender")
    assert (resolved["mail_count"], resolved["also_resolved"], resolved["left_waiting"]) == (
        3,
        ["I-2"],
        ["I-3"],
    )
    placed = [user.decision(name).project_code for name in ("one", "two", "reply", "coded", "other")]
    assert placed == [BAR, BAR, BAR, None, None]


def test_a_new_matter_for_mail_that_is_only_in_intake_keeps_its_type_and_deadline(user, lore):
    user.receive("broken", "Broken terminals", "quality_issue", due=20, asks=False, To="sales@maker.example")
    assert user.run() == []
    [follower] = lore("intake", "resolve", "I-1", "-p", BAR, "--new-matter", "Terminals")["review_items"]
    matter = lore("matter", "show", lore("review", "approve", follower["id"])["matter_code"])
    assert (matter["matter_type"], matter["priority"], matter["deadline"]) == (
        "quality_issue",
        "high",
        "2026-03-20",
    )
