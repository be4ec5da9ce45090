from datetime import date, timedelta
from itertools import pairwise
from random import Random

import pytest

from lore_pipelines.matters.model.dates import find_dates, find_unclear_dates

WEDNESDAY = date(2026, 3, 4)


def read_days(sentence, today=WEDNESDAY):
    """Returns the days, without their year if it is 2026."""
    return " ".join(each.day.isoformat().removeprefix("2026-") for each in find_dates(sentence, today))


def read_unclear(sentence, today=WEDNESDAY):
    return [sentence[start:end] for start, end in find_unclear_dates(sentence, today)]


def table(rows):
    return [tuple(part.strip() for part in row.split("=")) for row in rows.strip().splitlines()]


QUALIFIED = table("""
    the first Monday of April = 04-06
    the first Monday of next month = 04-06
    the 2nd Tuesday in April = 04-14
    the last Friday of this month = 03-27
    the last Friday of March = 03-27
    the third working day of April = 04-03
    the Friday after next = 03-20
    Tuesday week = 03-17
    Tuesday in two weeks = 03-17
    a week from Friday = 03-13
    a week on Friday = 03-13
    Monday of CW 12 = 03-16
    CW 12, Tuesday = 03-17
    Thursday of next week = 03-12
    next week on Tuesday = 03-10
    Wednesday of the week of March 16 = 03-18
    the week of March 15 = 03-20
    the week commencing 16 March = 03-20
    the end of the first week of April = 04-03
    the end of the week after next = 03-20
    next month 12th = 04-12
    the 15th day of next month = 04-15
    two days before 20 March = 03-18
    three working days before 17 March = 03-12
    five (5) business days after March 20 = 03-27
    within 10 days of 20 March = 03-30
    the day before 20 March = 03-19
    two weeks from tomorrow = 03-19
    two weeks before Christmas = 12-11
    the Friday before 18 March = 03-13
    the first Monday after 1 April = 04-06
    within 5 days of receipt of this letter = 03-09
    10 days from the date of this letter = 03-14
    two days before the audit on 20 March = 03-18
    two weeks on Friday = 03-20
    a week tomorrow = 03-12
    Thursday afternoon next week = 03-12
    the week of 3/16 = 03-20
    the end of 2027 = 2027-12-31
    10 January next year = 2027-01-10
    本月最后一个周五 = 03-27
    下个月第一个周一 = 04-06
    4月第二周周三 = 04-08
    4月的第三个星期五 = 04-17
    第12周周一 = 03-16
    下下周四 = 03-19
    下周的周三 = 03-11
    两周后的周五 = 03-20
    3月16日那周的周三 = 03-18
    3月20日前两天 = 03-18
    3月20日之后3个工作日内 = 03-25
    3月20日后的第一个周一 = 03-23
    明年1月10日 = 2027-01-10
    下月初 = 04-01
    5月初 = 05-01
    三天后 = 03-07
""")


@pytest.mark.parametrize(("written", "day"), QUALIFIED)
def test_a_qualifier_or_an_offset_is_counted(written, day):
    sentence = f"Please quote by {written}." if written.isascii() else f"请于{written}前报价。"
    assert (read_days(sentence), read_unclear(sentence)) == (day, [])


