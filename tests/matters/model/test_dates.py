from datetime import date

import pytest

from lore_pipelines.matters.model.dates import find_dates, find_unclear_dates

WEDNESDAY = date(2026, 3, 4)


@pytest.mark.parametrize(
    "written",
    ["friday before the audit", "two weeks after po", "节后第一个周一", "thursday 13 march", "31 february"],
)
def test_a_partly_understood_expression_gives_no_date_and_is_shown_as_written(written):
    sentence = f"due: {written}"
    assert find_dates(sentence, WEDNESDAY) == []
    assert [sentence[start:end] for start, end in find_unclear_dates(sentence, WEDNESDAY)] == [written]
