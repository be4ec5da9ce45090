from tests.matters.scenario import BAR, CLAMP, day

QUOTE = "The audit is on"


def cite(user):
    return {"mail": user.ids["rfq"][:12], "quote": QUOTE, "reason": "An audit needs preparing."}


def test_an_agent_follows_a_matter_to_its_mail(agent, user, matter):
    assert [each["code"] for each in agent("list_matters", project=BAR)["matters"]] == [matter]
    detail = agent("read_matter", code=matter)
    mail = agent("read_mail", id=detail["mail"][0]["id"])

    assert (detail["deadline"], detail["tasks"][0]["mail"]) == (str(day(13)), mail["id"])
    assert (QUOTE in mail["text"], mail["attachments"]) == (True, ["drawing.txt"])


def test_a_proposal_changes_nothing_until_a_person_approves_it(agent, user, matter, lore):
    before = lore("matter", "show", matter)
    changes = {"matter": matter, "deadline": str(day(20)), "tasks": [{"title": "Book the audit room"}]}

    item = agent("propose_changes", **cite(user), **changes)["review_item"]

    assert lore("matter", "show", matter) == before
    assert agent("propose_changes", **cite(user), **changes)["review_item"] == item
    assert [(each.id, each.proposed_by) for each in user.run(force=True)] == [(item, "scout")]
    assert "Proposed by the agent scout" in lore.call("review", "show", item).out
    assert lore("review", "show", item)["mail"][0]["id"] == user.ids["rfq"]

    lore("review", "approve", item)
    after = agent("read_matter", code=matter)
    assert (after["deadline"], "Book the audit room" in str(after["tasks"])) == (str(day(20)), True)


def test_a_rejected_proposal_stays_rejected_and_leaves_its_mail_in_the_queue(agent, user, rfq, lore):
    new = {"new_matter": {"project": CLAMP, "title": "Audit"}}
    item = agent("propose_changes", **cite(user), **new)["review_item"]

    lore("review", "reject", item)

    assert "a person has rejected it" in agent.fail("propose_changes", **cite(user), **new)
    assert [each["id"] for each in agent("list_review")["items"]] == [rfq.id]
    assert agent("list_matters")["total"] == 0


def test_an_approved_new_matter_takes_its_mail_out_of_the_queue(agent, user, rfq, lore):
    new = {"project": BAR, "title": "Copper bar", "matter_type": "rfq"}
    item = agent("propose_changes", **cite(user), new_matter=new, status="waiting_internal")["review_item"]

    code = lore("review", "approve", item)["matter_code"]

    assert agent("read_matter", code=code)["status"] == "waiting_internal"
    assert all(each.matter_code == code for each in user.queue)


def test_a_proposal_without_evidence_or_effect_is_refused(agent, user, matter):
    def refuse(**changes):
        return agent.fail("propose_changes", **{**cite(user), "matter": matter, **changes})

    assert "not in the mail" in refuse(quote="Cancel the order", status="cancelled")
    assert "already as proposed" in refuse(deadline=str(day(13)))
    assert "title is empty" in refuse(tasks=[{"title": " "}])
    assert 'no argument "deadlin"' in refuse(deadlin=str(day(20)))
    assert "either" in refuse(matter=None)
    assert "Use one of" in refuse(
        matter=None, new_matter={"project": BAR, "title": "X", "matter_type": "party"}
    )
    assert user.queue == []


def test_a_question_comes_with_the_projects_to_offer(agent, user, rfq):
    user.receive("lost", "Bracket", "sample_delivery", on=3, due=30)
    user.run()
    [offers] = [each["offered_projects"] for each in agent("list_review")["items"] if each["id"] != rfq.id]
    assert offers == [{"code": BAR, "reason": "1 other mail from ann@customer.example is in it"}]
