from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lore_pipelines.mail.passages import FoundIn, Passage
from lore_pipelines.matters.model.requests import MAX_DOUBTFUL_IN_FILE, RequestReader, is_circular
from lore_pipelines.matters.model.schema import MailToRead
from lore_pipelines.matters.model.solver import MailSolver
from lore_pipelines.text.sentences import is_quoted_from

WEDNESDAY = date(2026, 3, 4)


def make_mail(text, *passages, subject="Covers", sender="ida@buyer.example", to="me@acme.example", **rest):
    return MailToRead(subject, sender, WEDNESDAY, text, passages=passages, recipients=(to,), **rest)


def attach(text, filename="form.pdf"):
    return Passage(FoundIn.ATTACHMENT, text, WEDNESDAY, filename=filename)


def read(*parts, **rest):
    return RequestReader.load().read(make_mail(*parts, **rest))


def read_sure(*parts, **rest):
    actions = (each for each in read(*parts, **rest) if each.confidence >= 0.5)
    return [(each.request, each.due and f"{each.due:%m-%d}") for each in actions]


def solve(*parts, **rest):
    return MailSolver.load().solve([make_mail(*parts, **rest)])[0]


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Please quote 500 covers. We need your offer by 20 March.", "03-20"),
        ("Please send the test report. I need it by Friday.", "03-06"),
        ("Please send the test report.\n\nDeadline: Friday", "03-06"),
        ("Deadline: 20 March\nPlease send the test report.", "03-20"),
        ("Please send the test report.\nDue date:\n20 March", "03-20"),
        ("The control plan is still missing. I need it by Friday.", "03-06"),
        ("单价能不能再降一点？明天下班前答复我。", "03-05"),
        ("请提供盖板的材质证明。最晚下周二。", "03-10"),
    ],
)
def test_a_deadline_beside_a_request_belongs_to_it(text, due):
    assert read_sure(text) == [(" ".join(text.split()), due)]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Please send the drawing. Please ship the samples by Friday.", [None, "03-06"]),
        ("Please quote part 7001 by Friday. Please quote part 7002 by Friday.", ["03-06", "03-06"]),
        (
            "Please send the PSW by Friday, the samples by 20 March and the invoice by 31 March.",
            ["03-06", "03-20", "03-31"],
        ),
        ("請於下週三前提供承認書，另樣品20pcs請於3/20前寄達。", ["03-11", "03-20"]),
        ("请周五前报价，另外请提供材质证明。", ["03-06", None]),
        ("报告还没收到，请尽快回复。样品可延至3/20。", [None, "03-20"]),
        (
            "Please send the following:\n- the drawing by Friday\n- ten samples by 20 March",
            ["03-06", "03-20"],
        ),
    ],
)
def test_each_thing_that_is_asked_has_its_own_row(text, days):
    assert [due for _, due in read_sure(text)] == days


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Bids are due on 20 March.", "03-20"),
        ("OFFERS CLOSE AT 2PM (EST) ON MARCH 9", "03-09"),
        ("THE REPORT IS DUE MAR. 23, 2026.", "03-23"),
        ("Comments are due by 5 p.m. Friday.", "03-06"),
        ("You have until the 29th instead of the 18th.", "03-29"),
        ("盖板 2000件 交货日期 2026年4月15日", "04-15"),
        ("Thanks, need it Friday.", "03-06"),
        ("Delivery date: 15 April 2026", "04-15"),
    ],
)
def test_a_statement_that_sets_a_deadline_is_a_row(text, due):
    assert read_sure(text) == [(text, due)]


def test_a_request_quotes_the_list_that_it_introduces():
    text = "Please send the following by Friday:\n\n1. Control plan\n2. Material certificate\n\nAll is well."
    assert read_sure(text) == [
        ("Please send the following by Friday: 1. Control plan 2. Material certificate", "03-06")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "As agreed with your colleague, please send the signed agreement by\nFriday at the latest.",
        "As agreed with your colleague, please send the signed form by March\n6 at the latest.",
        "根据上次会议上双方讨论的结果以及我司质量部门的意见，请贵司务必于本\n周五前提交整改报告。",
    ],
)
def test_a_wrapped_sentence_is_read_whole(text):
    assert read_sure(text) == [(" ".join(text.split()), "03-06")]