WRITTEN = table("""
    OFFERS CLOSE AT 2PM (EST) ON MARCH 9 = 03-09
    Reply by 5:00 p.m. Lisbon time on Thurs. = 03-05
    Reply by EOD Friday = 03-06
    Reply by Friday, 13 March = 03-13
    Reply by Thurs., Mar. 12 = 03-12
    Reply by next Friday (March 6) = 03-06
    Reply tomorrow, Thursday = 03-05
    Reply by Sat 3/7 = 03-07
    Reply by Friday the 20th = 03-20
    Friday the 20th seems fine = 03-20
    Deadline:30 March = 03-30
    Do it this weekend = 03-08
    It opens next week on Monday, March 9 = 03-09
    Reply next week after the trial = 03-13
    Reply by 20-Mar-26 = 03-20
    Reply by the twenty-third of March = 03-23
    Reply by 5 May please = 05-05
    Reply by Friday before noon = 03-06
    Reply on Friday before you leave = 03-06
    Reply within 2-3 days = 03-07
    Room 12 March 9 = 03-09
    It was signed on 4 July 1998 = 1998-07-04
    It was signed on 12/28/99 = 1999-12-28
    It came this morning = 03-04
    It came yesterday = 03-03
    It came 2 days ago = 03-02
    请确认一下周五能否到货 = 03-06
    请3月13日(周五)下午3点前回复 = 03-13
    二〇二六年三月二十日 = 03-20
""")


@pytest.mark.parametrize(("sentence", "day"), WRITTEN)
def test_a_day_is_one_mention_however_it_is_written(sentence, day):
    assert (read_days(sentence), read_unclear(sentence)) == (day, [])


@pytest.mark.parametrize(
    ("sentence", "days"),
    table("""
        the 29th instead of the 18th = 03-29 03-18
        the 12th instead of the 2nd = 03-12 03-02
        from 10 April to the 17th = 04-10 04-17
        the 5th or 6th of April = 04-05 04-06
        the 19th and 21st are free = 03-19 03-21
        the 2nd - 20th = 03-02 03-20
        2号改到20号 = 03-02 03-20
        4月5日改到29日 = 04-05 04-29
        the 29th instead of 18 April = 04-29 04-18
        May 9-11 = 05-09 05-11
        4月15、16日 = 04-15 04-16
        5月14日,12日要到 = 05-14 05-12
        4月9日至11日 = 04-09 04-11
        next Wednesday or Thursday = 03-11 03-12
        Thursday or Friday of next week = 03-12 03-13
        Friday or next Thursday = 03-06 03-12
        下周三或周四 = 03-11 03-12
        Monday 3/9 Tuesday 3/10 = 03-09 03-10
        today, Friday and Monday = 03-04 03-06 03-09
    """),
)
def test_listed_days_share_their_month_or_week(sentence, days):
    assert read_days(sentence) == days


@pytest.mark.parametrize(
    ("sentence", "days"),
    table("""
        Send it by noon = 03-04
        Send it by 3pm CET = 03-04
        Send it by close of business = 03-04
        请下午3点前回复 = 03-04
        I'll call you in the morning = 03-05
        Send the draft by 3pm and the rest on Friday = 03-04 03-06
        On Friday, send it by 3pm = 03-06
        Send it Friday by EOD = 03-06
        Send it by 9am every day =
        The train left in the morning =
        开会当天下午3点前回复 =
        We open at 9am =
    """),
)
def test_a_time_with_no_day_is_the_next_one(sentence, days):
    assert read_days(sentence) == days


@pytest.mark.parametrize(
    ("sentence", "today", "days"),
    [
        ("by Monday 4/5", WEDNESDAY, "05-04"),
        ("by Sunday 4/5", WEDNESDAY, "04-05"),
        ("from 4/5 to 4/20", WEDNESDAY, "04-05 04-20"),
        ("from 4/5 to 20/5", WEDNESDAY, "05-04 05-20"),
        ("by 04.05.2026", WEDNESDAY, "05-04"),
        ("请5/4前回复", WEDNESDAY, "05-04"),
        ("请12/28前回复", date(2026, 12, 14), "12-28"),
        ("by 1/5", date(2026, 12, 14), "2027-01-05"),
        ("樣品可延至1/5", date(2026, 12, 14), "2027-01-05"),
        ("发货改到1/4", date(2026, 12, 14), "2027-01-04"),
        ("by 10/5/01", date(2001, 10, 1), "2001-10-05"),
        ("by 10/5/01", date(2001, 5, 2), "2001-05-10"),
    ],
)
def test_the_order_of_day_and_month_follows_the_evidence(sentence, today, days):
    assert read_days(sentence, today) == days


