from datetime import date

import pytest

from lore_pipelines.matters.model.requests import RequestReader
from lore_pipelines.matters.model.schema import MailToRead
from lore_pipelines.matters.model.solver import MailSolver

WEDNESDAY = date(2026, 3, 4)


def read_deadline(sentence, today):
    actions = RequestReader.load().read(MailToRead("", "", today, sentence))
    return next((each.due for each in actions if each.confidence >= 0.5 and each.kind != "meeting"), None)


@pytest.mark.parametrize(
    ("sentence", "due"),
    [
        ("请下周三前回复。", "03-11"),
        ("请本周五下午三点前回复。", "03-06"),
        ("周四下班前给我。", "03-05"),
        ("请周一前回复。", "03-09"),
        ("麻烦下下周二前提交。", "03-17"),
        ("请月底前确认。", "03-31"),
        ("请下月底前确认。", "04-30"),
        ("请3个工作日内提供。", "03-09"),
        ("请两周内提供。", "03-18"),
        ("请在收到邮件后3个工作日内回复。", "03-09"),
        ("请48小时内回复。", "03-06"),
        ("请于三月二十五日前报价。", "03-25"),
        ("请于３月１８日前报价。", "03-18"),
        ("请3.18前报价。", "03-18"),
        ("请2号前开票。", "04-02"),
        ("请下周五（3月13日）前报价。", "03-13"),
        ("请在3月16日至3月20日之间送达。", "03-20"),
        ("报价截止时间：2026年3月20日17:00。", "03-20"),
        ("PPAP的due date是4月10日。", "04-10"),
        ("图纸3月2日已发布，请3月10日前确认。", "03-10"),
        ("截止日期由3月10日延长至3月17日。", "03-17"),
        ("请半个月内回复。", "03-19"),
        ("请一个半月内寄样。", "04-19"),
        ("请二季度末前提交。", "06-30"),
        ("请Q3末提交。", "09-30"),
        ("请4月上旬寄出。", "04-10"),
        ("请年底前完成。", "12-31"),
        ("五一前给个价。", "04-30"),
        ("請於下週三前回覆。", "03-11"),
        ("再给你们五个工作日。", "03-11"),
        ("Please reply before Christmas.", "12-24"),
        ("I need it a week from today.", "03-11"),
        ("Please return it within a fortnight.", "03-18"),
        ("Please reply by the middle of next week.", "03-11"),
        ("Come back to me first thing Monday.", "03-09"),
        ("The cut-off for offers is Friday 13th.", "03-13"),
        ("Please submit by end of Q1.", "03-31"),
        ("Please submit by the end of next quarter.", "06-30"),
        ("Please submit by year-end.", "12-31"),
        ("Please reply by Friday.", "03-06"),
        ("Please send it back tomorrow.", "03-05"),
        ("Please send a valid certificate by Friday.", "03-06"),
        ("自检报告周五前发我。", "03-06"),
        ("Please reply by next Friday.", "03-13"),
        ("Please reply by Tuesday next week.", "03-10"),
        ("Need it by EOD tomorrow.", "03-05"),
        ("Need it by EOD.", "03-04"),
        ("Need it by 5 pm CET on Monday.", "03-09"),
        ("Please submit by CW 23.", "06-05"),
        ("Please submit by the end of next week.", "03-13"),
        ("Please submit by the end of April.", "04-30"),
        ("Please submit by 15/3.", "03-15"),
        ("Please submit by 3/15.", "03-15"),
        ("Please submit by 10/03/2026.", "03-10"),
        ("Please submit by 20.03.2026.", "03-20"),
        ("Please submit by the 20th.", "03-20"),
        ("You have until the 20th now.", "03-20"),
        ("Please reply early next week.", "03-09"),
        ("请下周初回复。", "03-09"),
        ("原定3月10日的报价推迟到3月17日。", "03-17"),
        ("Please submit no later than Friday, March 20th, 2026.", "03-20"),
        ("Please respond within five (5) business days.", "03-11"),
        ("The deadline has moved from 10 March to 17 March.", "03-17"),
        ("We need them by 12 March instead of 20 March.", "03-12"),
        ("We need the parts to be shipped by air on or before March 12.", "03-12"),
    ],
)
def test_a_deadline_is_read_as_people_write_it(sentence, due):
    assert read_deadline(sentence, WEDNESDAY) == date.fromisoformat(f"2026-{due}")


@pytest.mark.parametrize(
    "sentence",
    [
        "The report was due by 20 February.",
        "Please use the drawing dated 10 March.",
        "请按3月10日版图纸加工。",
        "Please quote to the drawing with revision date 10 March 2026.",
        "请确认，图纸日期：2026年3月10日。",
        "There is no need to send it by Friday.",
        "I will be back on Monday.",
        "Our offer is valid until 30 April.",
        "报价有效期至4月30日，请查收。",
        "I am out of the office until 9 March.",
        "Invoices are payable within 60 days.",
        "要求收到发票后30天内付款。",
        "Please quote 3/8 inch bar.",
        "Please quote 3/16 hex bolts.",
        "I'm out until 9 March.",
        "We need to get the price down by 3.15.",
        "We need it by 31/45.",
        "请检查3号线的模具。",
        "Please reply as soon as possible.",
        "We found the cracks on Monday.",
        "Please see my mail of Monday.",
        "Please quote in Q235 steel.",
        "请改用Q3内螺纹。",
        "Item 3 may need a new tool.",
        "请在一周一次的例会上说明。",
    ],
)
def test_what_nobody_has_to_meet_is_no_deadline(sentence):
    assert read_deadline(sentence, WEDNESDAY) is None


@pytest.mark.parametrize("sentence", ["Please reply by 8 January.", "请1月8日前回复。", "Due by CW 1."])
def test_a_january_deadline_in_december_is_next_year(sentence):
    assert read_deadline(sentence, date(2026, 12, 20)) == date(2027, 1, 8)


def test_the_first_quarter_in_december_is_next_year():
    assert read_deadline("Please submit by end of Q1.", date(2026, 12, 20)) == date(2027, 3, 31)


@pytest.mark.parametrize("sentence", ["The audit takes place on 15 April.", "项目计划4月15日量产。"])
def test_a_coming_event_is_a_milestone_and_no_deadline(sentence):
    [answer] = MailSolver.load().solve([MailToRead("PPAP samples", "", WEDNESDAY, sentence)])
    assert (answer.deadline, [each.on for each in answer.milestones]) == (None, [date(2026, 4, 15)])


def test_undated_mail_has_no_deadline():
    assert read_deadline("Please reply by Friday.", None) is None


def test_a_long_run_of_filler_words_does_not_stall_the_reading():
    assert read_deadline(f"Due {'at ' * 3000}; see Friday's mail", WEDNESDAY) is None
