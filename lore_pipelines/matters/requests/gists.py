"""Shortens a request to its gist: its words without the greeting, and without the date, which may move."""

import re
from datetime import date

from lore_pipelines.matters.model.cues import fold
from lore_pipelines.matters.model.dates import find_dates
from lore_pipelines.text.sentences import shorten, squash

_LIMIT = 160
_OPENING = re.compile(
    r"^(?:(?:hi|hello|dear) [\w. ]{1,24}[,:] |[\u3400-\u9fff]{1,2}(?:工|总|经理|先生)(?:[你您]好)?[，：,:]"
    r"|(?:尊敬的|各位)\w{1,6}[：:，]"
    r"|(?:also|and|so|btw|by the way|anyway|otherwise),? |另外?，?|\d[.)、] ?|[-*•] )+",
    re.IGNORECASE,
)
_TIME = r"(?:\d\d?(?::\d\d)? ?[ap]\.?m\b\.?|\d\d?:\d\d|noon)(?: \(?[a-z]{1,2}[sd]?t\)?(?![a-z]))?"
_HOUR = rf"(?:,? (?:at )?{_TIME})?(?: (?:morning|afternoon|evening))?(?: at the latest)?"
_CHINESE_HOUR = r"(?:[上中下]午|下班)? ?(?:\d\d?(?::\d\d|点半?))? ?"
_SURROUNDINGS = [
    (re.compile(before), re.compile(after))
    for before, after in [
        (rf" ?\b(?:by|(?:on or )?before|not? later than)(?: {_TIME},?)?(?: on)?(?: the)? $", _HOUR),
        (r"(?:(?<=\bdue)|(?<=\bit)|(?<=\bme)|(?<=\byou)|(?<=\bus))(?: on)? $", rf"{_HOUR}(?=[.,?!]|$)"),
        (r"(?:最[晚迟])?[于在]?$", rf"{_CHINESE_HOUR}[之以]?前|(?<=前)"),
        (r"(?:(?<=日期)|(?<=时间))[为是: ]*$", _CHINESE_HOUR),
        (r"(?:^|(?<=[,我请]))$", rf"{_CHINESE_HOUR}(?=[把给发务必再])"),
    ]
]
"""What may stand before and after a date that a sentence can do without. It is removed with the date."""


def write_gist(quote: str, due: date | None, written_on: date | None) -> str:
    words = _OPENING.sub("", squash(quote)) or quote
    if due and written_on:
        words = _remove_date(words, due, written_on).strip(" ,，") or words
    return shorten(words[:1].upper() + words[1:].rstrip(".。"), _LIMIT)


def _remove_date(words: str, due: date, today: date) -> str:
    """Removes "by Friday" or "于3月6日前". A date that the sentence cannot do without is left in."""
    folded = fold(words)
    mentions = [each for each in find_dates(folded, today) if each.day == due]
    # Positions in the folded text only fit the words if folding has kept their length.
    if not mentions or len(folded) != len(words):
        return words
    start, end = mentions[0].start, mentions[0].end
    for each in mentions[1:]:
        end = each.end if each.start - end <= 2 else end
    for before, after in _SURROUNDINGS:
        if (lead := before.search(folded, 0, start)) and (tail := after.match(folded, end)):
            return words[: lead.start()] + words[tail.end() :]
    return words
