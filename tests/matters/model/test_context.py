from dataclasses import replace
from datetime import date

import pytest

from lore_pipelines.mail.passages import FoundIn, Passage
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.model.requests import RequestReader, is_circular
from lore_pipelines.matters.model.schema import MailToRead

WEDNESDAY = date(2026, 3, 4)
NEWS = "The garage has a new gate."
NOTICE = """The Riverside Staff Restaurant Reopens

Effective next month, the Riverside Restaurant offers new services to employees and customers. The new
program includes Breakfast, Salad and Coffee counters, and an online system for ordering.

Information on the program is available online at www.riverside.example. Members of the Lunch Club
receive a free drink. Please bring your badge to the counter.

Hungry for more? A survey is posted at www.riverside.example/survey.
"""


def make_mail(text, *passages, subject="Garage", to=("me@acme.example",)):
    return MailToRead(subject, "ida@buyer.example", WEDNESDAY, text, passages=passages, recipients=to)


def read(*parts, **rest):
    return RequestReader.load().read(make_mail(*parts, **rest))


def read_sure(*parts, **rest):
    return [each.request for each in read(*parts, **rest) if each.confidence >= 0.5]


@pytest.mark.parametrize(
    "sentence",
    [
        "For further details, please contact the front desk.",
        "Please send me an email if you have any problems or need more time.",
        "If you would like a copy of the plan, please let me know.",
        "Please forward this to anyone who parks there.",
        "In my absence, please contact Ole Lund.",
        "Please click this link to see the photos.",
    ],
)
def test_an_offer_of_help_or_advice_to_any_reader_is_kept_and_unsure(sentence):
    assert [(each.request, each.confidence < 0.5) for each in read(f"{NEWS} {sentence}")] == [
        (sentence, True)
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "How are you doing???",
        "Can you believe it?",
        "See you tomorrow.",
        "Have a great Friday.",
        "最近怎么样？",
    ],
)
def test_small_talk_is_not_sure(sentence):
    assert read_sure(f"{NEWS}\n\n{sentence}") == []


@pytest.mark.parametrize(
    "sentence",
    [
        "If you have more information on the crack, please send the photos.",
        "Please click this link to approve the drawing.",
        "Please see the attached draft and let me know what you think of the hinge.",
    ],
)
def test_a_request_that_resembles_a_formula_stays_sure(sentence):
    assert read_sure(f"{NEWS} {sentence}") == [sentence]


def test_the_questions_of_a_story_are_unsure_and_those_about_an_order_are_not():
    story = (
        "Why did the hen cross? Who was on the other side? What did she find? Was it far? Where is she now?"
    )
    order = (
        "What is the unit price? What is the tooling cost? What is the lead time for samples? "
        "Which tolerance do you hold? What are the payment terms?"
    )
    assert read(story)
    assert read_sure(story) == []
    assert all(f"{question.strip()}?" in " ".join(read_sure(order)) for question in order.split("?")[:-1])


def test_a_notice_to_hidden_recipients_is_a_circular_that_keeps_its_rows():
    assert is_circular(make_mail(NOTICE, to=()))
    assert read(NOTICE, to=())
    assert read_sure(NOTICE, to=()) == []


def test_a_note_that_forwards_a_notice_keeps_its_own_request():
    note = "Could you book a table for the auditors?"
    mail = make_mail(note, Passage(FoundIn.FORWARDED, NOTICE, WEDNESDAY), subject="FW: Restaurant")
    assert not is_circular(mail)
    assert note in [each.request for each in RequestReader.load().read(mail) if each.confidence >= 0.5]


@pytest.mark.parametrize("to", [(), ("undisclosed-recipients@buyer.example",), ("a@acme.example",) * 20])
@pytest.mark.parametrize(
    "text",
    [
        "The gate code has changed. Please confirm that yours works.",
        "Brackets for the new Atlas program are being sourced. Drawings are available online at "
        "www.buyer.example. The annual volume is 40,000 pieces, in two variants.\n\nPlease state the unit "
        "price, the tooling cost and the lead time for samples. Packaging follows the Atlas Logistics "
        "Standard, and payment terms are 60 days net.",
        "新项目的支架图纸已经上传，年用量四万件，请各家核算单价和模具费。" * 12,
    ],
)
def test_work_is_no_circular_whoever_else_gets_it(text, to):
    assert not is_circular(make_mail(text, to=to))


def test_an_automatic_notice_about_an_order_is_no_circular():
    text = "Delivery schedule changed: part 12-340, quantity 900. Please confirm the shipment."
    assert not is_circular(replace(make_mail(text, to=("a@acme.example",) * 20), automated=True))


@pytest.mark.parametrize(
    "text",
    [
        "The hinge could be made of brass. Any thoughts?",
        "The hinge could be made of brass.\n\nPlease let me know.",
        "Is the hinge made of brass? Please let me know.",
        "铰链改用黄铜。你觉得可以吗？",
    ],
)
def test_a_bare_request_is_quoted_with_what_it_is_about(text):
    assert read_sure(text) == [" ".join(text.split())]


def test_a_quotation_runs_past_an_initial_but_not_past_a_lettered_thing():
    assert read_sure("Please send the keys to Ida R. Berg.") == ["Please send the keys to Ida R. Berg."]
    assert read_sure("Please ship Option B. Marta has left the firm.") == ["Please ship Option B."]


@pytest.mark.parametrize(
    "text",
    ["I will check the hinge with our toolmaker.", "Will send the drawing by Friday.", "模具的事我来安排。"],
)
def test_a_plain_promise_is_sure(text):
    assert [(each.kind, each.confidence >= 0.5) for each in read(text)] == [(RequestKind.PROMISE, True)]
