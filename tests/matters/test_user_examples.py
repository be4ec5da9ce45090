import json
from dataclasses import replace

import pytest

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.mail_text import read_mails
from lore_pipelines.matters.model.schema import MailReading, TopicType
from lore_pipelines.matters.stages import MAIL_CLASSIFICATION, REVIEW_QUEUE
from lore_pipelines.matters.user_examples import read_user_examples
from lore_pipelines.stages.build import build_stage
from tests.llm.scripted import enrich
from tests.mail.compose import compose, deliver
from tests.matters.scenario import BAR, CLAMP

# At this customer a "blue slip" is a demand for approval documents, which no shipped model can know.
SLIPS = {
    "first": "A blue slip has been raised for the bar. Ship it to Dana when it is ready.",
    "other": "Where is the blue slip for the clamp?",
    "second": "Dana raised a blue slip today, so tell us when it is ready.",
}
PLAIN = "Please ship 20 samples of the clamp to our plant by Friday."


def receive(user, project=BAR, **texts):
    for name, text in texts.items():
        content = compose(name, "02 Mar 2026", subject=f"{project} {name}", text=text)
        deliver(user.inbox, **{name: content})
        user.ids[name] = parse_message(content).id


def run_locally(user):
    for stage in STAGES[: STAGES.index(MAIL_CLASSIFICATION)]:
        list(build_stage(user.home, stage))
    run = enrich(user.home, MAIL_CLASSIFICATION)
    list(build_stage(user.home, REVIEW_QUEUE))
    return run


def test_a_correction_teaches_undecided_and_later_mail_and_leaves_the_rest(user, lore):
    receive(user, **SLIPS)
    receive(user, CLAMP, plain=PLAIN)
    run_locally(user)
    assert user.decision("second").matter_type != "ppap_documentation"
    lore("mail", "correct", user.ids["first"], "--type", "ppap_documentation")
    scored = lore("eval", "mail")
    assert (scored["examples"], scored["scores"]["accuracy"]) == (1, 0), "it is scored on its own example"
    lore("mail", "correct", user.ids["other"], "--type", "ppap_documentation")
    receive(user, later="We have raised one more blue slip. Dana is waiting.")
    assert run_locally(user).stale == 3
    assert [user.decision(name).matter_type for name in ("second", "later", "plain")] == [
        "ppap_documentation", "ppap_documentation", "sample_delivery"
    ]  # fmt: skip
    assert run_locally(user).stale == 0


@pytest.mark.parametrize("is_local", [True, False])
def test_mail_whose_quoted_words_are_corrected_is_read_again_only_where_that_is_free(
    user, monkeypatch, is_local
):
    user.receive("garbled", f"{BAR} samples", "sample_delivery", due=13)
    receive(user, CLAMP, plain=PLAIN)
    user.readings["Please"] = MailReading(
        relevant=False, confidence=0.9, topics=[], actions=[], milestones=[], asks_recipient=False, summary=""
    )
    run_locally(user) if is_local else user.run()

    def read_corrected_mails(home, month, ids):
        for id, mail in read_mails(home, month, ids):
            yield id, replace(mail, text=mail.text.replace("settle", "confirm"))

    monkeypatch.setattr("lore_pipelines.matters.classification.read_mails", read_corrected_mails)

    def count_stale():
        user.home.lake.outdate_receipts(MAIL_CLASSIFICATION.name)
        return enrich(user.home, MAIL_CLASSIFICATION, None if is_local else user.model).stale

    assert [count_stale(), count_stale()] == [int(is_local), 0]


def test_an_approval_teaches_the_type_of_the_mail_that_began_the_matter(user, matter, lore):
    user.receive("side", "Re: copper bar", "technical_clarification", on=5, re="rfq")
    lore("review", "approve", user.run()[0].id)
    lore("matter", "edit", matter, "--type", "commercial_terms")
    first, side = read_user_examples(user.home)
    assert first.labels == {"commercial_terms"}
    assert side.labels == set(TopicType)


def test_an_approval_makes_nothing_stale_and_a_correction_costs_no_hosted_call(user, rfq, lore):
    user.receive("other", f"{CLAMP} clamp", "sample_delivery")
    user.receive("third", f"{CLAMP} rust", "quality_issue")
    user.run()
    user.model.asked.clear()
    lore("review", "approve", rfq.id)
    assert not plan_model_stage(user.home, MAIL_CLASSIFICATION, "scripted").stale
    lore("mail", "correct", user.ids["other"], "--irrelevant")
    user.run()
    assert user.model.calls == 0


def test_a_labelled_file_is_scored_beside_the_keyword_rule(lore, tmp_path):
    rows = [
        {"label": "sample_delivery", "text": PLAIN, "sent_on": "2026-03-04", "deadline": "6/3/2026"},
        {
            "label": "rfq",
            "text": "Please quote 500 covers.",
            "sent_on": "2026-03-04",
            "deadline": "19/3/2026",
        },
        {"label": "irrelevant", "text": "Webinar: win every RFQ! Register now, or unsubscribe here."},
    ]
    (tmp_path / "mail.json").write_text(json.dumps(rows), encoding="utf-8")
    scored = lore("eval", "mail", tmp_path / "mail.json")
    assert scored["scores"]["accuracy"] == 1 > scored["baseline"]["accuracy"]
    assert scored["measures"] == {"deadline_precision": 1, "deadline_recall": 0.5, "deadline_f1": 0.6667}


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("text,label\nHello,complaint", 'label "complaint" is not one of'),
        ("text,label,sent_on\nHello,rfq,soon", 'sent_on "soon" is not a clear date'),
        ("text,label,sent_on\nHello,rfq,4/3/2026", 'sent_on "4/3/2026" is not a clear date'),
        ("text,label,deadline\nHello,rfq,2026-03-06", "a deadline needs sent_on"),
    ],
)
def test_a_bad_example_is_refused_with_its_row(lore, tmp_path, table, problem):
    (tmp_path / "mail.csv").write_text(table, encoding="utf-8")
    outcome = lore.call("eval", "mail", tmp_path / "mail.csv")
    assert outcome.status == 3
    assert f"row 2: {problem}" in outcome.err