def test_a_request_at_the_end_of_a_long_mail_is_found():
    text = "The line ran well. " * 400 + "\n\nPlease send the report by Friday."
    assert read_sure(text) == [("Please send the report by Friday.", "03-06")]


def test_a_long_sentence_is_quoted_where_its_date_stands():
    [(quotation, _)] = read_sure(f"Please send {'the cover, ' * 50}and the lid by 20 March.")
    assert quotation.endswith("by 20 March.")


@pytest.mark.parametrize(
    ("text", "kind", "due"),
    [
        ("I will send the breakdown by 20 March.", "promise", date(2026, 3, 20)),
        ("I will fax the invoice to you today.", "promise", WEDNESDAY),
        ("模具费我下周二前发您。", "promise", date(2026, 3, 10)),
        ("Can we meet on Friday to go over the drawing?", "meeting", date(2026, 3, 6)),
        ("下周二方便开个会吗？", "meeting", date(2026, 3, 10)),
    ],
)
def test_promises_and_meetings_have_their_own_kind(text, kind, due):
    assert [(each.kind, each.due, each.confidence >= 0.5) for each in read(text)] == [(kind, due, True)]


def test_a_promise_and_a_request_in_one_sentence_are_two_rows():
    actions = read("I will send the drawing tomorrow, please quote by 20 March.")
    assert [(each.kind, each.due.day) for each in actions] == [("promise", 5), ("request", 20)]


@pytest.mark.parametrize(
    "text",
    [
        "Please find attached our drawing.",
        "Let me know if you have any questions.",
        "If you need anything else, please do not hesitate to call.",
        "附件请查收。",
        "如有问题请随时联系我。",
        "发票不用重开了。",
        "I will be out of the office until Friday.",
        "We will think about it.",
        "If you received this in error, please notify the sender.",
    ],
)
def test_politeness_and_news_are_no_sure_rows(text):
    assert read_sure(text) == []


@pytest.mark.parametrize(
    "text", ["Please find attached the order and confirm the price.", "请查收附件并确认单价。"]
)
def test_politeness_does_not_hide_the_request_beside_it(text):
    assert read_sure(text) == [(text, None)]


def test_a_date_that_is_partly_understood_is_shown_as_written():
    [action] = read("Please send the report two days before the Audit.")
    assert (action.due, action.unclear_date) == (None, "two days before the Audit")


def test_a_doubtful_date_is_kept_on_an_unsure_row():
    [action] = read("The funds will be released on 20 March.")
    assert (action.due, action.confidence < 0.5) == (date(2026, 3, 20), True)


def test_only_a_new_subject_gives_its_date_to_the_request():
    assert read_sure("Please quote.", subject="Covers, due 20 March") == [("Please quote.", "03-20")]
    assert read_sure("Please quote.", subject="Re: Covers, due 20 March") == [("Please quote.", None)]


def test_a_forwarded_mail_counts_from_its_own_day_and_outranks_the_note():
    forwarded = Passage(FoundIn.FORWARDED, "Please send ten samples by next Friday.", date(2026, 2, 25))
    assert read_sure("Yours, please handle.", forwarded) == [(forwarded.text, "03-06")]


def test_a_passage_that_repeats_the_text_adds_nothing():
    text = "Please send ten samples by Friday."
    assert read_sure(text, attach(text)) == [(text, "03-06")]


def test_a_form_that_states_its_deadline_twice_is_one_row():
    form = attach(
        "询价单\n物料号\t名称\t年用量\nA-100\t盖板\t9000\n报价截止日期\t2026-03-20\n请于3月20日前回传报价"
    )
    assert read_sure("请报价，详见附件。", form) == [("请于3月20日前回传报价", "03-20")]


def test_a_table_without_tabs_has_headings_too():
    order = attach("Item Description Qty Delivery date\n10 Cover 7001 2000 15 Apr 2026")
    assert read_sure("", order) == [("10 Cover 7001 2000 15 Apr 2026", "04-15")]


def test_each_line_of_an_action_list_is_a_row():
    actions = attach("Action\tOwner\tDue\nSend the DFM\tAcme\t2026-03-20\nUpdate the FMEA\tAcme\t2026-03-20")
    assert [due for _, due in read_sure("", actions)] == ["03-20", "03-20"]


