"""Parses a date that stands alone in a cell or setting, as people and spreadsheets write dates."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NAME = "|".join([*_MONTHS, "sept", *(month[:3] for month in _MONTHS)])
"""A regular expression for the name of an English month, in lower case."""

PLAIN = "plain"
"""Takes the place of an order such as `dmy` when the form of a date allows only one interpretation."""

_EXCEL_EPOCH = date(1899, 12, 30)
_NOISE = re.compile(
    r"(?:[t ]|(?<=日))\s{0,40}+(?:上午|下午)?\d\d?:\d\d.*"
    r"|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:星期|周).|(?<=\d)(?:st|nd|rd|th)\b"
)
_THREE_PARTS = re.compile(rf"(\d+|{MONTH_NAME})([-/.,\s年]+)(\d+|{MONTH_NAME})[-/.,\s月]+(\d+)\s*[日号.]?")


def find_month(text: str) -> int:
    """Returns the number of a month that is given in digits or matches `MONTH_NAME`."""
    return int(text) if text.isdigit() else [month[:3] for month in _MONTHS].index(text[:3].lower()) + 1


def parse_possible_dates(text: str) -> dict[str, date]:
    """Returns each date that the text can mean, keyed by the order of its parts (`mdy`, `dmy`, `ymd`).

    A form that allows only one order, such as 2026-03-04 or an Excel serial number, has the key `PLAIN`.
    """
    text = _NOISE.sub("", unicodedata.normalize("NFKC", text).lower()).strip(" ,")
    if re.fullmatch(r"[3-7]\d{4}", text):
        return {PLAIN: _EXCEL_EPOCH + timedelta(days=int(text))}
    found = _THREE_PARTS.fullmatch(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    if not found:
        return {}
    first, mark, second, third = found.groups()
    orders = _list_orders(first, mark, second, third)
    days = {}
    for order in orders:
        parts = dict(zip(order, (first, second, third), strict=True))
        with suppress(ValueError, OverflowError):
            if len(parts["y"]) in (2, 4):
                year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
                key = order if len(orders) > 1 else PLAIN
                days[key] = date(year, find_month(parts["m"]), int(parts["d"]))
    return days


def _list_orders(first: str, mark: str, second: str, third: str) -> tuple[str, ...]:
    if first.isalpha():
        return ("mdy",)
    if len(first) == 4 or "年" in mark:
        return ("ymd",)
    if second.isalpha() or (mark.strip() == "." and len(third) == 4):
        return ("dmy",)
    return ("mdy", "dmy", "ymd")