@pytest.mark.parametrize(
    ("sentence", "day"),
    table("""
        this Friday = 03-13
        next Friday = 03-13
        by the end of this week = 03-13
        Tuesday this week = 03-10
        下周五 = 03-13
    """),
)
def test_on_a_sunday_the_week_is_the_one_that_starts(sentence, day):
    assert read_days(sentence, date(2026, 3, 8)) == day


UNCLEAR = [
    *("Friday before the audit", "Monday after Easter", "Tuesday of the audit week", "following Monday"),
    *("first Monday", "every Friday", "the fifth Monday of April", "Friday in May", "Good Friday"),
    *("two weeks after PO", "within 10 days of the order", "3 working days prior to shipment"),
    *("a few days before 20 March", "the week before 20 March", "the next day", "30 days from invoice"),
    *("end of the month following delivery", "the 5th of each month", "week 3 of the project"),
    *("the 20th of the month after next", "30 days end of month", "by November"),
    *("Thursday 13 March", "13 March (Thursday)", "Tuesday 4/5", "31 February", "2/30/2026", "Jun-27", "4/5"),
    *("节后第一个周一", "审核前的周五", "每周五", "下单后两周内", "发货前3天", "次月10日", "农历3月20日"),
    *("3月13日(周四)", "2月30日", "3月20日前几天", "月底前最后一个工作日"),
]


@pytest.mark.parametrize("written", UNCLEAR)
def test_a_partly_understood_expression_gives_no_date_and_is_shown_as_written(written):
    sentence = f"Due - {written}." if written.isascii() else f"{written}交货"
    assert (read_days(sentence), read_unclear(sentence)) == ("", [written])


def test_an_unclear_expression_leaves_the_other_dates():
    sentence = "Quote by 20 March, and ship two weeks after PO."
    assert (read_days(sentence), read_unclear(sentence)) == ("03-20", ["two weeks after PO"])


@pytest.mark.parametrize(
    "sentence",
    [
        "We are open 24/7.",
        "They pay over 1/2 of the cost.",
        "Cut the order by 1/3.",
        "It takes 2 1/2 turns.",
        "Call 713-555-0142 or 555/0142.",
        "Install version 1.2.26.",
        "Item 3 may differ.",
        "You may first check the gauge.",
        "We sat 5 hours in the sun.",
        "For June 10,000 pieces, for July 20 tons.",
        "It is the 3rd time.",
        "See https://shop.example/2026/03/20/friday.",
        "请检查3号线。",
    ],
)
def test_what_only_looks_like_a_date_is_none(sentence):
    assert (read_days(sentence), read_unclear(sentence)) == ("", [])


def test_counting_past_the_end_of_the_calendar_gives_no_date():
    assert read_days("Reply within 3 weeks.", date(9999, 12, 30)) == ""


def test_a_mention_covers_its_weekday_and_time():
    sentence = "Bids are due by 2 p.m. (EST) on Monday, March 9 at our office."
    (mention,) = find_dates(sentence, WEDNESDAY)
    assert sentence[mention.start : mention.end] == "2 p.m. (EST) on Monday, March 9"
    assert mention.form == "full_date"


def test_spans_never_overlap_whatever_is_put_together():
    random = Random(1)
    parts = [*(row[0] for row in QUALIFIED + WRITTEN), *UNCLEAR, "by 3pm", "EOD", "999 years after"]
    for _ in range(500):
        sentence = random.choice(["", " ", ", ", " or ", " before ", "前"]).join(random.sample(parts, 3))
        today = WEDNESDAY + timedelta(days=random.randrange(800))
        spans = [(each.start, each.end) for each in find_dates(sentence, today)]
        edges = [edge for span in sorted(spans + find_unclear_dates(sentence, today)) for edge in span]
        assert all(left <= right for left, right in pairwise([0, *edges, len(sentence)])), sentence