def test_a_column_heading_says_what_the_dates_under_it_are():
    rows = "".join(f"A-10{index}\t2026-03-10\t2026-04-15\n" for index in range(5))
    assert [due for _, due in read_sure("", attach(f"Part\tDrawing date\tDelivery date\n{rows}"))] == [
        "04-15"
    ]


def test_small_print_ranks_low_and_does_not_flood():
    terms = "".join(f"Please keep record R{number} as the Supplier shall.\n\n" for number in range(100, 140))
    order = attach(f"Please confirm this order by 20 March.\n\n{terms}Claims must be made within 10 days.")
    assert read_sure("", order) == [("Please confirm this order by 20 March.", "03-20")]
    assert len(read("", order)) == 1 + MAX_DOUBTFUL_IN_FILE


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        ("各位同事：请于3月20日前提交值班表。", {}),
        ("Please return your parking form by 20 March.", {"to": "all@acme.example"}),
        ("Please take our survey by 20 March.\n\nUnsubscribe here.", {"automated": True}),
    ],
)
def test_a_circular_keeps_its_date_and_ranks_low(text, headers):
    assert is_circular(make_mail(text, **headers))
    assert read_sure(text, **headers) == []
    assert date(2026, 3, 20) in [each.due for each in read(text, **headers)]


@pytest.mark.parametrize(
    "text",
    [
        "我司铝板现货供应，请您3月20日前下单享九折，欢迎询价。",
        "We are a leading maker of springs. Order now and get 10% off, please reply by Friday.",
    ],
)
def test_a_sales_pitch_is_no_row(text):
    assert (is_circular(make_mail(text)), read(text)) == (True, [])


@pytest.mark.parametrize(
    "text",
    [
        "尊敬的供应商：您有一条新的询价，报价截止时间：2026-03-20 17:00。此邮件由系统自动发送，请勿回复。",
        "Invoice 4471 was rejected. Please resubmit it by 20 March. Do not reply to this message.",
        "We are a leading maker of pumps and we specialise in mining. Please quote 500 covers by 20 March.",
    ],
)
def test_a_portal_or_a_proud_buyer_asks_for_real(text):
    assert [due for _, due in read_sure(text, sender="noreply@srm.example", automated=True)] == ["03-20"]


def test_mail_that_is_no_sales_work_still_has_its_requests():
    answer = solve("Please book your flu shot by Friday.", subject="Flu shots")
    assert (answer.relevant, answer.asks_recipient) == (False, True)
    assert [each.due for each in answer.actions] == [date(2026, 3, 6)]


@pytest.mark.parametrize("note", ["See attached.\n\nIda Lund\nSQE, Buyer", "详见附件，谢谢。", "FYI", ""])
def test_a_passage_gives_the_topic_when_the_note_says_little(note):
    request = "Please send an 8D report by 20 March."
    notice = attach(f"Complaint notice 77\n38 covers have cracks and rust.\n{request}", "CN-77.pdf")
    answer = solve(note, notice, subject="CN-77.pdf")
    [topic] = answer.topics
    assert (topic.matter_type, topic.title, topic.deadline) == (
        "quality_issue",
        "Complaint notice 77",
        date(2026, 3, 20),
    )
    assert answer.summary == request


@pytest.mark.parametrize("note", ["See attached.", "详见附件", "FYI"])
def test_a_note_that_says_nothing_is_no_summary(note):
    assert solve(note, subject="RFQ for covers").summary == ""


def test_a_line_without_words_is_no_evidence():
    assert [each.evidence for each in solve("…", subject="RFQ for covers").topics] == ["RFQ for covers"]


def test_a_question_is_no_title():
    [topic] = solve("When do the samples ship? Our trial needs ten samples.", subject="Any news?").topics
    assert topic.title == "Our trial needs ten samples"


PIECES = [
    "Please send ",
    "请",
    "by Friday",
    "3月20日前",
    "Due",
    "Thanks,",
    ": ",
    ", ",
    "另",
    ". ",
    "1. ",
    "?",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "\n", "\n\n", "\t", " | "]) | st.text(max_size=3)).map("".join)


@settings(max_examples=60)
@given(TEXTS, TEXTS, TEXTS)
def test_every_row_is_quoted_from_the_mail_and_has_a_topic(subject, text, attached):
    answer = solve(text, attach(attached), subject=subject)
    for action in answer.actions:
        assert any(is_quoted_from(action.request, source) for source in (subject, text, attached))
        assert action.topic < max(1, len(answer.topics))
