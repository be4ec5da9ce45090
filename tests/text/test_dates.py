from datetime import date

import pytest

from lore_pipelines.text.dates import parse_possible_dates


@pytest.mark.parametrize(
    "text",
    [
        *("2026-06-01", "2026/6/1", "2026.6.1", "20260601", "2026年6月1日", "２０２６／６／１", "46174"),
        *("2026/6/1 0:00", "2026-06-01T00:00:00Z", "2026年6月1日 星期一", "1-Jun-26", "1.6.2026"),
        *("June 1st, 2026", "Monday, June 1, 2026"),
    ],
)
def test_a_plain_date_has_one_reading(text):
    assert list(parse_possible_dates(text).values()) == [date(2026, 6, 1)]


def test_day_and_month_may_stand_either_way():
    assert parse_possible_dates("6/1/2026") == {"mdy": date(2026, 6, 1), "dmy": date(2026, 1, 6)}
    assert parse_possible_dates("8/31/2026 12:00 AM") == {"mdy": date(2026, 8, 31)}


@pytest.mark.parametrize("text", ["soon", "6月1日", "2026-02-30", "2026", "may may 2026", "1-2-99999999999"])
def test_what_is_no_whole_date_has_no_reading(text):
    assert parse_possible_dates(text) == {}
