"""Finds the dates in a Chinese or English sentence. Relative dates count from the day it was written.

A wrong date is worse than none, so an expression that is only partly understood gives no date.
"""

import re
from datetime import date

from lore_pipelines.matters.model.dates.forms import Mention, find_matches

__all__ = ["Mention", "find_dates", "find_unclear_dates"]

_UNIT = r"(?:(?:working|business) )?(?:day|week|month|(?:mon|tues|wednes|thurs|fri|satur|sun)day)s?"
_ANCHOR = r" (?:before|after|following|preceding|prior to|ahead of) (?:the |your |our )?[\w-]+"
_BEFORE = re.compile(
    rf"(?:\b(?:first(?! thing)|second|third|fourth|[1-5](?:st|nd|rd|th)|every|each|following|previous|that) "
    rf"|\w+ {_UNIT} (?:before|after|from|prior to) |\w?[前后]的?第[^个]个?|第.个?|每个?)$"
)
_AFTER = re.compile(rf"{_ANCHOR}| week\b| (?:of|in) (?:cw|week|this month|next month)\b")
_OFFSET = re.compile(rf"\b(?:\d+|a|one|two|three|four|five|six|ten) {_UNIT}{_ANCHOR}")


def find_dates(sentence: str, today: date) -> list[Mention]:
    """Returns the dates in a lower-case NFKC sentence, in order. None lies in an unclear expression."""
    return _read(sentence, today)[0]


def find_unclear_dates(sentence: str, today: date) -> list[tuple[int, int]]:
    """Returns the spans of the date expressions that are only partly understood, in order."""
    return _read(sentence, today)[1]


def _read(sentence: str, today: date) -> tuple[list[Mention], list[tuple[int, int]]]:
    matches = list(find_matches(sentence, today))
    unclear = [each for each in matches if isinstance(each, tuple)]
    unclear += [match.span() for match in _OFFSET.finditer(sentence)]
    found: list[Mention] = []
    for mention in sorted((m for m in matches if isinstance(m, Mention)), key=lambda m: m.start - m.end):
        if all(mention.end <= other.start or other.end <= mention.start for other in found):
            found.append(mention)
    found.sort(key=lambda each: each.start)
    for mention, following in zip(found, [*found[1:], None], strict=False):
        before = _BEFORE.search(sentence, max(0, mention.start - 40), mention.start)
        after = _AFTER.match(sentence, mention.end) if mention.form == "weekday" else None
        if before or after:
            unclear.append(
                (before.start() if before else mention.start, after.end() if after else mention.end)
            )
        is_beside = following and not sentence[mention.end : following.start].strip(", ")
        is_pair = following and is_beside and mention.form == "weekday" and following.form == "full_date"
        if following and is_pair and mention.day.weekday() != following.day.weekday():
            unclear.append((mention.start, following.end))
    spans: list[tuple[int, int]] = []
    for start, end in sorted(unclear):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return [m for m in found if all(m.end <= start or end <= m.start for start, end in spans)], spans
